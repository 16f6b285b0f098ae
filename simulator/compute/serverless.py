"""Databricks serverless: the script is a Spark Connect client, and `cache()` takes a snapshot at once.

No plan is matched. The cached DataFrame itself becomes a scan of its snapshot, so only what is built from it
afterwards reads that.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

from simulator.cluster.storage_level import StorageLevel
from simulator.compute.base import Compute
from simulator.compute.checkpoints import checkpoint
from simulator.compute.client import SPARK_CONNECT
from simulator.compute.refusals import CACHE_ENVIRONMENT, REFUSALS, SETTABLE, is_dbfs, why_no_cache
from simulator.compute.snapshots import LIFETIME_MS, Snapshot, schema_problems
from simulator.errors import Py4JJavaError
from simulator.execution.query_execution import QueryExecution
from simulator.plan.analyzer.names import DeferredExpression, name_expression
from simulator.plan.analyzer.notes import notes
from simulator.plan.expressions import Expression
from simulator.plan.logical import LogicalPlan, View
from simulator.plan.relations import SnapshotRelation, all_nodes
from simulator.plan.unresolved import AnalysisBarrier
from simulator.trace.events import StoreRead
from simulator.trace.model import NearMiss, Notice, StorageEntry

if TYPE_CHECKING:
    from simulator.cluster.cluster import Cluster
    from simulator.execution.application import Application
    from simulator.execution.dataset import Dataset
    from simulator.execution.session import Session

START_UP_MS = {"optimized": 15_000, "standard": 300_000}
# What is assumed about a feature, or about one subject of it, where the rest is known.
ASSUMED = {
    ("default conf", "spark.sql.shuffle.partitions"): "`auto`, run as 200 partitions for AQE to merge,",
    ("default conf", "spark.sql.legacy.timeParserPolicy"): "The default CORRECTED",
    ("conf", ""): "That no key passes but the six documented ones",
    ("predefined context", ""): "That `sc` fails as spark.sparkContext does",
    ("use after unpersist", ""): "The class of this exception",
    ("endless trigger", ""): "The SQLSTATE of this error",
    ("endless trigger", "Continuous"): "That a continuous trigger fails as a timed one does",
    **{("sql cache", call): f"Refusing {call}" for call in ("IS CACHED", "REFRESH")},
}


class Serverless(Compute):
    default_catalog = "main"
    default_format = "delta"
    client = SPARK_CONNECT

    def __init__(self, app: Application, cluster: Cluster) -> None:
        super().__init__(app, cluster)
        self.snapshots: dict[int, Snapshot] = {}  # By the id of the DataFrame.
        app.clock.advance(start_up := START_UP_MS[app.options.performance_mode])
        if app.options.performance_mode == "standard" and not app.computes:
            message = f"Standard mode starts in 4 to 6 minutes. {start_up // 60_000} is cachelab's model."
            app.recorder.run.notices.append(Notice("model", message))

    def require(self, feature: str, subject: str = "") -> None:
        if feature == "pipelines import" and self.app.options.environment >= CACHE_ENVIRONMENT:
            return
        if assumed := ASSUMED.get((feature, subject)) or ASSUMED.get((feature, "")):
            self._model(assumed)
        if refusal := REFUSALS.get(feature):
            if refusal.modelled:
                self._model(f"Raising {refusal.condition} here")
            raise refusal.error(subject)

    def _model(self, what: str) -> None:
        self.app.recorder.notice(Notice("model", f"{what} is cachelab's model: Databricks does not say."))

    def initial_conf(self) -> dict[str, str]:
        return SETTABLE

    def takes_builder_option(self, key: str) -> bool:
        if key not in SETTABLE:
            message = f"{key} is ignored, as the session exists already. That is cachelab's model."
            self.app.recorder.notice(Notice("ignored", message))
        return key in SETTABLE

    def check_conf(self, key: str) -> None:
        if key not in SETTABLE:
            self.require("conf", key)

    def check_path(self, path: str) -> None:
        if is_dbfs(path):
            self.require("dbfs", path)

    def on_new_dataset(self, dataset: Dataset) -> None:
        """The client only builds a message. Nothing is checked until it is sent."""

    def when_analyzed(self, parse: Callable[[], Expression]) -> Expression:
        return DeferredExpression("expr", parse)

    def column(self, dataset: Dataset, name: str) -> Expression:
        return name_expression(name, dataset.id)

    def has_column(self, dataset: Dataset, name: str) -> bool:
        return True

    def execution_of(self, dataset: Dataset) -> QueryExecution:
        """Each action sends the plan anew, so no shuffle file is found again."""
        return QueryExecution(dataset.session, dataset.analyzed())

    @contextmanager
    def running_query(self, session: Session) -> Iterator[None]:
        if session.stopped:
            self.require("stopped")
        if self._is_too_old(session):
            self._model("That the script runs on, as a notebook would when a job is ended at seven days,")
        started = self.app.clock.now_ms
        try:
            yield
        except Py4JJavaError as error:  # There is no Py4J between this client and the server.
            if error.java_exception.condition == "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND":
                self._model(f"Raising {error.java_exception.condition} here")
            raise error.java_exception from None
        seconds = session.conf.text("spark.databricks.execution.timeout")
        if seconds.isdecimal() and 0 < int(seconds) * 1000 < self.app.clock.now_ms - started:
            self.require("timeout", seconds)

    def _require_caching(self) -> None:
        if refusal := why_no_cache(self.app.options.environment, self.app.options.cache_preview):
            self.require(refusal)

    def _expire(self) -> None:
        for snapshot in self.snapshots.values():
            if self._is_too_old(snapshot.session):
                snapshot.end("expired")

    def _live(self) -> list[Snapshot]:
        self._expire()
        return [snapshot for snapshot in self.snapshots.values() if not snapshot.ended]

    def _is_too_old(self, session: Session) -> bool:
        return self.app.clock.now_ms - session.started_ms > LIFETIME_MS

    def persist(self, dataset: Dataset, level: StorageLevel) -> None:
        """Any level is accepted, and none makes a difference."""
        self._require_caching()
        session, options = dataset.session, self.app.options
        analyzed = self.use_cached_data(session, dataset.analyzed())
        if dataset.id in self.snapshots:
            return
        if problems := list(schema_problems(analyzed.output)):
            self.require("uncacheable schema", "; ".join(problems))
        if self._is_too_old(session):
            self.require("expired")
        made = [snapshot for snapshot in self.snapshots.values() if snapshot.session is session]
        if len(made) == options.max_total_snapshots:
            self.require("too many snapshots ever", str(len(made)))
        if sum(not snapshot.ended for snapshot in made) == options.max_active_snapshots:
            self.require("too many snapshots", str(options.max_active_snapshots))
        snapshot = self.snapshots[dataset.id] = Snapshot(dataset)
        output = tuple(column.new_instance().copy(qualifier=()) for column in analyzed.output)
        dataset.logical = AnalysisBarrier(SnapshotRelation(output, snapshot))

    def unpersist(self, dataset: Dataset) -> None:
        self._require_caching()
        if snapshot := self.snapshots.get(dataset.id):
            snapshot.end("unpersist")

    def storage_level(self, dataset: Dataset) -> StorageLevel:
        dataset.analyzed()
        return StorageLevel.DISK_ONLY if self.snapshots.get(dataset.id) in self._live() else StorageLevel.NONE

    def checkpoint(
        self, dataset: Dataset, *, eager: bool, local: bool, level: StorageLevel | None
    ) -> Dataset:
        if not local:
            self.require("checkpoint")
        return checkpoint(dataset, eager=eager, local=local, level=level)

    def use_cached_data(self, session: Session, plan: LogicalPlan) -> LogicalPlan:
        """The snapshots are in the plan already. If one is gone, nothing falls back to its sources."""
        self._expire()
        action = self.app.recorder.step.action
        for snapshot in self._read_by(plan):
            if any(snapshot in self._read_by(view) for view in plan.collect(View)):
                self._model("That a view of a cached DataFrame reads its snapshot")
            if action == "explain":
                self._model("How a snapshot shows in a plan")
            if snapshot.session is not session and snapshot.session is not session.parent:
                self.require("other session")
            if snapshot.ended == "unpersist":
                if action in ("cache", "persist", "explain"):
                    self._model(f"That {action}() fails on a destroyed DataFrame")
                self.require("use after unpersist", f" on line {snapshot.ended_line}")
            elif snapshot.ended:
                self.require("expired" if snapshot.ended == "expired" else "stopped")
        return plan

    def _read_by(self, plan: LogicalPlan) -> list[Snapshot]:
        nodes = all_nodes(plan) if self.snapshots else ()
        return list(dict.fromkeys(node.snapshot for node in nodes if isinstance(node, SnapshotRelation)))

    def note_reads(self, with_cached_data: LogicalPlan) -> None:
        for snapshot in self._read_by(with_cached_data):
            self.app.recorder.emit(StoreRead(snapshot.id, stale=snapshot.is_stale))

    def near_misses(self, analyzed: LogicalPlan, with_cached_data: LogicalPlan) -> list[NearMiss]:
        stored = {snapshot.analyzed.canonical: snapshot for snapshot in self._live()}
        for node in analyzed.walk() if stored else ():
            if snapshot := stored.get(node.canonical):
                if snapshot.frame not in notes(node).datasets:
                    return [NearMiss(snapshot.id, "not derived")]
                self._model("That a DataFrame built before cache() reads the sources")
                return [NearMiss(snapshot.id, "planned before")]
        return []

    def cache_manager(self, operation: str) -> NoReturn:
        self.require("sql cache", operation)
        raise AssertionError("It always refuses.")

    def on_write(self, path: str) -> None:
        """A snapshot is frozen."""

    def on_drop(self, plan: LogicalPlan, *, is_view: bool) -> None:
        """A snapshot outlives its sources."""

    def stop(self, session: Session) -> None:
        for snapshot in self._live():
            if snapshot.session is session:
                snapshot.end("session ended")

    def storage(self) -> list[StorageEntry]:
        return [*super().storage(), *(snapshot.entry() for snapshot in self._live())]
