"""The leaves of a physical plan, other than file scans."""

from collections.abc import Hashable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import polars as pl

from simulator.cluster.rdd import RDD, Batch, Flow, source_rdd
from simulator.cluster.tasks import TaskSet
from simulator.options import current_limits
from simulator.plan import relations
from simulator.plan.expressions import Attribute, Expression, SortOrder, by_position
from simulator.plan.logical import LogicalPlan, Relation
from simulator.plan.partitioning import (
    Partitioning,
    RangePartitioning,
    SinglePartition,
    UnknownPartitioning,
)
from simulator.plan.physical.base import SparkPlan, listed
from simulator.plan.query_plan import QueryPlan
from simulator.plan.rows import PARTITION, assemble, bind, no_rows, partition_ids, positional
from simulator.plan.slices import SLICE_ROWS
from simulator.plan.statistics import Statistics
from simulator.plan.tree import Boxed, Canonical, bracketed, remembered

if TYPE_CHECKING:
    from simulator.execution.session import Session


class Scan[Leaf: Relation](SparkPlan, frozen=True):
    codegen = True

    relation: Leaf

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.relation.output

    def meaning(self) -> tuple[Hashable, ...]:
        return (self.relation.canonical,)

    def arguments(self) -> Sequence[object]:
        return self.relation.arguments()


