"""The base of all physical operators. Spark: SparkPlan."""

import itertools
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import polars as pl
from msgspec import Struct

from simulator.cluster.rdd import RDD, Flow, Scope, source_rdd
from simulator.cluster.tasks import TaskSet
from simulator.errors import Py4JJavaError, SparkException
from simulator.functions.literals import literal_at
from simulator.plan.expressions import Attribute, Expression, SortOrder
from simulator.plan.partitioning import Distribution, Partitioning, UnknownPartitioning
from simulator.plan.query_plan import QueryPlan
from simulator.plan.rows import no_rows, positional
from simulator.plan.tree import Canonical, remembered
from simulator.plan.types import DataType

if TYPE_CHECKING:
    from simulator.execution.session import Session
    from simulator.plan.logical import LogicalPlan
    from simulator.plan.statistics import Statistics

_plan_ids = itertools.count()


def restart_plan_ids() -> None:
    global _plan_ids
    _plan_ids = itertools.count()


def listed(label: str, items: Sequence[object]) -> str:
    """A line of explain("formatted")."""
    return f"{label} [{len(items)}]: [{', '.join(map(str, items))}]" if items else f"{label}: []"


class Tags(Struct):
    """Notes on a node that are no part of what it computes."""

    logical: LogicalPlan | None = None  # What it was planned from, so that AQE can plan that again.
    codegen_stage: int | None = None  # The number in `*(1)`.


class SparkPlan(QueryPlan["SparkPlan"], frozen=True):
    codegen: ClassVar[bool] = False  # Whether whole-stage code generation can fuse it with its neighbours.
    finds_columns_by_id: ClassVar[bool] = False  # A join that takes its inputs' columns in any order.
    zips_inputs: ClassVar[bool] = False  # A join whose tasks each read the same partition of both sides.
    is_cache_stage: ClassVar[bool] = False  # AQE's stage that fills a cache.
    is_result_stage: ClassVar[bool] = False  # AQE's last stage: nothing will be planned again.

    @cached_property
    def id(self) -> int:
        return next(_plan_ids)

    @cached_property
    def tags(self) -> Tags:
        return Tags()

    def with_fields[T](self, kind: type[T], new: Sequence[T]) -> Self:
        return super().with_fields(kind, new).tagged_like(self)

    def tagged_like(self, other: SparkPlan) -> Self:
        if self is not other and "tags" in other.__dict__:
            self.__dict__["tags"] = Tags(other.tags.logical, other.tags.codegen_stage)
        return self

    @property
    def wrapped(self) -> Sequence[SparkPlan]:
        """A plan that is drawn as its child, but that rules must not reach: AQE's, or a stage's."""
        return ()

    @property
    def initial_plan(self) -> SparkPlan | None:
        """What AQE started from."""
        return None

    @property
    def store(self) -> int | None:
        """The cache, checkpoint or snapshot that it reads."""
        return None

    def runtime_statistics(self) -> Statistics | None:
        """What the first query stage under it measured, if that has finished."""
        return next(filter(None, (child.runtime_statistics() for child in self.children)), None)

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

    @property
    def is_bucketed(self) -> bool:
        return False

    @property
    def reads_partitioned_files(self) -> bool:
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

    def equal_to(self, key: Expression) -> tuple[Expression, ...]:
        return next((g for g in self.equivalents if any(e.canonical is key.canonical for e in g)), (key,))

    def is_sorted_by(self, order: Sequence[SortOrder]) -> bool:
        return len(order) <= len(self.ordering) and all(
            wanted.direction == key.direction
            and any(same.canonical is wanted.child.canonical for same in self.equal_to(key.child))
            for wanted, key in zip(order, self.ordering, strict=False)
        )

    def required_distributions(self) -> Sequence[Distribution | None]:
        return [None] * len(self.children)

    def required_orderings(self) -> Sequence[tuple[SortOrder, ...]]:
        return [()] * len(self.children)

    @remembered
    def execute(self, session: Session) -> RDD:
        """The node makes its RDD once. That is why a second collect() finds the first one's shuffle files."""
        return self.with_subquery_results(session).make_rdd(session)

    def with_subquery_results(self, session: Session) -> Self:
        """Its subqueries run first, and their values take their places."""
        if not self.subqueries:
            return self
        ready = self.transform_expressions(lambda e: e.value(session) if isinstance(e, ScalarSubquery) else e)
        ready.__dict__["id"] = self.id
        return ready

    def make_rdd(self, session: Session) -> RDD:
        raise NotImplementedError

    def broadcast(self, session: Session) -> pl.DataFrame:
        """All its rows, as every executor has them. Only a broadcast exchange can."""
        raise NotImplementedError

    def execute_collect(self, session: Session) -> pl.DataFrame:
        """All its rows in order, with columns by position after the partition id."""
        return positional(session.cluster.run_job(self.execute(session)), self.output)

    @cached_property
    def subqueries(self) -> list[ScalarSubquery]:
        return self.find_expressions(ScalarSubquery)

    @property
    def inner_children(self) -> Sequence[QueryPlan[Any]]:
        return [subquery.plan for subquery in self.subqueries]

    def summary(self, number: int) -> str:
        """Its line in the tree of explain("formatted")."""
        return f"{self.name} ({number})"

    def details(self) -> list[str]:
        """Its paragraph in explain("formatted")."""
        inputs = [listed("Input", child.output) for child in self.children] or [listed("Output", self.output)]
        arguments = self.argument_text()
        return [*inputs, f"Arguments: {arguments}"] if arguments else inputs


SparkPlan.family = SparkPlan


class ScalarSubquery(Expression, frozen=True):
    """A query that runs before the operator which holds it, and gives that one value."""

    plan: SparkPlan

    @property
    def data_type(self) -> DataType:
        return self.plan.output[0].data_type

    @property
    def nullable(self) -> bool:
        return True

    def value(self, session: Session) -> Expression:
        rows = self.plan.execute_collect(session)["_0"]
        if len(rows) > 1:
            raise too_many_rows()
        return literal_at(rows if len(rows) else rows.clear(1), self.data_type)

    def canonical_from(self, of: Callable[[Expression], Canonical]) -> Canonical:
        return Canonical.of(ScalarSubquery, self.plan.canonical)

    def __str__(self) -> str:
        return str(self.plan)


def too_many_rows() -> Exception:
    message = "A subquery that is used as a value gave more than one row."
    return Py4JJavaError(SparkException("SCALAR_SUBQUERY_TOO_MANY_ROWS", message, sqlstate="21000"))


class UnaryExec(SparkPlan, frozen=True):
    """By default it keeps its child's columns, partitioning and order."""

    if TYPE_CHECKING:

        @property
        def child(self) -> SparkPlan: ...

    @cached_property
    def children(self) -> tuple[SparkPlan, ...]:
        return (self.child,)

    def with_new_children(self, children: Sequence[SparkPlan]) -> Self:
        return self.copy(child=children[0]).tagged_like(self)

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

    def empty_partition(self, session: Session) -> RDD:
        return source_rdd(session.cluster, Scope(self.name), 1, lambda _: no_rows(self.child.output))

    def map_child(
        self, session: Session, compute: Callable[[pl.DataFrame, TaskSet], pl.DataFrame], flow: Flow
    ) -> RDD:
        return self.child.execute(session).map_partitions(self.scope, compute, flow)
