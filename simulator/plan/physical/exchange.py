"""Exchanges move rows between executors. Each one ends a stage."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import polars as pl

from simulator.cluster import partitioners
from simulator.cluster.rdd import RDD, Flow, Scope
from simulator.cluster.shuffle import PartitionSpec, ShuffleDependency, shuffled_rdd
from simulator.plan.expressions import Attribute, Expression, SortOrder
from simulator.plan.partitioning import (
    BroadcastDistribution,
    BroadcastPartitioning,
    HashPartitioning,
    Partitioning,
    RangePartitioning,
    RoundRobinPartitioning,
)
from simulator.plan.physical.base import SparkPlan, UnaryExec, listed
from simulator.plan.physical.basic import renamed
from simulator.plan.rows import PARTITION, assemble
from simulator.plan.tree import Boxed, Canonical, remembered
from simulator.plan.types import DataType, IntegralType, LongType

if TYPE_CHECKING:
    from simulator.execution.session import Session

# Why it is there. AQE may change the number of partitions unless the user gave one.
type ShuffleOrigin = Literal[
    "ENSURE_REQUIREMENTS", "REPARTITION_BY_COL", "REPARTITION_BY_NUM", "REBALANCE_PARTITIONS_BY_NONE",
    "REBALANCE_PARTITIONS_BY_COL",
]  # fmt: skip


class Exchange(UnaryExec, frozen=True):
    @cached_property
    def ordering(self) -> tuple[SortOrder, ...]:
        return ()

    def sent(self, session: Session) -> RDD:
        """The child's rows as they leave their tasks."""
        return self.map_child(session, lambda frame, _: frame, Flow.ROW_FOR_ROW)


class ShuffleExchangeExec(Exchange, frozen=True):
    layout: Partitioning
    child: SparkPlan
    origin: ShuffleOrigin = "ENSURE_REQUIREMENTS"

    @property
    def name(self) -> str:
        return "Exchange"

    @cached_property
    def partitioning(self) -> Partitioning:
        return self.layout

    @remembered
    def dependency(self, session: Session) -> ShuffleDependency:
        rdd = self.sent(session)
        partitioner = self.with_subquery_results(session)._partitioner(session)
        return ShuffleDependency(rdd, partitioner, self.output, str(self.layout), session.conf.settings)

    def _partitioner(self, session: Session) -> partitioners.Partitioner:
        match self.layout:
            case HashPartitioning(keys, n):
                return partitioners.hash_partitioner(keys, n)
            case RangePartitioning(order, n):
                return partitioners.range_partitioner(self.child.execute(session), order, n)
            case RoundRobinPartitioning(n):
                return partitioners.round_robin_partitioner(self.output, n)
        return partitioners.single_partitioner()

    @remembered
    def execute(self, session: Session) -> RDD:
        return self.read(session, Scope(self.name))

    def read(self, session: Session, scope: Scope, specs: Sequence[PartitionSpec] | None = None) -> RDD:
        return shuffled_rdd(scope, self.dependency(session), specs)

    def arguments(self) -> Sequence[object]:
        return [self.layout, self.origin, f"[plan_id={self.id}]"]


class BroadcastExchangeExec(Exchange, frozen=True):
    """A job of its own brings the rows to the driver, which sends a copy to every executor."""

    keys: tuple[Expression, ...]
    null_aware: bool
    child: SparkPlan

    @classmethod
    def satisfying(cls, required: BroadcastDistribution, child: SparkPlan) -> BroadcastExchangeExec:
        return cls(required.keys, required.null_aware, child)

    @cached_property
    def partitioning(self) -> Partitioning:
        return BroadcastPartitioning()

    @remembered
    def broadcast(self, session: Session) -> pl.DataFrame:
        return session.cluster.run_job(self.sent(session), purpose="broadcast")

    def arguments(self) -> Sequence[object]:
        keys = ", ".join(self._packed_keys())
        mode = f"HashedRelationBroadcastMode(List({keys}),{str(self.null_aware).lower()})"
        return [mode if self.keys else "IdentityBroadcastMode", f"[plan_id={self.id}]"]

    def _packed_keys(self) -> list[str]:
        """Spark prints the keys by position, and packs small whole numbers into one long."""
        inputs: dict[int, Expression] = {
            column.expr_id: _Input(position, column)
            for position, column in reversed(list(enumerate(self.output)))
        }
        texts = [str(key.substitute(inputs)) for key in self.keys]
        types = [key.data_type for key in self.keys]
        if (
            not types
            or not all(isinstance(t, IntegralType) for t in types)
            or sum(t.default_size for t in types) > 8
        ):
            return texts
        packed = texts[0] if types[0] == LongType() else f"cast({texts[0]} as bigint)"
        for text, bits in zip(texts[1:], (8 * t.default_size for t in types[1:]), strict=True):
            packed = f"(shiftleft({packed}, {bits}) | (cast({text} as bigint) & {(1 << bits) - 1}))"
        return [packed]


class _Input(Expression, frozen=True):
    position: int
    column: Attribute

    @property
    def data_type(self) -> DataType:
        return self.column.data_type

    def __str__(self) -> str:
        data_type, nullable = self.column.data_type.simpleString(), str(self.column.nullable).lower()
        return f"input[{self.position}, {data_type}, {nullable}]"


class ReusedExchangeExec(SparkPlan, frozen=True):
    """An exchange that is in the query twice runs once."""

    output: tuple[Attribute, ...]
    original: Boxed[Exchange]

    @cached_property
    def canonical(self) -> Canonical:
        return self.original.value.canonical

    def meaning(self) -> tuple[Hashable, ...]:
        return (self.canonical,)

    @cached_property
    def partitioning(self) -> Partitioning:
        return self.original.value.partitioning.renamed(self.original.value.output, self.output)

    def make_rdd(self, session: Session) -> RDD:
        return self.read(session, self.scope)

    def read(self, session: Session, scope: Scope, specs: Sequence[PartitionSpec] | None = None) -> RDD:
        original = self.original.value
        assert isinstance(original, ShuffleExchangeExec)
        return renamed(original.read(session, scope, specs), original.output, self.output)

    def broadcast(self, session: Session) -> pl.DataFrame:
        rows = self.original.value.broadcast(session)
        return assemble(
            rows[PARTITION], self.output, (rows[column.key] for column in self.original.value.output)
        )

    def arguments(self) -> Sequence[object]:
        return [self.output, self.original.value]

    def details(self) -> list[str]:
        return [listed("Output", self.output)]
