"""Calls that are not evaluated: each tells the analyzer to reshape the plan, and is gone afterwards."""

from simulator.errors import AnalysisException
from simulator.plan.expressions import Expression
from simulator.plan.types import (
    ByteType,
    DataType,
    LongType,
    StructField,
    StructType,
    TimestampNTZType,
    TimestampType,
)


class Marker(Expression, frozen=True):
    @property
    def nullable(self) -> bool:
        return False


class Grouping(Marker, frozen=True):
    """`grouping(a)` or `grouping_id()`: which keys a row of a rollup is a subtotal over."""

    function: str
    args: tuple[Expression, ...]

    @property
    def data_type(self) -> DataType:
        return ByteType() if self.function == "grouping" else LongType()

    def __str__(self) -> str:
        return f"{self.function}({', '.join(arg.sql for arg in self.args)})"


class TimeWindow(Marker, frozen=True):
    """`window(time, duration, slide, start)`"""

    args: tuple[Expression, ...]

    def __post_init__(self) -> None:
        if not 2 <= len(self.args) <= 4:
            message = "window() takes a time and a duration, then perhaps a slide and a start."
            raise AnalysisException("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message, sqlstate="42605")

    @property
    def time_type(self) -> DataType:
        return TimestampNTZType() if self.args[0].data_type == TimestampNTZType() else TimestampType()

    @property
    def data_type(self) -> DataType:
        return StructType([StructField("start", self.time_type), StructField("end", self.time_type)])

    def __str__(self) -> str:
        return "window"


class OuterGenerator(Marker, frozen=True):
    """`explode_outer`: a row that generates nothing is kept, with nulls."""

    child: Expression

    @property
    def data_type(self) -> DataType:
        return self.child.data_type

    def __str__(self) -> str:
        return f"generatorouter({self.child.sql})"
