"""Collected rows as an Arrow table or a pandas frame, with the types that PySpark gives them."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa

from simulator.errors import UnsupportedOperationException
from simulator.functions.time_zones import python_zone
from simulator.plan.expressions import Attribute, Settings
from simulator.plan.types import ArrayType, DataType, MapType, StructType, TimestampType, polars_type

_NARROW = {pa.large_string(): pa.string(), pa.large_binary(): pa.binary()}


def check_field_names(data_type: DataType) -> None:
    for _, part, _ in data_type.parts():
        check_field_names(part)
    if isinstance(data_type, StructType) and len(set(data_type.names)) < len(data_type):
        raise UnsupportedOperationException(
            "DUPLICATED_FIELD_NAME_IN_ARROW_STRUCT",
            f"Arrow cannot hold a struct whose field names repeat: {', '.join(data_type.names)}.",
            hint="Give each an alias.",
            sqlstate="0A000",
        )


def _arrow_type(data_type: DataType) -> pa.DataType:
    match data_type:
        case TimestampType():
            return pa.timestamp("us", "UTC")
        case ArrayType():
            return pa.list_(pa.field("element", _arrow_type(data_type.elementType), data_type.containsNull))
        case MapType():
            value = pa.field("value", _arrow_type(data_type.valueType), data_type.valueContainsNull)
            return pa.map_(_arrow_type(data_type.keyType), value)
        case StructType():
            return pa.struct([pa.field(f.name, _arrow_type(f.dataType), f.nullable) for f in data_type])
    own = pl.Series(dtype=polars_type(data_type)).to_arrow().type
    return _NARROW.get(own, own)


def _arrow_array(values: pl.Series, data_type: DataType) -> pa.Array:
    if data_type.parts():  # Arrow cannot cast a list of entries to a map.
        return pa.array(values.to_list(), _arrow_type(data_type))
    return values.to_arrow().cast(_arrow_type(data_type))


def arrow_table(frame: pl.DataFrame, output: Sequence[Attribute]) -> pa.Table:
    arrays = [_arrow_array(frame[f"_{i}"], column.data_type) for i, column in enumerate(output)]
    fields = [pa.field(c.name, array.type, c.nullable) for c, array in zip(output, arrays, strict=True)]
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


def pandas_series(values: pl.Series, data_type: DataType, settings: Settings) -> pd.Series:
    """Whole numbers with a null among them become floats, and timestamps show the session's local time."""
    array = _arrow_array(values, data_type)
    series = array.to_pandas(date_as_object=True, maps_as_pydicts="lossy")
    if not has_timestamps(data_type):
        return series
    zone = python_zone(settings.time_zone)
    if data_type == TimestampType():
        return series.dt.tz_convert(zone).dt.tz_localize(None)

    def local(moment: Any) -> Any:
        return pd.to_datetime(moment, utc=True).tz_convert(zone).tz_localize(None)

    return pd.Series([map_timestamps(value, data_type, local) for value in series], dtype=object)


def has_timestamps(data_type: DataType) -> bool:
    return data_type == TimestampType() or any(has_timestamps(part) for _, part, _ in data_type.parts())


def map_timestamps(value: Any, data_type: DataType, change: Callable[[Any], Any]) -> Any:
    """An array is a list or a NumPy array, and a struct is a dict or a tuple. Each stays what it is."""
    if value is None or not has_timestamps(data_type):
        return value
    match data_type:
        case ArrayType(elementType=element):
            items = [map_timestamps(item, element, change) for item in value]
            return items if isinstance(value, list) else pd.Series(items, dtype=object).to_numpy(copy=True)
        case MapType(keyType=key, valueType=item):
            return {map_timestamps(k, key, change): map_timestamps(v, item, change) for k, v in value.items()}
        case StructType() if isinstance(value, dict):
            return {f.name: map_timestamps(value[f.name], f.dataType, change) for f in data_type}
        case StructType():
            return tuple(map_timestamps(v, f.dataType, change) for v, f in zip(value, data_type, strict=True))
    return change(value)


def pandas_frame(frame: pl.DataFrame, output: Sequence[Attribute], settings: Settings) -> pd.DataFrame:
    columns = {
        i: pandas_series(frame[f"_{i}"], column.data_type, settings) for i, column in enumerate(output)
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(frame.height)).set_axis([c.name for c in output], axis=1)
