"""Searching, combining and ordering arrays."""

from collections.abc import Callable

import polars as pl

from simulator.errors import SparkRuntimeException
from simulator.functions.coercion import (
    cast_all,
    check_orderable,
    common_type,
    type_mismatch,
    unify,
    wider_type,
)
from simulator.functions.collections import field_names, with_field_names
from simulator.functions.elements import (
    Elements,
    Slots,
    array_type,
    first_of_each,
    index_of_zero,
    within_memory,
    zipped,
)
from simulator.functions.nested import in_order, keep_where
from simulator.functions.notation import optional_text
from simulator.functions.parameters import ANY, ARRAY, Constant
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import call_of
from simulator.functions.scope import Scope
from simulator.plan import types as t
from simulator.plan.expressions import Call, Expression
from simulator.plan.types import BOOLEAN, INT, LONG, STRING, ArrayType, StructField, StructType


def _with_element(call: Call) -> Call:
    """Casts the first argument's elements and the last argument to one type."""
    (array, *between, element), held = call.args, array_type(call)
    wider = wider_type([held.elementType, element.data_type], call.settings, promote_strings=False)
    if wider is None:
        problem = f"the array holds {held.elementType.sql}, and {element.sql} is {element.data_type.sql}"
        raise type_mismatch(call, "ARRAY_FUNCTION_DIFF_TYPES", problem)
    arrays = cast_all([array], ArrayType(wider, held.containsNull), call.settings)
    return call.with_children([*arrays, *between, *cast_all([element], wider, call.settings)])


def _with_wanted(call: Call) -> Call:
    if call.args[1].data_type == t.NULL and call.name != "array_remove":
        raise type_mismatch(call, "NULL_TYPE", "it cannot look for an untyped NULL")
    return check_orderable(_with_element(call))


def _holds_null(call: Call) -> bool:
    types = [arg.data_type for arg in call.args]
    return any(a.nullable for a in call.args) or any(
        isinstance(a, ArrayType) and a.containsNull for a in types
    )


def _search(array: pl.Expr, wanted: pl.Expr, scope: Scope) -> tuple[Elements, pl.Series]:
    held = Elements(array, scope)
    return held, held.values == scope.series(wanted).gather(held.rows)


def three_valued_any(slots: Slots, answers: pl.Series) -> pl.Series:
    """True if one is true; otherwise null if one is null."""
    found = slots.any(answers)
    return keep_where(found, found | ~slots.any(answers.is_null())) if answers.has_nulls() else found


@spark_function(ARRAY, ANY, prepare=_with_wanted, returns=BOOLEAN, null=_holds_null)
def array_contains(array: pl.Expr, value: pl.Expr, *, scope: Scope) -> pl.Series:
    """Whether the value is there. Null if it is not, but a null is."""
    return three_valued_any(*_search(array, value, scope))


@spark_function(ARRAY, ANY, prepare=_with_wanted, returns=LONG)
def array_position(array: pl.Expr, value: pl.Expr, *, scope: Scope) -> pl.Series:
    """Where the value first occurs, counting from 1, or 0."""
    held, found = _search(array, value, scope)
    return (Slots(held.count(found)).regroup(held.positions.filter(found)).list.first() + 1).fill_null(0)


@spark_function(ARRAY, ANY, prepare=_with_wanted)
def array_remove(array: pl.Expr, value: pl.Expr, *, scope: Scope) -> pl.Series:
    """Without the elements that equal the value."""
    held, found = _search(array, value, scope)
    return held.kept(~found.fill_null(False))


@spark_function(ARRAY, prepare=check_orderable)
def array_distinct(array: pl.Expr, *, scope: Scope) -> pl.Series:
    """The first of each value, in order."""
    held = Elements(array, scope)
    return held.kept(first_of_each(held.rows, held.values))


@spark_function(ARRAY, returns=lambda call: ArrayType(array_type(call).elementType, False))
def array_compact(array: pl.Expr) -> pl.Expr:
    """Without its nulls."""
    return array.list.drop_nulls()


