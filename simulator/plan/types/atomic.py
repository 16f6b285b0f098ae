"""The base of all types, and those that hold one value."""

import json
from collections.abc import Hashable
from typing import Any, ClassVar, Self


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


NULL, BOOLEAN, STRING, BINARY = NullType(), BooleanType(), StringType(), BinaryType()
BYTE, SHORT, INT, LONG = ByteType(), ShortType(), IntegerType(), LongType()
FLOAT, DOUBLE = FloatType(), DoubleType()
DATE, TIMESTAMP, TIMESTAMP_NTZ = DateType(), TimestampType(), TimestampNTZType()
DAY_TIME, YEAR_MONTH, CALENDAR_INTERVAL = (
    DayTimeIntervalType(),
    YearMonthIntervalType(),
    CalendarIntervalType(),
)
