"""Choosing between values, and dealing with nulls. A branch that is not taken cannot fail."""

from collections.abc import Sequence
from functools import reduce
from itertools import batched
from operator import and_, gt, lt
from typing import Any

import polars as pl

from simulator.errors import SparkRuntimeException
from simulator.functions.coercion import check_orderable, common_type, type_mismatch, unify
from simulator.functions.evaluate import is_true
from simulator.functions.notation import printed_by
from simulator.functions.parameters import ANY, Accepts, Constant, one_of
from simulator.functions.predicates import compare
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import call_of, coerce_argument
from simulator.functions.scope import Scope, stretch
from simulator.plan import types as t
from simulator.plan.expressions import TRUE, Call, Expression, Literal

_CHOICE: dict[str, Any] = {"null_intolerant": False, "on_series": True}


def choose(condition: pl.Series, then: pl.Series, otherwise: pl.Series) -> pl.Series:
    if then.dtype.is_nested():
        height = max(map(len, (condition, then, otherwise)))
        condition, then, otherwise = (stretch(column, height) for column in (condition, then, otherwise))
    return then.zip_with(is_true(condition), otherwise)


def _branches(call: Call) -> list[int]:
    """The positions of the values in: condition, value, condition, value, ..., and perhaps a last value."""
    count = len(call.args)
    return [*range(1, count, 2), *[count - 1] * (count % 2)]


def _conditional(call: Call) -> Call:
    args = list(call.args)
    for position in range(0, len(args) - 1, 2):
        if args[position].data_type not in (t.BOOLEAN, t.NULL):
            raise type_mismatch(
                call, "UNEXPECTED_INPUT_TYPE", f"the condition {args[position].sql} is not boolean"
            )
        args[position] = coerce_argument(call, position, t.BOOLEAN)
    return unify(call.with_children(args), _branches(call))


def _branch_can_be_null(call: Call) -> bool:
    for position in _branches(call):
        if call.args[position].nullable:
            return True
        if position % 2 == 0 or (call.name == "when" and call.args[position - 1] == TRUE):
            return False
    return True


def _branch_reached(earlier: Sequence[pl.Series], count: int) -> pl.Series:
    tests = [~is_true(condition) for condition in earlier[::2]]
    if len(earlier) % 2:
        tests[-1] = ~tests[-1]
    return reduce(and_, tests)


def _case(call: Call, parts: list[str]) -> str:
    otherwise = f" ELSE {parts.pop()}" if len(parts) % 2 else ""
    branches = "".join(f" WHEN {test} THEN {value}" for test, value in batched(parts, 2, strict=True))
    return f"CASE{branches}{otherwise} END"


_CONDITIONAL: dict[str, Any] = _CHOICE | {
    "prepare": _conditional,
    "returns": lambda call: common_type(call, _branches(call)),
    "null": _branch_can_be_null,
    "reaches": _branch_reached,
}


def _among_texts(conditions: Sequence[pl.Series], texts: Sequence[pl.Series]) -> pl.Series:
    """Choosing among the positions of constant texts, and fetching each once, copies far less."""
    positions = [pl.Series([position], dtype=pl.UInt32) for position in range(len(texts))]
    return pl.concat(texts, rechunk=True)[_first_true(conditions, positions)]


def _first_true(conditions: Sequence[pl.Series], values: Sequence[pl.Series]) -> pl.Series:
    """The last value is for rows in which no condition is true."""
    *branches, result = values
    for condition, then in zip(reversed(conditions), reversed(branches), strict=True):
        result = choose(condition, then, result)
    return result


@spark_function(**printed_by(_case), **_CONDITIONAL)
def when(condition: pl.Series, value: pl.Series, *rest: pl.Series) -> pl.Series:
    """CASE: the value of the first condition that is true, or else the last value, or else null."""
    *cases, otherwise = (
        (condition, value, *rest) if len(rest) % 2 else (condition, value, *rest, value.clear(1))
    )
    conditions, values = cases[::2], [*cases[1::2], otherwise]
    if len(condition) > 1 and otherwise.dtype == pl.String and all(len(text) == 1 for text in values):
        return _among_texts(conditions, values)
    return _first_true(conditions, values)


@spark_function(shown="if ({0}) {1} else {2}", named="(IF({args}))", **_CONDITIONAL)
def if_(condition: pl.Series, then: pl.Series, otherwise: pl.Series) -> pl.Series:
    """A null condition counts as false."""
    return choose(condition, then, otherwise)


_ANY_VALUE: dict[str, Any] = _CHOICE | {
    "returns": common_type,
    "null": lambda call: all(arg.nullable for arg in call.args),
}


