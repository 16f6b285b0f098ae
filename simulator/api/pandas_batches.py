"""Between columns and the pandas objects that a pandas UDF sees. Timestamps are in the session's zone."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from simulator.api.to_pandas import check_field_names, has_timestamps, map_timestamps, pandas_series
from simulator.cluster.udf_results import converter
from simulator.errors import NotSimulated
from simulator.functions.time_zones import python_zone
from simulator.functions.values import from_python
from simulator.plan import types as t
from simulator.plan.expressions import Settings


def frame_for(
    columns: Sequence[pl.Series], fields: Sequence[tuple[str, t.DataType]], settings: Settings
) -> Any:
    for _, data_type in fields:
        check_field_names(data_type)
    series = [
        pandas_series(column, data_type, settings)
        for column, (_, data_type) in zip(columns, fields, strict=True)
    ]
    return pd.concat(series, axis=1, keys=[name for name, _ in fields])


def argument_for(column: pl.Series, data_type: t.DataType, settings: Settings) -> Any:
    """A struct arrives as a DataFrame, and anything else as a Series."""
    check_field_names(data_type)
    if isinstance(data_type, t.StructType):
        fields = [(field.name, field.dataType) for field in data_type]
        return frame_for(column.struct.unnest().get_columns(), fields, settings)
    return pandas_series(column, data_type, settings)


def column_from(batch: Any, data_type: t.DataType, settings: Settings) -> pl.Series:
    """What a function returned. NaN counts as null."""
    if isinstance(data_type, t.StructType):
        columns = columns_from(batch, data_type, settings)
        return pl.DataFrame(dict(zip(t.field_keys(data_type), columns, strict=True))).to_struct()
    if isinstance(batch, pd.DataFrame) or not hasattr(batch, "__len__"):
        raise TypeError(f"it must return a pandas Series, not a {type(batch).__name__}")
    return _converted(batch, data_type, settings)


def columns_from(batch: Any, schema: t.StructType, settings: Settings) -> list[pl.Series]:
    if not isinstance(batch, pd.DataFrame):
        raise TypeError(f"it must return a pandas DataFrame, not a {type(batch).__name__}")
    if batch.empty and not len(batch.columns):
        return [pl.Series(dtype=t.polars_type(field.dataType)) for field in schema]
    # Columns are matched by name if they have names, and otherwise by position.
    by_name = any(isinstance(label, str) for label in batch.columns)
    if len(batch.columns) != len(schema) or (by_name and set(batch.columns) != set(schema.names)):
        raise ValueError(f"it returned the columns {list(batch.columns)}, and its schema has {schema.names}")
    columns = [batch[field.name] if by_name else batch.iloc[:, i] for i, field in enumerate(schema)]
    return [
        _converted(column, field.dataType, settings) for column, field in zip(columns, schema, strict=True)
    ]


def _converted(values: Any, data_type: t.DataType, settings: Settings) -> pl.Series:
    """As in PySpark, pyarrow decides which values fit the declared type. It refuses to lose digits."""
    if not isinstance(data_type, t.NumericType | t.BooleanType | t.StringType | t.BinaryType | t.DateType):
        return _converted_one_by_one(values, data_type, settings)
    values, wanted = pd.Series(values), pl.Series(dtype=t.polars_type(data_type)).to_arrow().type
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(values.dtype.categories.dtype)
    try:
        array = pa.array(values, wanted, from_pandas=True)
    except pa.ArrowInvalid:
        array = pa.array(values, from_pandas=True).cast(wanted)
    return pl.Series(array)


def _with_nulls(value: Any) -> Any:
    """Inside an array, a map or a struct too, pandas writes a null as NaN or NaT."""
    if isinstance(value, dict):
        return {key: _with_nulls(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(_with_nulls, value))
    return None if pd.isna(value) is True else value


def _converted_one_by_one(batch: Any, data_type: t.DataType, settings: Settings) -> pl.Series:
    if data_type.parts():
        plain = map(_with_nulls, batch)
    else:
        array = pa.array(batch, from_pandas=True)
        if pa.types.is_integer(array.type) or pa.types.is_decimal(array.type):
            raise NotSimulated(f"a pandas UDF that returns numbers as {data_type.sql}", "Use pd.to_datetime.")
        plain = array.to_pylist()
    values = list(map(converter(data_type, arrow=True), plain))
    if has_timestamps(data_type):
        zone = python_zone(settings.time_zone)

        def in_zone(moment: datetime) -> datetime:
            return moment.replace(tzinfo=moment.tzinfo or zone)

        values = [map_timestamps(value, data_type, in_zone) for value in values]
    return from_python(values, data_type, settings)
