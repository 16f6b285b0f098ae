"""Functions that take a lambda. It is evaluated once, over the elements of all the rows together."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from simulator.errors import AnalysisException, NotSimulated, Py4JJavaError, SparkException
from simulator.functions.arrays import array_union, three_valued_any
from simulator.functions.coercion import check_orderable, type_mismatch
from simulator.functions.collections import map_keys
from simulator.functions.elements import (
    Elements,
    Slots,
    checked_map,
    entries,
    map_type,
    within_memory,
    zipped,
)
from simulator.functions.nested import in_order
from simulator.functions.parameters import ANY, ARRAY, LAMBDA, MAP
from simulator.functions.registry import spark_function
from simulator.functions.scope import Scope
from simulator.plan.compound import LambdaFunction, LambdaVariable
from simulator.plan.expressions import Call, Expression, new_expr_id
from simulator.plan.types import BOOLEAN, INT, NULL, ArrayType, DataType, MapType, polars_type

type Variables = list[tuple[DataType, bool]]


def _held(collection: Expression, kind: type[ArrayType | MapType]) -> Variables:
    """What one element, or one entry, gives to the lambda."""
    match collection.data_type:
        case ArrayType(elementType=element, containsNull=nullable) if kind is ArrayType:
            return [(element, nullable)]
        case MapType(keyType=key, valueType=value, valueContainsNull=nullable) if kind is MapType:
            return [(key, False), (value, nullable)]
    message = (
        f"This lambda needs {kind.typeName().upper()}, and {collection.sql} is {collection.data_type.sql}."
    )
    raise AnalysisException("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message, sqlstate="42K09")


def _element(args: Sequence[Expression]) -> Variables:
    return _held(args[0], ArrayType)


def _element_and_index(args: Sequence[Expression]) -> Variables:
    return [*_element(args), (INT, False)]


def _entry(args: Sequence[Expression]) -> Variables:
    return _held(args[0], MapType)


def _taking(variables: int, gives: DataType | None = None, position: int = -1) -> Callable[[Call], Call]:
    """Checks that an argument is a lambda with at least so many variables, and what it returns."""

    def check(call: Call) -> Call:
        function = call.args[position]
        if not isinstance(function, LambdaFunction):
            message = f"{call.name} needs a lambda, and {function.sql} is not one."
            raise AnalysisException(
                "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION", message, sqlstate="42K0D"
            )
        if len(function.variables) < variables:
            message = f"The lambda of {call.name} takes {variables} arguments."
            raise AnalysisException(
                "INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH", message, sqlstate="42K0D"
            )
        if gives is not None and function.data_type.toNullable() not in (gives.toNullable(), NULL):
            problem = f"its lambda must give {gives.sql}, and gives {function.data_type.sql}"
            raise type_mismatch(call, "UNEXPECTED_INPUT_TYPE", problem)
        return call

    return check


def _collection_is_nullable(call: Call) -> bool:
    return any(arg.nullable for arg in call.args if not isinstance(arg, LambdaFunction))


def _over(
    variables: Callable[[Sequence[Expression]], Variables], check: Callable[[Call], Call]
) -> dict[str, Any]:
    return {"lambda_types": variables, "prepare": check, "null": _collection_is_nullable}


def _array_of_results(call: Call) -> ArrayType:
    return ArrayType(call.args[-1].data_type, call.args[-1].nullable)


def _map_of_results(call: Call) -> MapType:
    return MapType(map_type(call).keyType, call.args[-1].data_type, call.args[-1].nullable)


def _on_elements(array: pl.Expr, function: LambdaFunction, scope: Scope) -> tuple[Elements, pl.Series]:
    held = Elements(array, scope)
    index = [held.positions] if len(function.variables) > 1 else []
    return held, scope.apply(function, held.rows, held.values, *index)


@spark_function(ARRAY, LAMBDA, returns=_array_of_results, **_over(_element_and_index, _taking(1)))
def transform(array: pl.Expr, function: LambdaFunction, *, scope: Scope) -> pl.Series:
    """The lambda's result for each element. It may also take the element's index."""
    held, results = _on_elements(array, function, scope)
    return held.regroup(results)


@spark_function(ARRAY, LAMBDA, **_over(_element_and_index, _taking(1, BOOLEAN)))
def filter_(array: pl.Expr, condition: LambdaFunction, *, scope: Scope) -> pl.Series:
    """The elements for which the lambda is true. It may also take the element's index."""
    held, answers = _on_elements(array, condition, scope)
    return held.kept(answers.cast(pl.Boolean))


