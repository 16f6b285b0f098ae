"""Percentiles: exact ones from all the values, and approximate ones from Greenwald and Khanna's summary."""

import math
from collections.abc import Sequence
from functools import partial, reduce
from itertools import filterfalse, islice
from operator import itemgetter
from typing import Any

import polars as pl

from simulator.errors import IllegalArgumentException
from simulator.functions import nested
from simulator.functions.aggregates import AGGREGATE, aggregate_of
from simulator.functions.aggregation import Aggregate, Reduce
from simulator.functions.coercion import type_mismatch
from simulator.functions.collecting import Collecting
from simulator.functions.conversions import convert
from simulator.functions.evaluate import fold
from simulator.functions.parameters import ANY, NUMERIC, Constant, one_of
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import coerce_argument
from simulator.options import current_limits
from simulator.plan import types as t
from simulator.plan.expressions import Call, Expression, Literal

_PERCENTAGES = Constant(ANY, required=True)
_HEAD_SIZE = 50_000  # Spark gathers this many values before it sorts them into the summary,
_COMPRESS_AT = 10_000  # and thins the summary out whenever it has grown to this.


def _gives_array(call: Call) -> bool:
    return isinstance(call.args[1].data_type, t.ArrayType)


def _percentages(call: Call) -> Sequence[float]:
    value = fold(call.args[1]).value
    return value if isinstance(value, tuple) else [value]


def _checked(call: Call) -> Call:
    wanted = t.ArrayType(t.DOUBLE) if _gives_array(call) else t.DOUBLE
    call = call.copy(args=(call.args[0], coerce_argument(call, 1, wanted), call.args[2]))
    if not all(percentage is not None and 0 <= percentage <= 1 for percentage in _percentages(call)):
        raise type_mismatch(call, "VALUE_OUT_OF_RANGE", "a percentage must be from 0.0 to 1.0")
    return call


def _shaped(call: Call, data_type: t.DataType) -> t.DataType:
    return t.ArrayType(data_type, False) if _gives_array(call) else data_type


def _gathered(call: Call, columns: Sequence[pl.Series]) -> pl.Series:
    if not _gives_array(call):
        return columns[0]
    return nested.keep_where(pl.select(pl.concat_list(columns)).to_series(), columns[0].is_not_null())


@spark_function(
    NUMERIC,
    _PERCENTAGES,
    t.LONG,
    name="percentile",
    prepare=_checked,
    returns=lambda call: _shaped(call, t.DOUBLE),
    shown="percentile({args}, 0, 0, false)",
    named="percentile({args})",
    **AGGREGATE,
)
class Percentile(Collecting):
    """The exact percentile, or an array of them, interpolated between the two nearest values."""

    def update(self, value: pl.Series, percentage: object, frequency: Any = 1) -> list[Reduce]:  # type: ignore[override]
        if frequency.eq(1).all(ignore_nulls=False):
            return super().update(value)
        if (frequency < 0).any():
            raise IllegalArgumentException(
                "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "A frequency is negative.", sqlstate="22003"
            )
        current_limits.get().check("rows", frequency.cast(pl.Int128).sum())
        return [
            Reduce(
                lambda x, times: nested.elements_of(x.repeat_by(times.fill_null(0))).drop_nulls(),
                value,
                frequency,
            )
        ]

    def result(self, *buffer: pl.Series) -> pl.Series:
        ordered, last = nested.in_order(buffer[0]), buffer[0].list.len().cast(pl.Float64) - 1

        def value_at(place: pl.Series) -> pl.Series:
            value = ordered.list.get(place.cast(pl.Int64), null_on_oob=True)
            return convert(value, self.input_type, t.DOUBLE, self.scope(value))

        def percentile(place: pl.Series) -> pl.Series:
            below, above = place.floor(), place.ceil()
            low, high = value_at(below), value_at(above)
            return low.zip_with(low == high, low + (place - below) * (high - low))

        return _gathered(self.call, [percentile(last * share) for share in _percentages(self.call)])


@spark_rewrite(NUMERIC, kind="aggregate")
def median(value: Expression, *, call: Call) -> Expression:
    """The exact middle value."""
    return aggregate_of("percentile", call, value, Literal(0.5, t.DOUBLE))


@spark_rewrite(
    NUMERIC, _PERCENTAGES, kind="aggregate", named="percentile_cont({1}) WITHIN GROUP (ORDER BY {0})"
)
def percentile_cont(value: Expression, percentage: Expression, *, call: Call) -> Expression:
    """`percentile`, as standard SQL writes it: `percentile_cont(0.5) WITHIN GROUP (ORDER BY value)`."""
    return aggregate_of("percentile", call, value, percentage)


# A value, how many values it stands for, and how far off its rank can be.
type Sample = tuple[float, int, int]
type Summary = list[Sample]


def _count(summary: Summary) -> int:
    return sum(map(itemgetter(1), summary))


def _inserted(summary: Summary, values: Sequence[float], error: float) -> Summary:
    merged: Summary = []
    old, size, before = 0, len(summary), _count(summary)
    ordered = [*sorted(filterfalse(math.isnan, values)), *filter(math.isnan, values)]
    for count, value in enumerate(ordered, before + 1):
        while old < size and summary[old][0] <= value:
            merged.append(summary[old])
            old += 1
        merged.append((value, 1, int(2 * error * count) if merged else 0))  # The smallest is known exactly,
    if old == size:  # and so is the largest.
        merged[-1] = merged[-1][0], 1, 0
    return merged + summary[old:]


