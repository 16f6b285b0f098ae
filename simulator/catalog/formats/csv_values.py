"""Between a CSV field's text and a typed value. Spark: UnivocityParser, CSVInferSchema, UnivocityGenerator.

Parsing is stricter than a cast: ` 1` and `1.0` are not integers.
"""

import re

import polars as pl
from msgspec.structs import replace

from simulator.catalog.formats.base import FileFormat, computed
from simulator.functions.casts import cast
from simulator.functions.literals import literal
from simulator.functions.resolve import resolve_call
from simulator.plan import types as t
from simulator.plan.expressions import Cast, Settings

_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_STRING = t.StringType()
# For each type: the option that gives its pattern, the function that reads it, and the pattern for writing.
_PATTERNS: dict[t.DataType, tuple[str, str, str]] = {
    t.DateType(): ("dateformat", "to_date", "yyyy-MM-dd"),
    t.TimestampType(): ("timestampformat", "to_timestamp", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"),
    t.TimestampNTZType(): ("timestampntzformat", "to_timestamp_ntz", "yyyy-MM-dd'T'HH:mm:ss.SSS"),
}


def _settings(csv: FileFormat) -> Settings:
    return replace(csv.settings, ansi=False, time_zone=csv.options.get("timezone", csv.settings.time_zone))


def parse(csv: FileFormat, text: pl.Series, data_type: t.DataType) -> pl.Series:
    """Null where the text does not fit."""
    match data_type:
        case t.StringType():
            return text
        case t.IntegralType():
            return text.cast(t.polars_type(data_type), strict=False)
        case t.FloatType() | t.DoubleType():
            return _parse_double(csv, text).cast(t.polars_type(data_type))
        case t.BooleanType():
            return text.str.to_lowercase().replace_strict(
                {"true": True, "false": False}, default=None, return_dtype=pl.Boolean
            )
        case t.DecimalType():
            text = text.str.replace_all(",", "", literal=True).str.extract(f"^{_NUMBER}$", 0)
    settings = _settings(csv)
    if data_type in _PATTERNS and (pattern := csv.options.get(_PATTERNS[data_type][0])):
        function = _PATTERNS[data_type][1]
        return computed(
            text, _STRING, lambda column: resolve_call(function, [column, literal(pattern)], settings)
        )
    return computed(text, _STRING, lambda column: Cast(column, data_type, settings))


def _parse_double(csv: FileFormat, text: pl.Series) -> pl.Series:
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count() and numbers.is_finite().all():
        return numbers
    names = {"nanvalue": "NaN", "positiveinf": "Inf", "negativeinf": "-Inf"}
    spelled = {
        csv.options.get(option, name): name.replace("Inf", "Infinity") for option, name in names.items()
    }
    java = rf"^\s*({_NUMBER}|[+-]?Infinity|NaN)[dDfF]?\s*$"
    return text.replace(spelled).str.extract(java).cast(pl.Float64, strict=False)


def infer_type(csv: FileFormat, text: pl.Series) -> t.DataType:
    """The narrowest type that all the values fit."""
    text = text.drop_nulls()
    if text.is_empty():
        return _STRING
    sample = text.head(100)

    def fits(data_type: t.DataType) -> bool:
        parts = (sample, text) if len(text) > len(sample) else (text,)
        return not any(parse(csv, part, data_type).has_nulls() for part in parts)

    def all_match(pattern: str) -> bool:
        return re.fullmatch(pattern, sample[0]) is not None and text.str.contains(f"^(?:{pattern})$").all()

    for integer in (t.IntegerType(), t.LongType()):
        if fits(integer):
            return integer
    if all_match(r"[+-]?[0-9]{1,38}"):
        return t.DecimalType(max(20, *text.str.strip_chars_start("+-0").str.len_bytes().top_k(1)), 0)
    if fits(t.DoubleType()):
        return t.DoubleType()
    if all_match(r".*[0-9].*"):
        is_date = "dateformat" in csv.options or all_match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
        if csv.flag("preferdate", True) and is_date and fits(t.DateType()):
            return t.DateType()
        if fits(t.TimestampType()) and not text.str.contains(f"^{_NUMBER}$").any():
            return t.TimestampType()
    return t.BooleanType() if all_match(r"(?i:true|false)") else _STRING


def to_text(csv: FileFormat, values: pl.Series, data_type: t.DataType) -> pl.Series:
    settings = _settings(csv)
    if data_type in _PATTERNS:
        option, _, default = _PATTERNS[data_type]
        pattern = literal(csv.options.get(option, default))
        return computed(
            values, data_type, lambda column: resolve_call("date_format", [column, pattern], settings)
        )
    return computed(values, data_type, lambda column: cast(column, _STRING, settings))