@spark_function(ARRAY, LAMBDA, returns=BOOLEAN, lambda_types=_element, prepare=_taking(1, BOOLEAN))
def exists(array: pl.Expr, condition: LambdaFunction, *, scope: Scope) -> pl.Series:
    """Whether the lambda is true for some element."""
    held, answers = _on_elements(array, condition, scope)
    return three_valued_any(held, answers.cast(pl.Boolean))


@spark_function(ARRAY, LAMBDA, returns=BOOLEAN, lambda_types=_element, prepare=_taking(1, BOOLEAN))
def forall(array: pl.Expr, condition: LambdaFunction, *, scope: Scope) -> pl.Series:
    """Whether the lambda is true for every element."""
    held, answers = _on_elements(array, condition, scope)
    return ~three_valued_any(held, ~answers.cast(pl.Boolean))


def _with_finish(call: Call) -> Call:
    start = call.args[1].data_type
    _taking(2, start, position=2)(call)
    if call.args[3:]:
        return _taking(1)(call)
    variable = LambdaVariable("id", start, True, new_expr_id())
    return call.copy(args=(*call.args, LambdaFunction(variable, (variable,))))


@spark_function(
    ARRAY,
    ANY,
    LAMBDA,
    aliases=["reduce"],
    returns=lambda call: call.args[3].data_type,
    lambda_types=lambda args: [(args[1].data_type, True), *_element(args)],
    prepare=_with_finish,
    null=lambda call: call.args[0].nullable or call.args[3].nullable,
    null_intolerant=False,
)
def aggregate(
    array: pl.Expr,
    start: pl.Expr,
    merge: LambdaFunction,
    finish: LambdaFunction | None = None,
    *,
    scope: Scope,
) -> pl.Series:
    """Folds the elements into the start value from the left, then applies `finish`."""
    assert finish is not None
    held = Elements(array, scope)
    rows = held.lengths.is_not_null().arg_true()
    running = pl.DataFrame({"row": rows, "total": scope.series(start).gather(rows)})
    finished, position = [running.clear()], 0
    while not running.is_empty():
        goes_on = held.lengths.gather(running["row"]) > position
        finished.append(running.filter(~goes_on))
        rows, totals = running.filter(goes_on).get_columns()
        totals = scope.apply(merge, rows, totals, held.values.gather(held.starts.gather(rows) + position))
        running = pl.DataFrame({"row": rows, "total": totals.cast(polars_type(scope.types[1]))})
        position += 1
    rows, totals = pl.concat(finished).sort("row").get_columns()
    one_or_none = Slots(held.lengths.is_not_null().cast(pl.UInt32))
    return one_or_none.regroup(scope.apply(finish, rows, totals)).list.first()


def _pair(args: Sequence[Expression]) -> Variables:
    return [(_held(array, ArrayType)[0][0], True) for array in args[:2]]


@spark_function(ARRAY, ARRAY, LAMBDA, returns=_array_of_results, **_over(_pair, _taking(2)))
def zip_with(left: pl.Expr, right: pl.Expr, function: LambdaFunction, *, scope: Scope) -> pl.Series:
    """The lambda's result for each position. The shorter array is padded with nulls."""
    slots, sides = zipped([Elements(left, scope), Elements(right, scope)])
    return slots.regroup(scope.apply(function, slots.rows, *sides))


def _default_order(left: str, right: str, is_null: str) -> list[tuple[str, int]]:
    """Spark prints its default comparator in full: these tests with their results, and else 0."""
    no_left, no_right = is_null.format(left), is_null.format(right)
    nulls_last = [(f"({no_left} AND {no_right})", 0), (no_left, 1), (no_right, -1)]
    return [*nulls_last, (f"({left} < {right})", -1), (f"({left} > {right})", 1)]


def _sort_shown(call: Call) -> str:
    cases = _default_order("lambda left", "lambda right", "isnull({})")
    body = "".join(f"if ({test}) {result} else " for test, result in cases) + "0"
    comparator = (
        call.args[1] if call.args[1:] else f"lambdafunction({body}, lambda left, lambda right, false)"
    )
    return f"array_sort({call.args[0]}, {comparator}, false)"


