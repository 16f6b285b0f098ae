"""Arithmetic on dates, timestamps and intervals. Spark: BinaryArithmeticWithDatetimeResolver."""

from typing import Any

import polars as pl

from simulator.errors import ArithmeticException, IllegalArgumentException
from simulator.functions import decimals, numbers
from simulator.functions.casts import cast
from simulator.functions.coercion import type_mismatch
from simulator.functions.nested import keep_where
from simulator.functions.operands import types_of
from simulator.functions.parameters import ANY, NUMERIC, Accepts, one_of
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import call_of
from simulator.functions.scope import Scope
from simulator.functions.time_units import DAY
from simulator.functions.time_zones import to_local, to_utc
from simulator.plan import types as t
from simulator.plan.expressions import Call, Expression

_WHOLE_DAYS = t.DayTimeIntervalType(t.DayTimeIntervalType.DAY)
_INTERVALS = (t.AnsiIntervalType, t.CalendarIntervalType)
_TIMESTAMP = one_of(t.TIMESTAMP, t.TimestampNTZType)


def resolve_operator(call: Call) -> Expression | None:
    """None where the operator is the ordinary one, as for two intervals."""
    (left, right), (a, b) = call.args, types_of(call)
    is_time = [isinstance(side, t.DatetimeType | t.StringType) for side in (a, b)]
    if (call.name == "+" and isinstance(a, (*_INTERVALS, t.NullType, t.IntegralType)) and is_time[1]) or (
        call.name == "*" and isinstance(b, _INTERVALS)
    ):
        left, right, a, b = right, left, b, a
    if call.name in ("+", "-") and b == t.NULL and isinstance(a, t.DatetimeType):
        b = t.DAY_TIME if call.name == "+" else a
        right = cast(right, b, call.settings)
    if call.name == "-" and b == t.STRING and not call.settings.ansi:
        right, b = cast(right, t.DOUBLE, call.settings), t.DOUBLE  # As in any arithmetic without ANSI.
    match call.name, a, b:
        case "+" | "-", t.DateType(), _ if b == _WHOLE_DAYS:
            days = call_of("extractansiintervaldays", call, right)
            return call_of(
                "date_add", call, left, days if call.name == "+" else call_of("unary -", call, days)
            )
        case "+" | "-", t.DatetimeType() | t.StringType(), _ if isinstance(b, _INTERVALS):
            if a == t.STRING or (a == t.DATE and isinstance(b, t.DayTimeIntervalType)):
                left = cast(left, t.TIMESTAMP, call.settings)
            moved = call_of("datetimeadd" if call.name == "+" else "datetimesub", call, left, right)
            return cast(moved, t.STRING, call.settings) if a == t.STRING else moved
        case "-", _, _ if {a, b} & {t.TIMESTAMP, t.TIMESTAMP_NTZ}:
            common = t.TIMESTAMP if t.TIMESTAMP in (a, b) else t.TIMESTAMP_NTZ
            sides = [
                cast(e, common, call.settings) if isinstance(e.data_type, t.DatetimeType) else e
                for e in (left, right)
            ]
            return call_of("subtracttimestamps", call, *sides)
        case "-", _, _ if b == t.DATE or (a == t.DATE and b == t.STRING):
            return call_of("subtractdates", call, left, right)
        case "+" | "-", t.DateType(), _:
            if isinstance(b, t.FractionalType | t.LongType):
                raise type_mismatch(
                    call, "UNEXPECTED_INPUT_TYPE", f"a number of days must be INT, not {b.sql}"
                )
            return call_of("date_add" if call.name == "+" else "date_sub", call, left, right)
        case "*" | "/", t.AnsiIntervalType(), _:
            return call_of("multiplyinterval" if call.name == "*" else "divideinterval", call, left, right)
    return None


@spark_function(returns=t.INT)
def extractansiintervaldays(interval: pl.Expr) -> pl.Expr:
    return interval.dt.total_days()


