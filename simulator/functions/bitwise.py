"""Integers as bits, and as digits in other bases."""

import string
from typing import Any

import polars as pl

from simulator.errors import IllegalArgumentException
from simulator.functions import numbers
from simulator.functions.notation import WITH_ANSI
from simulator.functions.operands import INFIX, SIGN_OR_NAME, of_kind
from simulator.functions.parameters import INTEGRAL, Accepts, Constant, one_of
from simulator.functions.registry import spark_function
from simulator.functions.scope import Scope, Values
from simulator.plan import types as t
from simulator.plan.types import INT, LONG, STRING

_DIGITS = string.digits + string.ascii_uppercase
_FORMATS = {2: "b", 8: "o", 10: "d", 16: "X"}  # The bases that Python writes itself.
_WORD = 1 << 64
_BINARY: dict[str, Any] = {
    "prepare": lambda call: of_kind(call, INT, t.IntegralType),
    "shown": INFIX,
    "on_series": True,
}
_SHIFTED = one_of(INT, t.LongType)


@spark_function(name="&", **_BINARY)
def bitwise_and(left: pl.Series, right: pl.Series) -> pl.Series:
    """The bits that are set in both."""
    return left & right


@spark_function(name="|", **_BINARY)
def bitwise_or(left: pl.Series, right: pl.Series) -> pl.Series:
    """The bits that are set in either."""
    return left | right


@spark_function(name="^", **_BINARY)
def bitwise_xor(left: pl.Series, right: pl.Series) -> pl.Series:
    """The bits that are set in just one."""
    return left ^ right


@spark_function(INTEGRAL, name="~", shown="~{0}", on_series=True)
def bitwise_not(value: pl.Series) -> pl.Series:
    """Every bit flipped."""
    return ~value


def _power_of_two(places: pl.Expr, scope: Scope) -> pl.Expr:
    """The JVM takes the number of places modulo the width of the type."""
    return pl.lit(2, pl.Int128).pow((places % (8 * scope.types[0].default_size)).cast(pl.UInt32))


def _wrapped(value: pl.Expr, scope: Scope) -> pl.Expr:
    return value.cast(t.polars_type(scope.result_type), wrap_numerical=True)


@spark_function(_SHIFTED, INT, aliases=["<<"], **SIGN_OR_NAME)
def shiftleft(value: pl.Expr, places: pl.Expr, *, scope: Scope) -> pl.Expr:
    """Moves the bits up."""
    return value * _wrapped(_power_of_two(places, scope), scope)


@spark_function(_SHIFTED, INT, aliases=[">>"], **SIGN_OR_NAME)
def shiftright(value: pl.Expr, places: pl.Expr, *, scope: Scope) -> pl.Expr:
    """Moves the bits down, keeping the sign."""
    return value // _power_of_two(places, scope)


@spark_function(_SHIFTED, INT, aliases=[">>>"], **SIGN_OR_NAME)
def shiftrightunsigned(value: pl.Expr, places: pl.Expr, *, scope: Scope) -> pl.Expr:
    """Moves the bits down, filling with zeros."""
    return _wrapped(value.reinterpret(signed=False).cast(pl.Int128) // _power_of_two(places, scope), scope)


@spark_function(Accepts((t.IntegralType, t.BooleanType)), returns=INT)
def bit_count(value: pl.Expr) -> pl.Expr:
    """How many bits are set, in the value as a BIGINT."""
    return value.cast(pl.Int64).bitwise_count_ones()


@spark_function(INTEGRAL, INT, aliases=["getbit"], returns=t.BYTE)
def bit_get(value: pl.Expr, position: pl.Expr, *, scope: Scope) -> pl.Expr:
    """The bit at a position, counted from the right and from 0."""
    condition = "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE"
    scope.fail(
        ~position.is_between(0, 8 * scope.types[0].default_size - 1),
        lambda _, bit: IllegalArgumentException(condition, f"The value has no bit {bit}.", sqlstate="22023"),
    )
    return value // _power_of_two(position, scope) % 2


@spark_function(LONG, returns=STRING)
def bin_(value: pl.Expr, *, scope: Scope) -> pl.Series:
    """In base 2."""
    return scope.per_value(lambda number: f"{number % _WORD:b}", value)


@spark_function(one_of(LONG, t.BinaryType, t.StringType), returns=STRING)
def hex_(value: pl.Expr, *, scope: Scope) -> pl.Expr | pl.Series:
    """A number in base 16, or two such digits for each byte."""
    if scope.types[0] == LONG:
        return scope.per_value(lambda number: f"{number % _WORD:X}", value)
    return value.cast(pl.Binary).bin.encode("hex").str.to_uppercase()


@spark_function(STRING, returns=t.BINARY, null=True)
def unhex(digits: pl.Expr) -> pl.Expr:
    """The bytes that `hex` wrote; null for any other text."""
    return digits.str.pad_start((digits.str.len_chars() + 1) // 2 * 2, "0").str.decode("hex", strict=False)


def _in_base(value: int, base: int) -> str:
    if base in _FORMATS:
        return format(value, _FORMATS[base])
    higher, digit = divmod(value, base)
    return _in_base(higher, base) + _DIGITS[digit] if higher else _DIGITS[digit]


@spark_function(STRING, Constant(INT), returns=STRING, null=True, **WITH_ANSI)
def conv(number: pl.Expr, from_base: int, to_base: int, *, scope: Scope) -> Values:
    """From one base to another, as 64 unsigned bits. A negative `to_base` gives a signed result."""
    if not (2 <= from_base <= 36 and 2 <= abs(to_base) <= 36):
        return pl.lit(None)

    def convert(text: str) -> str:
        value, minus = int(text.lstrip("-") or "0", from_base), text.startswith("-")
        if value >= _WORD and scope.settings.ansi:
            raise numbers.overflow(text)
        value = min(value, _WORD - 1)
        has_sign_bit = value >= _WORD // 2
        if to_base < 0:
            size = _WORD - value if has_sign_bit else value
            return "-" * (minus or has_sign_bit) + _in_base(size, -to_base)
        if minus:
            value = _WORD - 1 if has_sign_bit else -value % _WORD
        return _in_base(value, to_base)

    # The number ends at the first character that is no digit of its base.
    text, digits = number.str.strip_chars(" "), _DIGITS[:from_base]
    return scope.per_value(
        convert, pl.when(text != "").then(text.str.extract(f"^-?[{digits}{digits.lower()}]*", 0))
    )
