"""The everyday aggregates. Their buffers have the names that Spark's plans show."""

from collections.abc import Sequence
from functools import reduce
from operator import and_
from typing import Any

import polars as pl

from simulator.functions import decimals, numbers
from simulator.functions.aggregation import Aggregate, Reduce
from simulator.functions.coercion import check_orderable
from simulator.functions.evaluate import fold
from simulator.functions.literals import literal_series
from simulator.functions.nested import filled, keep_where
from simulator.functions.parameters import ANY, INTEGRAL, Constant, one_of
from simulator.functions.registry import lookup, spark_function, spark_rewrite
from simulator.functions.resolve import call_of, typed_call
from simulator.functions.scope import stretch
from simulator.functions.sorting import sort_key
from simulator.plan import types as t
from simulator.plan.expressions import TRUE, Call, Expression, Literal

AGGREGATE: dict[str, Any] = {"kind": "aggregate", "null": True, "null_intolerant": False}
NEVER_NULL: dict[str, Any] = AGGREGATE | {"null": False}
_SUMMABLE = one_of(t.DOUBLE, t.NumericType, t.AnsiIntervalType)
_FLAG = Constant(t.BOOLEAN, required=True)


def aggregate_of(name: str, like: Call, *args: Expression) -> Expression:
    """For a rewrite, which stays inside its `AggregateExpression`."""
    return typed_call(lookup(name), args, like.settings)


@spark_function(name="count", returns=t.LONG, **NEVER_NULL)
class Count(Aggregate):
    """The number of rows in which no argument is null."""

    in_batches = True

    def update(self, value: pl.Series, *others: pl.Series) -> list[Reduce]:
        if others:
            value = keep_where(value, reduce(and_, [other.is_not_null() for other in others]))
        return [Reduce("count", value)]

    def merge(self, count: pl.Series) -> list[Reduce]:
        return [Reduce("sum", count)]

    def settle(self, *reduced: pl.Series) -> Sequence[pl.Series]:
        return [filled(reduced[0], 0)]


@spark_rewrite(t.BOOLEAN, kind="aggregate")
def count_if(condition: Expression, *, call: Call) -> Expression:
    """The number of rows in which the condition is true."""
    only_true = call_of("if", call, call_of("not", call, condition), Literal(None, t.BOOLEAN), condition)
    return aggregate_of("count", call, only_true)


def _addends(values: pl.Series) -> pl.Series:
    """In a type that is wide enough for their exact sum."""
    if values.dtype.is_float():
        return values.cast(pl.Float64)
    values = numbers.physical(values)
    return values.cast(pl.Int64 if numbers.magnitude(values) * len(values) < 1 << 63 else pl.Int128)


def _sum_type(call: Call) -> t.DataType:
    match call.args[0].data_type:
        case t.DecimalType(precision=precision, scale=scale):
            return decimals.bounded(precision + 10, scale)
        case t.AnsiIntervalType() as interval:
            return interval
    return t.LONG if isinstance(call.args[0].data_type, t.IntegralType) else t.DOUBLE


class _Total(Aggregate):
    in_batches = True

    def fitted(self, total: pl.Series, data_type: t.DataType) -> pl.Series:
        """An exact total in its buffer's type. On overflow ANSI fails, and the `try_` forms give null."""
        is_try = self.call.name.startswith("try_")
        if isinstance(data_type, t.DecimalType):
            fitted = decimals.from_unscaled(total, data_type)
        elif data_type == t.DOUBLE:
            return total
        else:
            wraps = data_type == t.LONG and not (is_try or self.call.settings.ansi)
            fitted = total.cast(
                pl.Int32 if data_type.default_size == 4 else pl.Int64, strict=False, wrap_numerical=wraps
            )
        if fitted.null_count() > total.null_count() and self.call.settings.ansi and not is_try:
            raise numbers.overflow(f"The total in {self.call.sql}", f"try_{self.call.name}")
        return fitted


@spark_function(_SUMMABLE, name="try_sum", returns=_sum_type, **AGGREGATE)
@spark_function(_SUMMABLE, name="sum", returns=_sum_type, **AGGREGATE)
class Sum(_Total):
    """The total; null if there are no values. `try_sum` gives null for an overflow too."""

    @property
    def buffer(self) -> list[tuple[str, t.DataType]]:
        """Where null can mean an overflow, a flag tells that from having no values."""
        total = self.call.data_type
        flagged = isinstance(total, t.DecimalType) or (self.call.name == "try_sum" and total != t.DOUBLE)
        return [("sum", total), *[("isEmpty", t.BOOLEAN)] * flagged]

    def update(self, value: pl.Series) -> list[Reduce]:
        return [Reduce("sum", _addends(value))]

    def merge(self, total: pl.Series, is_empty: pl.Series | None = None) -> list[Reduce]:
        overflowed = [] if is_empty is None else [Reduce("max", total.is_null() & ~is_empty)]
        return [Reduce("sum", _addends(total)), *overflowed]

    def settle(self, *reduced: pl.Series) -> Sequence[pl.Series]:
        total = self.fitted(reduced[0], self.call.data_type)
        if len(self.buffer) == 1:
            return [total]
        is_empty = reduced[0].is_null()
        if len(reduced) == 2:
            sound = ~filled(reduced[1], False)
            total, is_empty = keep_where(total, sound), is_empty & sound
        return [total, is_empty]


