"""Rounding, and a calculator's functions. Powers and trigonometry can differ from Spark in the last digit."""

import math
from collections.abc import Callable
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Context, Decimal
from typing import Any

import polars as pl

from simulator.functions import decimals, numbers, strict_math
from simulator.functions.conversions import saturated
from simulator.functions.evaluate import fold
from simulator.functions.nested import keep_where
from simulator.functions.notation import printed_by
from simulator.functions.operands import cast_each
from simulator.functions.parameters import NUMERIC, Constant
from simulator.functions.registry import spark_function
from simulator.functions.resolve import call_of
from simulator.functions.scope import Scope
from simulator.plan import types as t
from simulator.plan.expressions import Call
from simulator.plan.types import DOUBLE, INT, LONG, DecimalType

_SCALE = Constant(INT, required=True)
_FARTHEST = 340  # No double prints a digit further from the point than this.


def _rounded_type(call: Call) -> t.DataType:
    data_type, scale = call.args[0].data_type, fold(call.args[1]).value or 0
    if not isinstance(data_type, DecimalType):
        return data_type
    whole = data_type.precision - data_type.scale + 1  # 9.9 can become 10.
    if scale < 0:
        return decimals.bounded(max(whole, 1 - scale), 0)
    return decimals.bounded(whole + min(scale, data_type.scale), min(scale, data_type.scale))


def _round_exact(
    value: pl.Series, scale: int, quotient: Callable[[Any, Any], Any], scope: Scope
) -> pl.Series:
    """Rounds integers or decimals. `quotient` is a division that rounds as wanted."""
    held, target = decimals.as_decimal(scope.types[0]).scale, scope.result_type
    if scale >= held:
        return value
    digits, down, up = decimals.unscaled(value), 10 ** min(held - scale, 77), 10 ** min(max(-scale, 0), 77)
    rounded = decimals.exactly(
        lambda n: quotient(n, down) * up, numbers.magnitude(digits) + down, scope, digits
    )
    if isinstance(target, DecimalType):
        result, condition = (
            decimals.from_unscaled(rounded, target),
            "NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION",
        )
        scope.fail(result.is_null(), lambda x, *_: numbers.overflow(f"{x} rounded", condition=condition))
        return result
    result = rounded.cast(t.polars_type(target), wrap_numerical=True)
    scope.fail_if_ansi(result != rounded, lambda x, *_: numbers.overflow(f"{x} rounded"))
    return result


def _half_even_quotient(dividend: Any, divisor: Any) -> Any:
    nearest = (dividend * 2 + divisor) // (divisor * 2)
    return nearest - nearest % 2 * (dividend % divisor * 2 == divisor)


def _round(value: pl.Series, scale: int, scope: Scope, half_even: bool) -> pl.Series:
    if not value.dtype.is_float():
        return _round_exact(
            value, scale, _half_even_quotient if half_even else numbers.rounded_quotient, scope
        )
    value, scale = value.cast(pl.Float64), max(-_FARTHEST, min(scale, _FARTHEST))
    result = value.clear(len(value))
    if abs(scale) <= 22:  # Then the power of ten is exact.
        digits, power = numbers.scaled_and_rounded(value, scale, half_even), 10.0 ** abs(scale)
        result = numbers.divide(digits, power) if scale >= 0 else digits * power
    if result.null_count() == value.null_count():
        return result
    context = Context(prec=800, rounding=ROUND_HALF_EVEN if half_even else ROUND_HALF_UP)

    def by_digits(x: float) -> float:
        if not math.isfinite(x):
            return x
        return float(context.quantize(Decimal(repr(x)), Decimal(1).scaleb(-scale))) + 0.0  # Never -0.0.

    return result.fill_null(scope.per_value(by_digits, keep_where(value, result.is_null()), returns=DOUBLE))


@spark_function(NUMERIC, _SCALE, returns=_rounded_type, null=True, on_series=True)
def round_(value: pl.Series, scale: int = 0, *, scope: Scope) -> pl.Series:
    """To `scale` decimal places, with halves going away from zero."""
    return _round(value, scale, scope, half_even=False)


