"""Classic Spark's list of cached plans, which every session of an application shares. Spark: CacheManager.

An entry is found by what its plan computes, whichever DataFrame asks. Making one runs nothing.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from simulator.catalog.relation import Versions, changed
from simulator.catalog.store import is_under
from simulator.cluster.rdd import RDD, Scope
from simulator.cluster.sizes import cached_batches
from simulator.cluster.storage_level import StorageLevel
from simulator.execution.query_execution import QueryExecution
from simulator.plan.logical import LogicalPlan, ResolvedHint, Wrapper
from simulator.plan.optimizer.finish_analysis import hint_in
from simulator.plan.optimizer.subqueries import map_subqueries
from simulator.plan.physical.base import SparkPlan
from simulator.plan.relations import InMemoryRelation, relations_in
from simulator.plan.rows import no_rows
from simulator.plan.statistics import Estimator, Statistics
from simulator.plan.tree import Canonical
from simulator.trace.events import DropCause, StoreDropped

if TYPE_CHECKING:
    from simulator.execution.session import Session


class CachedRDDBuilder:
    """One entry. Its physical plan is fixed now, with today's settings, and all its readers share it."""

    def __init__(
        self,
        session: Session,
        analyzed: LogicalPlan,
        level: StorageLevel,
        table_name: str | None,
        frame: int | None,
    ) -> None:
        self.session, self.level, self.table_name, self.frame = session, level, table_name, frame
        self.conf = session.conf.overlaid({})
        may_coalesce = self.conf.flag("spark.sql.optimizer.canChangeCachedPlanOutputPartitioning")
        self.execution = QueryExecution(session, analyzed, keeps_partitioning=not may_coalesce)
        self.plan = self.execution.executed_plan
        self.files: Versions = {r: r.index.files() for r in relations_in(analyzed)}
        self._open()

    def _open(self) -> None:
        """The RDD's parent comes later: with AQE, making that runs jobs."""
        cluster, n = self.session.cluster, self.plan.partitioning.num_partitions
        self._rdd = RDD(cluster, Scope("InMemoryRelation"), n, [], lambda _: no_rows(self.plan.output))
        self._rdd.persist(self.level, cached_batches(self.plan.output))
        name = (
            f"In-memory table {self.table_name}"
            if self.table_name
            else str(self.plan.initial_plan or self.plan)
        )
        self._rdd.describe_store("cache", name[:200], self.frame)

    @property
    def id(self) -> int:
        return self._rdd.id

    def rdd(self) -> RDD:
        # A plan from before unpersist() brings the blocks back.
        if self.id not in self.session.cluster.stores:
            self._open()
        if not self._rdd.dependencies:
            with self.session.using(self.conf):
                rows = self.execution.to_rdd()
            self._rdd.attach(rows)
        return self._rdd

    @property
    def final_plan(self) -> SparkPlan:
        """Under AQE, how its rows are spread is known only when it has run."""
        return next((plan for plan in self.plan.wrapped if plan.is_result_stage), self.plan)

    @property
    def is_filled(self) -> bool:
        return bool(self._rdd.dependencies) and self._rdd.filled and self.id in self.session.cluster.stores

    @property
    def is_stale(self) -> bool:
        return changed(self.files)

    def statistics(self) -> Statistics:
        if self.is_filled:
            return Statistics(self._rdd.stored_raw_bytes, self._rdd.stored_rows)
        return Estimator()(self.execution.optimized)

    def clear(self) -> None:
        self._rdd.unpersist()


class CacheManager:
    def __init__(self) -> None:
        self.entries: dict[Canonical, CachedRDDBuilder] = {}

    def lookup(self, plan: LogicalPlan) -> CachedRDDBuilder | None:
        return self.entries.get(plan.canonical) if self.entries else None

    def use_cached_data(self, plan: LogicalPlan) -> LogicalPlan:
        """From the root down, the first subtree that equals an entry is replaced, with all that is in it."""

        def replace(node: LogicalPlan) -> LogicalPlan:
            cache = None if isinstance(node, Wrapper) else self.lookup(node)
            if cache is None:
                return map_subqueries(
                    node, lambda subquery: subquery.copy(plan=self.use_cached_data(subquery.plan))
                )
            relation = InMemoryRelation(node.output, cache)
            return ResolvedHint(hint, relation) if (hint := hint_in(node)) else relation

        return plan.transform_down(replace) if self.entries else plan

    def cache_query(
        self,
        session: Session,
        plan: LogicalPlan,
        level: StorageLevel,
        name: str | None = None,
        frame: int | None = None,
    ) -> None:
        if level.stores_anything and not self.lookup(plan):
            self.entries[plan.canonical] = CachedRDDBuilder(session, plan, level, name, frame)

    def uncache_query(self, plan: LogicalPlan, cascade: bool, cause: DropCause = "unpersist") -> None:
        """Without `cascade`, a cache built on this one stays if it is full, and is planned again if not."""
        for key, cache in list(self.entries.items()):
            if key is plan.canonical or (cascade and _contains(cache, plan)):
                self._drop(key, cause)
        self._recache(lambda cache: _contains(cache, plan) and not cache.is_filled, "replanned")

    def clear(self, cause: DropCause = "clear cache") -> None:
        for key in list(self.entries):
            self._drop(key, cause)

    def recache_by_plan(self, plan: LogicalPlan) -> None:
        self._recache(lambda cache: _contains(cache, plan), "refresh")

    def recache_by_path(self, path: str, cause: DropCause = "refresh") -> None:
        def is_affected(cache: CachedRDDBuilder) -> bool:
            relations = relations_in(cache.execution.analyzed)
            found = [r for r in relations if any(is_under(root, path) for root in r.root_paths)]
            for relation in found:
                relation.refresh()
            return bool(found)

        self._recache(is_affected, cause)

    def _drop(self, key: Canonical, cause: DropCause) -> None:
        cache = self.entries.pop(key)
        cache.session.recorder.emit(StoreDropped(cache.id, cause))
        cache.clear()

    def _recache(self, is_affected: Callable[[CachedRDDBuilder], bool], cause: DropCause) -> None:
        """The entries stay, empty, and the next action fills them."""
        affected = {key: cache for key, cache in self.entries.items() if is_affected(cache)}
        for key in affected:
            del self.entries[key]
        for key, old in reversed(affected.items()):  # Newest first, as in Spark.
            with old.session.using(old.conf):
                new = CachedRDDBuilder(
                    old.session, old.execution.analyzed, old.level, old.table_name, old.frame
                )
            self.entries[key] = new
            old.session.recorder.emit(StoreDropped(old.id, cause, new.id))
            old.clear()


def _contains(cache: CachedRDDBuilder, plan: LogicalPlan) -> bool:
    return any(node.canonical is plan.canonical for node in cache.execution.analyzed.walk())
