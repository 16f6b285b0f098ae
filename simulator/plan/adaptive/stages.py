"""Query stages. To the plan above it a stage is a leaf, because what is in it can no longer change."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl
from msgspec import Struct

from simulator.cluster.rdd import RDD
from simulator.cluster.shuffle import (
    CoalescedPartitionSpec,
    MapOutputStatistics,
    PartialMapperPartitionSpec,
    PartialReducerPartitionSpec,
    PartitionSpec,
)
from simulator.functions.evaluate import evaluate
from simulator.plan.expressions import Attribute, Expression, SortOrder
from simulator.plan.partitioning import HashPartitioning, Partitioning, UnknownPartitioning
from simulator.plan.physical.base import SparkPlan, UnaryExec, listed
from simulator.plan.physical.exchange import ReusedExchangeExec, ShuffleExchangeExec
from simulator.plan.physical.scans import InMemoryTableScanExec
from simulator.plan.statistics import Statistics, row_width
from simulator.plan.tree import Boxed, Canonical

if TYPE_CHECKING:
    from simulator.execution.session import Session


class Outcome(Struct):
    """What a stage has to show for its jobs. The node itself cannot change."""

    measured: Statistics | None = None
    written: MapOutputStatistics | None = None
    sent: pl.DataFrame | None = None


class QueryStageExec(SparkPlan, frozen=True):
    number: int
    content: Boxed[SparkPlan]

    @property
    def plan(self) -> SparkPlan:
        return self.content.value

    @property
    def wrapped(self) -> Sequence[SparkPlan]:
        return [self.plan]

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.plan.output

    @property
    def partitioning(self) -> Partitioning:
        return self.plan.partitioning

    @property
    def ordering(self) -> tuple[SortOrder, ...]:
        return self.plan.ordering

    @cached_property
    def canonical(self) -> Canonical:
        return self.plan.canonical

    def materialize(self, session: Session) -> Statistics:
        """Runs its jobs."""
        raise NotImplementedError

    @cached_property
    def outcome(self) -> Outcome:
        return Outcome()

    def finish(self, measured: Statistics) -> None:
        self.outcome.measured = measured

    @property
    def has_ended(self) -> bool:
        return self.outcome.measured is not None

    def runtime_statistics(self) -> Statistics | None:
        return self.outcome.measured

    def make_rdd(self, session: Session) -> RDD:
        return self.plan.execute(session)

    def arguments(self) -> Sequence[object]:
        return [str(self.number)]

    def summary(self, number: int) -> str:
        return ", ".join(map(str, filter(None, [super().summary(number), self.runtime_statistics()])))

    def details(self) -> list[str]:
        return [listed("Output", self.output), f"Arguments: {self.number}"]


class ShuffleQueryStageExec(QueryStageExec, frozen=True):
    @property
    def shuffle(self) -> ShuffleExchangeExec:
        exchange = self.plan.original.value if isinstance(self.plan, ReusedExchangeExec) else self.plan
        assert isinstance(exchange, ShuffleExchangeExec)
        return exchange

    def materialize(self, session: Session) -> Statistics:
        dependency = self.shuffle.dependency(session)
        # Whichever of the stages that share an exchange comes first runs it.
        written = (
            dependency.statistics if dependency.is_available else session.cluster.submit_map_stage(dependency)
        )
        self.outcome.written = written
        return Statistics(written.data_size, written.rows)

    @property
    def written(self) -> MapOutputStatistics:
        assert self.outcome.written is not None
        return self.outcome.written


class BroadcastQueryStageExec(QueryStageExec, frozen=True):
    def materialize(self, session: Session) -> Statistics:
        rows = self.outcome.sent = self.broadcast(session)
        return Statistics(rows.height * row_width(self.output), rows.height)

    def sent_null_in(self, key: Expression) -> bool:
        sent = self.outcome.sent
        return self.has_ended and sent is not None and evaluate(sent, [key])[0].has_nulls()

    def broadcast(self, session: Session) -> pl.DataFrame:
        return self.plan.broadcast(session)


class TableCacheQueryStageExec(QueryStageExec, frozen=True):
    """Fills the whole cache in a job of its own, however few rows the query wants."""

    is_cache_stage = True

    was_filled: bool  # When it started. Two scans of one cache start together, so each runs that job.

    @cached_property
    def canonical(self) -> Canonical:
        """Spark tells these apart by their numbers, so with AQE an exchange above a cache is never reused."""
        return Canonical.of(self.plan.canonical, self.id)

    def materialize(self, session: Session) -> Statistics:
        assert isinstance(self.plan, InMemoryTableScanExec)
        cache = self.plan.relation.cache
        if not self.was_filled:
            rdd = cache.rdd()  # Spark submits this job in a way that leaves lazy checkpoints for a later one.
            session.cluster.scheduler.run_job(rdd, range(rdd.num_partitions), "cache fill")
        return cache.statistics()


class ResultQueryStageExec(QueryStageExec, frozen=True):
    is_result_stage = True

    def execute_collect(self, session: Session) -> pl.DataFrame:
        return self.plan.execute_collect(session)


class AQEShuffleReadExec(UnaryExec, frozen=True):
    """Reads a shuffle with other tasks than one for each reduce partition."""

    child: ShuffleQueryStageExec
    specs: tuple[PartitionSpec, ...]

    @property
    def is_local(self) -> bool:
        return not isinstance(self.specs[0], CoalescedPartitionSpec | PartialReducerPartitionSpec)

    @property
    def is_skewed(self) -> bool:
        return any(isinstance(spec, PartialReducerPartitionSpec) for spec in self.specs)

    @cached_property
    def partitioning(self) -> Partitioning:
        n, layout = len(self.specs), self.child.partitioning
        if isinstance(self.specs[0], PartialMapperPartitionSpec) and n == self.child.written.num_mappers:
            shuffle = self.child.shuffle  # The rows are back where they were before it.
            return shuffle.child.partitioning.renamed(shuffle.output, self.output)
        if self.is_local or self.is_skewed:
            return UnknownPartitioning(n)
        if isinstance(layout, HashPartitioning):
            return HashPartitioning(layout.keys, n, self.specs)
        return layout.copy(num_partitions=n)

    def make_rdd(self, session: Session) -> RDD:
        exchange = self.child.plan
        assert isinstance(exchange, ShuffleExchangeExec | ReusedExchangeExec)
        return exchange.read(session, self.scope, self.specs)

    def arguments(self) -> Sequence[object]:
        merged = any(isinstance(s, CoalescedPartitionSpec) and s.end - s.start != 1 for s in self.specs)
        words = [word for word, applies in (("coalesced", merged), ("skewed", self.is_skewed)) if applies]
        return ["local" if self.is_local else " and ".join(words) or None]

    def summary(self, number: int) -> str:
        return f"{super().summary(number)}, {self.argument_text()}".rstrip(", ")
