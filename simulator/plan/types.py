"""Spark's data types. Scripts import these same classes as `pyspark.sql.types`, hence the camelCase."""

import json
import re
from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import Any, ClassVar, Self

import polars as pl

from simulator.errors import PySparkIndexError, PySparkKeyError, PySparkTypeError, PySparkValueError


class DataType:
    """Types are values: two are equal when their class and `parameters` are."""

    default_size: int = 1  # The bytes that the planner assumes for one value.
    _short_name: ClassVar[str | None] = None

    def parameters(self) -> tuple[Hashable, ...]:
        return ()

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self.parameters() == other.parameters())

    def __hash__(self) -> int:
        return hash((type(self), self.parameters()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.parameters()))})"

    @classmethod
    def typeName(cls) -> str:
        return cls.__name__.removesuffix("Type").lower()

    def simpleString(self) -> str:
        return self._short_name or self.typeName()

    def jsonValue(self) -> Any:
        return self.simpleString() if self.parameters() else self.typeName()

    def json(self) -> str:
        return json.dumps(self.jsonValue(), separators=(",", ":"), sort_keys=True)

    @property
    def sql(self) -> str:
        return self.simpleString().upper()

    @classmethod
    def fromDDL(cls, ddl: str) -> DataType:
        from simulator.sql.ddl import parse_data_type

        return parse_data_type(ddl)

    def toNullable(self) -> Self:
        """The same type, with nulls allowed at every level inside it."""
        return self

    def parts(self) -> list[tuple[str, DataType, str]]:
        """The types directly inside it, each with its name and its note in a schema's tree."""
        return []


class NullType(DataType):
    @classmethod
    def typeName(cls) -> str:
        return "void"


class AtomicType(DataType): ...


class NumericType(AtomicType): ...


class FractionalType(NumericType): ...


class IntegralType(NumericType):
    @property
    def bounds(self) -> tuple[int, int]:
        half = 1 << 8 * self.default_size - 1
        return -half, half - 1


class BooleanType(AtomicType): ...


class ByteType(IntegralType):
    _short_name = "tinyint"


class ShortType(IntegralType):
    default_size, _short_name = 2, "smallint"


class IntegerType(IntegralType):
    default_size, _short_name = 4, "int"


class LongType(IntegralType):
    default_size, _short_name = 8, "bigint"


class FloatType(FractionalType):
    default_size = 4


class DoubleType(FractionalType):
    default_size = 8


class DecimalType(FractionalType):
    def __init__(self, precision: int = 10, scale: int = 0) -> None:
        self.precision, self.scale = precision, scale
        self.default_size = 8 if precision <= 18 else 16

    def parameters(self) -> tuple[Hashable, ...]:
        return self.precision, self.scale

    def simpleString(self) -> str:
        return f"decimal({self.precision},{self.scale})"

    def __repr__(self) -> str:
        return f"DecimalType({self.precision},{self.scale})"


class StringType(AtomicType):
    default_size = 20


class _BoundedText(AtomicType):
    def __init__(self, length: int) -> None:
        self.length = self.default_size = length

    def parameters(self) -> tuple[Hashable, ...]:
        return (self.length,)

    def simpleString(self) -> str:
        return f"{self.typeName()}({self.length})"


class CharType(_BoundedText): ...


class VarcharType(_BoundedText): ...


class BinaryType(AtomicType):
    default_size = 100


class DatetimeType(AtomicType):
    default_size = 8


class DateType(DatetimeType):
    default_size = 4


class TimestampType(DatetimeType): ...


class TimestampNTZType(DatetimeType):
    @classmethod
    def typeName(cls) -> str:
        return "timestamp_ntz"


class AnsiIntervalType(AtomicType):
    units: ClassVar[tuple[str, ...]]

    def __init__(self, startField: int | None = None, endField: int | None = None) -> None:
        self.startField = startField or 0
        last = len(self.units) - 1 if startField is None else startField
        self.endField = last if endField is None else endField

    def parameters(self) -> tuple[Hashable, ...]:
        return self.startField, self.endField

    def simpleString(self) -> str:
        return "interval " + " to ".join(
            dict.fromkeys(self.units[i] for i in (self.startField, self.endField))
        )


