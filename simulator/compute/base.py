"""The one interface behind which classic and serverless differ."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, ClassVar

from simulator.cluster.storage_level import StorageLevel
from simulator.compute.client import Client
from simulator.plan.expressions import Expression
from simulator.plan.logical import LogicalPlan
from simulator.trace.model import NearMiss, StorageEntry

if TYPE_CHECKING:
    from simulator.cluster.cluster import Cluster
    from simulator.compute.cache_manager import CacheManager
    from simulator.execution.application import Application
    from simulator.execution.dataset import Dataset
    from simulator.execution.query_execution import QueryExecution
    from simulator.execution.session import Session


class Compute(ABC):
    default_catalog: str  # Where a short table name is looked up.
    default_format: str  # Of a table that names none.
    client: ClassVar[Client]  # Which PySpark the script imports.

    def __init__(self, app: Application, cluster: Cluster) -> None:
        self.app, self.cluster = app, cluster

    # What is allowed

    @abstractmethod
    def require(self, feature: str, subject: str = "") -> None:
        """Raise this compute's error if it lacks a feature. `refusals` names them all."""

    @abstractmethod
    def initial_conf(self) -> dict[str, str]: ...

    @abstractmethod
    def takes_builder_option(self, key: str) -> bool:
        """Whether `SparkSession.builder.config` can still set this key."""

    @abstractmethod
    def check_conf(self, key: str) -> None:
        """Raise if a script may not get or set this key."""

    @abstractmethod
    def check_path(self, path: str) -> None:
        """Raise if Spark may not read or write here."""

    # When plans are analyzed

    @abstractmethod
    def on_new_dataset(self, dataset: Dataset) -> None: ...

    @abstractmethod
    def when_analyzed(self, parse: Callable[[], Expression]) -> Expression:
        """Parse SQL text in a Column now, or leave it, and its errors, to the analyzer."""

    @abstractmethod
    def column(self, dataset: Dataset, name: str) -> Expression:
        """`df[name]`"""

    @abstractmethod
    def has_column(self, dataset: Dataset, name: str) -> bool:
        """Whether `df.name` gives a Column."""

    @abstractmethod
    def execution_of(self, dataset: Dataset) -> QueryExecution: ...

    @abstractmethod
    def running_query(self, session: Session) -> AbstractContextManager[None]:
        """Around each query: whether it may start, and how its errors reach the script."""

    # Caching

    @abstractmethod
    def persist(self, dataset: Dataset, level: StorageLevel) -> None: ...

    @abstractmethod
    def unpersist(self, dataset: Dataset) -> None: ...

    @abstractmethod
    def storage_level(self, dataset: Dataset) -> StorageLevel: ...

    @abstractmethod
    def checkpoint(
        self, dataset: Dataset, *, eager: bool, local: bool, level: StorageLevel | None
    ) -> Dataset: ...

    @abstractmethod
    def use_cached_data(self, session: Session, plan: LogicalPlan) -> LogicalPlan:
        """The analyzed plan, reading whatever is stored for it."""

    @abstractmethod
    def note_reads(self, with_cached_data: LogicalPlan) -> None:
        """Tell the trace of the reads that no task reports, and of stale ones."""

    @abstractmethod
    def near_misses(self, analyzed: LogicalPlan, with_cached_data: LogicalPlan) -> list[NearMiss]:
        """The stores that this query could be expected to read, and does not."""

    @abstractmethod
    def cache_manager(self, operation: str) -> CacheManager:
        """For a catalog call or SQL statement about caches, such as "CACHE TABLE". Serverless refuses."""

    @abstractmethod
    def on_write(self, path: str) -> None:
        """This compute has changed the files at or under a path."""

    @abstractmethod
    def on_drop(self, plan: LogicalPlan, *, is_view: bool) -> None:
        """The table or view with this analyzed plan was dropped or replaced."""

    @abstractmethod
    def stop(self, session: Session) -> None: ...

    def storage(self) -> list[StorageEntry]:
        return self.cluster.storage()
