"""Dates and timestamps. A timestamp is an instant; the session's time zone says which day and hour it is."""

from collections.abc import Callable

import polars as pl

from simulator.errors import AnalysisException, IllegalArgumentException, NotSimulated
from simulator.functions.evaluate import fold
from simulator.functions.literals import literal
from simulator.functions.notation import WITH_ANSI, WITH_ZONE
from simulator.functions.numbers import divide
from simulator.functions.parameters import ANY, Accepts, Constant, one_of
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import call_of, coerce_argument
from simulator.functions.scope import Scope
from simulator.functions.time_units import DAY, HOUR, MINUTE
from simulator.functions.time_zones import to_local, to_utc
from simulator.plan import types as t
from simulator.plan.expressions import Call, Expression
from simulator.plan.types import DATE, INT, STRING, TIMESTAMP, TIMESTAMP_NTZ

ANY_TIMESTAMP = one_of(TIMESTAMP, t.TimestampNTZType)
TEXT = Constant(STRING)
_DAYS = Accepts((t.IntegerType, t.ShortType, t.ByteType, t.StringType, t.NullType))
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SECONDS = t.DecimalType(8, 6)


def null_unless_ansi(call: Call) -> bool:
    return not call.settings.ansi or any(arg.nullable for arg in call.args)


def zone_of(scope: Scope, position: int = 0) -> str:
    """The zone in which an argument is read. A timestamp without one is a clock's reading already."""
    return "UTC" if scope.types[position] == TIMESTAMP_NTZ else scope.settings.time_zone


def _date_field(name: str, doc: str, read: Callable[[pl.Expr], pl.Expr], *aliases: str) -> None:
    read.__doc__ = doc
    spark_function(DATE, name=name, aliases=aliases, returns=STRING if name.endswith("name") else INT)(read)


_date_field("year", "The year.", lambda date: date.dt.year())
_date_field("quarter", "From 1 to 4.", lambda date: date.dt.quarter())
_date_field("month", "From 1 to 12.", lambda date: date.dt.month())
_date_field("dayofmonth", "From 1 to 31.", lambda date: date.dt.day(), "day")
_date_field("dayofyear", "From 1 to 366.", lambda date: date.dt.ordinal_day())
_date_field("dayofweek", "Sunday is 1 and Saturday is 7.", lambda date: date.dt.weekday() % 7 + 1)
_date_field("weekday", "Monday is 0 and Sunday is 6.", lambda date: date.dt.weekday() - 1)
_date_field("weekofyear", "The ISO week.", lambda date: date.dt.week())
_date_field("yearofweek", "The year that the ISO week belongs to.", lambda date: date.dt.iso_year())
_date_field("monthname", "Such as `Jan`.", lambda date: date.dt.strftime("%b"))
_date_field("dayname", "Such as `Mon`.", lambda date: date.dt.strftime("%a"))


@spark_function(ANY_TIMESTAMP, returns=INT, **WITH_ZONE)
def hour(timestamp: pl.Expr, *, scope: Scope) -> pl.Expr:
    """From 0 to 23."""
    return to_local(timestamp, zone_of(scope)).dt.hour()


@spark_function(ANY_TIMESTAMP, returns=INT, **WITH_ZONE)
def minute(timestamp: pl.Expr, *, scope: Scope) -> pl.Expr:
    """From 0 to 59."""
    return to_local(timestamp, zone_of(scope)).dt.minute()


@spark_function(ANY_TIMESTAMP, returns=INT, **WITH_ZONE)
def second(timestamp: pl.Expr) -> pl.Expr:
    """From 0 to 59."""
    return timestamp.dt.second()


def as_seconds(microseconds: pl.Expr) -> pl.Expr:
    return microseconds.cast(pl.Int128).reinterpret(dtype=pl.Decimal(38, 6))


@spark_function(ANY_TIMESTAMP, returns=_SECONDS, **WITH_ZONE)
def secondwithfraction(timestamp: pl.Expr) -> pl.Expr:
    """The second, with its microseconds."""
    return as_seconds(timestamp.cast(pl.Int64) % MINUTE)


