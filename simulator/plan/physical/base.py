"""The base of all physical operators. Spark: SparkPlan."""

import itertools
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from simulator.cluster.rdd import RDD, Flow, Scope
from simulator.cluster.tasks import TaskSet
from simulator.plan.expressions import Attribute, Expression, SortOrder
from simulator.plan.partitioning import Distribution, Partitioning, UnknownPartitioning
from simulator.plan.query_plan import QueryPlan
from simulator.plan.rows import positional

if TYPE_CHECKING:
    from simulator.execution.session import Session

_plan_ids = itertools.count()


def restart_plan_ids() -> None:
    global _plan_ids
    _plan_ids = itertools.count()


def listed(label: str, items: Sequence[object]) -> str:
    """A line of explain("formatted")."""
    return f"{label} [{len(items)}]: [{', '.join(map(str, items))}]" if items else f"{label}: []"


class SparkPlan(QueryPlan["SparkPlan"], frozen=True):
    codegen: ClassVar[bool] = False  # Whether whole-stage code generation can fuse it with its neighbours.

    @cached_property
    def id(self) -> int:
        return next(_plan_ids)

    @property
    def scope(self) -> Scope:
        return Scope(self.name.strip(), self.id)

    @property
    def supports_codegen(self) -> bool:
        return self.codegen

    @property
    def columnar(self) -> bool:
        """Whether it gives column batches, which a ColumnarToRow must take apart."""
        return False

    @cached_property
    def partitioning(self) -> Partitioning:
        """How its rows are spread."""
        return UnknownPartitioning(0)

    @cached_property
    def ordering(self) -> tuple[SortOrder, ...]:
        """How each of its partitions is sorted."""
        return ()

    @cached_property
    def equivalents(self) -> tuple[tuple[Expression, ...], ...]:
        """Groups of expressions that are equal in every row, so that a sort by one is a sort by all."""
        return ()

    def required_distributions(self) -> Sequence[Distribution | None]:
        return [None] * len(self.children)

    def required_orderings(self) -> Sequence[tuple[SortOrder, ...]]:
        return [()] * len(self.children)

    def execute(self, session: Session) -> RDD:
        """The node makes its RDD once. That is why a second collect() finds the first one's shuffle files."""
        if "rdd" not in self.__dict__:
            self.__dict__["rdd"] = self.make_rdd(session)
        rdd: RDD = self.__dict__["rdd"]
        return rdd

    def make_rdd(self, session: Session) -> RDD:
        raise NotImplementedError

    def execute_collect(self, session: Session) -> pl.DataFrame:
        """All its rows in order, with columns by position after the partition id."""
        return positional(session.cluster.run_job(self.execute(session)), self.output)

    @property
    def inner_children(self) -> Sequence[QueryPlan[Any]]:
        from simulator.plan.physical.subquery import subqueries_of

        return subqueries_of(self)

    def details(self) -> list[str]:
        """Its paragraph in explain("formatted")."""
        inputs = [listed("Input", child.output) for child in self.children] or [listed("Output", self.output)]
        arguments = self.argument_text()
        return [*inputs, f"Arguments: {arguments}"] if arguments else inputs


SparkPlan.family = SparkPlan


class UnaryExec(SparkPlan, frozen=True):
    """By default it keeps its child's columns, partitioning and order."""

    if TYPE_CHECKING:

        @property
        def child(self) -> SparkPlan: ...

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.child.output

    @cached_property
    def partitioning(self) -> Partitioning:
        return self.child.partitioning

    @cached_property
    def ordering(self) -> tuple[SortOrder, ...]:
        return self.child.ordering

    @cached_property
    def equivalents(self) -> tuple[tuple[Expression, ...], ...]:
        return self.child.equivalents

    def map_child(
        self, session: Session, compute: Callable[[pl.DataFrame, TaskSet], pl.DataFrame], flow: Flow
    ) -> RDD:
        return self.child.execute(session).map_partitions(self.scope, compute, flow)
