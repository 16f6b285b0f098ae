"""Constants. A `Literal` holds a hashable value:

an array is a tuple, a struct a tuple of its fields, a map a tuple of (key, value) pairs, a timestamp a
datetime (naive means UTC; it prints in its own zone), a year-month interval its months, and a calendar
interval (months, days, microseconds).
"""

import math
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

import polars as pl

from simulator.errors import SparkRuntimeException
from simulator.functions.time_zones import python_zone
from simulator.functions.values import from_python, to_python
from simulator.plan import types as t
from simulator.plan.expressions import Literal, Settings
from simulator.plan.tree import remembered

_TYPES: dict[type, t.DataType] = {
    type(None): t.NULL,
    bool: t.BOOLEAN,
    float: t.DOUBLE,
    str: t.STRING,
    bytes: t.BINARY,
    datetime: t.TIMESTAMP,
    date: t.DATE,
    timedelta: t.DAY_TIME,
}
_SUFFIXES: dict[t.DataType, str] = {t.BYTE: "Y", t.SHORT: "S", t.LONG: "L", t.DOUBLE: "D"}


def literal(value: Any) -> Literal:
    """The literal that PySpark's `lit` makes of a Python value."""
    if type(value).__module__ == "numpy":
        value = value.item()
    if isinstance(value, bytearray):
        value = bytes(value)
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    for kind, data_type in _TYPES.items():
        if isinstance(value, kind):
            return Literal(value, data_type)
    if isinstance(value, int) and -(1 << 63) <= value < 1 << 63:
        return Literal(value, t.INT if -(1 << 31) <= value < 1 << 31 else t.LONG)
    if isinstance(value, int | Decimal) and Decimal(value).is_finite():
        _, digits, exponent = Decimal(value).as_tuple()
        scale = max(-int(exponent), 0)
        precision = max(len(digits) + max(int(exponent), 0), scale)
        if precision <= 38:
            return Literal(Decimal(value), t.DecimalType(precision, scale))
    message = f"Spark has no literal for the {type(value).__name__} {value!r}."
    raise SparkRuntimeException("UNSUPPORTED_FEATURE.LITERAL_TYPE", message, sqlstate="0A000")


def literal_series(constant: Literal) -> pl.Series:
    return _built_once(constant).clone()  # `scatter` and `append` would change it in place.


@remembered
def _built_once(constant: Literal) -> pl.Series:
    return from_python([constant.value], constant.data_type, Settings())


def literal_at(series: pl.Series, data_type: t.DataType, settings: Settings | None = None) -> Literal:
    """The first value of a column, as a literal."""
    value = hashable(to_python(series.head(1), data_type, Settings())[0])
    if value is not None and data_type == t.TIMESTAMP and settings and settings.time_zone != "UTC":
        value = value.replace(tzinfo=UTC).astimezone(python_zone(settings.time_zone))
    return Literal(value, data_type)


def hashable(value: Any) -> Any:
    if isinstance(value, dict):
        value = list(value.items())
    return tuple(map(hashable, value)) if isinstance(value, list | tuple) else value


def _as_string(constant: Literal) -> str:
    """The value as a cast to string gives it."""
    value, data_type = constant.value, constant.data_type
    if isinstance(value, datetime):
        constant = Literal(value.replace(tzinfo=None), t.TIMESTAMP_NTZ)
    elif isinstance(data_type, t.StringType | t.IntegralType):
        return str(value)
    elif isinstance(data_type, t.DecimalType):
        return str(literal_series(constant)[0])
    return _cast_to_string(constant.value, constant.data_type, repr(constant.value))


@lru_cache(4096)  # A plan is printed many times.
def _cast_to_string(value: Any, data_type: t.DataType, _which_zero: str) -> str:
    from simulator.functions.printing import as_text

    text: str = as_text(literal_series(Literal(value, data_type)), data_type, Settings())[0]
    return text


def literal_text(constant: Literal) -> str:
    """As a plan shows it."""
    value = constant.value
    match constant.data_type:
        case _ if value is None:
            return "null"
        case t.BinaryType():
            return f"0x{value.hex().upper()}"
        case t.ArrayType(elementType=element):
            return f"[{','.join(literal_text(Literal(item, element)) for item in value)}]"
        case t.MapType(keyType=key_type, valueType=value_type):
            keys = Literal(tuple(key for key, _ in value), t.ArrayType(key_type))
            items = Literal(tuple(item for _, item in value), t.ArrayType(value_type))
            return f"map(keys: {keys}, values: {items})"
        case t.StructType(fields=fields):
            return f"[{','.join(str(Literal(v, f.dataType)) for v, f in zip(value, fields, strict=True))}]"
    return _as_string(constant)


def literal_sql(constant: Literal) -> str:
    """As a column's name shows it."""
    if constant.value is None:
        return "NULL"
    match constant.data_type:
        case t.BinaryType():
            return f"X'{constant.value.hex().upper()}'"
        case t.DatetimeType() | t.CalendarIntervalType():
            return f"{constant.data_type.sql} '{_as_string(constant)}'"
    return literal_text(constant)


def literal_source(constant: Literal) -> str:
    """As it would be written in SQL, which is how error messages and some plan nodes quote it."""
    value, data_type = constant.value, constant.data_type
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    if isinstance(value, float) and (data_type == t.FLOAT or not math.isfinite(value)):
        return f"CAST('{constant}' AS {data_type.sql})"
    suffix = "BD" if isinstance(data_type, t.DecimalType) else _SUFFIXES.get(data_type, "")
    return literal_sql(constant) + ("" if value is None else suffix)