_EXTRACTED = {
    spelling: function
    for function, spellings in {
        "year": "year y years yr yrs",
        "yearofweek": "yearofweek",
        "quarter": "quarter qtr",
        "month": "month mon mons months",
        "weekofyear": "week w weeks",
        "dayofmonth": "day d days",
        "dayofweek": "dayofweek dow",
        "weekday": "dayofweek_iso dow_iso",
        "dayofyear": "doy",
        "hour": "hour h hours hr hrs",
        "minute": "minute m min mins minutes",
        "secondwithfraction": "second s sec seconds secs",
    }.items()
    for spelling in spellings.split()
}


# The size of each field's unit, and how many of them make the next.
_INTERVAL_FIELDS = {"year": (12, None), "month": (1, 12), "dayofmonth": (DAY, None), "hour": (HOUR, 24)}
_INTERVAL_FIELDS |= {"minute": (MINUTE, 60), "secondwithfraction": (1, MINUTE)}


def _extract_name(call: Call) -> str:
    joint = ", " if call.function.spelling == "date_part" else " FROM "
    return f"{call.function.spelling}({joint.join(arg.sql for arg in call.args)})"


@spark_rewrite(Constant(STRING, required=True), ANY, aliases=["date_part", "datepart"], named=_extract_name)
def extract(field: Expression, source: Expression, *, call: Call) -> Expression:
    """A field of a date, a timestamp or an interval, by its name."""
    name = str(fold(field).value)
    function = _EXTRACTED.get(name.lower(), "")
    if isinstance(source.data_type, t.AnsiIntervalType):
        in_months = isinstance(source.data_type, t.YearMonthIntervalType)
        if function in _INTERVAL_FIELDS and in_months == (function in ("year", "month")):
            return call_of("intervalfield", call, source, function)
    elif function:
        value = call_of(function, call, source)
        return call_of("+", call, value, 1) if function == "weekday" else value
    message = f"{source.sql} has no field `{name}` to extract."
    raise AnalysisException("INVALID_EXTRACT_FIELD", message, sqlstate="42601")


def _interval_field_type(call: Call) -> t.DataType:
    return {"year": INT, "dayofmonth": INT, "secondwithfraction": _SECONDS}.get(
        fold(call.args[1]).value, t.BYTE
    )


@spark_function(ANY, TEXT, returns=_interval_field_type)
def intervalfield(interval: pl.Expr, field: str) -> pl.Expr:
    """What `extract` runs on an interval. Each field has the interval's sign."""
    unit, per_next = _INTERVAL_FIELDS[field]
    whole = interval.cast(pl.Int64)
    count = whole.abs() // unit
    signed = (count % per_next if per_next else count) * whole.sign()
    return as_seconds(signed) if field == "secondwithfraction" else signed


@spark_function(DATE)
def last_day(date: pl.Expr) -> pl.Expr:
    """The last day of the date's month."""
    return date.dt.month_end()


@spark_function(DATE, TEXT, null=True, **WITH_ANSI)
def next_day(date: pl.Expr, weekday: str, *, scope: Scope) -> pl.Expr:
    """The first such weekday after the date."""
    for number, name in enumerate(_WEEKDAYS):
        if weekday.lower() in (name, name[:2], name[:3]):
            return date_add(date, (number - date.dt.weekday()) % 7 + 1)
    message = f"'{weekday}' is not a day of the week."
    scope.fail_if_ansi(
        pl.lit(True), lambda *_: IllegalArgumentException("ILLEGAL_DAY_OF_WEEK", message, sqlstate="22009")
    )
    return pl.lit(None)


def _whole_days(call: Call) -> Expression:
    """A bigint is refused, which surprises those who pass a column of Python ints."""
    is_number = isinstance(call.args[1].data_type, t.IntegralType)
    return call if is_number else call.with_children([call.args[0], coerce_argument(call, 1, INT)])


@spark_function(DATE, _DAYS, prepare=_whole_days, aliases=["dateadd"], shown="date_add({args})")
def date_add(date: pl.Expr, days: pl.Expr) -> pl.Expr:
    """This many days later."""
    return date.cast(pl.Int32) + days


@spark_function(DATE, _DAYS, prepare=_whole_days)
def date_sub(date: pl.Expr, days: pl.Expr) -> pl.Expr:
    """This many days earlier."""
    return date.cast(pl.Int32) - days


@spark_function(DATE, returns=INT, aliases=["date_diff"])
def datediff(end: pl.Expr, start: pl.Expr) -> pl.Expr:
    """The days from `start` to `end`."""
    return end.cast(pl.Int32) - start.cast(pl.Int32)