def in_days(microseconds: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Whole days, and the microseconds that are left."""
    days = microseconds.truncdiv(DAY)
    return days, microseconds - days * DAY


def shifted(
    timestamp: pl.Expr, months: pl.Expr | None, days: pl.Expr, microseconds: pl.Expr, zone: str
) -> pl.Expr:
    """Months and days move the wall clock, so a day can be 23 hours long. The rest is elapsed time."""
    local = to_local(timestamp, zone)
    moved = local if months is None else local.dt.offset_by(months.cast(pl.String) + "mo")
    moved += pl.duration(days=days)
    # In a repeated hour, the wall clock alone would forget which of the two it was.
    instant = pl.when(moved == local).then(timestamp).otherwise(to_utc(moved, zone))
    return instant + pl.duration(microseconds=microseconds)


@spark_function(shown="{0} + {1}")
def datetimeadd(start: pl.Expr, interval: pl.Expr, *, scope: Scope) -> pl.Expr:
    start = start.cast(pl.Datetime("us"))
    zone = scope.settings.time_zone if scope.result_type == t.TIMESTAMP else "UTC"
    match scope.types[1]:
        case t.YearMonthIntervalType():
            return shifted(start, interval, pl.lit(0), pl.lit(0), zone)
        case t.DayTimeIntervalType():
            return shifted(start, None, *in_days(interval.cast(pl.Int64)), zone)
    months, days, microseconds = map(interval.struct.field, ("months", "days", "microseconds"))
    if scope.result_type == t.DATE:
        message = "An interval with hours, minutes or seconds cannot be added to a date."
        error = IllegalArgumentException(
            "INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", message, sqlstate="22006"
        )
        scope.fail_if_ansi(microseconds != 0, lambda *_: error)
    return shifted(start, months, days, microseconds, zone)


@spark_rewrite(shown="{0} - {1}")
def datetimesub(start: Expression, interval: Expression, *, call: Call) -> Expression:
    return call_of("datetimeadd", call, start, call_of("negative", call, interval))


@spark_function(t.DATE, returns=_WHOLE_DAYS, shown="({0} - {1})")
def subtractdates(end: pl.Expr, start: pl.Expr) -> pl.Expr:
    return end - start


@spark_function(_TIMESTAMP, returns=t.DAY_TIME, shown="({0} - {1})")
def subtracttimestamps(end: pl.Expr, start: pl.Expr, *, scope: Scope) -> pl.Expr:
    zone = scope.settings.time_zone if scope.types[0] == t.TIMESTAMP else "UTC"
    return to_local(end, zone) - to_local(start, zone)


def _all_fields(call: Call) -> t.DataType:
    return type(call.args[0].data_type)()


def scaled(interval: pl.Series, factor: pl.Series, divide: bool) -> pl.Series:
    """To the nearest microsecond or month. Null if it overflows."""
    amount = interval.to_physical()
    if factor.dtype.is_float():
        exact = (
            numbers.divide(amount.cast(pl.Float64), factor) if divide else amount.cast(pl.Float64) * factor
        )
        return exact.round(mode="half_away_from_zero").cast(amount.dtype, strict=False)
    ratio = [pl.lit(decimals.unscaled(factor)), pl.lit(10 ** getattr(factor.dtype, "scale", 0))]
    times, over = reversed(ratio) if divide else ratio
    rounded = numbers.rounded_quotient(pl.lit(decimals.unscaled(amount)) * times, over)
    return pl.select(rounded.cast(amount.dtype, strict=False)).to_series()


_SCALING: dict[str, Any] = {"returns": _all_fields, "on_series": True}


@spark_function(ANY, NUMERIC, shown="({0} * {1})", **_SCALING)
def multiplyinterval(interval: pl.Series, factor: pl.Series, *, scope: Scope) -> pl.Series:
    product = scaled(interval, factor, divide=False)
    scope.fail(product.is_null(), lambda x, y: numbers.overflow(f"{x} * {y}", "try_multiply"))
    return product


@spark_function(Accepts(_INTERVALS), NUMERIC, shown="({0} / {1})", **_SCALING)
def divideinterval(interval: pl.Series, divisor: pl.Series, *, scope: Scope) -> pl.Series:
    if scope.call.detail is None:  # try_divide sets it.
        error = ArithmeticException(
            "INTERVAL_DIVIDED_BY_ZERO", "An interval is divided by zero.", sqlstate="22012"
        )
        scope.fail(divisor == 0, lambda *_: error)
    return scaled(interval, keep_where(divisor, divisor != 0), divide=True)
