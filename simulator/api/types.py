"""`pyspark.sql.types`. The engine uses the very same classes."""

from simulator.api.row import Row
from simulator.plan.types import (
    ArrayType,
    AtomicType,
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
    FractionalType,
    IntegerType,
    IntegralType,
    LongType,
    MapType,
    NullType,
    NumericType,
    ShortType,
    StringType,
    StructField,
    StructType,
    TimestampNTZType,
    TimestampType,
    VarcharType,
    YearMonthIntervalType,
)  # fmt: skip

__all__ = [
    "ArrayType", "AtomicType", "BinaryType", "BooleanType", "ByteType", "CalendarIntervalType", "CharType",
    "DataType", "DateType", "DayTimeIntervalType", "DecimalType", "DoubleType", "FloatType", "FractionalType",
    "IntegerType", "IntegralType", "LongType", "MapType", "NullType", "NumericType", "Row", "ShortType",
    "StringType", "StructField", "StructType", "TimestampNTZType", "TimestampType", "VarcharType",
    "YearMonthIntervalType",
]  # fmt: skip
