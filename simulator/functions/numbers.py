"""Arithmetic as the JVM does it, where polars does it otherwise."""

from typing import Any

import polars as pl

from simulator.errors import ArithmeticException
from simulator.functions.nested import keep_where

EXACT_IN_DOUBLE = 1 << 53


def physical(values: pl.Series) -> pl.Series:
    """The numbers behind a decimal, a time or an interval. Polars' own call is slow to find nothing to do."""
    return values if values.dtype.is_integer() or values.dtype.is_float() else values.to_physical()


def magnitude(values: pl.Series) -> Any:
    """The largest absolute value. With it, most operators rule out overflow without a look at each row."""
    low: Any = values.min()
    high: Any = values.max()
    return 0 if low is None else max(abs(low), abs(high))


def never_negative(values: pl.Series) -> bool:
    low: Any = values.min()
    return low is None or low >= 0


def divide(dividend: pl.Series, divisor: pl.Series | float) -> pl.Series:
    """Polars multiplies by a constant's reciprocal, making 49 / 49 less than 1. Not so for a column."""
    if not isinstance(divisor, pl.Series):
        divisor = pl.Series([divisor], dtype=pl.Float64)
    if len(divisor) != 1:
        return dividend / divisor
    if len(dividend) == 1:
        return (dividend.new_from_index(0, 2) / divisor.new_from_index(0, 2)).head(1)
    return dividend / divisor.new_from_index(0, len(dividend))


def truncated_remainder(dividend: Any, divisor: Any) -> Any:
    """Of integers, or columns of them. It has the dividend's sign, where Python's has the divisor's."""
    floored = dividend % divisor
    return floored - ((floored != 0) & ((dividend < 0) ^ (divisor < 0))) * divisor


def double_remainder(dividend: pl.Series, divisor: pl.Series) -> pl.Series:
    """Exact, which polars' own is not. Null for extreme values, for which this way does not hold."""
    x, y = dividend.abs(), divisor.abs()
    quotient = divide(x, y).floor()
    product, (a, b), (c, d) = quotient * y, _halves(quotient), _halves(y)
    lost = a * c - product + a * d + b * c + b * d  # What rounding took from the product: Dekker's method.
    size = x - product - lost
    size = size.zip_with(size >= 0, size + y)  # The division may have rounded up.
    signed = size.zip_with(divide(pl.Series([1.0]), dividend) > 0, -size)  # So that -0.0 counts as negative.
    return keep_where(signed, (quotient < EXACT_IN_DOUBLE) & (x < 1e100) & y.is_between(1e-100, 1e100))


def _halves(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Two doubles of 26 bits that add up to each value. Products of such halves are exact."""
    spread = values * float((1 << 27) + 1)
    high = spread - (spread - values)
    return high, values - high


def positive_remainder(dividend: Any, divisor: Any) -> Any:
    remainder = truncated_remainder(dividend, divisor)
    return truncated_remainder(remainder + divisor * (remainder < 0), divisor)


def truncated_quotient(dividend: Any, divisor: Any) -> Any:
    return (dividend - truncated_remainder(dividend, divisor)) // divisor


def rounded_quotient(dividend: Any, divisor: Any) -> Any:
    """Halves round away from zero: Java's HALF_UP."""
    size = (abs(dividend) * 2 + abs(divisor)) // (abs(divisor) * 2)
    return size - size * 2 * ((dividend < 0) != (divisor < 0))


def scaled_and_rounded(values: pl.Series, scale: int, half_even: bool = False) -> pl.Series:
    """`values` times ten to the `scale`, as whole doubles, or null where the result has over 14 digits.

    Spark rounds a double's printed digits, so 1.005 goes up although the double is a little less.
    """
    size, power = values.abs(), 10.0 ** abs(scale)
    down = (size * power if scale >= 0 else divide(size, power)).floor()
    tie = divide(down + 0.5, power) if scale >= 0 else (down + 0.5) * power
    up = (size > tie) | ((size == tie) & (down % 2 == 1)) if half_even else size >= tie
    whole = down + up
    return keep_where(
        whole.zip_with(whole == 0, whole * values.sign()), down < (1e14 if abs(scale) <= 22 else 0)
    )


def overflow(
    what: str, instead: str | None = None, condition: str = "ARITHMETIC_OVERFLOW"
) -> ArithmeticException:
    hint = f"Use a wider type, or {instead} to get NULL." if instead else "Use a wider type."
    return ArithmeticException(condition, f"{what} is too large for its type.", hint=hint, sqlstate="22003")