@spark_function(NUMERIC, _SCALE, returns=_rounded_type, null=True, on_series=True)
def bround(value: pl.Series, scale: int = 0, *, scope: Scope) -> pl.Series:
    """To `scale` decimal places, with halves going to the even neighbour."""
    return _round(value, scale, scope, half_even=True)


def _stepped(call: Call) -> Call:
    data_type = call.args[0].data_type
    if len(call.args) == 2:
        return cast_each(call, decimals.as_decimal(data_type), INT)
    return call if isinstance(data_type, t.LongType | DecimalType) else cast_each(call, DOUBLE)


def _stepped_type(call: Call) -> t.DataType:
    if len(call.args) == 2:
        return _rounded_type(call)
    data_type = call.args[0].data_type
    if not isinstance(data_type, DecimalType):
        return LONG
    return decimals.bounded(data_type.precision - data_type.scale + bool(data_type.scale), 0)


def _stepped_text(call: Call, args: list[str]) -> str:
    spelling = call.function.spelling
    return f"{spelling.upper() if len(args) == 1 and spelling == call.name else spelling}({', '.join(args)})"


_STEP: dict[str, Any] = {
    "prepare": _stepped,
    "returns": _stepped_type,
    "null": True,
    "on_series": True,
    **printed_by(_stepped_text),
}


def _whole(value: pl.Series, scope: Scope) -> pl.Series:
    """A whole double as a BIGINT."""
    if (fitting := value.cast(pl.Int64, strict=False)).null_count() == value.null_count():
        return fitting
    scope.fail_if_ansi(value.fill_nan(0).abs() > 2.0**63, lambda x: numbers.overflow(f"{x} rounded"))
    return saturated(value, LONG)


