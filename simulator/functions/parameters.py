"""What a function accepts in each position. A plain `DataType` means that type, after an implicit cast."""

from typing import Any

from msgspec import Struct

from simulator.plan.types import (
    DOUBLE,
    INT,
    NULL,
    ArrayType,
    DataType,
    IntegralType,
    MapType,
    NumericType,
    StructType,
)


class Accepts(Struct, frozen=True):
    """Any type of these classes, as it is. Others are cast to `otherwise`, where Spark would cast them."""

    kinds: tuple[type[DataType], ...]
    otherwise: DataType | None = None


class Constant(Struct, frozen=True):
    """An argument that the body gets as a Python value. For a column, it runs once per distinct value."""

    accepts: DataType | Accepts
    required: bool = False  # Spark itself refuses a column here.


ANY = Accepts((DataType,))
NUMERIC = Accepts((NumericType,), DOUBLE)
INTEGRAL = Accepts((IntegralType,), INT)
ARRAY = Accepts((ArrayType,), ArrayType(NULL))
MAP = Accepts((MapType,), MapType(NULL, NULL))
STRUCT = Accepts((StructType,))
LAMBDA = Accepts((DataType,))  # The body gets the `LambdaFunction`, to pass to `Scope.apply`.

type Input = DataType | Accepts | Constant
# Arrives as a `pl.Expr`. Its default is a Python value, of which the registry makes a literal.
type Defaulted = Any


def one_of(first: DataType, *others: type[DataType]) -> Accepts:
    """`one_of(STRING, BinaryType)`: either as it is, and anything else cast to the first."""
    return Accepts((type(first), *others), first)


class Parameter(Struct, frozen=True):
    name: str
    input: Input
    optional: bool = False
    default: object = None  # Unless it is None, it is added to the call, as Spark prints `round(a, 0)`.
    variadic: bool = False

    @property
    def is_constant(self) -> bool:
        return isinstance(self.input, Constant)
