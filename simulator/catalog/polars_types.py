"""Takes in columns that something else made: a Parquet file, or a pandas frame."""

import polars as pl

from simulator.errors import NotSimulated
from simulator.plan import types as t

_ATOMS: dict[object, t.DataType] = {
    pl.Null: t.NullType(), pl.Boolean: t.BooleanType(), pl.Int8: t.ByteType(), pl.Int16: t.ShortType(),
    pl.Int32: t.IntegerType(), pl.Int64: t.LongType(), pl.UInt8: t.ShortType(), pl.UInt16: t.IntegerType(),
    pl.UInt32: t.LongType(), pl.UInt64: t.DecimalType(20, 0), pl.Float32: t.FloatType(),
    pl.Float64: t.DoubleType(), pl.String: t.StringType(), pl.Categorical: t.StringType(),
    pl.Enum: t.StringType(), pl.Binary: t.BinaryType(), pl.Date: t.DateType(),
    pl.Duration: t.DayTimeIntervalType(),
}  # fmt: skip


def spark_type(dtype: object, naive: t.DataType | None = None) -> t.DataType:
    """`naive` is the type of a timestamp that has no zone."""
    match dtype:
        case pl.Decimal():
            return t.DecimalType(dtype.precision, dtype.scale)
        case pl.Datetime():
            return t.TimestampType() if dtype.time_zone else naive or t.TimestampNTZType()
        case pl.Map():
            return t.MapType(spark_type(dtype.key, naive), spark_type(dtype.value, naive))
        case pl.List() | pl.Array():
            return t.ArrayType(spark_type(dtype.inner, naive))
        case pl.Struct():
            return t.StructType(
                [t.StructField(field.name, spark_type(field.dtype, naive)) for field in dtype.fields]
            )
        case pl.DataType() if dtype.base_type() in _ATOMS:
            return _ATOMS[dtype.base_type()]
    raise NotSimulated(f"a column of the type {dtype}")


def conform(column: pl.Expr, dtype: object, wanted: t.DataType) -> pl.Expr:
    """The column as the engine holds the wanted type. A struct's fields are matched by name."""
    target = t.polars_type(wanted)
    if dtype == target:
        return column
    match dtype, wanted:
        case pl.Struct() as struct, t.StructType():
            given = {field.name.lower(): field for field in struct.fields}
            fields = [
                conform(column.struct.field(found.name), found.dtype, field.dataType)
                if (found := given.get(field.name.lower()))
                else pl.lit(None, t.polars_type(field.dataType))
                for field in wanted
            ]
            named = [field.alias(key) for field, key in zip(fields, t.field_keys(wanted), strict=True)]
            return pl.when(column.is_not_null()).then(pl.struct(named))
        case pl.List(inner=inner), t.ArrayType():
            return column.list.eval(conform(pl.element(), inner, wanted.elementType))
    return column.cast(target)
