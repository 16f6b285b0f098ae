"""Text as a cast reads it. Each function gives null for text that Spark rejects."""

import re
from decimal import Decimal

import polars as pl

from simulator.functions.time_units import HOUR, MINUTE, SECOND, unit_sizes
from simulator.functions.time_zones import in_named_zones, to_utc
from simulator.plan import types as t

NUMBER = r"^[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?$"
_BLANKS = "".join(map(chr, range(33)))  # Spaces and control characters.
_BOOLEANS = dict.fromkeys(["t", "true", "y", "yes", "1"], True) | dict.fromkeys(
    ["f", "false", "n", "no", "0"], False
)
_TWO = "([0-9]{1,2})"
_DATE = rf"^([+-]?[0-9]{{4,7}})(?:-{_TWO}(?:-{_TWO}(?:[ T].*)?)?)?$"
_TIME = rf"{_TWO}(?::{_TWO}(?::{_TWO}(?:\.([0-9]*))?\s*([^0-9.:\s].*)?)?)?"
_TIMESTAMP = rf"^([+-]?[0-9]{{4,6}})(?:-{_TWO}(?:-{_TWO}(?:[ T]{_TIME})?)?)?$"


def trimmed(text: pl.Series) -> pl.Series:
    return text.str.strip_chars(_BLANKS)


def parse_boolean(text: pl.Series) -> pl.Series:
    return trimmed(text).str.to_lowercase().replace_strict(_BOOLEANS, default=None, return_dtype=pl.Boolean)


def parse_number(text: pl.Series, dtype: pl.DataType, drop_fraction: bool = False) -> pl.Series:
    """An integer or a floating-point number. Java lets the latter end in D or F."""
    parsed = text.cast(dtype, strict=False)
    if parsed.null_count() == text.null_count():
        return parsed
    text = trimmed(text)
    if dtype.is_float():
        text = text.str.replace(r"([0-9.])[dDfF]$", "${1}")
    elif drop_fraction:
        text = text.str.replace(r"^([+-]?)([0-9]*)\.[0-9]*$", "${1}0${2}")
    return text.cast(dtype, strict=False)


def _date_from(parts: list[pl.Series]) -> pl.Series:
    year, month, day = parts
    signed = year.str.replace(r"^([0-9]{5})", "+${1}")
    return (signed + "-" + month.fill_null("1") + "-" + day.fill_null("1")).str.to_date(
        "%Y-%m-%d", strict=False
    )


def _all_like(text: pl.Series, pattern: str) -> bool:
    return text.str.contains(pattern.replace("9", "[0-9]")).all()


def parse_date(text: pl.Series) -> pl.Series:
    if _all_like(text, "^9999-99-99$"):
        return text.str.to_date("%Y-%m-%d", strict=False)
    return _date_from(trimmed(text).str.extract_groups(_DATE).struct.unnest().get_columns())


# These need not be taken apart. The second is how Spark writes CSV and JSON.
_USUAL_TIMESTAMPS = {
    "^9999-99-99 99:99:[0-5]9$": "%Y-%m-%d %H:%M:%S",
    r"^9999-99-99T99:99:[0-5]9\.999Z$": "%Y-%m-%dT%H:%M:%S%.3fZ",
}


def parse_timestamp(text: pl.Series, zone: str | None) -> pl.Series:
    """In the zone that the text names, or else in `zone`. With None it is the wall-clock time as written."""
    for pattern, form in _USUAL_TIMESTAMPS.items():
        if _all_like(text, pattern):
            written = pl.lit(text.str.to_datetime(form, time_unit="us", strict=False))
            return pl.select(to_utc(written, zone if zone and not form.endswith("Z") else "UTC")).to_series()
    *parts, fraction, named = trimmed(text).str.extract_groups(_TIMESTAMP).struct.unnest().get_columns()
    hour, minute, second = (part.cast(pl.Int64).fill_null(0) for part in parts[3:])
    micros = fraction.fill_null("").str.pad_end(6, "0").str.head(6).cast(pl.Int64)
    time = (hour * HOUR + minute * MINUTE + second * SECOND + micros).cast(pl.Duration("us"))
    local = pl.lit(_date_from(parts[:3]).cast(pl.Datetime("us"), strict=False) + time)
    instant = in_named_zones(local, named.fill_null(zone or "UTC"))
    valid = (hour < 24) & (minute < 60) & (second < 60)
    return pl.select(pl.when(valid, instant.is_not_null()).then(instant if zone else local)).to_series()


def parse_interval(text: str, interval: t.AnsiIntervalType) -> int | None:
    """`1 02:03:04`, or the same inside `INTERVAL '...' DAY TO SECOND`, as microseconds or months."""
    units = interval.sql.removeprefix("INTERVAL ")
    quoted = re.fullmatch(rf"INTERVAL\s+([+-]?)'(.*)'\s+{units}", text.strip(), re.IGNORECASE)
    sizes = unit_sizes(interval)[interval.startField : interval.endField + 1]
    fraction = r"(?:\.[0-9]{1,9})?" if sizes[-1] == SECOND else ""
    fields = "[-: ]".join(["([0-9]+)"] * (len(sizes) - 1) + [f"([0-9]+{fraction})"])
    match = re.fullmatch(f"([+-]?){fields}", quoted[2] if quoted else text.strip())
    if not match:
        return None
    amounts = [int(Decimal(count) * size) for count, size in zip(match.groups()[1:], sizes, strict=True)]
    if any(amount >= larger for amount, larger in zip(amounts[1:], sizes, strict=False)):
        return None
    return -sum(amounts) if (match[1] == "-") != bool(quoted and quoted[1] == "-") else sum(amounts)
