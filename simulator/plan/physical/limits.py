"""Operators that keep only some of the rows."""

from collections.abc import Callable, Sequence
from functools import cached_property
from operator import call
from typing import TYPE_CHECKING

import polars as pl

from simulator.cluster.partitioners import single_partitioner
from simulator.cluster.rdd import RDD, Batch, Flow, Scope
from simulator.cluster.shuffle import ShuffleDependency, shuffled_rdd
from simulator.functions.packed_keys import WORTH_PACKING, packed
from simulator.functions.sorting import sort_keys, sort_rows
from simulator.plan.expressions import NamedExpression, SortOrder
from simulator.plan.partitioning import AllTuples, Distribution, Partitioning, SinglePartition
from simulator.plan.physical.base import SparkPlan, UnaryExec, listed
from simulator.plan.physical.basic import Projecting, project
from simulator.plan.rows import (
    PARTITION,
    concat,
    head_of_each_partition,
    in_partition_order,
    no_rows,
    positional,
)
from simulator.plan.slices import in_parallel
from simulator.plan.tree import bracketed

if TYPE_CHECKING:
    from simulator.execution.session import Session

_SAMPLING_STEP = 31


def _heads(rdd: RDD, scope: Scope, limit: int | None, offset: int = 0) -> RDD:
    def cut(frame: pl.DataFrame, _: object) -> pl.DataFrame:
        return head_of_each_partition(frame, limit).slice(offset)

    return rdd.map_partitions(scope, cut, Flow.STREAMING, limit=limit)


def _in_one_partition(plan: UnaryExec, session: Session, shrink: Callable[[RDD, Scope], RDD]) -> RDD:
    """Each task sends on what it can, through a shuffle that the plan does not show."""
    rdd, scope = plan.child.execute(session), Scope(plan.name)
    if rdd.num_partitions == 1:
        return rdd
    if not rdd.num_partitions:
        return plan.empty_partition(session)
    shuffle = ShuffleDependency(
        shrink(rdd, scope), single_partitioner(), plan.child.output, "SinglePartition"
    )
    return shuffled_rdd(scope, shuffle)


class LocalLimitExec(UnaryExec, frozen=True):
    codegen = True

    limit: int
    child: SparkPlan

    def make_rdd(self, session: Session) -> RDD:
        return _heads(self.child.execute(session), self.scope, self.limit)


class GlobalLimitExec(UnaryExec, frozen=True):
    """`limit` counts the rows that `offset` skips."""

    codegen = True

    limit: int | None
    offset: int
    child: SparkPlan

    def required_distributions(self) -> Sequence[Distribution | None]:
        return [AllTuples()]

    def make_rdd(self, session: Session) -> RDD:
        return _heads(self.child.execute(session), self.scope, self.limit, self.offset)

    def arguments(self) -> Sequence[object]:
        return [-1 if self.limit is None else self.limit, str(self.offset)]


class CollectLimitExec(UnaryExec, frozen=True):
    """A limit at the very top. It reads one partition, and more only if that was not enough."""

    limit: int | None
    offset: int
    child: SparkPlan

    @cached_property
    def partitioning(self) -> Partitioning:
        return SinglePartition()

    def execute_collect(self, session: Session) -> pl.DataFrame:
        if self.limit is None:
            return self.child.execute_collect(session).slice(self.offset)
        rdd = self.child.execute(session).map_partitions(self.scope, self._head, Flow.ROW_FOR_ROW)
        return positional(session.cluster.take(rdd, self.limit), self.output).slice(self.offset)

    def _head(self, frame: pl.DataFrame, _: object) -> pl.DataFrame:
        return head_of_each_partition(frame, self.limit)

    def make_rdd(self, session: Session) -> RDD:
        rdd = _in_one_partition(self, session, lambda rdd, scope: _heads(rdd, scope, self.limit))
        return _heads(rdd, self.scope, self.limit, self.offset)

    def arguments(self) -> Sequence[object]:
        return [-1 if self.limit is None else self.limit, self.offset or None]


class CollectTailExec(UnaryExec, frozen=True):
    limit: int
    child: SparkPlan

    def execute_collect(self, session: Session) -> pl.DataFrame:
        return positional(
            session.cluster.take(self.child.execute(session), self.limit, from_end=True), self.output
        )


class TakeOrderedAndProjectExec(Projecting, frozen=True):
    """A sort with a limit. Each task keeps its own first rows, so nothing is sampled or shuffled by range."""

    limit: int
    offset: int
    order: tuple[SortOrder, ...]
    columns: tuple[NamedExpression, ...]
    child: SparkPlan

    @cached_property
    def partitioning(self) -> Partitioning:
        return SinglePartition()

    @property
    def input_ordering(self) -> tuple[SortOrder, ...]:
        return self.order

    def _tops(self, rdd: RDD, scope: Scope) -> RDD:
        if self.child.is_sorted_by(self.order):
            return _heads(rdd, scope, self.limit)

        def top(frame: pl.DataFrame) -> pl.DataFrame:
            best_first = sort_rows(self._contenders(frame), self.order, by_partition=False)
            return head_of_each_partition(best_first, self.limit)

        def top_of_all(batches: list[Batch], _: object) -> pl.DataFrame:
            if len(batches) > 1 and all(key.deterministic for key in self.order):
                return top(concat(in_parallel(lambda batch: self._contenders(batch()), batches)))
            return top(concat(in_parallel(call, batches)))

        return rdd.reduce_partitions(scope, top_of_all)

    def _contenders(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Spark keeps a heap of the best rows so far. Here, a row is out if enough of a sample beat it."""
        if frame.height < WORTH_PACKING or not all(key.deterministic for key in self.order):
            return frame
        if (ranks := packed(sort_keys(frame, self.order)[:1])) is None:
            return frame
        partitions = frame[PARTITION]
        sample = pl.DataFrame([partitions, ranks.alias("rank")]).gather_every(_SAMPLING_STEP)
        best = sample.group_by(PARTITION).agg(pl.col("rank").bottom_k(self.limit).max(), pl.len())
        if (best := best.filter(pl.col("len") >= self.limit)).is_empty():
            return frame
        in_the_running = ranks <= best["rank"].top_k(1)
        if partitions.min() != partitions.max():
            in_the_running |= ~partitions.is_in(best[PARTITION].implode())
        return frame.filter(in_the_running)

    def _finish(self, frame: pl.DataFrame, _: object = None) -> pl.DataFrame:
        best = sort_rows(in_partition_order(frame), self.order, by_partition=False).head(self.limit)
        return project(best.slice(self.offset), self.columns)

    def execute_collect(self, session: Session) -> pl.DataFrame:
        ready = self.with_subquery_results(session)
        rdd = ready._tops(self.child.execute(session), self.scope)
        tops = session.cluster.materialize(rdd) if rdd.num_partitions else no_rows(self.child.output)
        return positional(ready._finish(tops), self.output)

    def make_rdd(self, session: Session) -> RDD:
        return _in_one_partition(self, session, self._tops).map_partitions(
            self.scope, self._finish, Flow.BLOCKING
        )

    def details(self) -> list[str]:
        parts = [self.limit, bracketed(self.order), bracketed(self.columns), *filter(None, [self.offset])]
        return [listed("Input", self.child.output), f"Arguments: {', '.join(map(str, parts))}"]

    def __str__(self) -> str:
        offset = f"offset={self.offset}, " if self.offset else ""
        order, output = bracketed(self.order, ","), bracketed(self.output, ",")
        return f"{self.name}(limit={self.limit}, {offset}orderBy={order}, output={output})"
