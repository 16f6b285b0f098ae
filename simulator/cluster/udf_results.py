"""What becomes of a value that a UDF returns, when it is not of the declared type.

A pickled UDF makes it null, in silence. Arrow converts it if it can, and otherwise fails the task.
"""

from collections.abc import Callable, Mapping
from datetime import date, datetime
from decimal import Decimal
from types import NoneType
from typing import Any

import polars as pl

from simulator.functions.values import from_python
from simulator.plan import types as t
from simulator.plan.expressions import Settings

type Converter = Callable[[Any], Any]

_BITS: dict[type, int] = {t.ByteType: 8, t.ShortType: 16, t.IntegerType: 32, t.LongType: 64}
_ACCEPTED: dict[type, Any] = {
    t.BooleanType: bool,
    t.FloatType: float,
    t.DoubleType: float,
    t.DecimalType: Decimal,
    t.BinaryType: bytes | bytearray,
    t.DateType: date,
    t.TimestampType: datetime,
    t.TimestampNTZType: datetime,
}
_USUAL: dict[type, type] = dict.fromkeys(_BITS, int) | {
    t.DoubleType: float,
    t.StringType: str,
    t.BooleanType: bool,
}
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def column_of(values: list[Any], data_type: t.DataType, settings: Settings, *, arrow: bool) -> pl.Series:
    """Usually every value is of the declared type already, and then none needs a look of its own."""
    if set(map(type, values)) <= {_USUAL.get(type(data_type)), NoneType}:
        column = from_python(values, data_type, settings)
        if not column.has_nulls() or column.null_count() == values.count(None):  # No number was too large.
            return column
    return from_python(list(map(converter(data_type, arrow=arrow), values)), data_type, settings)


def converter(data_type: t.DataType, *, arrow: bool) -> Converter:
    convert = _nested(data_type, arrow) or (_arrow_scalar if arrow else _pickled_scalar)(data_type)
    return lambda value: None if value is None else convert(value)


def _mismatch(value: Any, data_type: t.DataType, arrow: bool) -> None:
    if arrow:
        raise TypeError(
            f"it returned the {type(value).__name__} {value!r:.60} for the type {data_type.simpleString()}"
        )


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1  # Pandas gives NumPy arrays.


def _nested(data_type: t.DataType, arrow: bool) -> Converter | None:
    match data_type:
        case t.ArrayType():
            item = converter(data_type.elementType, arrow=arrow)
            return lambda v: list(map(item, v)) if _is_sequence(v) else _mismatch(v, data_type, arrow)
        case t.MapType():
            key, item = converter(data_type.keyType, arrow=arrow), converter(data_type.valueType, arrow=arrow)
            return lambda v: (
                {key(k): item(x) for k, x in v.items()}
                if isinstance(v, Mapping)
                else _mismatch(v, data_type, arrow)
            )
        case t.StructType():
            fields, names = [converter(field.dataType, arrow=arrow) for field in data_type], data_type.names

            def struct(value: Any) -> Any:
                if not isinstance(value, tuple | list):
                    value = list(map((value if isinstance(value, Mapping) else vars(value)).get, names))
                if len(value) != len(fields):
                    raise ValueError(f"it returned {len(value)} values for a struct of {len(fields)} fields")
                return tuple([convert(item) for convert, item in zip(fields, value, strict=True)])

            return struct
    return None


def _pickled_scalar(data_type: t.DataType) -> Converter:
    if data_type == t.StringType():
        return _java_text
    if bits := _BITS.get(type(data_type)):
        half = 1 << bits - 1
        return lambda v: (v + half) % (2 * half) - half if type(v) is int and v.bit_length() < 64 else None
    accepted = _ACCEPTED.get(type(data_type), object)
    return lambda value: value if isinstance(value, accepted) else None


def _java_text(value: Any) -> str:
    match value:
        case None:
            return "null"
        case list():
            return f"[{', '.join(map(_java_text, value))}]"
        case dict():
            return (
                "{" + ", ".join(f"{_java_text(key)}={_java_text(item)}" for key, item in value.items()) + "}"
            )
    return _text(value)


def _text(value: Any) -> str:
    if type(value).__name__ == "Column":  # On an executor, Spark's functions fail for want of a session.
        raise TypeError("it called one of Spark's functions, which build Columns and work only on the driver")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _arrow_scalar(data_type: t.DataType) -> Converter:
    bits, accepted = _BITS.get(type(data_type)), _ACCEPTED.get(type(data_type), object)

    half = (1 << (bits or 0)) // 2

    def whole(value: Any) -> Any:
        if type(value) is int and -half <= value < half:
            return value
        if isinstance(value, date) and bits == 32:
            return value.toordinal() - date(1970, 1, 1).toordinal()
        number = None if isinstance(value, bool) else int(value)
        return _mismatch(value, data_type, True) if number is None or not -half <= number < half else number

    def truth(value: Any) -> Any:
        found = _TRUTH.get(value.lower()) if isinstance(value, str) else bool(float(value))
        return _mismatch(value, data_type, True) if found is None else found

    if data_type == t.StringType():
        return _text
    if bits or accepted in (float, bool):
        return whole if bits else float if accepted is float else truth
    return lambda value: value if isinstance(value, accepted) else _mismatch(value, data_type, True)
