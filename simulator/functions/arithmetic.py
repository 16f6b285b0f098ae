"""Arithmetic. Under ANSI an overflow or a zero divisor fails the row; `try_` forms give null."""

import math
import operator
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import polars as pl

from simulator.errors import ArithmeticException
from simulator.functions import decimals, numbers
from simulator.functions.nested import keep_where
from simulator.functions.operands import (
    INFIX,
    SIGN_OR_NAME,
    cast_each,
    integers_as_decimals,
    of_kind,
    types_of,
)
from simulator.functions.parameters import one_of
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import call_of
from simulator.functions.scope import Scope, stretch
from simulator.plan import types as t
from simulator.plan.expressions import Call, Cast, Expression

_TRY = "try"  # As an operator's `detail`.
_SIGNED = one_of(t.DOUBLE, t.NumericType, t.AnsiIntervalType, t.CalendarIntervalType)


def _numeric(call: Call) -> Expression:
    if any(
        isinstance(side, t.DatetimeType | t.AnsiIntervalType | t.CalendarIntervalType)
        for side in types_of(call)
    ):
        from simulator.functions.intervals import resolve_operator

        if resolved := resolve_operator(call):
            return resolved
    if not call.settings.ansi:
        call = cast_each(call, *[t.DOUBLE if side == t.STRING else side for side in types_of(call)])
    if call.name == "div":
        call = cast_each(
            call, *[t.LONG if isinstance(side, t.IntegralType) else side for side in types_of(call)]
        )
    call = integers_as_decimals(call)
    if all(isinstance(side, t.DecimalType) for side in types_of(call)):
        return call
    if call.name == "/" and all(isinstance(side, t.NumericType) for side in types_of(call)):
        return cast_each(call, t.DOUBLE, t.DOUBLE)
    if call.name == "div":
        return of_kind(call, t.LONG, t.LongType, t.DecimalType, t.AnsiIntervalType)
    call = of_kind(call, t.DOUBLE, t.NumericType, *[t.AnsiIntervalType] * (call.name in "+-"))
    divides_integers = call.name == "/" and isinstance(call.args[0].data_type, t.IntegralType)
    return cast_each(call, t.DOUBLE, t.DOUBLE) if divides_integers else call


def _result_type(call: Call) -> t.DataType:
    left, right = types_of(call)
    if call.name == "div":
        return t.LONG
    if isinstance(left, t.DecimalType) and isinstance(right, t.DecimalType):
        return decimals.result_type(call.name, left, right)
    return left


def _can_be_null(call: Call) -> bool:
    overflows_to_null = isinstance(call.data_type, t.DecimalType) and not call.settings.ansi
    return overflows_to_null or call.detail == _TRY or any(arg.nullable for arg in call.args)


def _reject(where: pl.Series, error: Callable[..., Exception], scope: Scope) -> None:
    """Intervals came to Spark with ANSI, and are always checked."""
    if scope.call.detail != _TRY and (scope.settings.ansi or isinstance(scope.types[0], t.AnsiIntervalType)):
        scope.fail(where, error)


def _on_decimals(left: pl.Series, right: pl.Series, scope: Scope) -> pl.Series:
    (a, b), name = scope.types, scope.call.name
    result = decimals.calculate(name, left, right, decimals.as_decimal(a), decimals.as_decimal(b), scope)
    if result.has_nulls():
        overflowed = result.is_null() & right.is_not_null()
        _reject(overflowed, lambda x, y: decimals.out_of_range(f"{x} {name} {y}", scope.result_type), scope)
    return result


def _checked(
    combine: Callable[[pl.Series, pl.Series], pl.Series],
    left: pl.Series,
    right: pl.Series,
    instead: str,
    scope: Scope,
) -> pl.Series:
    """Polars wraps around on overflow, as the JVM does."""
    data_type, name = scope.result_type, scope.call.name
    if isinstance(data_type, t.DecimalType):
        return _on_decimals(left, right, scope)
    left, right = numbers.physical(left), numbers.physical(right)
    is_interval = isinstance(data_type, t.AnsiIntervalType)
    if left.dtype.is_float() and len(right) == 1 and right[0] == 0:
        right = stretch(right, scope.height)  # Polars would skip a constant zero, and keep a -0.0.
    result = combine(left, right)
    if left.dtype.is_float() or not (scope.settings.ansi or is_interval or scope.call.detail == _TRY):
        return result
    a, b = numbers.magnitude(left), numbers.magnitude(right)
    if (a * b if name == "*" else a + b) < 1 << 8 * data_type.default_size - 1:
        return result
    exact = combine(left.cast(pl.Int128), right.cast(pl.Int128)).cast(left.dtype, strict=False)
    condition = "BINARY_ARITHMETIC_OVERFLOW" if data_type.default_size < 4 else "ARITHMETIC_OVERFLOW"
    condition = "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION" if is_interval else condition
    _reject(exact.is_null(), lambda x, y: numbers.overflow(f"{x} {name} {y}", instead, condition), scope)
    return exact