def _sort_named(call: Call) -> str:
    name = "namedlambdavariable()"
    cases = _default_order(name, name, "({} IS NULL)")
    body = "".join(f"(IF({test}, {result}, " for test, result in cases) + "0" + "))" * len(cases)
    comparator = call.args[1].sql if call.args[1:] else f"lambdafunction({body}, {name}, {name})"
    return f"array_sort({call.args[0].sql}, {comparator})"


@spark_function(
    ARRAY,
    LAMBDA,
    shown=_sort_shown,
    named=_sort_named,
    **_over(
        lambda args: _element(args) * 2,
        lambda call: _taking(2, INT)(call) if call.args[1:] else check_orderable(call),
    ),
)
def array_sort(
    array: pl.Expr, comparator: LambdaFunction | None = None, *, scope: Scope
) -> pl.Expr | pl.Series:
    """In order, with nulls last. A comparator gives a negative number if its first argument comes first."""
    if comparator is None:
        return in_order(array, nulls_last=True)
    # Each element is compared with all the others at once, and its place is how many come before it.
    held = Elements(array, scope)
    rivals = Slots(within_memory(held.lengths.gather(held.rows).cast(pl.Int64) - 1))
    rows, own = held.rows.gather(rivals.rows), held.positions.gather(rivals.rows)
    others = held.at(rows, rivals.positions + (rivals.positions >= own).cast(pl.Int32))
    order = scope.apply(comparator, rows, others, held.values.gather(rivals.rows))
    undecided = SparkException(
        "COMPARATOR_RETURNS_NULL", "The comparator of array_sort gave null.", sqlstate="22004"
    )
    scope.fail(held.any(rivals.any(order.is_null())), lambda *_: Py4JJavaError(undecided))
    places = pl.DataFrame({"row": held.rows, "place": rivals.count(order < 0), "value": held.values})
    return held.regroup(places.sort("row", "place", maintain_order=True)["value"])


def _on_entries(map: pl.Expr, function: LambdaFunction, scope: Scope) -> tuple[Elements, pl.Series]:
    held = Elements(map, scope)
    return held, scope.apply(function, held.rows, *held.values.struct.unnest())


@spark_function(MAP, LAMBDA, **_over(_entry, _taking(2, BOOLEAN)))
def map_filter(map: pl.Expr, condition: LambdaFunction, *, scope: Scope) -> pl.Series:
    """The entries for whose key and value the lambda is true."""
    held, answers = _on_entries(map, condition, scope)
    return held.kept(answers.cast(pl.Boolean))


@spark_function(MAP, LAMBDA, returns=_map_of_results, **_over(_entry, _taking(2)))
def transform_values(map: pl.Expr, function: LambdaFunction, *, scope: Scope) -> pl.Series:
    """The same keys, with the lambda's results as values."""
    held, values = _on_entries(map, function, scope)
    return held.regroup(entries(held.values.struct.field("key"), values))


@spark_function(
    MAP,
    LAMBDA,
    returns=lambda call: MapType(
        call.args[1].data_type, map_type(call).valueType, map_type(call).valueContainsNull
    ),
    **_over(_entry, _taking(2)),
)
def transform_keys(map: pl.Expr, function: LambdaFunction, *, scope: Scope) -> pl.Series:
    """The same values, with the lambda's results as keys."""
    held, keys = _on_entries(map, function, scope)
    return checked_map(held, keys, held.values.struct.field("value"), scope)


def _key_and_values(args: Sequence[Expression]) -> Variables:
    (key, (left, _)), (other_key, (right, _)) = _entry(args), _entry(args[1:])
    if key != other_key:
        raise NotSimulated("map_zip_with on maps whose keys have different types")
    return [key, (left, True), (right, True)]


@spark_function(MAP, MAP, LAMBDA, returns=_map_of_results, **_over(_key_and_values, _taking(3)))
def map_zip_with(left: pl.Expr, right: pl.Expr, function: LambdaFunction, *, scope: Scope) -> pl.Series:
    """The keys of either map, each with the lambda's result for the key and its two values."""
    keys = Elements(array_union(map_keys(left), map_keys(right), scope=scope), scope)
    sides = [Elements(side, scope) for side in (left, right)]
    values = [
        side.values.struct.field("value").gather(
            keys.index_in(keys.values, side, side.values.struct.field("key"))
        )
        for side in sides
    ]
    return keys.regroup(entries(keys.values, scope.apply(function, keys.rows, keys.values, *values)))
