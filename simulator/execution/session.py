"""What one SparkSession keeps to itself. Spark: SessionState."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from simulator.catalog.session_catalog import SessionCatalog
from simulator.conf import SQLConf
from simulator.execution.dataset import Dataset
from simulator.plan.analyzer import analyze
from simulator.plan.expressions import Expression
from simulator.plan.logical import LogicalPlan

if TYPE_CHECKING:
    from simulator.compute.base import Compute
    from simulator.execution.application import Application


class Session:
    def __init__(self, app: Application, compute: Compute) -> None:
        self.app, self.compute, self.cluster, self.recorder = app, compute, compute.cluster, app.recorder
        self.conf = SQLConf(compute.initial_conf())
        self.catalog = SessionCatalog(self)
        self.udfs: dict[str, Callable[[Sequence[Expression]], Expression]] = {}  # By lower-case name.
        self.variables: dict[str, Expression] = {}  # From DECLARE VARIABLE, by lower-case name.
        self.started_ms = app.clock.now_ms
        self.stopped = False
        self.parent: Session | None = None  # Of a stream's own session: the one that started the stream.

    def new_session(self) -> Session:
        return Session(self.app, self.compute)

    def analyze(self, plan: LogicalPlan) -> LogicalPlan:
        return analyze(plan, self)

    def dataset(self, plan: LogicalPlan, operation: str) -> Dataset:
        """A new DataFrame. Classic analyzes it now; serverless waits until it is used."""
        dataset = Dataset(self, plan, operation)
        self.compute.on_new_dataset(dataset)
        return dataset

    @contextmanager
    def using(self, conf: SQLConf) -> Iterator[None]:
        """A cache is filled under the configuration that it was planned with."""
        current, self.conf = self.conf, conf
        try:
            yield
        finally:
            self.conf = current
