"""Which rows are in each row's frame, and aggregates over those frames."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import polars as pl

from simulator.functions import nested, numbers
from simulator.functions.aggregation import Reduce, for_no_rows, reduce_groups
from simulator.functions.casts import cast
from simulator.functions.conditionals import extreme
from simulator.functions.evaluate import evaluate
from simulator.functions.literals import literal
from simulator.functions.nested import keep_where
from simulator.functions.resolve import resolve_call
from simulator.options import current_limits
from simulator.plan.compound import WindowExpression, WindowFrame
from simulator.plan.expressions import Expression, Settings
from simulator.plan.rows import PARTITION

_NARROW = 32  # Up to this many rows, a sum of doubles takes one pass over the column for each.


class Runs:
    """Stretches of neighbouring rows that share their keys. Each property has a value for every row."""

    def __init__(self, keys: list[pl.Series], within: Runs | None = None) -> None:
        self.is_first: pl.Series = (
            within.is_first if within else pl.Series([True]).extend_constant(False, len(keys[0]) - 1)
        )
        for key in keys:
            self.is_first = self.is_first | key.ne_missing(key.shift())

    @cached_property
    def number(self) -> pl.Series:
        return self.is_first.cum_sum() - 1

    @cached_property
    def _firsts(self) -> pl.Series:
        return self.is_first.arg_true().cast(pl.Int32)

    @cached_property
    def start(self) -> pl.Series:
        return self._firsts[self.number]

    @cached_property
    def end(self) -> pl.Series:
        """One past the last row."""
        return self._firsts.shift(-1, fill_value=len(self.is_first))[self.number]


class SortedRows:
    """The input of a Window operator: `groups` share PARTITION BY, and `peers` share ORDER BY too."""

    def __init__(self, frame: pl.DataFrame, window: WindowExpression) -> None:
        self.frame, self.order = frame, window.order_by
        self.index = pl.int_range(frame.height, dtype=pl.Int32, eager=True)
        self.groups = Runs([frame[PARTITION], *evaluate(frame, window.partition_by)])

    @cached_property
    def peers(self) -> Runs:
        return Runs(evaluate(self.frame, self.order), within=self.groups)

    def values(self, expression: Expression) -> pl.Series:
        return evaluate(self.frame, [expression])[0]

    def edge(self, frame: WindowFrame, is_end: bool, settings: Settings) -> pl.Series:
        """The first row of each frame, or one past its last."""
        offset = frame.upper if is_end else frame.lower
        if offset is None or (frame.kind == "range" and offset == 0):
            runs = self.groups if offset is None else self.peers
            return runs.end if is_end else runs.start
        if frame.kind == "range":
            return self._range_edge(offset, is_end, settings)
        height = self.frame.height
        return (self.index + max(-height, min(height, offset + is_end))).clip(
            self.groups.start, self.groups.end
        )

    def _range_edge(self, offset: Any, is_end: bool, settings: Settings) -> pl.Series:
        [order] = self.order
        step = offset if isinstance(offset, Expression) else literal(offset)
        moved = resolve_call("+" if order.ascending else "-", [order.child, step], settings)
        both = pl.concat(
            evaluate(self.frame, [cast(order.child, moved.data_type, settings), moved])
        ).to_physical()
        if not (both.dtype.is_integer() and numbers.magnitude(both) < 1 << 31):
            both = both.rank("dense")
        # One number that grows along the rows, whatever the group, the direction and the place of nulls.
        places = both.cast(pl.Int64) * (1 if order.ascending else -1)
        places = places.fill_null(-(1 << 31) if order.nulls_first else 1 << 31)
        base = self.groups.number.cast(pl.Int64) * (1 << 33)
        keys, bounds = base + places.head(len(base)), base + places.tail(len(base))
        return keys.search_sorted(bounds, side="right" if is_end else "left").cast(pl.Int32)


class Frames:
    """For each row, the rows from `start` up to `end`."""

    def __init__(self, rows: SortedRows, frame: WindowFrame, settings: Settings) -> None:
        self.rows, self.is_running = rows, frame.lower is None
        self.start = rows.edge(frame, False, settings)
        self.end = rows.edge(frame, True, settings).clip(self.start)
        self.size = self.end - self.start

    def reduce(self, reduction: Reduce) -> pl.Series:
        values = reduction.columns[0]
        # Doubles are added in Spark's order, which the last digit depends on.
        match reduction.how:
            case "count":
                return self._count(values)
            case "sum" if values.dtype.is_integer():
                return keep_where(self._total(values.fill_null(0)), self._count(values) > 0)
            case "sum" if self.is_running:
                return self._running(values, pl.Expr.cum_sum)
            case "sum" if self._widest <= _NARROW:
                total = pl.Series([0.0])
                for step in range(self._widest):
                    total = total + values.gather(keep_where(self.start + step, self.size > step)).fill_null(
                        0
                    )
                return keep_where(total, self._count(values) > 0)
            case "min" | "max" if self.is_running and values.dtype.is_integer():
                return self._running(values, pl.Expr.cum_max if reduction.how == "max" else pl.Expr.cum_min)
            case "min" | "max":
                return self._extreme(values, largest=reduction.how == "max")
        return self._one_by_one(reduction)

    @cached_property
    def _widest(self) -> int:
        return int(numbers.magnitude(self.size))

    def _total(self, values: pl.Series) -> pl.Series:
        before = values.clear(1).fill_null(0).append(values).cum_sum()
        return before.gather(self.end) - before.gather(self.start)

    def _count(self, values: pl.Series) -> pl.Series:
        return self._total(values.is_not_null().cast(pl.Int32)) if values.has_nulls() else self.size

    def _running(self, values: pl.Series, accumulate: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
        rows = pl.DataFrame({"value": values, "group": self.rows.groups.number.set_sorted()})
        so_far = rows.select(accumulate(pl.col("value")).forward_fill().over("group")).to_series()
        return so_far.gather(keep_where(self.end - 1, self.size > 0))

    def _extreme(self, values: pl.Series, largest: bool) -> pl.Series:
        """Two overlapping spans of a power of two cover any frame. Each round doubles the span."""
        result, span = values.clear(len(values)), 1
        while span <= self._widest:
            rows = ((self.size >= span) & (self.size < 2 * span)).arg_true()
            ends = values.gather(self.start.gather(rows)), values.gather(self.end.gather(rows) - span)
            placed = (
                pl.Series(dtype=pl.UInt32)
                .clear(len(values))
                .scatter(rows, pl.int_range(len(rows), eager=True))
            )
            result = result.fill_null(extreme(*ends, largest).gather(placed))
            values, span = extreme(values, values.shift(-span), largest), 2 * span
        return result

    def _one_by_one(self, reduction: Reduce) -> pl.Series:
        """Copies out the rows of every frame, as Spark goes over them again for each row."""
        current_limits.get().check("rows", int(self.size.cast(pl.Int64).sum()))
        members = nested.elements_of(pl.int_ranges(self.start, self.end, dtype=pl.UInt32, eager=True))
        copied = Reduce(reduction.how, *[column.gather(members) for column in reduction.columns])
        _, [reduced] = reduce_groups(nested.origins(self.size).to_frame("frame"), [copied])
        filled = self.size > 0
        return for_no_rows(reduction, reduced.gather(keep_where(filled.cum_sum().cast(pl.Int64) - 1, filled)))
