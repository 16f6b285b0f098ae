"""Window functions. Their bodies get the sorted rows and the frame, then the arguments' values."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from simulator.functions import aggregation, numbers
from simulator.functions.aggregates import with_ignore_nulls
from simulator.functions.coercion import type_mismatch
from simulator.functions.conditionals import choose
from simulator.functions.evaluate import fold
from simulator.functions.nested import keep_where
from simulator.functions.parameters import ANY, Constant
from simulator.functions.registry import spark_function
from simulator.functions.resolve import coerce_argument
from simulator.functions.window_frames import Frames, SortedRows
from simulator.plan.compound import AggregateExpression, WindowExpression
from simulator.plan.expressions import FALSE, TRUE, Call, Literal
from simulator.plan.types import BOOLEAN, DOUBLE, INT, NULL, polars_type


class Window:
    """What a window function knows beside its arguments."""

    def __init__(self, rows: SortedRows, expression: WindowExpression, call: Call) -> None:
        self.rows, self.expression, self.call = rows, expression, call
        self.groups = rows.groups

    @property
    def frames(self) -> Frames:
        assert self.expression.frame
        return Frames(self.rows, self.expression.frame, self.call.settings)

    @property
    def size(self) -> pl.Series:
        return self.groups.end - self.groups.start


def evaluate_windows(frame: pl.DataFrame, windows: Sequence[WindowExpression]) -> list[pl.Series]:
    """They share PARTITION BY and ORDER BY. The frame is sorted by its partition, and then by those."""
    if frame.is_empty():
        return [pl.Series(dtype=polars_type(window.data_type)) for window in windows]
    rows = SortedRows(frame, windows[0])
    return [_evaluate(rows, window).cast(polars_type(window.data_type)) for window in windows]


def _evaluate(rows: SortedRows, expression: WindowExpression) -> pl.Series:
    call, frame = expression.function, expression.frame
    if isinstance(call, Call):
        # A rank's sort keys are only for show.
        parameters = zip(call.function.parameters, call.args, strict=False)
        args = [
            fold(arg).value if parameter.is_constant else rows.values(arg) for parameter, arg in parameters
        ]
        values: pl.Series = call.function.body(*args, window=Window(rows, expression, call))
        return values
    assert isinstance(call, AggregateExpression) and frame
    function, reductions = aggregation.start(rows.frame, call)
    if frame.lower is None and frame.upper is None:
        _, reduced = aggregation.reduce_groups(rows.groups.number.to_frame("group"), reductions)
        return aggregation.finish(function, reduced, final=True)[0].gather(rows.groups.number)
    frames = Window(rows, expression, call.call).frames
    return aggregation.finish(function, [frames.reduce(reduction) for reduction in reductions], final=True)[0]


_RANKING: dict[str, Any] = {"kind": "window", "null": False}
_OFFSET, _FLAG = Constant(INT, required=True), Constant(BOOLEAN, required=True)


@spark_function(returns=INT, **_RANKING)
def row_number(*, window: Window) -> pl.Series:
    """1, 2, 3, ... within each window."""
    return window.rows.index - window.groups.start + 1


@spark_function(returns=INT, named="RANK()", **_RANKING)
def rank(*, window: Window) -> pl.Series:
    """Rows that tie share a rank, and leave a gap after it: 1, 1, 3."""
    return window.rows.peers.start - window.groups.start + 1


@spark_function(returns=INT, named="DENSE_RANK()", **_RANKING)
def dense_rank(*, window: Window) -> pl.Series:
    """Rows that tie share a rank, and leave no gap: 1, 1, 2."""
    number = window.rows.peers.number
    return number - number.gather(window.groups.start) + 1


@spark_function(returns=DOUBLE, named="PERCENT_RANK()", **_RANKING)
def percent_rank(*, window: Window) -> pl.Series:
    """The rank, scaled to run from 0 to 1."""
    return numbers.divide((rank(window=window) - 1).cast(pl.Float64), (window.size - 1).clip(1))


@spark_function(returns=DOUBLE, **_RANKING)
def cume_dist(*, window: Window) -> pl.Series:
    """The share of the window's rows that come before this one or tie with it."""
    return numbers.divide((window.rows.peers.end - window.groups.start).cast(pl.Float64), window.size)


