"""How polars holds a column of each type."""

from functools import lru_cache

import polars as pl

from simulator.plan.types.atomic import (
    BinaryType,
    BooleanType,
    ByteType,
    CalendarIntervalType,
    CharType,
    DataType,
    DateType,
    DayTimeIntervalType,
    DecimalType,
    DoubleType,
    FloatType,
    IntegerType,
    LongType,
    NullType,
    ShortType,
    StringType,
    TimestampNTZType,
    TimestampType,
    VarcharType,
    YearMonthIntervalType,
)
from simulator.plan.types.nested import ArrayType, MapType, StructType

_POLARS_TYPES: dict[type[DataType], pl.DataType] = {
    NullType: pl.Null(),
    BooleanType: pl.Boolean(),
    ByteType: pl.Int8(),
    ShortType: pl.Int16(),
    IntegerType: pl.Int32(),
    LongType: pl.Int64(),
    FloatType: pl.Float32(),
    DoubleType: pl.Float64(),
    StringType: pl.String(),
    CharType: pl.String(),
    VarcharType: pl.String(),
    BinaryType: pl.Binary(),
    DateType: pl.Date(),
    TimestampType: pl.Datetime("us"),  # The instant, in UTC.
    TimestampNTZType: pl.Datetime("us"),
    DayTimeIntervalType: pl.Duration("us"),
    YearMonthIntervalType: pl.Int32(),  # Months.
    CalendarIntervalType: pl.Struct({"months": pl.Int32, "days": pl.Int32, "microseconds": pl.Int64}),
}


@lru_cache(maxsize=4096)
def polars_type(data_type: DataType) -> pl.DataType:
    """How a column of this type is held. A map is a list of entries, which keeps their order."""
    match data_type:
        case DecimalType():
            return pl.Decimal(data_type.precision, data_type.scale)
        case ArrayType():
            return pl.List(polars_type(data_type.elementType))
        case MapType():
            key, value = polars_type(data_type.keyType), polars_type(data_type.valueType)
            return pl.List(pl.Struct({"key": key, "value": value}))
        case StructType():
            types = [polars_type(field.dataType) for field in data_type]
            return pl.Struct(dict(zip(field_keys(data_type), types, strict=True)))
    return _POLARS_TYPES[type(data_type)]


def field_keys(struct: StructType) -> list[str]:
    """The polars names of a struct's fields: their own, but Spark lets a name repeat and polars does not."""
    return [name if struct.names.index(name) == i else f"{name}#{i}" for i, name in enumerate(struct.names)]