def _compressed(summary: Summary, error: float) -> Summary:
    if len(summary) < 2:
        return summary
    kept, allowed = [], 2 * error * _count(summary)
    value, weight, slack = summary[-1]
    for sample in summary[-2:0:-1]:
        if sample[1] + weight + slack < allowed:
            weight += sample[1]
        else:
            kept.append((value, weight, slack))
            value, weight, slack = sample
    return [summary[0], (value, weight, slack), *reversed(kept)]


def _summarized(values: Sequence[float], error: float) -> Summary:
    summary: Summary = []
    for start in range(0, len(values), _HEAD_SIZE):
        head = values[start : start + _HEAD_SIZE]
        summary = _inserted(summary, head, error)
        if len(head) == _HEAD_SIZE and len(summary) >= _COMPRESS_AT:
            summary = _compressed(summary, error)
    return _compressed(summary, error)


def _merged(left: Summary, right: Summary, error: float) -> Summary:
    """Where the two overlap, each sample takes on the other side's uncertainty."""
    if not left or not right:
        return left or right
    merged: Summary = []
    sides, taken = (left, right), [0, 0]
    extra = math.floor(2 * error * _count(right)), math.floor(2 * error * _count(left))
    while taken[0] < len(left) and taken[1] < len(right):
        side = 0 if left[taken[0]][0] < right[taken[1]][0] else 1
        value, weight, slack = sides[side][taken[side]]
        merged.append((value, weight, slack + (extra[side] if taken[1 - side] else 0)))
        taken[side] += 1
    return _compressed(merged + left[taken[0] :] + right[taken[1] :], error)


def _quantile(summary: Summary, share: float, error: float) -> float | None:
    if not summary or share <= error:
        return summary[0][0] if summary else None
    tolerance = max(weight + slack for _, weight, slack in summary) // 2
    wanted, rank = math.ceil(share * _count(summary)), 0
    for value, weight, slack in summary if share < 1 - error else ():
        rank += weight
        if rank + slack - tolerance <= wanted <= rank + tolerance:
            return value
    return summary[-1][0]


def _accurate(call: Call) -> Call:
    if not 0 < (fold(call.args[2]).value or 0) <= t.INT.bounds[1]:
        raise type_mismatch(call, "VALUE_OUT_OF_RANGE", "the accuracy must be a positive integer")
    return _checked(call)


_SAMPLE = t.StructType().add("value", t.DOUBLE).add("weight", t.LONG).add("slack", t.LONG)


@spark_function(
    one_of(t.DOUBLE, t.NumericType, t.DatetimeType, t.AnsiIntervalType),
    _PERCENTAGES,
    Constant(one_of(t.INT, t.IntegralType), required=True),
    name="percentile_approx",
    aliases=["approx_percentile"],
    prepare=_accurate,
    returns=lambda call: _shaped(call, call.args[0].data_type),
    shown="{name}({args}, 0, 0)",
    named="{name}({args})",
    **AGGREGATE,
)
class ApproximatePercentile(Aggregate):
    """One of the values, whose rank is within 1 / `accuracy` of the percentile. Or an array of them."""

    object_buffer = True

    @property
    def buffer(self) -> list[tuple[str, t.DataType]]:
        return [("buf", t.ArrayType(_SAMPLE))]

    def update(self, value: pl.Series, percentage: object, accuracy: int = 10000) -> list[Reduce]:
        if value.dtype.is_decimal():
            value = convert(value, self.input_type, t.DOUBLE, self.scope(value))
        return [Reduce("list", value.to_physical().cast(pl.Float64))]

    def merge(self, buffer: pl.Series) -> list[Reduce]:
        return [Reduce("list", buffer)]

    def settle(self, *reduced: pl.Series) -> Sequence[pl.Series]:
        error = 1 / self.constant(2)
        if self.merging:
            partials = iter(_summaries(nested.elements_of(reduced[0])))
            merge = partial(_merged, error=error)
            summaries: list[Summary] = [reduce(merge, islice(partials, n), []) for n in reduced[0].list.len()]
        else:
            summaries = [_summarized(values, error) for values in reduced[0].to_list()]
        schema = {field.name: t.polars_type(field.dataType) for field in _SAMPLE}
        samples = pl.DataFrame([s for summary in summaries for s in summary], schema=schema, orient="row")
        return [nested.regroup(samples.to_struct(), pl.Series(map(len, summaries), dtype=pl.UInt32))]

    def result(self, *buffer: pl.Series) -> pl.Series:
        error, summaries = 1 / self.constant(2), _summaries(buffer[0])

        def column(share: float) -> pl.Series:
            values = pl.Series([_quantile(summary, share, error) for summary in summaries], dtype=pl.Float64)
            if isinstance(self.input_type, t.FractionalType):
                return convert(values, t.DOUBLE, self.input_type, self.scope(values))
            return (
                values.cast(pl.Int128)
                .clip(*t.LONG.bounds)
                .cast(pl.Int64)
                .cast(t.polars_type(self.input_type))
            )

        return _gathered(self.call, [column(share) for share in _percentages(self.call)])


def _summaries(buffers: pl.Series) -> list[Summary]:
    samples = nested.elements_of(buffers).struct.unnest().iter_rows()
    return [list(islice(samples, n)) for n in buffers.list.len()]
