"""Spark's rules for decimals. Values are computed as unscaled integers: 1.25 is 125 at scale 2."""

from collections.abc import Callable
from typing import Any

import polars as pl

from simulator.errors import ArithmeticException
from simulator.functions import numbers
from simulator.functions.nested import keep_where
from simulator.functions.scope import Scope
from simulator.plan import types as t
from simulator.plan.types import DecimalType

MAX_PRECISION = 38
_INT128_ROOM = 1 << 125  # Leaves two bits for rounding.
_INTEGER_DIGITS: dict[t.DataType, int] = {t.BYTE: 3, t.SHORT: 5, t.INT: 10, t.LONG: 20, t.BOOLEAN: 1}
_FOR_FLOATING: dict[t.DataType, DecimalType] = {t.FLOAT: DecimalType(14, 7), t.DOUBLE: DecimalType(30, 15)}


def as_decimal(data_type: t.DataType) -> DecimalType:
    """The decimal that stands for a numeric type. Spark: DecimalType.forType."""
    if isinstance(data_type, DecimalType):
        return data_type
    return _FOR_FLOATING.get(data_type) or DecimalType(_INTEGER_DIGITS[data_type], 0)


def bounded(precision: int, scale: int) -> DecimalType:
    return DecimalType(min(precision, MAX_PRECISION), min(scale, MAX_PRECISION))


def _adjusted(whole: int, scale: int, least_scale: int = 6) -> DecimalType:
    """Past 38 digits Spark gives up fractional digits first, down to `least_scale`."""
    if whole + scale <= MAX_PRECISION:
        return DecimalType(whole + scale, scale)
    return DecimalType(MAX_PRECISION, max(MAX_PRECISION - whole, min(scale, least_scale)))


def wider_decimal(a: DecimalType, b: DecimalType) -> DecimalType:
    return _adjusted(max(a.precision - a.scale, b.precision - b.scale), max(a.scale, b.scale), least_scale=0)


def result_type(operator: str, a: DecimalType, b: DecimalType) -> DecimalType:
    whole_a, whole_b, scale = a.precision - a.scale, b.precision - b.scale, max(a.scale, b.scale)
    match operator:
        case "+" | "-":
            return _adjusted(max(whole_a, whole_b) + 1, scale)
        case "*":
            return _adjusted(whole_a + whole_b + 1, a.scale + b.scale)
        case "/":
            return _adjusted(whole_a + b.scale, max(6, a.scale + b.precision + 1))
        case "div":
            return bounded(max(whole_a + b.scale, 1), 0)
    return _adjusted(min(whole_a, whole_b), scale)


def unscaled(values: pl.Series) -> pl.Series:
    return values.to_physical().cast(pl.Int128)


def from_unscaled(digits: pl.Series, target: DecimalType) -> pl.Series:
    """Null where there are too many digits."""
    digits = digits.cast(pl.Int128, strict=False)
    if numbers.magnitude(digits) >= 10**target.precision:
        digits = keep_where(digits, digits.abs() < pl.Series([10**target.precision], dtype=pl.Int128))
    return digits.reinterpret(dtype=t.polars_type(target))


def exactly(formula: Callable[..., Any], largest: int, scope: Scope, *operands: pl.Series) -> pl.Series:
    """Applies an integer formula: in 128 bits if `largest`, its largest step, fits, and else in Python."""
    if largest < _INT128_ROOM:
        return pl.select(formula(*map(pl.lit, operands))).to_series()

    digits = scope.per_value(lambda *integers: str(formula(*integers)), *operands, returns=t.STRING)
    return unscaled(digits.cast(pl.Decimal(MAX_PRECISION, 0), strict=False))


def rescale(values: pl.Series, scale: int, target: DecimalType, scope: Scope) -> pl.Series:
    """Integers or decimals of this `scale` as another decimal type."""
    digits, up, down = (
        unscaled(values),
        10 ** max(target.scale - scale, 0),
        10 ** max(scale - target.scale, 0),
    )
    if up != down:
        largest = max(numbers.magnitude(digits), 1) * up + down
        digits = exactly(
            lambda n: n * up if up > 1 else numbers.rounded_quotient(n, down), largest, scope, digits
        )
    return from_unscaled(digits, target)


def calculate(
    operator: str, left: pl.Series, right: pl.Series, a: DecimalType, b: DecimalType, scope: Scope
) -> pl.Series:
    """Null where the result overflows. A divisor must not be zero."""
    target, x, y = result_type(operator, a, b), unscaled(left), unscaled(right)
    if operator == "*":
        scale, shift_x, shift_y = a.scale + b.scale, 0, 0
    elif operator == "/":
        scale, shift = target.scale, target.scale + b.scale - a.scale
        shift_x, shift_y = max(shift, 0), max(-shift, 0)
    else:
        common = max(a.scale, b.scale)
        scale, shift_x, shift_y = 0 if operator == "div" else common, common - a.scale, common - b.scale
    combine, excess = _OPERATORS[operator], 10 ** (scale - target.scale)

    def formula(m: Any, n: Any) -> Any:
        result = combine(m * 10**shift_x, n * 10**shift_y)
        return numbers.rounded_quotient(result, excess) if excess > 1 else result

    size_x, size_y = max(numbers.magnitude(x), 1) * 10**shift_x, max(numbers.magnitude(y), 1) * 10**shift_y
    largest = (size_x * size_y if operator == "*" else size_x + size_y) + excess
    return from_unscaled(exactly(formula, largest, scope, x, y), target)


_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": lambda m, n: m + n,
    "-": lambda m, n: m - n,
    "*": lambda m, n: m * n,
    "/": numbers.rounded_quotient,
    "div": numbers.truncated_quotient,
    "%": numbers.truncated_remainder,
    "pmod": numbers.positive_remainder,
}


def to_double(values: pl.Series, scale: int) -> pl.Series:
    digits = unscaled(values)
    # Then one division rounds rightly.
    if numbers.magnitude(digits) < numbers.EXACT_IN_DOUBLE and scale <= 22:
        return numbers.divide(digits.cast(pl.Float64), 10.0**scale)
    return values.cast(pl.String).cast(pl.Float64)


def from_double(values: pl.Series, target: DecimalType) -> pl.Series:
    digits = numbers.scaled_and_rounded(values, target.scale)
    if digits.null_count() == values.null_count():
        return from_unscaled(digits, target)
    return from_text(values.cast(pl.String), target)


def from_text(text: pl.Series, target: DecimalType) -> pl.Series:
    """Polars rounds a half to even. A 1 far out in the fraction tips it away from zero, as Spark rounds."""
    if text.str.contains(rf"[eE]|\.[0-9]{{{target.scale + 1}}}").any():
        text = text.str.replace(r"^([+-]?)(?:(\d+)\.?|\.(\d))(\d*)", "${1}0${2}.${3}${4}" + "0" * 80 + "1")
    return text.cast(t.polars_type(target), strict=False)


def out_of_range(value: object, target: t.DataType) -> ArithmeticException:
    return ArithmeticException(
        "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
        f"{value} does not fit in {target.sql}.",
        hint="Use a decimal with more digits before the point.",
        sqlstate="22003",
    )