@spark_function(NUMERIC, _SCALE, **_STEP)
def floor(value: pl.Series, scale: int | None = None, *, scope: Scope) -> pl.Series:
    """Rounds down, to a whole number or to `scale` decimal places."""
    if value.dtype.is_float():
        return _whole(value.floor(), scope)
    return _round_exact(value, scale or 0, lambda n, d: n // d, scope)


@spark_function(NUMERIC, _SCALE, aliases=["ceiling"], **_STEP)
def ceil(value: pl.Series, scale: int | None = None, *, scope: Scope) -> pl.Series:
    """Rounds up, to a whole number or to `scale` decimal places."""
    if value.dtype.is_float():
        return _whole(value.ceil(), scope)
    return _round_exact(value, scale or 0, lambda n, d: (n + d - 1) // d, scope)


def _define(name: str, doc: str, compute: Callable[[pl.Series], pl.Series], shown: str = "") -> None:
    """A function from one double to another. Spark prints most of these in capitals."""

    def body(value: pl.Series) -> pl.Series:
        return compute(value)

    body.__doc__ = doc
    spark_function(DOUBLE, name=name, null=True, on_series=True, shown=f"{shown or name.upper()}({{0}})")(
        body
    )


def _above(value: pl.Series, bound: float) -> pl.Series:
    return keep_where(value, value > bound)


def _natural_log(value: pl.Series) -> pl.Series:
    return strict_math.log(_above(value, 0))


def _reciprocal(value: pl.Series) -> pl.Series:
    return numbers.divide(pl.Series([1.0]), value)


_define("sqrt", "The square root; NaN for a negative number.", pl.Series.sqrt)
_define("cbrt", "The cube root.", pl.Series.cbrt)
_define("exp", "e to this power.", strict_math.exp)
_define("ln", "The natural logarithm; null unless the value is positive.", _natural_log, "ln")
_define("log10", "The logarithm to base 10.", lambda x: strict_math.log10(_above(x, 0)))
_define("log2", "The logarithm to base 2.", lambda x: numbers.divide(_natural_log(x), math.log(2)))
_define("log1p", "The natural logarithm of one more than the value.", lambda x: _above(x, -1).log1p())
_define("sin", "The sine of an angle in radians.", pl.Series.sin)
_define("cos", "The cosine of an angle in radians.", pl.Series.cos)
_define("tan", "The tangent of an angle in radians.", pl.Series.tan)
_define("cot", "One over the tangent.", lambda x: _reciprocal(x.tan()))
_define("sec", "One over the cosine.", lambda x: _reciprocal(x.cos()))
_define("csc", "One over the sine.", lambda x: _reciprocal(x.sin()))
_define("asin", "The angle that has this sine.", pl.Series.arcsin)
_define("acos", "The angle that has this cosine.", pl.Series.arccos)
_define("atan", "The angle that has this tangent.", pl.Series.arctan)
_define("sinh", "The hyperbolic sine.", pl.Series.sinh)
_define("cosh", "The hyperbolic cosine.", pl.Series.cosh)
_define("tanh", "The hyperbolic tangent.", pl.Series.tanh)
_define("asinh", "The inverse of sinh.", pl.Series.arcsinh)
_define("acosh", "The inverse of cosh.", pl.Series.arccosh)
_define("atanh", "The inverse of tanh.", lambda x: (x.log1p() - (-x).log1p()) * 0.5)
_define("degrees", "Radians as degrees.", lambda x: x * (180 / math.pi))
_define("radians", "Degrees as radians.", lambda x: x * (math.pi / 180))
_define("signum", "-1.0, 0.0 or 1.0.", pl.Series.sign)
_define("sign", "-1.0, 0.0 or 1.0.", pl.Series.sign, "sign")
_define("rint", "The nearest whole double, with halves going to the even one.", pl.Series.round, "rint")


@spark_function(DOUBLE, null=True, shown="EXPM1({0})")
def expm1(value: pl.Expr, *, scope: Scope) -> pl.Series:
    """One less than `exp`, with all its digits near zero."""
    return scope.per_value(lambda x: math.inf if x > math.log(2) * 1024 else math.expm1(x), value)


def _with_base(call: Call) -> Call:
    return call.copy(args=(call_of("e", call), *call.args)[-2:])


@spark_function(DOUBLE, prepare=_with_base, null=True, shown="LOG({args})", on_series=True)
def log(base: pl.Series, value: pl.Series | None = None) -> pl.Series:
    """The logarithm to a base. With one argument, the natural logarithm."""
    assert value is not None
    return numbers.divide(_natural_log(value), _natural_log(base))


@spark_function(DOUBLE, name="pow", on_series=True)
@spark_function(DOUBLE, shown="POWER({args})", on_series=True)
def power(base: pl.Series, exponent: pl.Series) -> pl.Series:
    """The first number to the power of the second."""
    undefined = (base.abs() == 1) & ~exponent.is_finite()  # C says 1 here, and Java NaN.
    return pl.Series([math.nan]).zip_with(undefined, base.pow(exponent))


@spark_function(DOUBLE, shown="ATAN2({args})")
def atan2(y: pl.Expr, x: pl.Expr) -> pl.Expr:
    """The angle of the point (x, y)."""
    return pl.arctan2(y + 0.0, x + 0.0)


@spark_function(DOUBLE, shown="HYPOT({args})")
def hypot(x: pl.Expr, y: pl.Expr, *, scope: Scope) -> pl.Series:
    """The distance of the point (x, y) from the origin."""
    return scope.per_value(math.hypot, x, y)


@spark_function(returns=DOUBLE, shown="PI()")
def pi() -> pl.Series:
    """3.14159..."""
    return pl.Series([math.pi])


@spark_function(returns=DOUBLE, shown="E()")
def e() -> pl.Series:
    """2.71828..."""
    return pl.Series([math.e])


@spark_function(INT, returns=LONG, null=True)
def factorial(value: pl.Expr) -> pl.Expr:
    """Null unless the value is from 0 to 20."""
    return value.replace_strict({n: math.factorial(n) for n in range(21)}, default=None)


@spark_function(DOUBLE, DOUBLE, DOUBLE, LONG, returns=LONG, null=True)
def width_bucket(value: pl.Expr, start: pl.Expr, end: pl.Expr, count: pl.Expr, *, scope: Scope) -> pl.Series:
    """Which of `count` equal buckets the value is in, from 1. Outside them it is 0 or `count` + 1."""

    def bucket(x: float, first: float, last: float, buckets: int) -> int | None:
        has_buckets = 0 < buckets < LONG.bounds[1] and first != last and math.isfinite(first + last)
        if not has_buckets or math.isnan(x):
            return None
        share = (x - first) / (last - first)
        if share < 0:
            return 0
        return buckets + 1 if share >= 1 else int(buckets * (x - first) / (last - first)) + 1

    return scope.per_value(bucket, value, start, end, count)