@spark_function(DATE, INT)
def add_months(date: pl.Expr, months: pl.Expr) -> pl.Expr:
    """The same day of a later month, or that month's last day if it is shorter."""
    return date.dt.offset_by(months.cast(pl.String) + "mo")


@spark_function(TIMESTAMP, TIMESTAMP, Constant(t.BOOLEAN), returns=t.DOUBLE, **WITH_ZONE)
def months_between(end: pl.Expr, start: pl.Expr, round_off: bool = True, *, scope: Scope) -> pl.Expr:
    """Whole if both are the same or the last day of their months. Otherwise a month counts as 31 days."""
    late, early = to_local(end, zone_of(scope)), to_local(start, zone_of(scope))
    months = (late.dt.year() - early.dt.year()) * 12 + late.dt.month() - early.dt.month()
    days = late.dt.day().cast(pl.Int64) - early.dt.day()
    ends = (late.dt.day() == late.dt.days_in_month()) & (early.dt.day() == early.dt.days_in_month())

    def seconds_in_day(instant: pl.Expr, local: pl.Expr) -> pl.Expr:
        return (instant - to_utc(local.dt.truncate("1d"), zone_of(scope))).dt.total_seconds()

    seconds = days * 86400 + seconds_in_day(end, late) - seconds_in_day(start, early)
    exact = scope.series(months) + divide(scope.series(seconds.cast(pl.Float64)), 31 * 86400)
    rounded = divide((exact * 1e8 + 0.5).floor(), 1e8)
    return pl.when((days == 0) | ends).then(months).otherwise(rounded if round_off else exact)


_DATE_UNITS = {"year": "1y", "yyyy": "1y", "yy": "1y", "quarter": "1q", "week": "1w"}
_DATE_UNITS |= {"month": "1mo", "mon": "1mo", "mm": "1mo"}
_TIME_UNITS = {"hour": "1h", "minute": "1m", "second": "1s", "millisecond": "1ms", "microsecond": "1us"}


@spark_function(DATE, TEXT, null=True)
def trunc(date: pl.Expr, unit: str) -> pl.Expr:
    """The first day of the year, quarter, month or week. Any other unit gives null."""
    every = _DATE_UNITS.get(unit.lower())
    return date.dt.truncate(every) if every else pl.lit(None)


@spark_function(TEXT, TIMESTAMP, returns=TIMESTAMP, null=True, **WITH_ZONE)
def date_trunc(unit: str, timestamp: pl.Expr, *, scope: Scope) -> pl.Expr:
    """The start of the year, month, day, hour and so on. An unknown unit gives null."""
    local = to_local(timestamp, scope.settings.time_zone)
    if every := _TIME_UNITS.get(unit.lower()):  # Stays on its side of a change of the clocks.
        return timestamp - (local - local.dt.truncate(every))
    every = {**_DATE_UNITS, "day": "1d", "dd": "1d"}.get(unit.lower())
    return to_utc(local.dt.truncate(every), scope.settings.time_zone) if every else pl.lit(None)


def _from_the_session(name: str, data_type: t.DataType, doc: str, *aliases: str) -> None:
    def value() -> pl.Expr:
        raise NotSimulated(f"{name}() in this place of a query")

    value.__doc__ = doc
    shown = {"current_date": "current_date()", "current_database": "current_schema()"}.get(name)
    spark_function(name=name, returns=data_type, aliases=aliases, constant_folds=False, named=shown)(value)


# The optimizer puts a literal in the place of each, so that a whole query sees one moment.
_from_the_session("current_timestamp", TIMESTAMP, "When the query started, by the simulated clock.", "now")
_from_the_session("current_date", DATE, "The day on which the query started.", "curdate")
_from_the_session("localtimestamp", TIMESTAMP_NTZ, "`current_timestamp` without a time zone.")
_from_the_session("current_database", STRING, "The session's schema.", "current_schema")
_from_the_session("current_catalog", STRING, "The session's catalog.")


@spark_rewrite()
def current_timezone(*, call: Call) -> Expression:
    """The session's time zone."""
    return literal(call.settings.time_zone)


@spark_rewrite(aliases=["session_user", "user"])
def current_user(*, call: Call) -> Expression:
    """The name of the account that runs the script, as in a local Spark."""
    from getpass import getuser

    return literal(getuser())
