"""Timestamps and intervals made from numbers, counted in units, and moved between time zones."""

from decimal import Decimal

import polars as pl

from simulator.errors import ArithmeticException, DateTimeException, IllegalArgumentException
from simulator.functions.dates import ANY_TIMESTAMP, TEXT, null_unless_ansi, zone_of
from simulator.functions.datetime_patterns import date_of
from simulator.functions.intervals import in_days, shifted
from simulator.functions.literals import literal
from simulator.functions.notation import WITH_ANSI, WITH_ZONE
from simulator.functions.parameters import ANY, INTEGRAL, STRUCT, Accepts, Constant, Defaulted
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import call_of, coerce_argument, extract_value
from simulator.functions.scope import Scope
from simulator.functions.time_units import DAY, HOUR, MINUTE, SECOND
from simulator.functions.time_zones import to_local, to_utc
from simulator.plan import types as t
from simulator.plan.expressions import Call, Expression
from simulator.plan.types import DATE, INT, LONG, TIMESTAMP, TIMESTAMP_NTZ

_INSTANT = pl.Datetime("us")
_SECONDS = t.DecimalType(18, 6)
_NO_SECONDS = Decimal("0.000000")
_MICROSECONDS = {"microsecond": 1, "millisecond": 1000, "second": SECOND, "minute": MINUTE, "hour": HOUR}
_MICROSECONDS |= {"day": DAY, "dayofyear": DAY, "week": 7 * DAY}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


@spark_function(DATE, returns=INT)
def unix_date(date: pl.Expr) -> pl.Expr:
    """Days since 1970."""
    return date


@spark_function(INT, returns=DATE)
def date_from_unix_date(days: pl.Expr) -> pl.Expr:
    """The date this many days after the start of 1970."""
    return days


def _register_epoch(suffix: str, unit: str) -> None:
    def count(timestamp: pl.Expr) -> pl.Expr:
        return timestamp.cast(pl.Int64) // _MICROSECONDS[unit]

    def instant(count: pl.Expr, *, scope: Scope) -> pl.Expr:
        scale = _MICROSECONDS[unit]
        if isinstance(scope.types[0], t.IntegralType):
            too_large = count.cast(pl.Int64).abs() > (1 << 63) // scale - 1
            scope.fail(
                too_large, lambda value: ArithmeticException(None, f"{value} {unit}s overflow a timestamp.")
            )
            return count.cast(pl.Int64) * scale
        exact = pl.Decimal(38, 6) if isinstance(scope.types[0], t.DecimalType) else pl.Float64
        return (count.cast(exact) * scale).cast(pl.Int64, strict=False)

    def nullable(call: Call) -> bool:
        return call.args[0].nullable or call.args[0].data_type in (t.FLOAT, t.DOUBLE)

    count.__doc__, instant.__doc__ = (
        f"Whole {unit}s since 1970.",
        f"The timestamp this many {unit}s into 1970.",
    )
    spark_function(Accepts((t.TimestampType, t.NullType)), name=f"unix_{suffix}", returns=LONG)(count)
    accepts = Accepts((t.NumericType, t.NullType)) if unit == "second" else INTEGRAL
    spark_function(accepts, name=f"timestamp_{suffix}", returns=TIMESTAMP, null=nullable)(instant)


_register_epoch("seconds", "second")
_register_epoch("millis", "millisecond")
_register_epoch("micros", "microsecond")


def _unknown_unit(unit: str) -> Exception:
    message = f"`{unit}` is not one of the units {', '.join([*_MICROSECONDS, *_MONTHS])}."
    return IllegalArgumentException("INVALID_PARAMETER_VALUE.DATETIME_UNIT", message, sqlstate="22023")


@spark_function(TEXT, LONG, ANY_TIMESTAMP, returns=lambda call: call.args[2].data_type, **WITH_ZONE)
def timestampadd(unit: str, quantity: pl.Expr, timestamp: pl.Expr, *, scope: Scope) -> pl.Expr:
    """Whole days and months are added on the calendar, and the rest as time that passes."""
    if unit.lower() not in _MONTHS | _MICROSECONDS:
        raise _unknown_unit(unit)
    months, microseconds = (quantity * units.get(unit.lower(), 0) for units in (_MONTHS, _MICROSECONDS))
    return shifted(
        timestamp, months if unit.lower() in _MONTHS else None, *in_days(microseconds), zone_of(scope, 2)
    )


@spark_function(TEXT, TIMESTAMP, returns=LONG, **WITH_ZONE)
def timestampdiff(unit: str, start: pl.Expr, end: pl.Expr, *, scope: Scope) -> pl.Expr:
    """Whole units between the two readings of the session's clock."""
    early, late = to_local(start, scope.settings.time_zone), to_local(end, scope.settings.time_zone)
    if unit.lower() in _MICROSECONDS:
        return (late - early).cast(pl.Int64).truncdiv(_MICROSECONDS[unit.lower()])
    if unit.lower() not in _MONTHS:
        raise _unknown_unit(unit)

    def on_a_calendar_of_long_months(local: pl.Expr) -> pl.Expr:
        return (local.dt.year().cast(pl.Int64) * 12 + local.dt.month()) * 32 + local.dt.day()

    whole_days_later = early + pl.duration(days=(late - early).dt.total_days())
    days = on_a_calendar_of_long_months(whole_days_later) - on_a_calendar_of_long_months(early)
    return days.truncdiv(32 * _MONTHS[unit.lower()])


def _out_of_bounds(*fields: object) -> Exception:
    message = f"There is no such date or time as {', '.join(map(str, fields))}."
    return DateTimeException("DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION", message, sqlstate="22023")