def _average_type(call: Call) -> t.DataType:
    match call.args[0].data_type:
        case t.DecimalType(precision=precision, scale=scale):
            return decimals.bounded(precision + 4, scale + 4)
        case t.AnsiIntervalType() as interval:
            return type(interval)()
    return t.DOUBLE


@spark_function(_SUMMABLE, name="try_avg", returns=_average_type, **AGGREGATE)
@spark_function(_SUMMABLE, name="avg", aliases=["mean"], returns=_average_type, **AGGREGATE)
class Average(_Total):
    """The mean; null if there are no values. `try_avg` gives null for an overflow too."""

    @property
    def buffer(self) -> list[tuple[str, t.DataType]]:
        total = _sum_type(self.call)
        return [("sum", t.DOUBLE if total == t.LONG else total), ("count", t.LONG)]

    def update(self, value: pl.Series) -> list[Reduce]:
        # Spark adds integers as doubles. While that is exact, the quicker sum of integers is the same.
        if value.dtype.is_integer() and self.call.data_type == t.DOUBLE:
            exact = self.has_all_rows and numbers.magnitude(value) * len(value) < numbers.EXACT_IN_DOUBLE
            value = value if exact else value.cast(pl.Float64)
        return [Reduce("sum", _addends(value)), Reduce("count", value)]

    def merge(self, total: pl.Series, count: pl.Series) -> list[Reduce]:
        return [Reduce("sum", _addends(total)), Reduce("sum", count), Reduce("max", total.is_null())]

    def settle(self, *reduced: pl.Series) -> Sequence[pl.Series]:
        total = self.fitted(filled(reduced[0], 0), self.buffer[0][1])
        return [
            keep_where(total, ~filled(reduced[2], False)) if self.merging else total,
            filled(reduced[1], 0),
        ]

    def result(self, *buffer: pl.Series) -> pl.Series:
        total, count, data_type = buffer[0], keep_where(buffer[1], buffer[1] > 0), self.call.data_type
        if data_type == t.DOUBLE:
            return numbers.divide(total, count.cast(pl.Float64))
        digits, up = (
            decimals.unscaled(total),
            10 ** (getattr(data_type, "scale", 0) - getattr(total.dtype, "scale", 0)),
        )
        largest, scope = max(numbers.magnitude(digits), 1) * up, self.scope(total)
        mean = decimals.exactly(
            lambda n, d: numbers.rounded_quotient(n * up, d), largest, scope, digits, count
        )
        return self.fitted(mean, data_type)


class _Pick(Aggregate):
    """Keeps the values of one row of each group. It reduces a number that stands for the row."""

    def pick(
        self, how: Any, eligible: pl.Series, *columns: pl.Series, rank: pl.Series | None = None
    ) -> list[Reduce]:
        self.columns, rows = columns, pl.int_range(self.height, eager=True)
        if rank is not None:  # Among rows that tie, the last wins.
            rows = rows + rank.cast(pl.Int64) * (self.height if how == "max" else -self.height)
        return [Reduce("max" if rank is not None else how, keep_where(rows, stretch(eligible, self.height)))]

    def settle(self, *reduced: pl.Series) -> Sequence[pl.Series]:
        self.rows = reduced[0] % max(self.height, 1)
        return [column.gather(self.rows) for column in self.columns]


