"""The leaves of a logical plan: where rows come from."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl
from msgspec import Struct

from simulator.plan.expressions import Attribute, Expression, SortOrder, by_position
from simulator.plan.logical import LogicalPlan, Relation
from simulator.plan.query_plan import QueryPlan
from simulator.plan.tree import Boxed
from simulator.plan.types import polars_type

if TYPE_CHECKING:
    from simulator.catalog.relation import FileRelation
    from simulator.cluster.rdd import RDD
    from simulator.compute.cache_manager import CachedRDDBuilder
    from simulator.compute.snapshots import Snapshot
    from simulator.plan.partitioning import Partitioning
    from simulator.plan.physical.base import SparkPlan


class Range(Relation, frozen=True):
    start: int
    end: int
    step: int
    num_slices: int | None  # None leaves it to the number of cores.

    @property
    def count(self) -> int:
        return max(-((self.start - self.end) // self.step), 0)

    def arguments(self) -> Sequence[object]:
        splits = "" if self.num_slices is None else f", splits=Some({self.num_slices})"
        return [f"({self.start}, {self.end}, step={self.step}{splits})"]


class LocalRows(Struct, frozen=True):
    """Rows on the driver, with columns in the order of the relation's output. Equal if the rows are."""

    frame: pl.DataFrame

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LocalRows) and self.frame.rows() == other.frame.rows()

    def __hash__(self) -> int:
        return hash(self.frame.shape)


class LocalRelation(Relation, frozen=True):
    """SQL VALUES, a pandas frame or a command's answer. The optimizer can work on these rows itself."""

    rows: LocalRows
    fixed: bool = True  # A stream's memory sink can grow, so the optimizer leaves its rows alone.

    def arguments(self) -> Sequence[object]:
        return [None if self.rows.frame.height else "<empty>", self.output]


class OneRowRelation(Relation, frozen=True):
    """What a SELECT with no FROM reads."""


class LogicalRDD(Relation, frozen=True):
    """An RDD as a table: a Python list, or a checkpoint. The optimizer sees nothing behind it.

    The RDD's frames hold the columns in the order of `output`, under any names, beside the partition id.
    """

    rdd: RDD
    partitioning: Partitioning | None = None
    ordering: tuple[SortOrder, ...] = ()
    size_in_bytes: int | None = None
    constraints: tuple[Expression, ...] = ()  # What was known of a checkpoint's rows.
    origin: Boxed[SparkPlan] | None = None  # The plan of a stream's batch, which the UI shows under the scan.

    def new_instance(self) -> LogicalRDD:
        output = tuple(column.new_instance() for column in self.output)
        renamed = by_position(self.output, output)
        return self.map_expressions(lambda expression: expression.substitute(renamed))

    def meaning(self) -> tuple[Hashable, ...]:
        return (self.rdd,)

    def arguments(self) -> Sequence[object]:
        return [self.output, False]


class LogicalRelation(Relation, frozen=True):
    """Files, or a table of them. `output` has the data columns, then the partition columns."""

    relation: FileRelation

    def __str__(self) -> str:
        columns = ",".join(map(str, self.output))
        return f"Relation {self.relation.table_name or ''}[{columns}] {self.relation.format_name}"


class UnboundedRelation(Relation, frozen=True):
    """A leaf from `readStream`. Each micro-batch puts its own rows in its place."""


class InMemoryRelation(Relation, frozen=True):
    """What classic Spark puts in the place of a subtree that it finds in the cache."""

    cache: CachedRDDBuilder

    def arguments(self) -> Sequence[object]:
        return [self.output, self.cache.level.plan_text()]

    @property
    def inner_children(self) -> Sequence[QueryPlan[Any]]:
        return [self.cache.plan]


class SnapshotRelation(Relation, frozen=True):
    """What a DataFrame becomes on serverless when it is cached."""

    snapshot: Snapshot

    def arguments(self) -> Sequence[object]:
        return [self.snapshot.id, self.output]


class LogicalQueryStage(Relation, frozen=True):
    """While AQE plans again: a part of the query that has started to run, and so cannot change."""

    replaced: Boxed[LogicalPlan]
    physical: SparkPlan

    def arguments(self) -> Sequence[object]:
        return [self.replaced.value, self.physical]


class EmptyRelation(Relation, frozen=True):
    """A part of the query that AQE has found to give no rows."""

    replaced: Boxed[LogicalPlan]

    def arguments(self) -> Sequence[object]:
        return [self.replaced.value]


def all_nodes(plan: LogicalPlan) -> list[LogicalPlan]:
    """Those in its subqueries too."""
    nodes = list(plan.walk())
    return nodes + [inner for node in nodes for query in node.subqueries for inner in all_nodes(query.plan)]


def relations_in(plan: LogicalPlan) -> list[FileRelation]:
    return [node.relation for node in all_nodes(plan) if isinstance(node, LogicalRelation)]


def no_rows_of(plan: LogicalPlan) -> LocalRelation:
    schema = {f"_{i}": polars_type(column.data_type) for i, column in enumerate(plan.output)}
    return LocalRelation(plan.output, LocalRows(pl.DataFrame(schema=schema)))


def output_of(schema: Any) -> tuple[Attribute, ...]:
    """New columns for the fields of a StructType."""
    return tuple(Attribute.new(field.name, field.dataType, field.nullable) for field in schema.fields)
