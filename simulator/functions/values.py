"""Between polars columns and the Python values that a script sees.

PySpark reads a naive datetime in the driver's own time zone, whatever the session's is. The simulated driver
is in UTC, so that a script gives the same rows on every machine.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import islice
from typing import Any

import polars as pl

from simulator.functions.nested import elements_of, keep_where, regroup
from simulator.functions.time_zones import check_years
from simulator.plan import types as t
from simulator.plan.expressions import Settings

_WIDE = Context(prec=100, rounding=ROUND_HALF_UP)


def to_python(series: pl.Series, data_type: t.DataType, settings: Settings) -> list[Any]:
    """Structs become Rows and maps become dicts."""
    match data_type:
        case t.DatetimeType():
            check_years(series, MINYEAR, MAXYEAR)
        case t.ArrayType(elementType=element):
            return _dealt_out(to_python(elements_of(series), element, settings), series, list)
        case t.MapType(keyType=key_type, valueType=item_type):
            key_column, item_column = elements_of(series).struct.unnest().get_columns()
            keys, items = (
                to_python(key_column, key_type, settings),
                to_python(item_column, item_type, settings),
            )
            hashable_keys = map(tuple, keys) if isinstance(key_type, t.ArrayType) else keys
            return _dealt_out(zip(hashable_keys, items, strict=True), series, dict)
        case t.StructType():
            from simulator.api.row import make_rows

            fields = [
                to_python(series.struct[i], field.dataType, settings) for i, field in enumerate(data_type)
            ]
            rows = make_rows(data_type.names, fields, len(series))
            return [
                None if is_null else row
                for row, is_null in zip(rows, series.is_null().to_list(), strict=True)
            ]
        case t.CalendarIntervalType():
            return [parts and tuple(parts.values()) for parts in series.to_list()]
    return series.to_list()


def _dealt_out(elements: Iterable[Any], lists: pl.Series, container: Callable[[Any], Any]) -> list[Any]:
    remaining = iter(elements)
    return [
        None if size is None else container(islice(remaining, size)) for size in lists.list.len().to_list()
    ]


def from_python(values: Sequence[Any], data_type: t.DataType, settings: Settings) -> pl.Series:
    """A value that cannot be read as this type becomes null."""
    dtype = t.polars_type(data_type)
    match data_type:
        case t.ArrayType(elementType=element):
            lists = [value if isinstance(value, list | tuple) else None for value in values]
            lengths = pl.Series([None if items is None else len(items) for items in lists], dtype=pl.UInt32)
            return regroup(from_python([x for xs in lists if xs for x in xs], element, settings), lengths)
        case t.MapType(keyType=key, valueType=item):
            entry = t.StructType([t.StructField("key", key), t.StructField("value", item)])
            entries = [list(value.items()) if isinstance(value, Mapping) else value for value in values]
            return from_python(entries, t.ArrayType(entry), settings)
        case t.StructType():
            return _structs(values, data_type, settings)
        case t.CalendarIntervalType():
            names = ("months", "days", "microseconds")
            return pl.Series([v and dict(zip(names, v, strict=True)) for v in values], dtype=dtype)
        case t.DecimalType(precision=precision, scale=scale):
            unit, bound = Decimal(1).scaleb(-scale), 10 ** (precision - scale)
            rounded = [
                _WIDE.quantize(v, unit) if isinstance(v, Decimal) and v.is_finite() else None for v in values
            ]
            # As texts, because for Decimals polars imports numpy, which takes longer than a lesson runs.
            texts = [None if v is None or not -bound < v < bound else f"{v:f}" for v in rounded]
            return pl.Series(texts, dtype=pl.String).cast(dtype)
        case t.TimestampType():
            values = [_in_utc(value) if isinstance(value, datetime) else None for value in values]
        case t.TimestampNTZType():
            values = [value.replace(tzinfo=None) if isinstance(value, datetime) else None for value in values]
        case t.DateType():
            values = [value.date() if isinstance(value, datetime) else value for value in values]
        case t.BinaryType():
            values = [bytes(value) if isinstance(value, bytearray) else value for value in values]
        case t.NullType():
            values = [None] * len(values)
    return pl.Series("", values, dtype=dtype, strict=False)


def _in_utc(value: datetime) -> datetime:
    return value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value


def _structs(values: Sequence[Any], struct: t.StructType, settings: Settings) -> pl.Series:
    def fields_of(value: Any) -> Sequence[Any]:
        if isinstance(value, list | tuple):
            return value
        by_name = value if isinstance(value, Mapping) else getattr(value, "__dict__", {})
        return [by_name.get(name) for name in struct.names]

    if not struct.fields:
        return pl.Series([None if value is None else {} for value in values], dtype=t.polars_type(struct))
    rows = [fields_of(value) for value in values]
    columns = {
        key: from_python([row[i] for row in rows], field.dataType, settings)
        for i, (key, field) in enumerate(zip(t.field_keys(struct), struct, strict=True))
    }
    present = pl.Series([value is not None for value in values], dtype=pl.Boolean)
    return keep_where(pl.DataFrame(columns).to_struct(), present)