_ARITHMETIC: dict[str, Any] = {
    "prepare": _numeric,
    "returns": _result_type,
    "null": _can_be_null,
    "on_series": True,
}
_DIVISION: dict[str, Any] = _ARITHMETIC | {"null": True, "right_first": True}


@spark_function(name="+", shown=INFIX, **_ARITHMETIC)
def add(left: pl.Series, right: pl.Series, *, scope: Scope) -> pl.Series:
    """Adds numbers or intervals, or moves a date or a timestamp forward."""
    return _checked(operator.add, left, right, "try_add", scope)


@spark_function(name="-", shown=INFIX, **_ARITHMETIC)
def subtract(left: pl.Series, right: pl.Series, *, scope: Scope) -> pl.Series:
    """Subtracts numbers or intervals. The difference of two dates or timestamps is an interval."""
    return _checked(operator.sub, left, right, "try_subtract", scope)


@spark_function(name="*", shown=INFIX, **_ARITHMETIC)
def multiply(left: pl.Series, right: pl.Series, *, scope: Scope) -> pl.Series:
    """Multiplies numbers, or an interval by a number."""
    return _checked(operator.mul, left, right, "try_multiply", scope)


def _nonzero(divisor: pl.Series, scope: Scope) -> pl.Series:
    """With null in the place of zero."""
    is_zero = numbers.physical(divisor) == 0
    if not is_zero.any():
        return divisor
    condition, instead = (
        ("DIVIDE", "try_divide") if scope.call.name in ("/", "div") else ("REMAINDER", "try_mod")
    )

    def error(dividend: object, _: object) -> Exception:
        hint = f"{instead} gives NULL for a zero divisor."
        name = "INTERVAL_DIVIDED" if isinstance(dividend, timedelta) else condition
        return ArithmeticException(
            f"{name}_BY_ZERO", f"{dividend} is divided by zero.", hint=hint, sqlstate="22012"
        )

    _reject(is_zero, error, scope)
    return keep_where(divisor, ~is_zero)


@spark_function(name="/", shown=INFIX, **_DIVISION)
def divide(dividend: pl.Series, divisor: pl.Series, *, scope: Scope) -> pl.Series:
    """Integers divide as doubles; decimals stay decimals."""
    divisor = _nonzero(divisor, scope)
    return (
        _on_decimals(dividend, divisor, scope)
        if divisor.dtype.is_decimal()
        else numbers.divide(dividend, divisor)
    )


@spark_function(shown=INFIX, **_DIVISION)
def div(dividend: pl.Series, divisor: pl.Series, *, scope: Scope) -> pl.Series:
    """The quotient, rounded towards zero."""
    divisor = _nonzero(divisor, scope)
    if divisor.dtype.is_decimal():
        return decimals.unscaled(_on_decimals(dividend, divisor, scope)).cast(pl.Int64, wrap_numerical=True)
    dividend, divisor = dividend.to_physical(), divisor.to_physical()
    if dividend.min() == t.LONG.bounds[0]:
        overflowed = (dividend == dividend.min()) & (divisor == -1)
        _reject(overflowed, lambda x, y: numbers.overflow(f"{x} div {y}", "try_divide"), scope)
    quotient: pl.Series = numbers.truncated_quotient(dividend, divisor)
    return quotient


