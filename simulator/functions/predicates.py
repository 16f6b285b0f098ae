"""Comparisons, and logic with three values: true, false and null."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from operator import ge, gt, le, lt, or_
from typing import Any

import polars as pl

from simulator.functions.coercion import check_orderable, unify
from simulator.functions.nested import keep_where
from simulator.functions.operands import INFIX, cast_each, integers_as_decimals, of_kind, same_type, types_of
from simulator.functions.parameters import one_of
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import call_of
from simulator.functions.sorting import sort_key
from simulator.plan import types as t
from simulator.plan.expressions import Call, Expression, Literal
from simulator.plan.types import BOOLEAN, DOUBLE, FloatType


def _comparable(call: Call) -> Call:
    types = set(types_of(call))
    if not call.settings.ansi and len(types) == 2:
        other = next(iter(types - {t.STRING} if t.STRING in types else types - {BOOLEAN}))
        if t.STRING in types and isinstance(other, t.AtomicType):
            other = DOUBLE if isinstance(other, t.DecimalType) else other
            call = cast_each(call, other, other)
        elif BOOLEAN in types and isinstance(other, t.NumericType) and call.name in ("=", "<=>"):
            call = cast_each(call, other, other)
    return check_orderable(same_type(integers_as_decimals(_with_same_names(call))))


def _with_same_names(call: Call) -> Call:
    """Structs compare by position, so the first lends the names of its fields to the others."""
    first = call.args[0].data_type

    def renamed(other: t.DataType) -> t.DataType:
        if isinstance(first, t.StructType) and isinstance(other, t.StructType) and len(first) == len(other):
            fields = zip(first.names, other, strict=True)
            return t.StructType(
                [t.StructField(name, field.dataType, field.nullable) for name, field in fields]
            )
        return other

    return cast_each(call, *map(renamed, types_of(call))) if isinstance(first, t.StructType) else call


def _ordered(call: Call) -> Call:
    """`n > 1.5` on an integer is `n > 1`, which needs no cast of the column."""
    left, right = call.args
    right_rounds_down = call.name in (">", "<=")
    if isinstance(left.data_type, t.IntegralType):
        call = call.with_children([left, _whole_bound(right, down=right_rounds_down)])
    elif isinstance(right.data_type, t.IntegralType):
        call = call.with_children([_whole_bound(left, down=not right_rounds_down), right])
    return _comparable(call)


def _whole_bound(bound: Expression, down: bool) -> Expression:
    match bound:
        case Literal(value, t.DecimalType()) if value is not None:
            whole = math.floor(value) if down else math.ceil(value)
            if abs(whole) < t.LONG.bounds[1]:
                return Literal(whole, t.LONG)
    return bound


def compare(
    test: Callable[[pl.Series, pl.Series], pl.Series], left: pl.Series, right: pl.Series
) -> pl.Series:
    """Arrays and structs are compared by their places in Spark's order."""
    if left.dtype.is_nested():
        ranks = sort_key(pl.concat([left, right]))
        left, right = ranks.head(len(left)), ranks.tail(len(right))
    return test(left, right)


_COMPARISON: dict[str, Any] = {"returns": BOOLEAN, "shown": INFIX, "on_series": True}


@spark_function(
    name="=", aliases=["=="], prepare=_comparable, returns=BOOLEAN, shown="({0} = {1})", on_series=True
)
def equal(left: pl.Series, right: pl.Series) -> pl.Series:
    """Null if either side is. NaN equals NaN."""
    return left == right


@spark_function(name="<=>", prepare=_comparable, null=False, null_intolerant=False, **_COMPARISON)
def null_safe_equal(left: pl.Series, right: pl.Series) -> pl.Series:
    """Equality in which null equals null."""
    return left.eq_missing(right)


@spark_function(name="<", prepare=_ordered, **_COMPARISON)
def less(left: pl.Series, right: pl.Series) -> pl.Series:
    """Less than. NaN is larger than any other number."""
    return compare(lt, left, right)


@spark_function(name="<=", prepare=_ordered, **_COMPARISON)
def at_most(left: pl.Series, right: pl.Series) -> pl.Series:
    """Less than or equal."""
    return compare(le, left, right)


@spark_function(name=">", prepare=_ordered, **_COMPARISON)
def greater(left: pl.Series, right: pl.Series) -> pl.Series:
    """Greater than."""
    return compare(gt, left, right)


