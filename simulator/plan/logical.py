"""Logical operators: what a query means, with nothing yet about how it runs."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self
from typing import Literal as OneOf

from simulator.plan.compound import PythonUDF, Subquery
from simulator.plan.expressions import Alias, Attribute, Expression, NamedExpression, SortOrder, attributes
from simulator.plan.join_types import PADS_LEFT, PADS_RIGHT
from simulator.plan.query_plan import QueryPlan
from simulator.plan.tree import Canonical

if TYPE_CHECKING:
    from simulator.execution.session import Session

type JoinType = OneOf[
    "Inner", "Cross", "LeftOuter", "RightOuter", "FullOuter", "LeftSemi", "LeftAnti", "ExistenceJoin",
    "LeftSingle",  # A left join that fails on a second match: what a scalar subquery becomes.
]  # fmt: skip
type JoinHint = OneOf["broadcast", "merge", "shuffle_hash", "shuffle_replicate_nl", "no_broadcast_hash"]


class LogicalPlan(QueryPlan["LogicalPlan"], frozen=True):
    @cached_property
    def depth(self) -> int:
        return 1 + max([child.depth for child in self.children], default=0)

    @cached_property
    def subqueries(self) -> list[Subquery]:
        return self.find_expressions(Subquery)

    @property
    def inner_children(self) -> Sequence[QueryPlan[Any]]:
        return [subquery.plan for subquery in self.subqueries]


LogicalPlan.family = LogicalPlan


class Relation(LogicalPlan, frozen=True):
    """A leaf. `simulator.plan.relations` has them."""

    output: tuple[Attribute, ...]

    def new_instance(self) -> Self:
        """The same rows under new ids, for the second side of a self join."""
        return self.copy(output=tuple(column.new_instance() for column in self.output))


class UnaryNode(LogicalPlan, frozen=True):
    if TYPE_CHECKING:

        @property
        def child(self) -> LogicalPlan: ...

    @cached_property
    def children(self) -> tuple[LogicalPlan, ...]:
        return (self.child,)

    def with_new_children(self, children: Sequence[LogicalPlan]) -> Self:
        return self.copy(child=children[0])

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.child.output


class Project(UnaryNode, frozen=True):
    columns: tuple[NamedExpression, ...]
    child: LogicalPlan

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return attributes(self.columns)

    @cached_property
    def canonical(self) -> Canonical:
        """One that at most renames is its child, so `df.select("*").unpersist()` drops the cache of `df`."""
        sources = (c.child if isinstance(c, Alias) and not c.qualifier else c for c in self.columns)
        ids = [source.expr_id if isinstance(source, Attribute) else None for source in sources]
        if ids == [column.expr_id for column in self.child.output]:
            return self.child.canonical
        return super().canonical


class Filter(UnaryNode, frozen=True):
    condition: Expression
    child: LogicalPlan


class Aggregate(UnaryNode, frozen=True):
    grouping: tuple[Expression, ...]
    columns: tuple[NamedExpression, ...]
    child: LogicalPlan

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return attributes(self.columns)


def join_output(
    left: Sequence[Attribute], right: Sequence[Attribute], how: JoinType, exists: Attribute | None
) -> tuple[Attribute, ...]:
    if how in ("LeftSemi", "LeftAnti", "ExistenceJoin"):
        return (*left, exists) if exists else tuple(left)
    if how in PADS_LEFT:
        left = [column.with_nullable(True) for column in left]
    if how in PADS_RIGHT:
        right = [column.with_nullable(True) for column in right]
    return (*left, *right)


class Join(LogicalPlan, frozen=True):
    left: LogicalPlan
    right: LogicalPlan
    how: JoinType
    condition: Expression | None = None
    hints: tuple[JoinHint | None, JoinHint | None] = (None, None)
    exists: Attribute | None = None  # The column that an ExistenceJoin adds.

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return join_output(self.left.output, self.right.output, self.how, self.exists)

    def arguments(self) -> Sequence[object]:
        sides = zip(("left", "right"), self.hints, strict=True)
        hints = [f"{side}Hint=(strategy={hint})" for side, hint in sides if hint]
        return [f"{self.how}({self.exists})" if self.exists else self.how, self.condition, *hints]


class Sort(UnaryNode, frozen=True):
    order: tuple[SortOrder, ...]
    is_global: bool
    child: LogicalPlan


class GlobalLimit(UnaryNode, frozen=True):
    limit: int
    child: LogicalPlan


class LocalLimit(UnaryNode, frozen=True):
    """At most this many rows from each partition."""

    limit: int
    child: LogicalPlan


def limit(rows: int, child: LogicalPlan) -> GlobalLimit:
    return GlobalLimit(rows, LocalLimit(rows, child))


class Offset(UnaryNode, frozen=True):
    offset: int
    child: LogicalPlan


class Tail(UnaryNode, frozen=True):
    limit: int
    child: LogicalPlan


def union_output(outputs: Sequence[Sequence[Attribute]]) -> tuple[Attribute, ...]:
    """The first input's columns, nullable if any input's are."""
    return tuple(
        columns[0].with_nullable(any(column.nullable for column in columns))
        for columns in zip(*outputs, strict=True)
    )


class Union(LogicalPlan, frozen=True):
    inputs: tuple[LogicalPlan, ...]

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return union_output([plan.output for plan in self.inputs])

    def arguments(self) -> Sequence[object]:
        return [False, False]  # Spark's byName and allowMissingCol, which the analyzer has dealt with.


class SetOperation(LogicalPlan, frozen=True):
    left: LogicalPlan
    right: LogicalPlan
    is_all: bool


class Intersect(SetOperation, frozen=True):
    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        pairs = zip(self.left.output, self.right.output, strict=True)
        return tuple(left.with_nullable(left.nullable and right.nullable) for left, right in pairs)


class Except(SetOperation, frozen=True):
    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.left.output


class Distinct(UnaryNode, frozen=True):
    """SELECT DISTINCT and UNION. `df.distinct()` is a `Deduplicate`."""

    child: LogicalPlan


class Deduplicate(UnaryNode, frozen=True):
    keys: tuple[Attribute, ...]
    child: LogicalPlan


class Repartition(UnaryNode, frozen=True):
    """`repartition(n)`, or `coalesce(n)` if it does not shuffle."""

    num_partitions: int
    shuffle: bool
    child: LogicalPlan


class RepartitionByExpression(UnaryNode, frozen=True):
    """By hash, or by range if the keys are `SortOrder`s. With no number given, AQE may choose one."""

    keys: tuple[Expression, ...]
    child: LogicalPlan
    num_partitions: int | None = None


class RebalancePartitions(UnaryNode, frozen=True):
    keys: tuple[Expression, ...]
    child: LogicalPlan
    num_partitions: int | None = None


class Sample(UnaryNode, frozen=True):
    lower: float
    upper: float
    with_replacement: bool
    seed: int
    child: LogicalPlan


class Generate(UnaryNode, frozen=True):
    """`explode` and its kin: each input row gives any number of rows."""

    generator: Expression
    outer: bool
    generated: tuple[Attribute, ...]
    child: LogicalPlan
    unrequired: tuple[Attribute, ...] = ()  # The child's columns that only the generator needs.

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        dropped = {column.expr_id for column in self.unrequired}
        return (*(column for column in self.child.output if column.expr_id not in dropped), *self.generated)

    def arguments(self) -> Sequence[object]:
        dropped = tuple(i for i, column in enumerate(self.child.output) if column in self.unrequired)
        return [self.generator, dropped, self.outer, self.generated]


class Expand(UnaryNode, frozen=True):
    """Each input row once per projection. Rollups, cubes and unpivot are built on it."""

    projections: tuple[tuple[Expression, ...], ...]
    columns: tuple[Attribute, ...]
    child: LogicalPlan

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.columns

    def arguments(self) -> Sequence[object]:
        return [tuple(f"[{', '.join(map(str, row))}]" for row in self.projections), self.columns]


class Window(UnaryNode, frozen=True):
    columns: tuple[NamedExpression, ...]
    partition_by: tuple[Expression, ...]
    order_by: tuple[SortOrder, ...]
    child: LogicalPlan

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.child.output + attributes(self.columns)


class WindowGroupLimit(UnaryNode, frozen=True):
    """Keeps only the rows of each window partition that can rank within the limit."""

    partition_by: tuple[Expression, ...]
    order_by: tuple[SortOrder, ...]
    rank: Expression
    limit: int
    child: LogicalPlan


class Wrapper(UnaryNode, frozen=True):
    """A node that changes no row, so that a cache is found through it."""

    @cached_property
    def canonical(self) -> Canonical:
        return self.child.canonical


class SubqueryAlias(Wrapper, frozen=True):
    qualifier: tuple[str, ...]
    child: LogicalPlan

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return tuple(column.copy(qualifier=self.qualifier) for column in self.child.output)

    def arguments(self) -> Sequence[object]:
        return [".".join(self.qualifier)]


class View(Wrapper, frozen=True):
    identifier: tuple[str, ...]
    child: LogicalPlan

    def arguments(self) -> Sequence[object]:
        name = ".".join(f"`{part}`" for part in self.identifier)
        return [f"({name}, [{', '.join(map(str, self.output))}])"]


class ResolvedHint(Wrapper, frozen=True):
    strategy: JoinHint
    child: LogicalPlan

    def arguments(self) -> Sequence[object]:
        return [f"(strategy={self.strategy})"]


class EvalPython(UnaryNode, frozen=True):
    udfs: tuple[PythonUDF, ...]
    results: tuple[Attribute, ...]
    child: LogicalPlan

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.child.output + self.results

    @property
    def name(self) -> str:
        return "BatchEvalPython" if self.udfs[0].eval_type == 100 else "ArrowEvalPython"


class MapInPandas(UnaryNode, frozen=True):
    """`mapInPandas`; with grouping keys, even none, `applyInPandas`. The UDF's arguments are its input."""

    grouping: tuple[Attribute, ...] | None
    udf: PythonUDF
    columns: tuple[Attribute, ...]
    child: LogicalPlan

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.columns

    @property
    def name(self) -> str:
        return "MapInPandas" if self.grouping is None else "FlatMapGroupsInPandas"


class Command(LogicalPlan, frozen=True):
    """A statement that runs as soon as it is made. Plans in its fields are still unresolved then."""

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return ()

    def meaning(self) -> tuple[Hashable, ...]:
        return (id(self),)

    def run(self, session: Session) -> LogicalPlan | None:
        """Do the work. A statement that answers with rows returns a plan of them."""
        raise NotImplementedError