def _all_null(earlier: Sequence[pl.Series], _: int) -> pl.Series:
    return reduce(and_, [value.is_null() for value in earlier])


@spark_function(prepare=unify, reaches=_all_null, **_ANY_VALUE)
def coalesce(first: pl.Series, *others: pl.Series) -> pl.Series:
    """The first value that is not null."""
    for other in others:
        first = choose(first.is_not_null(), first, other) if first.has_nulls() else first
    return first


@spark_rewrite(aliases=["ifnull"])
def nvl(value: Expression, default: Expression, *, call: Call) -> Expression:
    """`default` where the value is null."""
    return call_of("coalesce", call, value, default)


@spark_rewrite()
def nvl2(value: Expression, if_present: Expression, if_null: Expression, *, call: Call) -> Expression:
    """One of two results, by whether the value is null."""
    return call_of("if", call, call_of("isnotnull", call, value), if_present, if_null)


@spark_rewrite()
def nullif(value: Expression, other: Expression, *, call: Call) -> Expression:
    """Null where the two are equal, and else the first."""
    return call_of("if", call, call_of("=", call, value, other), Literal(None, value.data_type), value)


@spark_rewrite()
def zeroifnull(value: Expression, *, call: Call) -> Expression:
    """Zero in the place of null."""
    return call_of("coalesce", call, value, 0)


@spark_rewrite()
def nullifzero(value: Expression, *, call: Call) -> Expression:
    """Null in the place of zero."""
    return call_of("if", call, call_of("=", call, value, 0), None, value)


@spark_function(
    one_of(t.DOUBLE, t.FloatType), prepare=unify, reaches=lambda earlier, _: earlier[0].is_nan(), **_CHOICE
)
def nanvl(value: pl.Series, default: pl.Series) -> pl.Series:
    """`default` where the value is NaN."""
    return choose(value.is_nan(), default, value)


def extreme(left: pl.Series, right: pl.Series, largest: bool) -> pl.Series:
    """The larger or the smaller of each pair, passing over nulls."""
    return choose(compare(lt if largest else gt, left, right) | left.is_null(), right, left)


def _rivals(call: Call) -> Call:
    return check_orderable(unify(call, promote_strings=False))


@spark_function(prepare=_rivals, **_ANY_VALUE)
def greatest(first: pl.Series, second: pl.Series, *others: pl.Series) -> pl.Series:
    """The largest value, passing over nulls."""
    return reduce(lambda a, b: extreme(a, b, largest=True), (first, second, *others))


@spark_function(prepare=_rivals, **_ANY_VALUE)
def least(first: pl.Series, second: pl.Series, *others: pl.Series) -> pl.Series:
    """The smallest value, passing over nulls."""
    return reduce(lambda a, b: extreme(a, b, largest=False), (first, second, *others))


@spark_function(Constant(t.INT), ANY, returns=t.BOOLEAN, null=False, null_intolerant=False)
def atleastnnonnulls(count: int, *values: pl.Expr, scope: Scope) -> pl.Expr:
    # What dropna() filters by. NaN counts as null.
    floats = [data_type in (t.FLOAT, t.DOUBLE) for data_type in scope.types[1:]]
    present = [
        (v.fill_nan(None) if is_float else v).is_not_null()
        for v, is_float in zip(values, floats, strict=True)
    ]
    return pl.sum_horizontal(0, *present) >= count


def _raise_error_text(call: Call) -> str:
    message = call.args[0]
    parameters = (
        f"map(keys: [errorMessage], values: [{message}])"
        if message.foldable
        else f"map(errorMessage, {message})"
    )
    return f"raise_error(USER_RAISED_EXCEPTION, {parameters}, NullType)"


@spark_function(
    t.STRING,
    returns=t.NULL,
    null=True,
    constant_folds=False,
    shown=_raise_error_text,
    named="raise_error(USER_RAISED_EXCEPTION, map(errorMessage, {0}))",
    **_CHOICE,
)
def raise_error(message: pl.Series, *, scope: Scope) -> pl.Series:
    """Fails the query at the first row that reaches it."""
    scope.fail(
        pl.Series([True]),
        lambda text: SparkRuntimeException("USER_RAISED_EXCEPTION", str(text), sqlstate="P0001"),
    )
    return pl.Series([None])


def _with_message(call: Call) -> Call:
    return call.copy(args=(*call.args, Literal(f"'{call.args[0].sql}' is not true!", t.STRING))[:2])


@spark_rewrite(Accepts((t.BooleanType,), t.BOOLEAN), ANY, prepare=_with_message)
def assert_true(condition: Expression, message: Expression | None = None, *, call: Call) -> Expression:
    """Null where the condition is true. Any other row fails the query."""
    return call_of("if", call, condition, None, call_of("raise_error", call, message))
