"""Classic Spark: the script runs in the driver, plans are analyzed at once, and a cache fills lazily."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from simulator import errors
from simulator.cluster.storage_level import StorageLevel
from simulator.compute.base import Compute
from simulator.compute.cache_manager import CacheManager
from simulator.compute.checkpoints import checkpoint
from simulator.compute.client import CLASSIC
from simulator.compute.near_misses import nearest
from simulator.execution.query_execution import QueryExecution
from simulator.plan.analyzer import bind_column
from simulator.plan.expressions import Expression
from simulator.plan.logical import LogicalPlan
from simulator.plan.relations import InMemoryRelation, all_nodes
from simulator.plan.unresolved import AnalysisBarrier
from simulator.trace.events import StoreRead
from simulator.trace.model import NearMiss

if TYPE_CHECKING:
    from simulator.cluster.cluster import Cluster
    from simulator.execution.application import Application
    from simulator.execution.dataset import Dataset
    from simulator.execution.session import Session

_DATABRICKS_RUNTIME = {"spark.sql.ansi.enabled": "false", "spark.sql.legacy.timeParserPolicy": "EXCEPTION"}

_REFUSED_BY_DATABRICKS = {
    "materialized view": ("MATERIALIZED_VIEW_OPERATION_NOT_ALLOWED.REQUIRES_DBSQL_PRO_PLUS", "56038"),
    "streaming table": ("STREAMING_TABLE_OPERATION_NOT_ALLOWED.REQUIRES_SHARED_COMPUTE", "42601"),
}


class Classic(Compute):
    default_catalog = "spark_catalog"
    client = CLASSIC

    def __init__(self, app: Application, cluster: Cluster) -> None:
        super().__init__(app, cluster)
        self.on_databricks = app.options.baseline == "databricks"
        self.default_format = "delta" if self.on_databricks else "parquet"
        self.caches = CacheManager()

    def require(self, feature: str, subject: str = "") -> None:
        match feature:
            case "temporary table":
                message = "CREATE TEMPORARY TABLE ... AS is not allowed here."
                raise errors.ParseException(
                    "_LEGACY_ERROR_TEMP_0035", message, hint="Use CACHE TABLE t AS SELECT ..."
                )
            case "materialized view" | "streaming table":
                raise self._needs_serverless(feature, subject)
            case "pipeline decorator":
                message = "Outside serverless, a pipeline decorator works only inside a declarative pipeline."
                raise errors.PySparkRuntimeError(
                    "GRAPH_ELEMENT_DEFINED_OUTSIDE_OF_DECLARATIVE_PIPELINE", message
                )

    def _needs_serverless(self, kind: str, verb: str) -> errors.PySparkException:
        """Databricks knows these statements and refuses them. Apache Spark cannot even parse most."""
        exception: Callable[..., errors.PySparkException]
        if self.on_databricks:
            exception, (condition, sqlstate) = errors.AnalysisException, _REFUSED_BY_DATABRICKS[kind]
        elif verb == "CREATE":
            exception = errors.UnsupportedOperationException
            condition, sqlstate = "UNSUPPORTED_FEATURE.CREATE_PIPELINE_DATASET_QUERY_EXECUTION", "0A000"
        elif verb == "REFRESH":
            exception = errors.ParseException
            condition, sqlstate = "INVALID_SQL_SYNTAX.INVALID_REFRESH_RESOURCE_PATH", "42000"
        else:
            exception, condition, sqlstate = errors.ParseException, "PARSE_SYNTAX_ERROR", "42601"
        message = f"A classic cluster cannot {verb} a {kind}."
        return exception(
            condition, message, hint="Run it on serverless, or write a table.", sqlstate=sqlstate
        )

    def initial_conf(self) -> dict[str, str]:
        return (_DATABRICKS_RUNTIME if self.on_databricks else {}) | self.app.options.conf

    def takes_builder_option(self, key: str) -> bool:
        return True

    def check_conf(self, key: str) -> None:
        """Every key is open."""

    def check_path(self, path: str) -> None:
        """Every path is open."""

    def on_new_dataset(self, dataset: Dataset) -> None:
        dataset.logical = AnalysisBarrier(dataset.analyzed())

    def when_analyzed(self, parse: Callable[[], Expression]) -> Expression:
        return parse()

    def column(self, dataset: Dataset, name: str) -> Expression:
        return bind_column(dataset, name)

    def has_column(self, dataset: Dataset, name: str) -> bool:
        return any(column.name == name for column in dataset.output)

    def execution_of(self, dataset: Dataset) -> QueryExecution:
        dataset.kept_execution = dataset.kept_execution or QueryExecution(dataset.session, dataset.analyzed())
        return dataset.kept_execution

    @contextmanager
    def running_query(self, session: Session) -> Iterator[None]:
        if session.stopped:
            raise errors.Py4JJavaError(errors.SparkException(None, "The SparkContext has been stopped."))
        yield

    def persist(self, dataset: Dataset, level: StorageLevel) -> None:
        self.caches.cache_query(dataset.session, dataset.analyzed(), level, frame=dataset.id)

    def unpersist(self, dataset: Dataset) -> None:
        self.caches.uncache_query(dataset.analyzed(), cascade=False)

    def storage_level(self, dataset: Dataset) -> StorageLevel:
        cache = self.caches.lookup(dataset.analyzed())
        return cache.level if cache else StorageLevel.NONE

    def checkpoint(
        self, dataset: Dataset, *, eager: bool, local: bool, level: StorageLevel | None
    ) -> Dataset:
        return checkpoint(dataset, eager=eager, local=local, level=level)

    def use_cached_data(self, session: Session, plan: LogicalPlan) -> LogicalPlan:
        return self.caches.use_cached_data(plan)

    def note_reads(self, with_cached_data: LogicalPlan) -> None:
        if not self.caches.entries:
            return
        for node in all_nodes(with_cached_data):
            if isinstance(node, InMemoryRelation) and node.cache.is_stale:
                self.app.recorder.emit(StoreRead(node.cache.id, stale=True))

    def near_misses(self, analyzed: LogicalPlan, with_cached_data: LogicalPlan) -> list[NearMiss]:
        if not self.caches.entries:
            return []
        for node in with_cached_data.walk():
            if late := self.caches.lookup(node):  # It matches now, so it was made after the lookup.
                return [NearMiss(late.id, "planned before")]
        if InMemoryRelation in with_cached_data.kinds:
            return []
        found = (
            nearest(cache.id, cache.execution.analyzed, analyzed) for cache in self.caches.entries.values()
        )
        return list(filter(None, found))

    def cache_manager(self, operation: str) -> CacheManager:
        return self.caches

    def on_write(self, path: str) -> None:
        self.caches.recache_by_path(path, "write")

    def on_drop(self, plan: LogicalPlan, *, is_view: bool) -> None:
        if is_view:  # The rows of the caches that were built on it are still right.
            self.caches.uncache_query(plan, cascade=False, cause="view dropped")
        else:
            self.caches.uncache_query(plan, cascade=True, cause="table dropped")

    def stop(self, session: Session) -> None:
        self.caches.clear("session ended")
        for store in list(self.cluster.stores.values()):
            store.unpersist()