def _positive(call: Call, position: int) -> Call:
    if (fold(call.args[position]).value or 0) < 1:
        raise type_mismatch(call, "VALUE_OUT_OF_RANGE", f"argument {position + 1} must be 1 or more")
    return call


@spark_function(_OFFSET, returns=INT, prepare=lambda call: _positive(call, 0), **_RANKING)
def ntile(n: int = 1, *, window: Window) -> pl.Series:
    """Which of `n` buckets the row is in, from 1. The first buckets take the rows that are left over."""
    place, rows, larger = row_number(window=window) - 1, window.size // n, window.size % n
    return (place // (rows + 1)).zip_with(place < larger * (rows + 1), (place - larger) // rows) + 1


def _with_default(call: Call) -> Call:
    """Fills in the default, and moves IGNORE NULLS to `detail`: plans do not show it."""
    args = [*call.args, *[Literal(None, NULL), FALSE][len(call.args) - 2 :]]
    value, offset, default, ignore_nulls = args
    if fold(offset).value is None:
        raise type_mismatch(call, "UNEXPECTED_NULL", "the offset must not be null")
    call = call.copy(args=(value, offset, default), detail=call.detail or fold(ignore_nulls).value or None)
    return call.copy(args=(value, offset, coerce_argument(call, 2, value.data_type)))


def _present_at(value: pl.Series, number: pl.Series, start: pl.Series, end: pl.Series) -> pl.Series:
    """The row of the value with this number among those not null, if it lies from `start` to `end`."""
    present = value.is_not_null().arg_true().cast(pl.Int32)
    row = present.gather(keep_where(number, (number >= 0) & (number < len(present))))
    return keep_where(row, (row >= start) & (row < end))


def _shifted(value: pl.Series, offset: int, default: pl.Series | None, window: Window) -> pl.Series:
    start, end = window.groups.start, window.groups.end
    assert default is not None
    if window.call.detail and offset:  # IGNORE NULLS
        is_present = value.is_not_null().cast(pl.Int32)
        row = _present_at(
            value, is_present.cum_sum() + offset - (1 if offset > 0 else is_present), start, end
        )
        return choose(row.is_not_null(), value.gather(row), default)
    inside = window.rows.index < end - offset if offset > 0 else window.rows.index >= start - offset
    return choose(inside, value.shift(-offset), default)


_SHIFT: dict[str, Any] = {
    "kind": "window",
    "prepare": _with_default,
    "null": lambda call: call.args[0].nullable or call.args[2].nullable,
}


def _lag_text(call: Call) -> str:
    value, offset, default = call.args
    return f"lag({value}, {-fold(offset).value}, {default})"


@spark_function(ANY, _OFFSET, ANY, _FLAG, shown=_lag_text, **_SHIFT)
def lag(
    value: pl.Series,
    offset: int = 1,
    default: pl.Series | None = None,
    ignore_nulls: None = None,
    *,
    window: Window,
) -> pl.Series:
    """The value `offset` rows earlier, or `default` if the window has no such row."""
    return _shifted(value, -offset, default, window)


@spark_function(ANY, _OFFSET, ANY, _FLAG, **_SHIFT)
def lead(
    value: pl.Series,
    offset: int = 1,
    default: pl.Series | None = None,
    ignore_nulls: None = None,
    *,
    window: Window,
) -> pl.Series:
    """The value `offset` rows later, or `default` if the window has no such row."""
    return _shifted(value, offset, default, window)


def _nth_value_sql(call: Call) -> str:
    value, offset, ignore_nulls = call.args
    return f"nth_value({value.sql}, {offset.sql}){' ignore nulls' * (ignore_nulls == TRUE)}"


@spark_function(
    ANY,
    _OFFSET,
    _FLAG,
    kind="window",
    null=True,
    prepare=lambda call: _positive(with_ignore_nulls(call), 1),
    named=_nth_value_sql,
)
def nth_value(value: pl.Series, offset: int, ignore_nulls: bool = False, *, window: Window) -> pl.Series:
    """The value in the frame's row number `offset`, from 1."""
    frames, counted = window.frames, value if ignore_nulls else window.rows.index
    before = pl.Series([0], dtype=pl.Int32).append(counted.is_not_null().cast(pl.Int32)).cum_sum()
    return value.gather(
        _present_at(counted, before.gather(frames.start) + (offset - 1), frames.start, frames.end)
    )