@spark_function(INT, returns=DATE, null=null_unless_ansi, **WITH_ANSI)
def make_date(year: pl.Expr, month: pl.Expr, day: pl.Expr, *, scope: Scope) -> pl.Series:
    """A date from its fields."""
    date = scope.series(date_of(year, month, day))
    scope.fail_if_ansi(date.is_null(), _out_of_bounds)
    return date


def _microseconds(hours: pl.Expr, minutes: pl.Expr, seconds: pl.Expr) -> pl.Expr:
    return (
        hours.cast(pl.Int64) * HOUR + minutes.cast(pl.Int64) * MINUTE + seconds.to_physical().cast(pl.Int64)
    )


def _register_make_timestamp(name: str, data_type: t.DataType) -> None:
    is_try = name.startswith("try_")

    def make(
        year: pl.Expr,
        month: pl.Expr,
        day: pl.Expr,
        hour: pl.Expr,
        minute: pl.Expr,
        second: pl.Expr,
        zone: str | None = None,
        *,
        scope: Scope,
    ) -> pl.Series:
        valid = hour.is_between(0, 23) & minute.is_between(0, 59) & second.is_between(0, 60)
        local = date_of(year, month, day).cast(pl.Int64) * DAY + _microseconds(hour, minute, second)
        zone = "UTC" if data_type == TIMESTAMP_NTZ else zone or scope.settings.time_zone
        made = scope.series(to_utc(pl.when(valid).then(local).cast(_INSTANT), zone))
        if not is_try:
            scope.fail_if_ansi(made.is_null(), _out_of_bounds)
        return made

    def shown(call: Call) -> str:
        zones = f"{f'Some({call.args[6]})' if call.args[6:] else None}, Some({call.settings.time_zone})"
        fails, kind = str(call.settings.ansi and not is_try).lower(), type(data_type).__name__
        return f"{name.removeprefix('try_')}({', '.join(map(str, call.args[:6]))}, {zones}, {fails}, {kind})"

    make.__doc__ = "A timestamp from its fields" + (", or null if they are out of range." if is_try else ".")
    inputs = (INT, INT, INT, INT, INT, t.DecimalType(16, 6), TEXT)
    spark_function(*inputs, name=name, returns=data_type, null=is_try or null_unless_ansi, shown=shown)(make)


for _prefix in ("", "try_"):
    _register_make_timestamp(f"{_prefix}make_timestamp", TIMESTAMP)
    _register_make_timestamp(f"{_prefix}make_timestamp_ltz", TIMESTAMP)
    _register_make_timestamp(f"{_prefix}make_timestamp_ntz", TIMESTAMP_NTZ)


@spark_function(INT, INT, INT, _SECONDS, returns=t.DAY_TIME)
def make_dt_interval(
    days: Defaulted = 0, hours: Defaulted = 0, minutes: Defaulted = 0, seconds: Defaulted = _NO_SECONDS
) -> pl.Expr:
    """An interval of days and time."""
    return _microseconds(days.cast(pl.Int64) * 24 + hours, minutes, seconds)


@spark_function(INT, returns=t.YEAR_MONTH)
def make_ym_interval(years: Defaulted = 0, months: Defaulted = 0) -> pl.Expr:
    """An interval of years and months."""
    return pl.Expr.add(years * 12, months)


@spark_function(INT, INT, INT, INT, INT, INT, _SECONDS, returns=t.CALENDAR_INTERVAL, null=null_unless_ansi)
def make_interval(
    years: Defaulted = 0,
    months: Defaulted = 0,
    weeks: Defaulted = 0,
    days: Defaulted = 0,
    hours: Defaulted = 0,
    minutes: Defaulted = 0,
    seconds: Defaulted = _NO_SECONDS,
) -> pl.Expr:
    """An interval that mixes months, days and time."""
    time = _microseconds(hours, minutes, seconds)
    return pl.struct(months=years * 12 + months, days=weeks * 7 + days, microseconds=time)


@spark_function(TIMESTAMP, TEXT)
def from_utc_timestamp(timestamp: pl.Expr, zone: str) -> pl.Expr:
    """Shifts a timestamp by the zone's offset, so that UTC shows what a clock in that zone showed."""
    return to_local(timestamp, zone)


@spark_function(TIMESTAMP, TEXT)
def to_utc_timestamp(timestamp: pl.Expr, zone: str) -> pl.Expr:
    """The reverse of `from_utc_timestamp`."""
    return to_utc(timestamp, zone)


def _from_session_zone(call: Call) -> Expression:
    *zones, timestamp = call.args
    source = [call_of("current_timezone", call)] * (len(zones) == 1)
    filled = call.copy(args=(*source, *zones, timestamp))
    wanted = (t.STRING, t.STRING, TIMESTAMP_NTZ)
    return filled.with_children([coerce_argument(filled, i, data_type) for i, data_type in enumerate(wanted)])


@spark_function(TEXT, Constant(ANY), ANY, prepare=_from_session_zone, returns=TIMESTAMP_NTZ)
def convert_timezone(source: str, target: str, timestamp: pl.Expr | None = None) -> pl.Expr:
    """What a clock in the target zone shows when one in the source zone shows this."""
    assert timestamp is not None
    return to_local(to_utc(timestamp, source), target)


@spark_rewrite(STRUCT)
def window_time(window: Expression, *, call: Call) -> Expression:
    """The last microsecond of a time window."""
    end = extract_value(window, literal("end"), call.settings)
    return call_of("timestampadd", call, "MICROSECOND", -1, end)