def _two_arrays(call: Call) -> Call:
    if wider_type([arg.data_type for arg in call.args], call.settings, promote_strings=False) is None:
        raise type_mismatch(call, "BINARY_ARRAY_DIFF_TYPES", "the arrays hold different types")
    return check_orderable(unify(call))


def _compare(left: pl.Expr, right: pl.Expr, scope: Scope) -> tuple[Elements, pl.Series]:
    own, other = Elements(left, scope), Elements(right, scope)
    return own, own.index_in(own.values, other, other.values).is_not_null()


@spark_function(ARRAY, prepare=_two_arrays, returns=common_type)
def array_union(left: pl.Expr, right: pl.Expr, *, scope: Scope) -> pl.Series:
    """The distinct values of either array."""
    return array_distinct(pl.concat_list(left, right), scope=scope)


@spark_function(
    ARRAY,
    prepare=_two_arrays,
    returns=lambda call: array_type(call, 1) if array_type(call).containsNull else array_type(call),
)
def array_intersect(left: pl.Expr, right: pl.Expr, *, scope: Scope) -> pl.Series:
    """The distinct values of both arrays."""
    own, shared = _compare(left, right, scope)
    return own.kept(shared & first_of_each(own.rows, own.values))


@spark_function(ARRAY, prepare=_two_arrays)
def array_except(left: pl.Expr, right: pl.Expr, *, scope: Scope) -> pl.Series:
    """The distinct values of the first array that the second lacks."""
    own, shared = _compare(left, right, scope)
    return own.kept(~shared & first_of_each(own.rows, own.values))


@spark_function(ARRAY, prepare=_two_arrays, returns=BOOLEAN, null=_holds_null)
def arrays_overlap(left: pl.Expr, right: pl.Expr, *, scope: Scope) -> pl.Expr:
    """Whether they share a value. Null if they do not, but neither is empty and one holds a null."""
    own, shared = _compare(left, right, scope)
    both = pl.concat_list(left, right)
    unknown = (
        (both.list.drop_nulls().list.len() < both.list.len()) & (left.list.len() > 0) & (right.list.len() > 0)
    )
    return pl.when(own.any(shared & own.values.is_not_null())).then(True).when(~unknown).then(False)


@spark_function(
    ARRAY,
    INT,
    ANY,
    prepare=_with_element,
    returns=lambda call: ArrayType(array_type(call).elementType),
    null=lambda call: call.args[0].nullable or call.args[1].nullable,
    null_intolerant=False,
    shown="array_insert({args}, false)",
    named="array_insert({args})",
)
def array_insert(array: pl.Expr, position: pl.Expr, value: pl.Expr, *, scope: Scope) -> pl.Series:
    """Puts the value at a position, counting from 1 or from the end. Nulls fill any gap."""
    scope.fail((position == 0) & array.is_not_null(), index_of_zero)
    held, at = Elements(array, scope), scope.series(position)
    slots = Slots(within_memory(keep_where((held.lengths + 1).clip(at.abs()), at.is_not_null())))
    rows, places = slots.rows, slots.positions
    target = (at - 1).zip_with(at > 0, slots.lengths + at).gather(rows)
    gap = ((slots.lengths - held.lengths - 1) * (at < 0).cast(pl.Int32)).gather(rows)
    old = held.at(rows, places - gap - (places > target).cast(pl.Int32))
    return slots.regroup(scope.series(value).gather(rows).zip_with(places == target, old))


@spark_rewrite(ARRAY, ANY, prepare=_with_element)
def array_append(array: Expression, value: Expression, *, call: Call) -> Expression:
    """With the value at the end."""
    return call_of("array_insert", call, array, -1, value)


@spark_rewrite(ARRAY, ANY, prepare=_with_element)
def array_prepend(array: Expression, value: Expression, *, call: Call) -> Expression:
    """With the value at the start."""
    return call_of("array_insert", call, array, 1, value)