@spark_function(name=">=", prepare=_ordered, **_COMPARISON)
def at_least(left: pl.Series, right: pl.Series) -> pl.Series:
    """Greater than or equal."""
    return compare(ge, left, right)


@spark_rewrite(name="!=", aliases=["<>"], prepare=lambda call: call.function.replacement(call))
def unequal(left: Expression, right: Expression, *, call: Call) -> Expression:
    """Null if either side is."""
    return call_of("not", call, call_of("=", call, left, right))


@spark_rewrite()
def equal_null(left: Expression, right: Expression, *, call: Call) -> Expression:
    """The same as `<=>`."""
    return call_of("<=>", call, left, right)


@spark_rewrite()
def between(value: Expression, lower: Expression, upper: Expression, *, call: Call) -> Expression:
    """Both bounds are included."""
    return call_of("and", call, call_of(">=", call, value, lower), call_of("<=", call, value, upper))


def _logical(call: Call) -> Call:
    return of_kind(call, BOOLEAN, t.BooleanType)


_LOGIC: dict[str, Any] = {
    "prepare": _logical,
    "returns": BOOLEAN,
    "null_intolerant": False,
    "on_series": True,
}


@spark_function(shown="({0} AND {1})", reaches=lambda earlier, _: earlier[0].fill_null(True), **_LOGIC)
def and_(left: pl.Series, right: pl.Series) -> pl.Series:
    """The right side is not evaluated where the left is false."""
    return left & right


@spark_function(
    name="or", shown="({0} OR {1})", reaches=lambda earlier, _: ~earlier[0].fill_null(False), **_LOGIC
)
def or_else(left: pl.Series, right: pl.Series) -> pl.Series:
    """The right side is not evaluated where the left is true."""
    return left | right


@spark_function(BOOLEAN, aliases=["!"], shown="NOT {0}", named="(NOT {0})", on_series=True)
def not_(condition: pl.Series) -> pl.Series:
    """Null stays null."""
    return ~condition


_NULL_TEST: dict[str, Any] = {"returns": BOOLEAN, "null": False, "null_intolerant": False, "on_series": True}


@spark_function(named="({0} IS NULL)", **_NULL_TEST)
def isnull(value: pl.Series) -> pl.Series:
    """Whether the value is null."""
    return value.is_null()


@spark_function(named="({0} IS NOT NULL)", **_NULL_TEST)
def isnotnull(value: pl.Series) -> pl.Series:
    """Whether the value is not null."""
    return value.is_not_null()


@spark_function(one_of(DOUBLE, FloatType), **_NULL_TEST)
def isnan(value: pl.Series) -> pl.Series:
    """False for null."""
    return value.is_nan().fill_null(False)


def _in_sql(call: Call) -> str:
    return f"({call.args[0].sql} IN ({', '.join(arg.sql for arg in call.args[1:])}))"


def _in_text(call: Call) -> str:
    return f"{call.args[0]} IN ({','.join(map(str, call.args[1:]))})"


def _inset_text(call: Call) -> str:
    return f"{call.args[0]} INSET {', '.join(sorted(map(str, call.args[1:])))}"


def _not_found_yet(earlier: Sequence[pl.Series], _: int) -> pl.Series:
    return earlier[0].is_not_null() & ~in_(*earlier).fill_null(False)


_MEMBERSHIP: dict[str, Any] = {
    "returns": BOOLEAN,
    "named": _in_sql,
    "null_intolerant": False,
    "on_series": True,
}


@spark_function(name="inset", shown=_inset_text, **_MEMBERSHIP)
@spark_function(
    prepare=lambda call: check_orderable(unify(_with_same_names(call))),
    shown=_in_text,
    reaches=_not_found_yet,
    **_MEMBERSHIP,
)
def in_(value: pl.Series, *candidates: pl.Series) -> pl.Series:
    """Null, and not false, if nothing matches and a candidate is null."""
    if not candidates:
        return pl.Series([False])
    if len(candidates) < 4 or value.dtype.is_nested() or any(len(candidate) > 1 for candidate in candidates):
        return reduce(or_, [value == candidate for candidate in candidates])
    constants = pl.concat(candidates)
    found = value.is_in(constants.implode())
    return keep_where(found, found) if constants.has_nulls() else found
