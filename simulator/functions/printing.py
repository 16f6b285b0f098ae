"""Values as text: what a cast to string gives, and what show() prints. Spark: ToStringBase."""

from collections.abc import Callable
from typing import Any

import polars as pl

from simulator.functions.nested import elements_of, keep_where, regroup
from simulator.functions.time_units import HOUR, MINUTE, SECOND, unit_sizes
from simulator.functions.time_zones import check_years, to_local
from simulator.plan import types as t
from simulator.plan.expressions import Settings

_FEW = 100  # For so few values, a loop is over before polars has planned a query.


def as_text(values: pl.Series, data_type: t.DataType, settings: Settings, pretty: bool = False) -> pl.Series:
    """Null stays null, except inside another value. `pretty` is for show()."""

    def inner(part: pl.Series, part_type: t.DataType) -> pl.Series:
        return as_text(part, part_type, settings, pretty).fill_null("NULL" if pretty else "null")

    if isinstance(data_type, t.DatetimeType):
        check_years(values, -200_000, 200_000)
    match data_type:
        case t.FloatType() | t.DoubleType():
            return _floating(values)
        case t.DecimalType(scale=scale) if scale > 6 and not (pretty or settings.ansi):
            return _each(values, str)  # Small values get an exponent, in Python as in Java.
        case t.TimestampType() | t.TimestampNTZType():
            local = to_local(pl.lit(values), settings.time_zone if data_type == t.TIMESTAMP else "UTC")
            text = local.dt.to_string("%Y-%m-%d %H:%M:%S%.6f").str.strip_chars_end("0").str.strip_suffix(".")
            return pl.select(text).to_series()
        case t.BinaryType() if pretty:
            return _each(values, lambda data: f"[{data.hex(' ').upper()}]")
        case t.BinaryType():
            return _each(values, lambda data: data.decode(errors="replace"))
        case t.AnsiIntervalType():
            write = _day_time if isinstance(data_type, t.DayTimeIntervalType) else _year_month
            units = data_type.sql.removeprefix("INTERVAL ")
            return _each(
                values.to_physical(),
                lambda n: f"INTERVAL '{'-' * (n < 0)}{write(abs(n), data_type)}' {units}",
            )
        case t.CalendarIntervalType():
            return _each(values, lambda parts: _calendar_interval(**parts))
        case t.ArrayType(elementType=element):
            return "[" + regroup(inner(elements_of(values), element), values.list.len()).list.join(", ") + "]"
        case t.MapType(keyType=key_type, valueType=value_type):
            keys, items = elements_of(values).struct.unnest().get_columns()
            entries = inner(keys, key_type) + " -> " + inner(items, value_type)
            return "{" + regroup(entries, values.list.len()).list.join(", ") + "}"
        case t.StructType():
            pairs = zip(t.field_keys(data_type), data_type, strict=True)
            fields = [inner(values.struct.field(key), field.dataType) for key, field in pairs]
            joined = (
                pl.select(pl.concat_str(fields, separator=", ")).to_series() if fields else pl.Series([""])
            )
            return keep_where("{" + joined + "}", values.is_not_null())
    return values.cast(pl.String)


def _each(values: pl.Series, write: Callable[[Any], str]) -> pl.Series:
    return pl.Series([None if value is None else write(value) for value in values.to_list()], dtype=pl.String)


def _is_plain(number: Any) -> Any:
    """Of a number, or a column of them: whether Java writes it without an exponent."""
    return (number == 0) | ((abs(number) >= 1e-3) & (abs(number) < 1e7))


def _floating(values: pl.Series) -> pl.Series:
    """Java and polars choose the same digits, and write plain numbers alike."""
    text = values.cast(pl.String)
    if len(values) <= _FEW:
        return _each(text, lambda number: number if _is_plain(float(number)) else _scientific(number))
    unlike = (~_is_plain(values)).arg_true()
    return text.scatter(unlike, _each(text[unlike], _scientific))


def _scientific(text: str) -> str:
    if text.endswith(("inf", "NaN")):
        return text.replace("inf", "Infinity")
    number, _, power = text.lstrip("-").partition("e")
    whole, _, fraction = number.partition(".")
    digits = (whole + fraction).lstrip("0")
    exponent = int(power or 0) + len(digits) - len(fraction) - 1
    return f"{'-' * (text[0] == '-')}{digits[0]}.{digits[1:].rstrip('0') or 0}E{exponent}"


def _year_month(months: int, interval: t.AnsiIntervalType) -> str:
    if interval.startField != interval.endField:
        return f"{months // 12}-{months % 12}"
    return str(months if interval.startField else months // 12)


def _day_time(micros: int, interval: t.AnsiIntervalType) -> str:
    text = ""
    for field in range(interval.startField, interval.endField + 1):
        count, micros = divmod(micros, unit_sizes(interval)[field])
        separator = (
            "" if field == interval.startField else " " if field == interval.units.index("hour") else ":"
        )
        text += f"{separator}{count:02}" if field else str(count)
    return text + (_fraction(micros) if interval.endField == t.DayTimeIntervalType.SECOND else "")


def _fraction(micros: int) -> str:
    return f".{micros:06}".rstrip("0").rstrip(".")


def _calendar_interval(months: int, days: int, microseconds: int) -> str:
    hours, rest = divmod(abs(microseconds), HOUR)
    minutes, rest = divmod(rest, MINUTE)
    parts = [
        (months, abs(months) // 12, "years"),
        (months, abs(months) % 12, "months"),
        (days, abs(days), "days"),
        (microseconds, hours, "hours"),
        (microseconds, minutes, "minutes"),
        (microseconds, rest and f"{rest // SECOND}{_fraction(rest % SECOND)}", "seconds"),
    ]
    return (
        " ".join(f"{'-' * (sign < 0)}{count} {unit}" for sign, count, unit in parts if count) or "0 seconds"
    )
