"""Window functions. Each group must be in one partition, sorted."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from simulator.cluster.rdd import RDD, Flow
from simulator.plan.compound import WindowExpression, WindowFrame
from simulator.plan.expressions import Attribute, Call, Expression, NamedExpression, SortOrder, attributes
from simulator.plan.partitioning import Distribution, clustered_by
from simulator.plan.physical.base import SparkPlan, UnaryExec
from simulator.plan.rows import in_partition_order

if TYPE_CHECKING:
    from simulator.execution.session import Session


class OverWindow(UnaryExec, frozen=True):
    partition_by: tuple[Expression, ...]
    order_by: tuple[SortOrder, ...]

    def required_distributions(self) -> Sequence[Distribution | None]:
        return [clustered_by(self.partition_by)]

    def required_orderings(self) -> Sequence[tuple[SortOrder, ...]]:
        return [(*map(SortOrder, self.partition_by), *self.order_by)]

    def make_rdd(self, session: Session) -> RDD:
        flow = Flow.STREAMING if self.partition_by else Flow.BLOCKING  # It holds one group at a time.
        return self.map_child(session, lambda frame, _: self.compute(in_partition_order(frame)), flow)

    def compute(self, frame: pl.DataFrame) -> pl.DataFrame:
        raise NotImplementedError


def _evaluate(frame: pl.DataFrame, windows: Sequence[WindowExpression]) -> list[pl.Series]:
    from simulator.functions.windows import evaluate_windows

    return evaluate_windows(frame, windows)


class WindowExec(OverWindow, frozen=True):
    columns: tuple[NamedExpression, ...]
    child: SparkPlan

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.child.output + attributes(self.columns)

    def compute(self, frame: pl.DataFrame) -> pl.DataFrame:
        values = _evaluate(frame, [column.collect(WindowExpression)[0] for column in self.columns])
        return frame.hstack(
            [value.alias(column.key) for column, value in zip(self.columns, values, strict=True)]
        )

    def arguments(self) -> Sequence[object]:
        return [self.columns, self.partition_by, self.order_by]


class WindowGroupLimitExec(OverWindow, frozen=True):
    rank: Expression
    limit: int
    mode: str  # "Partial" before the shuffle, "Final" after it.
    child: SparkPlan

    def required_distributions(self) -> Sequence[Distribution | None]:
        return super().required_distributions() if self.mode == "Final" else [None]

    def compute(self, frame: pl.DataFrame) -> pl.DataFrame:
        window = WindowExpression(self.rank, self.partition_by, self.order_by, WindowFrame("rows", None, 0))
        within = _evaluate(frame, [window])[0] <= self.limit
        if isinstance(self.rank, Call) and self.rank.name == "row_number":
            return frame.filter(within)
        # With ties it must read a row to see that the rank has moved on, and that row is passed along too.
        return frame.filter(within | within.shift(1, fill_value=False))
