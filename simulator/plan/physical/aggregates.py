"""Aggregation. The three operators give the same rows, in different orders and at different costs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from simulator.cluster.rdd import RDD, Batch, Flow, then
from simulator.cluster.tasks import TaskSet
from simulator.functions.evaluate import evaluate
from simulator.functions.grouping import aggregate
from simulator.functions.sorting import sort_rows
from simulator.plan import types
from simulator.plan.compound import AggregateExpression
from simulator.plan.expressions import Alias, Attribute, Literal, NamedExpression, SortOrder, attributes
from simulator.plan.partitioning import Distribution, clustered_by
from simulator.plan.physical.base import SparkPlan, listed
from simulator.plan.physical.basic import FilterExec, Projecting, project
from simulator.plan.rows import PARTITION, keys
from simulator.plan.statistics import Statistics
from simulator.plan.tree import bracketed

if TYPE_CHECKING:
    from simulator.execution.session import Session

SORT_FALLBACK = 128  # spark.sql.objectHashAggregate.sortBased.fallbackThreshold


class AggregateExec(Projecting, frozen=True):
    clustering: tuple[Attribute, ...] | None  # Rows that agree on these must meet. None for a partial one.
    grouping: tuple[NamedExpression, ...]
    aggregates: tuple[AggregateExpression, ...]
    columns: tuple[NamedExpression, ...]
    child: SparkPlan

    def required_distributions(self) -> Sequence[Distribution | None]:
        return [None if self.clustering is None else clustered_by(self.clustering)]

    @property
    def input_ordering(self) -> tuple[SortOrder, ...]:
        return ()

    @property
    def key_order(self) -> tuple[SortOrder, ...]:
        return tuple(SortOrder(key) for key in attributes(self.grouping))

    @property
    def is_partial(self) -> bool:
        return all(a.mode in ("Partial", "PartialMerge") for a in self.aggregates)

    def runtime_statistics(self) -> Statistics | None:
        measured = super().runtime_statistics()
        if measured and measured.rows == 0 and not self.grouping:  # With no keys, even no input gives a row.
            return Statistics(measured.size, 1)
        return measured

    def make_rdd(self, session: Session) -> RDD:
        only_counts = not self.grouping and self.aggregates and all(map(_counts_rows, self.aggregates))
        if only_counts and not self.child.contains(FilterExec):
            return self.map_child(session, self._row_counts, Flow.BLOCKING)
        computed = [key for key in self.grouping if isinstance(key, Alias)]

        def with_keys(frame: pl.DataFrame, _: TaskSet) -> pl.DataFrame:
            values = map(pl.Series.alias, evaluate(frame, computed), keys(computed), strict=True)
            return frame.with_columns(values) if computed else frame

        def compute(batches: list[Batch], tasks: TaskSet) -> pl.DataFrame:
            every_partition = None if self.grouping else tasks.partitions
            batches = [then(batch, with_keys, tasks) for batch in batches]
            groups = aggregate(batches, [PARTITION, *keys(self.grouping)], self.aggregates, every_partition)
            return project(self.in_output_order(groups), self.columns, tasks.limit)

        return self.child.execute(session).reduce_partitions(self.scope, compute)

    def _row_counts(self, frame: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
        """The first half of count(). With no filter below, the tasks have counted their rows already."""
        known = tasks.counts(frame)
        counts = pl.Series([known.get(partition, 0) for partition in tasks.partitions], dtype=pl.Int64)
        buffers = {aggregate.buffer[0].key: counts for aggregate in self.aggregates}
        partitions = pl.Series(tasks.partitions, dtype=pl.UInt32)
        return project(pl.DataFrame({PARTITION: partitions, **buffers}), self.columns)

    def in_output_order(self, groups: pl.DataFrame) -> pl.DataFrame:
        """They come in the order in which each key was first seen."""
        return groups

    def details(self) -> list[str]:
        results = [
            c for a in self.aggregates for c in (a.buffer if a.mode.startswith("Partial") else [a.result])
        ]
        return [
            listed("Input", self.child.output),
            listed("Keys", self.grouping),
            listed("Functions", self.aggregates),
            listed("Aggregate Attributes", results),
            listed("Results", self.columns),
        ]

    def verbose_text(self) -> str:
        return f"{str(self)[:-1]}, output={bracketed(self.output)})"

    def __str__(self) -> str:
        label = "key" if isinstance(self, SortAggregateExec) else "keys"
        return f"{self.name}({label}={bracketed(self.grouping)}, functions={bracketed(self.aggregates)})"


def _counts_rows(aggregate: AggregateExpression) -> bool:
    of_constants = all(isinstance(arg, Literal) and not arg.nullable for arg in aggregate.call.args)
    return (
        aggregate.call.name == "count"
        and aggregate.mode == "Partial"
        and of_constants
        and not aggregate.filter
    )


def has_fixed_size_buffers(aggregates: Sequence[AggregateExpression]) -> bool:
    """Whether each group's state can be updated in place. The maximum of strings cannot."""
    varying = (types.StringType, types.BinaryType, types.ArrayType, types.MapType, types.StructType)
    return all(
        a.call.name == "pivotfirst"
        or not (a.call.function.object_buffer or any(isinstance(c.data_type, varying) for c in a.buffer))
        for a in aggregates
    )


class HashAggregateExec(AggregateExec, frozen=True):
    @property
    def supports_codegen(self) -> bool:
        return all(a.call.name not in ("pivotfirst", "approx_count_distinct") for a in self.aggregates)

    def in_output_order(self, groups: pl.DataFrame) -> pl.DataFrame:
        """Before the shuffle, a small fast map is tried first. It holds no null key, so those come last."""
        with_nulls = [key for key in keys(self.grouping) if groups[key].has_nulls()]
        if not (with_nulls and self.is_partial):
            return groups
        return groups.sort(pl.any_horizontal(pl.col(with_nulls).is_null()), maintain_order=True)


class ObjectHashAggregateExec(AggregateExec, frozen=True):
    """For functions that keep an object for each group, such as collect_list."""

    def in_output_order(self, groups: pl.DataFrame) -> pl.DataFrame:
        """A task that meets many groups gives up its hash map, and sorts."""
        if groups.height < SORT_FALLBACK:
            return groups
        many = pl.len().over(PARTITION) >= SORT_FALLBACK
        return pl.concat([groups.filter(~many), sort_rows(groups.filter(many), self.key_order)])


class SortAggregateExec(AggregateExec, frozen=True):
    """Needs its input sorted by the keys, and then holds one group at a time."""

    @property
    def supports_codegen(self) -> bool:
        return has_fixed_size_buffers(self.aggregates)

    @property
    def input_ordering(self) -> tuple[SortOrder, ...]:
        return self.key_order

    def required_orderings(self) -> Sequence[tuple[SortOrder, ...]]:
        # A key that it computes has no column yet below it.
        return [tuple(SortOrder(key.child if isinstance(key, Alias) else key) for key in self.grouping)]