class DayTimeIntervalType(AnsiIntervalType):
    default_size, units = 8, ("day", "hour", "minute", "second")
    DAY, HOUR, MINUTE, SECOND = range(4)


class YearMonthIntervalType(AnsiIntervalType):
    default_size, units = 4, ("year", "month")
    YEAR, MONTH = range(2)


class CalendarIntervalType(DataType):
    """Months, days and microseconds, kept apart because none converts to another."""

    default_size = 16

    @classmethod
    def typeName(cls) -> str:
        return "interval"


class ArrayType(DataType):
    def __init__(self, elementType: DataType, containsNull: bool = True) -> None:
        self.elementType, self.containsNull = _checked(elementType), containsNull
        self.default_size = elementType.default_size

    def parameters(self) -> tuple[Hashable, ...]:
        return self.elementType, self.containsNull

    def simpleString(self) -> str:
        return f"array<{self.elementType.simpleString()}>"

    def jsonValue(self) -> Any:
        return {
            "type": "array",
            "elementType": self.elementType.jsonValue(),
            "containsNull": self.containsNull,
        }

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> ArrayType:
        return cls(from_json_value(json["elementType"]), json["containsNull"])

    @property
    def sql(self) -> str:
        return f"ARRAY<{self.elementType.sql}>"

    def toNullable(self) -> Self:
        return type(self)(self.elementType.toNullable())

    def parts(self) -> list[tuple[str, DataType, str]]:
        return [("element", self.elementType, _note("containsNull", self.containsNull))]


class MapType(DataType):
    def __init__(self, keyType: DataType, valueType: DataType, valueContainsNull: bool = True) -> None:
        self.keyType, self.valueType = _checked(keyType), _checked(valueType)
        self.valueContainsNull = valueContainsNull
        self.default_size = keyType.default_size + valueType.default_size

    def parameters(self) -> tuple[Hashable, ...]:
        return self.keyType, self.valueType, self.valueContainsNull

    def simpleString(self) -> str:
        return f"map<{self.keyType.simpleString()},{self.valueType.simpleString()}>"

    def jsonValue(self) -> Any:
        inner = {"keyType": self.keyType.jsonValue(), "valueType": self.valueType.jsonValue()}
        return {"type": "map", **inner, "valueContainsNull": self.valueContainsNull}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> MapType:
        key, value = from_json_value(json["keyType"]), from_json_value(json["valueType"])
        return cls(key, value, json["valueContainsNull"])

    @property
    def sql(self) -> str:
        return f"MAP<{self.keyType.sql}, {self.valueType.sql}>"

    def toNullable(self) -> Self:
        return type(self)(self.keyType.toNullable(), self.valueType.toNullable())

    def parts(self) -> list[tuple[str, DataType, str]]:
        note = _note("valueContainsNull", self.valueContainsNull)
        return [("key", self.keyType, ""), ("value", self.valueType, note)]


class StructField(DataType):
    def __init__(
        self, name: str, dataType: DataType, nullable: bool = True, metadata: dict[str, Any] | None = None
    ) -> None:
        self.name, self.dataType, self.nullable = name, _checked(dataType), nullable
        self.metadata = metadata or {}

    def parameters(self) -> tuple[Hashable, ...]:
        return self.name, self.dataType, self.nullable

    def simpleString(self) -> str:
        return f"{self.name}:{self.dataType.simpleString()}"

    def jsonValue(self) -> Any:
        data_type = self.dataType.jsonValue()
        return {"name": self.name, "type": data_type, "nullable": self.nullable, "metadata": self.metadata}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> StructField:
        return cls(
            json["name"], from_json_value(json["type"]), json.get("nullable", True), json.get("metadata")
        )

    def declaration(self, separator: str) -> str:
        name = (
            self.name
            if re.fullmatch(r"[A-Za-z_]\w*", self.name, re.A)
            else f"`{self.name.replace('`', '``')}`"
        )
        return f"{name}{separator}{self.dataType.sql}{'' if self.nullable else ' NOT NULL'}"

    def toNullable(self) -> Self:
        return type(self)(self.name, self.dataType.toNullable(), True, self.metadata)


