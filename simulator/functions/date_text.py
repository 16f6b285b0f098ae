"""Dates and timestamps to and from text."""

import polars as pl
from msgspec.structs import replace

from simulator.errors import DateTimeException, SparkUpgradeException
from simulator.functions.casts import cast
from simulator.functions.dates import TEXT, null_unless_ansi
from simulator.functions.datetime_patterns import format_timestamps, parse_timestamps
from simulator.functions.literals import literal
from simulator.functions.notation import WITH_ZONE
from simulator.functions.parameters import Accepts, one_of
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import call_of
from simulator.functions.scope import Scope
from simulator.functions.time_units import SECOND
from simulator.functions.time_zones import to_utc
from simulator.plan import types as t
from simulator.plan.expressions import Call, Cast, Expression
from simulator.plan.types import DATE, LONG, STRING, TIMESTAMP, TIMESTAMP_NTZ

_DEFAULT_PATTERN = "yyyy-MM-dd HH:mm:ss"


@spark_function(TIMESTAMP, TEXT, returns=STRING, **WITH_ZONE)
def date_format(timestamp: pl.Expr, pattern: str, *, scope: Scope) -> pl.Expr:
    """Prints with one of Spark's datetime patterns."""
    return format_timestamps(timestamp, pattern, scope.settings.time_zone)


@spark_function(LONG, TEXT, returns=STRING, null=True, **WITH_ZONE)
def from_unixtime(seconds: pl.Expr, pattern: str = _DEFAULT_PATTERN, *, scope: Scope) -> pl.Expr:
    """Prints a count of seconds since 1970."""
    return date_format((seconds * SECOND).cast(pl.Datetime("us")), pattern, scope=scope)


_READABLE = Accepts((t.StringType, t.DatetimeType), STRING)


def _read(value: pl.Expr, pattern: str, scope: Scope) -> pl.Expr:
    """The timestamp in a text. A date or a timestamp needs no pattern."""
    zone = None if scope.result_type == TIMESTAMP_NTZ else scope.settings.time_zone
    if scope.types[0] != STRING:
        local = value.cast(pl.Datetime("us"))
        return to_utc(local, zone) if zone and scope.types[0] == DATE else local
    texts, policy = scope.series(value), scope.settings.time_parser_policy
    read = parse_timestamps(texts, pattern, zone, lenient=policy == "LEGACY")
    if read.null_count() == texts.null_count():
        return pl.lit(read)
    if policy == "EXCEPTION":
        scope.fail(
            read.is_null() & parse_timestamps(texts, pattern, zone, lenient=True).is_not_null(),
            lambda text, *_: SparkUpgradeException(
                "INCONSISTENT_BEHAVIOR_CROSS_VERSION.PARSE_DATETIME_BY_NEW_PARSER",
                f"'{text}' does not fit the pattern '{pattern}', though Spark 2 would have read it.",
                hint="Set spark.sql.legacy.timeParserPolicy to CORRECTED or to LEGACY.",
                sqlstate="42K0B",
            ),
        )
    scope.fail_if_ansi(
        read.is_null(),
        lambda text, *_: DateTimeException(
            "CANNOT_PARSE_TIMESTAMP",
            f"'{text}' does not fit the pattern '{pattern}'.",
            hint="try_to_timestamp and try_to_date give null for such a text.",
            sqlstate="22007",
        ),
    )
    return pl.lit(read)


def _now_by_default(call: Call) -> Expression:
    value = call.args[0] if call.args else call_of("current_timestamp", call)
    return call.copy(args=(value, call.args[1] if call.args[1:] else literal(_DEFAULT_PATTERN)))


@spark_function(
    Accepts((t.StringType, t.DatetimeType, t.NullType)),
    TEXT,
    returns=LONG,
    null=null_unless_ansi,
    aliases=["to_unix_timestamp"],
    prepare=_now_by_default,
    shown="{name}({args}, Some({zone}), {ansi})",
    named="{name}({args})",
)
def unix_timestamp(value: pl.Expr | None = None, pattern: str | None = None, *, scope: Scope) -> pl.Expr:
    """Seconds since 1970."""
    assert value is not None and pattern is not None
    return _read(value, pattern, scope).cast(pl.Int64).truncdiv(SECOND)


def _gettimestamp_text(call: Call) -> str:
    kind = "TimestampNTZType" if call.data_type == TIMESTAMP_NTZ else "TimestampType"
    lenient = "try_to_date" if call.detail == DATE else "try_to_timestamp"
    settings = f"Some({call.settings.time_zone}), {str(call.settings.ansi).lower()}"
    return f"gettimestamp({call.args[0]}, {call.args[1]}, {kind}, {lenient}, {settings})"


@spark_function(_READABLE, TEXT, returns=TIMESTAMP, null=null_unless_ansi, shown=_gettimestamp_text)
def gettimestamp(value: pl.Expr, pattern: str, *, scope: Scope) -> pl.Expr:
    """What `to_date` and `to_timestamp` run when they are given a pattern."""
    return _read(value, pattern, scope)


def _conversion(name: str, target: t.DataType, doc: str) -> None:
    def convert(value: Expression, pattern: Expression | None = None, *, call: Call) -> Expression:
        if name.startswith("try_"):
            call = call.copy(settings=replace(call.settings, ansi=False))
        if pattern is None:
            return Cast(value, target, call.settings)
        read = call_of("gettimestamp", call, value, pattern)
        read = read.copy(detail=target, data_type=TIMESTAMP if target == DATE else target)
        return cast(read, target, call.settings)

    convert.__doc__ = doc
    is_timestamp = target == TIMESTAMP
    spark_rewrite(one_of(STRING, t.DatetimeType, *[t.NumericType] * is_timestamp), STRING, name=name)(convert)


_conversion("to_date", DATE, "Reads a date with a pattern, or as a cast does.")
_conversion("try_to_date", DATE, "`to_date`, with null for a text that does not fit.")
_conversion("to_timestamp", TIMESTAMP, "Reads a timestamp with a pattern, or as a cast does.")
_conversion("to_timestamp_ltz", TIMESTAMP, "The same as `to_timestamp`.")
_conversion("to_timestamp_ntz", TIMESTAMP_NTZ, "Reads a timestamp without a time zone.")
_conversion("try_to_timestamp", TIMESTAMP, "`to_timestamp`, with null for a text that does not fit.")