def _remainder(dividend: pl.Series, divisor: pl.Series, scope: Scope) -> pl.Series:
    """Of integers or doubles."""
    if dividend.dtype.is_float():
        usual = numbers.double_remainder(dividend.cast(pl.Float64), divisor.cast(pl.Float64)).cast(
            dividend.dtype
        )
        if not usual.has_nulls():
            return usual
        rest = keep_where(stretch(dividend, len(usual)), usual.is_null())
        return usual.fill_null(
            scope.per_value(lambda x, y: math.nan if math.isinf(x) else math.fmod(x, y), rest, divisor)
        )
    if numbers.never_negative(dividend) and numbers.never_negative(divisor):
        return dividend % divisor
    remainder: pl.Series = numbers.truncated_remainder(dividend, divisor)
    return remainder


@spark_function(
    name="%",
    aliases=["mod"],
    **_DIVISION,
    **SIGN_OR_NAME,
)
def remainder(dividend: pl.Series, divisor: pl.Series, *, scope: Scope) -> pl.Series:
    """The remainder, which has the dividend's sign."""
    compute = _on_decimals if divisor.dtype.is_decimal() else _remainder
    return compute(dividend, _nonzero(divisor, scope), scope)


@spark_function(**_DIVISION)
def pmod(dividend: pl.Series, divisor: pl.Series, *, scope: Scope) -> pl.Series:
    """The remainder, moved up by the divisor if it is negative."""
    divisor = _nonzero(divisor, scope)
    if divisor.dtype.is_decimal():
        return _on_decimals(dividend, divisor, scope)
    signed = _remainder(dividend, divisor, scope)
    is_negative = signed < 0
    return (
        _remainder(signed + divisor, divisor, scope).zip_with(is_negative, signed)
        if is_negative.any()
        else signed
    )


def _check_negation(value: pl.Series, scope: Scope) -> None:
    """The smallest integer has no opposite."""
    if isinstance(data_type := scope.result_type, t.IntegralType) and value.min() == data_type.bounds[0]:
        _reject(value == value.min(), lambda x: numbers.overflow(f"The opposite of {x}"), scope)


def _negation_sql(call: Call) -> str:
    return ("negative({})" if call.function.spelling == "negative" else "(- {})").format(call.args[0].sql)


@spark_function(_SIGNED, aliases=["unary -"], shown="-{0}", named=_negation_sql, on_series=True)
def negative(value: pl.Series, *, scope: Scope) -> pl.Series:
    """The opposite."""
    _check_negation(value, scope)
    if scope.result_type == t.CALENDAR_INTERVAL:
        return keep_where(value.struct.unnest().select(-pl.all()).to_struct(), value.is_not_null())
    return -value


@spark_rewrite(_SIGNED, shown="positive({0})", named="(+ {0})")
def positive(value: Expression, *, call: Call) -> Expression:
    """The value itself."""
    return value


@spark_function(one_of(t.DOUBLE, t.NumericType, t.AnsiIntervalType), on_series=True)
def abs_(value: pl.Series, *, scope: Scope) -> pl.Series:
    """The absolute value."""
    _check_negation(value, scope)
    return value.abs()


def _attempt(name: str, call: Call) -> Expression:
    """The operator, giving null where it or the cast of an operand would fail."""

    def lenient(expression: Expression) -> Expression:
        if any(expression is arg for arg in call.args):
            return expression
        if isinstance(expression, Cast) and expression.child.data_type == t.STRING:
            return expression.copy(is_try=True)
        expression = expression.map_children(lenient)
        return expression.copy(detail=_TRY) if isinstance(expression, Call) else expression

    return lenient(call_of(name, call, *call.args))


@spark_rewrite()
def try_add(left: Expression, right: Expression, *, call: Call) -> Expression:
    """`+`, with null for an overflow."""
    return _attempt("+", call)


@spark_rewrite()
def try_subtract(left: Expression, right: Expression, *, call: Call) -> Expression:
    """`-`, with null for an overflow."""
    return _attempt("-", call)


@spark_rewrite()
def try_multiply(left: Expression, right: Expression, *, call: Call) -> Expression:
    """`*`, with null for an overflow."""
    return _attempt("*", call)


@spark_rewrite()
def try_divide(left: Expression, right: Expression, *, call: Call) -> Expression:
    """`/`, with null for a zero divisor."""
    return _attempt("/", call)


@spark_rewrite()
def try_mod(left: Expression, right: Expression, *, call: Call) -> Expression:
    """`%`, with null for a zero divisor."""
    return _attempt("%", call)