@spark_function(
    ANY,
    INT,
    returns=lambda call: ArrayType(call.args[0].data_type, call.args[0].nullable),
    null=lambda call: call.args[1].nullable,
    null_intolerant=False,
)
def array_repeat(value: pl.Expr, count: pl.Expr, *, scope: Scope) -> pl.Series:
    """The value, this many times."""
    slots = Slots(within_memory(scope.series(count.clip(0))))
    return slots.regroup(scope.series(value).gather(slots.rows))


def _inner_array(call: Call) -> ArrayType:
    inner = array_type(call).elementType
    if not isinstance(inner, ArrayType):
        raise type_mismatch(call, "UNEXPECTED_INPUT_TYPE", "it needs an array of arrays")
    return inner


@spark_function(ARRAY, returns=_inner_array, null=_holds_null)
def flatten(arrays: pl.Expr, *, scope: Scope) -> pl.Series:
    """One array from an array of arrays. Null if one of them is null."""
    outer = Elements(arrays, scope)
    inner = Elements(outer.values, scope)
    joined = Slots(outer.regroup(inner.lengths).list.sum()).regroup(inner.values)
    return keep_where(joined, ~outer.any(outer.values.is_null()))


def _zipped_type(call: Call) -> ArrayType:
    fields = [StructField(name, array_type(call, i).elementType) for i, name in enumerate(field_names(call))]
    return ArrayType(StructType(fields), False)


@spark_function(
    ARRAY,
    prepare=lambda call: with_field_names(call, "{}", 0),
    returns=_zipped_type,
    shown=lambda call: f"arrays_zip({', '.join([*map(str, call.args), *field_names(call)])})",
)
def arrays_zip(first: pl.Expr, *others: pl.Expr, scope: Scope) -> pl.Series:
    """An array of structs, each with the elements of one position."""
    slots, columns = zipped([Elements(array, scope) for array in (first, *others)])
    struct = _zipped_type(scope.call).elementType
    assert isinstance(struct, StructType)
    return slots.regroup(pl.DataFrame(dict(zip(t.field_keys(struct), columns, strict=True))).to_struct())


@spark_function(ARRAY, Constant(BOOLEAN, required=True), prepare=check_orderable)
def sort_array(array: pl.Expr, ascending: bool = True) -> pl.Expr:
    """In order, with null as the smallest value."""
    return in_order(array, descending=not ascending, nulls_last=not ascending)


def _element_type(call: Call) -> t.DataType:
    return array_type(call).elementType


@spark_function(ARRAY, prepare=check_orderable, returns=_element_type, null=True)
def array_min(array: pl.Expr) -> pl.Expr:
    """The smallest element that is not null."""
    return in_order(array, nulls_last=True).list.first()


@spark_function(ARRAY, prepare=check_orderable, returns=_element_type, null=True)
def array_max(array: pl.Expr) -> pl.Expr:
    """The largest element. NaN is larger than any number."""
    return in_order(array).list.last()


@spark_function(
    ArrayType(STRING), STRING, returns=STRING, shown=lambda call: f"array_join({optional_text(call, 2)})"
)
def array_join(array: pl.Expr, delimiter: pl.Expr, for_null: pl.Expr | None = None) -> pl.Expr:
    """The elements as one string. Nulls are left out, unless there is a text for them."""
    return (array if for_null is None else array.list.eval(pl.element().fill_null(for_null))).list.join(
        delimiter
    )


@spark_function(ARRAY, INT)
def slice_(array: pl.Expr, start: pl.Expr, length: pl.Expr, *, scope: Scope) -> pl.Expr:
    """Some elements, from a start that counts from 1, or from the end if it is negative."""

    def invalid(parameter: str, rule: str) -> Callable[..., Exception]:
        condition = f"INVALID_PARAMETER_VALUE.{parameter.upper()}"
        return lambda *_: SparkRuntimeException(
            condition, f"The {parameter} of a slice {rule}.", sqlstate="22023"
        )

    scope.fail(start == 0, invalid("start", "cannot be 0: the first element is 1"))
    scope.fail(length < 0, invalid("length", "cannot be negative"))
    offset = pl.when(start > 0).then(start - 1).otherwise(array.list.len() + start)
    return array.list.slice(offset.clip(0), pl.when(offset < 0).then(0).otherwise(length.clip(0)))