class StructType(DataType):
    def __init__(self, fields: list[StructField] | None = None) -> None:
        self.fields: list[StructField] = []
        self.names: list[str] = []
        self.default_size = 0
        for field in fields or ():
            self.add(field)

    def add(
        self,
        field: str | StructField,
        data_type: str | DataType | None = None,
        nullable: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> StructType:
        if not isinstance(field, StructField):
            if data_type is None:
                raise PySparkValueError("ARGUMENT_REQUIRED", f"The field {field!r} needs a data type.")
            field = StructField(field, from_json_value(data_type), nullable, metadata)
        self.fields.append(field)
        self.names.append(field.name)
        self.default_size += field.dataType.default_size
        return self

    def __iter__(self) -> Iterator[StructField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return StructType(self.fields[key])
        if isinstance(key, str):
            if key not in self.names:
                raise PySparkKeyError("KEY_NOT_EXISTS", f"The schema has no field `{key}`.")
            return self.fields[self.names.index(key)]
        if not -len(self) <= key < len(self):
            raise PySparkIndexError("INDEX_OUT_OF_RANGE", f"The schema has no field number {key}.")
        return self.fields[key]

    def parameters(self) -> tuple[Hashable, ...]:
        return tuple(self.fields)

    def __repr__(self) -> str:
        return f"StructType({self.fields})"

    def fieldNames(self) -> list[str]:
        return list(self.names)

    def simpleString(self) -> str:
        return f"struct<{','.join(field.simpleString() for field in self)}>"

    def jsonValue(self) -> Any:
        return {"type": "struct", "fields": [field.jsonValue() for field in self]}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> StructType:
        return cls([StructField.fromJson(field) for field in json["fields"]])

    @property
    def sql(self) -> str:
        return f"STRUCT<{', '.join(field.declaration(': ') for field in self)}>"

    def toDDL(self) -> str:
        return ",".join(field.declaration(" ") for field in self)

    def toNullable(self) -> Self:
        return type(self)([field.toNullable() for field in self])

    def parts(self) -> list[tuple[str, DataType, str]]:
        return [(field.name, field.dataType, _note("nullable", field.nullable)) for field in self]

    def treeString(self, maxDepth: int = 1 << 31) -> str:
        return "root\n" + "".join(_tree_lines(self, " |", maxDepth if maxDepth > 0 else 1 << 31))


NULL, BOOLEAN, STRING, BINARY = NullType(), BooleanType(), StringType(), BinaryType()
BYTE, SHORT, INT, LONG = ByteType(), ShortType(), IntegerType(), LongType()
FLOAT, DOUBLE = FloatType(), DoubleType()
DATE, TIMESTAMP, TIMESTAMP_NTZ = DateType(), TimestampType(), TimestampNTZType()
DAY_TIME, YEAR_MONTH, CALENDAR_INTERVAL = (
    DayTimeIntervalType(),
    YearMonthIntervalType(),
    CalendarIntervalType(),
)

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


def from_json_value(value: str | dict[str, Any] | DataType) -> DataType:
    if isinstance(value, dict):
        kinds: dict[str, Any] = {"array": ArrayType, "map": MapType, "struct": StructType}
        return _checked(kinds[value["type"]].fromJson(value))
    return DataType.fromDDL(value) if isinstance(value, str) else value


def _checked(data_type: object) -> DataType:
    if not isinstance(data_type, DataType):
        message = f"{data_type!r} is not a data type. Write one as an instance, such as StringType()."
        raise PySparkTypeError("NOT_EXPECTED_TYPE", message)
    return data_type


def _note(name: str, value: bool) -> str:
    return f" ({name} = {str(value).lower()})"


def _tree_lines(data_type: DataType, prefix: str, depth: int) -> Iterator[str]:
    for name, inner, note in data_type.parts() if depth else ():
        label = inner.typeName() if isinstance(inner, ArrayType | MapType | StructType) else inner.jsonValue()
        yield f"{prefix}-- {name}: {label}{note}\n"
        yield from _tree_lines(inner, prefix + "    |", depth - 1)