@spark_function(name="max", prepare=check_orderable, **AGGREGATE)
@spark_function(name="min", prepare=check_orderable, **AGGREGATE)
class Extreme(_Pick):
    """The smallest or the largest value. NaN is larger than any other number."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.in_batches = not t.polars_type(self.input_type).is_nested()

    def update(self, value: pl.Series) -> list[Reduce]:
        how: Any = self.call.name
        if value.dtype.is_nested():
            return self.pick(how, value.is_not_null(), value, rank=sort_key(value))
        return [Reduce(how, value)]

    merge = update

    def settle(self, *reduced: pl.Series) -> Sequence[pl.Series]:
        return reduced if self.in_batches else super().settle(*reduced)


@spark_function(name="max_by", prepare=lambda call: check_orderable(call, 1), **AGGREGATE)
@spark_function(name="min_by", prepare=lambda call: check_orderable(call, 1), **AGGREGATE)
class ExtremeBy(_Pick):
    """The value in the row where `ordering` is smallest, or largest."""

    @property
    def buffer(self) -> list[tuple[str, t.DataType]]:
        return [
            ("valueWithExtremumOrdering", self.input_type),
            ("extremumOrdering", self.call.args[1].data_type),
        ]

    def update(self, value: pl.Series, ordering: pl.Series) -> list[Reduce]:
        return self.pick(
            self.call.name[:3], ordering.is_not_null(), value, ordering, rank=ordering.rank("dense")
        )

    merge = update


def with_ignore_nulls(call: Call) -> Call:
    """IGNORE NULLS and a last argument of true are the same, and plans show the latter."""
    return call.copy(args=(*call.args[:-1], TRUE), detail=None) if call.detail else call


_END = AGGREGATE | {"prepare": with_ignore_nulls, "named": "{name}({0})"}


@spark_function(ANY, _FLAG, name="last", aliases=["last_value"], **_END)
@spark_function(ANY, _FLAG, name="first", aliases=["first_value"], **_END)
class End(_Pick):
    """The first or the last value, in the order in which the rows arrive."""

    @property
    def buffer(self) -> list[tuple[str, t.DataType]]:
        return [(self.call.name, self.input_type), ("valueSet", t.BOOLEAN)]

    def update(self, value: pl.Series, ignore_nulls: bool = False) -> list[Reduce]:
        return self.merge(value, value.is_not_null() if ignore_nulls else self.kept)

    def merge(self, value: pl.Series, is_set: pl.Series) -> list[Reduce]:
        return self.pick("min" if self.call.name == "first" else "max", is_set, value)

    def settle(self, *reduced: pl.Series) -> Sequence[pl.Series]:
        return [*super().settle(*reduced), reduced[0].is_not_null()]


@spark_rewrite(ANY, _FLAG, kind="aggregate", prepare=with_ignore_nulls, named="any_value({0})")
def any_value(value: Expression, ignore_nulls: Any = False, *, call: Call) -> Expression:
    """Some value of the group: the first to arrive."""
    return aggregate_of("first", call, value, ignore_nulls)


@spark_rewrite(t.BOOLEAN, kind="aggregate", aliases=["every"])
def bool_and(condition: Expression, *, call: Call) -> Expression:
    """Whether every value is true."""
    return aggregate_of("min", call, condition)


@spark_rewrite(t.BOOLEAN, kind="aggregate", aliases=["any", "some"])
def bool_or(condition: Expression, *, call: Call) -> Expression:
    """Whether any value is true."""
    return aggregate_of("max", call, condition)


@spark_function(INTEGRAL, name="bit_xor", **AGGREGATE)
@spark_function(INTEGRAL, name="bit_or", **AGGREGATE)
@spark_function(INTEGRAL, name="bit_and", **AGGREGATE)
class Bits(Aggregate):
    """The bits of all the values, combined."""

    def update(self, value: pl.Series) -> list[Reduce]:
        return [Reduce(getattr(pl.Expr, self.call.name.replace("bit", "bitwise")), value)]

    merge = update


@spark_function(t.DOUBLE, name="product", **AGGREGATE)
class Product(Aggregate):
    """All the values multiplied together."""

    def update(self, value: pl.Series) -> list[Reduce]:
        return [Reduce(lambda x: x.drop_nulls().cum_prod().last(), value)]

    merge = update


@spark_function(
    ANY,
    ANY,
    Constant(ANY),
    name="pivotfirst",
    returns=lambda call: t.ArrayType(call.args[1].data_type),
    shown="pivotfirst({args}, 0, 0)",
    **NEVER_NULL,
)
class PivotFirst(Aggregate):
    # The second step of a pivot: an array with the value for each label.

    @property
    def buffer(self) -> list[tuple[str, t.DataType]]:
        return [(str(i), self.call.args[1].data_type) for i in range(len(self.call.args) - 2)]

    def update(self, column: pl.Series, value: pl.Series, *labels: object) -> list[Reduce]:
        labels_as_columns = [literal_series(fold(label)) for label in self.call.args[2:]]
        return self.merge(*[keep_where(value, column.eq_missing(label)) for label in labels_as_columns])

    def merge(self, *values: pl.Series) -> list[Reduce]:
        return [Reduce(lambda x: x.drop_nulls().last(), value) for value in values]

    def result(self, *buffer: pl.Series) -> pl.Series:
        return pl.select(pl.concat_list(buffer)).to_series()