def _slices(tasks: TaskSet, rows: int, slices: int) -> dict[int, range]:
    """The rows that each task reads, of `rows` that are cut into even slices."""
    return {p: range(p * rows // slices, (p + 1) * rows // slices)[: tasks.limit] for p in tasks.partitions}


def _counts(slices: dict[int, range]) -> dict[int, int]:
    return {partition: len(rows) for partition, rows in slices.items() if rows}


def _in_batches(slices: dict[int, range]) -> list[dict[int, range]]:
    """Large slices are cut, and small ones go together."""
    batches: list[dict[int, range]] = [{}]
    room = SLICE_ROWS
    for partition, rows in slices.items():
        for start in range(0, len(rows), SLICE_ROWS):
            part = rows[start : start + SLICE_ROWS]
            if len(part) > room:
                batches.append({})
                room = SLICE_ROWS
            batches[-1][partition] = part
            room -= len(part)
    return batches


def _runs(slices: dict[int, range]) -> list[range]:
    """Neighbouring slices as one."""
    runs = [range(0)]
    for rows in slices.values():
        runs[-1:] = [range(runs[-1].start, rows.stop)] if runs[-1].stop == rows.start else [runs[-1], rows]
    return runs


def _sliced_rdd(scan: Scan[Any], session: Session, rows: pl.DataFrame, slices: int, *, source: bool) -> RDD:
    def read(tasks: TaskSet) -> pl.DataFrame:
        wanted = _slices(tasks, rows.height, slices)
        columns = pl.concat([rows.slice(run.start, len(run)) for run in _runs(wanted)])
        tasks.add_input(_counts(wanted), source, records=not source)
        return assemble(partition_ids(_counts(wanted)), scan.output, columns.get_columns())

    return source_rdd(session.cluster, scan.scope, slices, read)


class RangeExec(Scan[relations.Range], frozen=True):
    slices: int

    @cached_property
    def ordering(self) -> tuple[SortOrder, ...]:
        ascending = self.relation.step > 0
        return (SortOrder(self.output[0], ascending, ascending),)

    @cached_property
    def partitioning(self) -> Partitioning:
        if not self.relation.count:
            return UnknownPartitioning(0)
        return SinglePartition() if self.slices == 1 else RangePartitioning(self.ordering, self.slices)

    def make_rdd(self, session: Session) -> RDD:
        start, step = self.relation.start, self.relation.step

        def ids_of(rows: range) -> pl.Series:
            if step == 1:
                return pl.int_range(start + rows.start, start + rows.stop, eager=True)
            return pl.int_range(len(rows), eager=True) * step + (start + rows.start * step)

        def rows_of(slices: dict[int, range]) -> pl.DataFrame:
            ids = pl.concat(map(ids_of, _runs(slices))).alias(self.output[0].key)
            return pl.DataFrame([partition_ids(_counts(slices)), ids])

        def wanted(tasks: TaskSet) -> dict[int, range]:
            slices = _slices(tasks, self.relation.count, self.slices)
            current_limits.get().check("rows", sum(map(len, slices.values())))
            tasks.add_input(_counts(slices))
            return slices

        def generate(tasks: TaskSet) -> pl.DataFrame:
            frame = rows_of(slices := wanted(tasks))
            tasks.attempt.last_counted = frame, _counts(slices)
            return frame

        def split(tasks: TaskSet) -> list[Batch]:
            return [partial(rows_of, slices) for slices in _in_batches(wanted(tasks))]

        partitions = self.partitioning.num_partitions
        return source_rdd(session.cluster, self.scope, partitions, generate, self.relation.count, split)

    def arguments(self) -> Sequence[object]:
        return [
            f"({self.relation.start}, {self.relation.end}, step={self.relation.step}, splits={self.slices})"
        ]

    def details(self) -> list[str]:
        return [listed("Output", self.output), f"Arguments: {self.relation}"]


class LocalTableScanExec(Scan[relations.LocalRelation], frozen=True):
    def make_rdd(self, session: Session) -> RDD:
        rows = self.relation.rows.frame
        return _sliced_rdd(
            self, session, rows, min(rows.height, session.cluster.default_parallelism), source=True
        )

    def execute_collect(self, session: Session) -> pl.DataFrame:
        """The rows are on the driver already, so no job runs."""
        rows = self.relation.rows.frame
        return positional(
            assemble(partition_ids({0: rows.height}), self.output, rows.get_columns()), self.output
        )


class RDDScanExec(Scan[relations.LogicalRDD], frozen=True):
    @property
    def name(self) -> str:
        return "Scan ExistingRDD"

    @cached_property
    def partitioning(self) -> Partitioning:
        return self.relation.partitioning or UnknownPartitioning(0)

    @cached_property
    def ordering(self) -> tuple[SortOrder, ...]:
        return self.relation.ordering

    @property
    def store(self) -> int | None:
        return self.relation.rdd.id if self.relation.rdd.checkpoint_data else None

    def make_rdd(self, session: Session) -> RDD:
        return self.relation.rdd.map_partitions(
            self.scope, lambda f, _: bind(f, self.output), Flow.ROW_FOR_ROW
        )

    def details(self) -> list[str]:
        rdd = f"MapPartitionsRDD[{self.relation.rdd.id}] at {self.relation.rdd.scope.name}"
        arguments = [bracketed(self.output), rdd, "ExistingRDD", str(self.partitioning)]
        return [listed("Output", self.output), f"Arguments: {', '.join(arguments)}"]

    def __str__(self) -> str:
        return self.name + bracketed(self.output, ",")


class OneRowRelationExec(Scan[relations.OneRowRelation], frozen=True):
    @property
    def name(self) -> str:
        return "Scan OneRowRelation"

    def make_rdd(self, session: Session) -> RDD:
        return _sliced_rdd(self, session, pl.DataFrame(height=1), 1, source=True)

    def __str__(self) -> str:
        return f"{self.name}[]"


class SnapshotScanExec(Scan[relations.SnapshotRelation], frozen=True):
    """Reads files that lie outside the executors. Their rows keep their order, but not their hashing."""

    @property
    def name(self) -> str:
        return "Scan Snapshot"

    @property
    def store(self) -> int | None:
        return self.relation.snapshot.id

    def make_rdd(self, session: Session) -> RDD:
        snapshot = self.relation.snapshot
        return _sliced_rdd(self, session, snapshot.rows, snapshot.partitions, source=False)

    def arguments(self) -> Sequence[object]:
        return [self.output]


class EmptyRelationExec(Scan[relations.EmptyRelation], frozen=True):
    codegen = False

    def make_rdd(self, session: Session) -> RDD:
        return source_rdd(session.cluster, self.scope, 0, lambda _: no_rows(self.output))

    def execute_collect(self, session: Session) -> pl.DataFrame:
        return positional(no_rows(self.output), self.output)

    def runtime_statistics(self) -> Statistics:
        return Statistics(0, 0)

    @property
    def dropped(self) -> LogicalPlan:
        return self.relation.replaced.value

    def arguments(self) -> Sequence[object]:
        return [f"[plan_id={self.id}]"]


class InMemoryTableScanExec(SparkPlan, frozen=True):
    """Reads a cache, and fills the blocks that are missing. Its plan is the same cold or warm."""

    output: tuple[Attribute, ...]
    predicates: tuple[Expression, ...]  # Only to pass over whole batches: the Filter above still runs.
    relation: relations.InMemoryRelation

    @property
    def name(self) -> str:
        table = self.relation.cache.table_name
        return f"Scan In-memory table {table}" if table else "InMemoryTableScan"

    def meaning(self) -> tuple[Hashable, ...]:
        positions = {column.expr_id: position for position, column in enumerate(self.relation.output)}
        return (
            self.relation.cache,
            tuple(positions[column.expr_id] for column in self.output),
            self.output,
            self.predicates,
        )

    @property
    def store(self) -> int | None:
        return self.relation.cache.id

    def _renamed[E: (Partitioning, SortOrder)](self, layout: E) -> E:
        columns = by_position(self.relation.cache.plan.output, self.relation.output)
        return layout.map_children(lambda key: key.substitute(columns))

    # Not remembered: an adaptive plan under the cache knows these only once it has run.
    @property
    def partitioning(self) -> Partitioning:
        return self._renamed(self.relation.cache.final_plan.partitioning)

    @property
    def ordering(self) -> tuple[SortOrder, ...]:
        return tuple(map(self._renamed, self.relation.cache.final_plan.ordering))

    def make_rdd(self, session: Session) -> RDD:
        def read(frame: pl.DataFrame, _: TaskSet) -> pl.DataFrame:
            named = bind(frame, self.relation.output)
            return assemble(frame[PARTITION], self.output, (named[column.key] for column in self.output))

        return self.relation.cache.rdd().map_partitions(self.scope, read, Flow.ROW_FOR_ROW)

    @property
    def inner_children(self) -> Sequence[QueryPlan[Any]]:
        return [self.relation, *super().inner_children]

    def arguments(self) -> Sequence[object]:
        return [self.output, self.predicates]

    def summary(self, number: int) -> str:
        return f"{super().summary(number)} (columnarIn=false, columnarOut=true)"


class SubqueryExec(SparkPlan, frozen=True):
    label: str
    child: SparkPlan

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.child.output

    @cached_property
    def canonical(self) -> Canonical:
        return self.child.canonical

    @remembered
    def execute_collect(self, session: Session) -> pl.DataFrame:
        return self.child.execute_collect(session)

    def arguments(self) -> Sequence[object]:
        return [self.label, f"[id=#{self.id}]"]


class ReusedSubqueryExec(SparkPlan, frozen=True):
    original: Boxed[SparkPlan]

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.original.value.output

    @cached_property
    def canonical(self) -> Canonical:
        return self.original.value.canonical

    def execute_collect(self, session: Session) -> pl.DataFrame:
        return self.original.value.execute_collect(session)

    def arguments(self) -> Sequence[object]:
        return [self.original.value]
