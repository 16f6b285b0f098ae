"""The engine's side of a DataFrame. Spark: Dataset."""

from functools import cached_property
from typing import TYPE_CHECKING

from simulator.execution.query_execution import QueryExecution
from simulator.plan.expressions import Attribute
from simulator.plan.logical import LogicalPlan
from simulator.plan.unresolved import WithPlanId

if TYPE_CHECKING:
    from simulator.execution.session import Session


class Dataset:
    def __init__(self, session: Session, logical: LogicalPlan, operation: str) -> None:
        self.session = session
        self.id = session.app.lineage.add(operation, logical)  # Also its `Frame` in the trace.
        self.logical = logical  # The compute replaces it: with its analysis, or with a snapshot.
        self.is_cached = False  # Only a flag on this object, as in PySpark.
        self.kept_execution: QueryExecution | None = None

    @property
    def plan(self) -> LogicalPlan:
        """What a transformation builds on."""
        return WithPlanId(self.id, self.logical)

    def analyzed(self) -> LogicalPlan:
        return self.session.analyze(self.plan)

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        """Read once, so on serverless it can be stale after a view is replaced."""
        return self.analyzed().output

    def execution(self) -> QueryExecution:
        """For collect, explain, rdd and checkpoint. Classic keeps the first one, cache lookup and all."""
        return self.session.compute.execution_of(self)

    def query(self, plan: LogicalPlan) -> QueryExecution:
        """For count, show, take and write: a plan on top of this one, which is always planned afresh."""
        return QueryExecution(self.session, self.session.analyze(plan))
