"""Between columns and the pandas objects that a pandas UDF sees. Timestamps are in the session's zone."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from simulator.api.to_pandas import check_field_names, has_timestamps, map_timestamps, pandas_series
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


def values_of(batch: Any, data_type: t.DataType) -> list[Any]:
    """What a function returned, as Python values. NaN counts as null."""
    if not isinstance(data_type, t.StructType):
        if isinstance(batch, pd.DataFrame) or not hasattr(batch, "__len__"):
            raise TypeError(f"it must return a pandas Series, not a {type(batch).__name__}")
        if isinstance(data_type, t.MapType | t.ArrayType):
            return list(map(_with_nulls, batch))
        values: list[Any] = pa.array(batch, from_pandas=True).to_pylist()
        return values
    if not isinstance(batch, pd.DataFrame):
        raise TypeError(f"it must return a pandas DataFrame, not a {type(batch).__name__}")
    if batch.empty and not len(batch.columns):
        return []
    # Columns are matched by name if they have names, and otherwise by position.
    by_name = any(isinstance(label, str) for label in batch.columns)
    if len(batch.columns) != len(data_type) or (by_name and set(batch.columns) != set(data_type.names)):
        raise ValueError(
            f"it returned the columns {list(batch.columns)}, and its schema has {data_type.names}"
        )
    columns = [batch[field.name] if by_name else batch.iloc[:, i] for i, field in enumerate(data_type)]
    return list(zip(*map(_field_values, columns, data_type, strict=True), strict=True))


def _field_values(column: Any, field: t.StructField) -> list[Any]:
    is_struct = isinstance(field.dataType, t.StructType)
    return list(map(_with_nulls, column)) if is_struct else values_of(column, field.dataType)


def _with_nulls(value: Any) -> Any:
    """Inside an array, a map or a struct too, pandas writes a null as NaN or NaT."""
    if isinstance(value, dict):
        return {key: _with_nulls(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(_with_nulls, value))
    return None if pd.isna(value) is True else value


def column_from(values: list[Any], data_type: t.DataType, settings: Settings) -> pl.Series:
    if has_timestamps(data_type):
        zone = python_zone(settings.time_zone)

        def in_zone(moment: datetime) -> datetime:
            return moment.replace(tzinfo=moment.tzinfo or zone)

        values = [map_timestamps(value, data_type, in_zone) for value in values]
    return from_python(values, data_type, settings)
