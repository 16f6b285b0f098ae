"""From a function's name and resolved arguments to a typed expression. Spark: FunctionResolution."""

from collections.abc import Hashable, Sequence

from simulator.errors import AnalysisException, NotSimulated
from simulator.functions.casts import cast
from simulator.functions.coercion import implicit_type, type_mismatch
from simulator.functions.literals import literal
from simulator.functions.parameters import Accepts, Constant
from simulator.functions.registry import Function, lookup
from simulator.plan.compound import AggregateExpression
from simulator.plan.expressions import Call, Cast, Expression, Literal, Settings, new_expr_id
from simulator.plan.types import (
    BOOLEAN,
    DOUBLE,
    FLOAT,
    NULL,
    ArrayType,
    DataType,
    MapType,
    StructType,
    TimestampType,
)

_CAN_IGNORE_NULLS = ("first", "last", "any_value", "lag", "lead", "nth_value")


def resolve_call(
    name: str,
    args: Sequence[Expression],
    settings: Settings,
    *,
    is_distinct: bool = False,
    filter: Expression | None = None,
    ignore_nulls: bool = False,
) -> Expression:
    function = lookup(name)
    is_aggregate = function.kind == "aggregate"
    for clause, misplaced in [
        ("DISTINCT", is_distinct and not is_aggregate),
        ("FILTER", filter is not None and not is_aggregate),
        ("IGNORE NULLS", ignore_nulls and function.name not in _CAN_IGNORE_NULLS),
    ]:
        if misplaced:
            condition = "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX"
            raise AnalysisException(condition, f"`{name}` does not take {clause}.", sqlstate="42000")
    if filter is not None and filter.data_type != BOOLEAN:
        condition = "INVALID_AGGREGATE_FILTER.NOT_BOOLEAN"
        raise AnalysisException(condition, f"The filter {filter.sql} is not boolean.", sqlstate="42903")
    resolved = typed_call(function, args, settings, detail=ignore_nulls or None)
    if is_aggregate and isinstance(resolved, Call):
        if is_distinct and function.name == "listagg":
            _check_distinct_order(resolved)
        return AggregateExpression(resolved, new_expr_id(), is_distinct, filter)
    return resolved


def _check_distinct_order(listagg: Call) -> None:
    """DISTINCT keeps one row for each value, so only the value itself is left to order by."""
    value, _, *keys = listagg.args
    order = [key.canonical for key in keys]
    if order in ([], [value.canonical]):
        return
    condition = "INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT"
    message = f"With DISTINCT, `{listagg.function.spelling}` can be ordered only by {value.sql}."
    if isinstance(value, Cast) and order == [value.child.canonical]:
        source = value.child.data_type
        if source not in (FLOAT, DOUBLE, TimestampType()) and not source.parts():
            return
        condition += "_UNSAFE_CAST"
        message = f"Values of {source.sql} do not match their strings one to one. Order by the string."
    raise AnalysisException(condition, message, sqlstate="42K0K")


def typed_call(
    function: Function, args: Sequence[Expression], settings: Settings, detail: Hashable = None
) -> Expression:
    call = Call(function, _with_defaults(function, args), NULL, settings, detail)
    call = call.with_children([_coerced(call, position) for position in range(len(call.args))])
    if function.prepare:
        prepared = function.prepare(call)
        if not isinstance(prepared, Call) or prepared.function is not function:
            return prepared
        call = prepared
    return call.copy(data_type=_result_type(call))


def call_of(name: str, like: Call, *args: object) -> Expression:
    """For rewrites: a call with the settings of `like`. Plain Python values become literals."""
    return resolve_call(
        name, [arg if isinstance(arg, Expression) else literal(arg) for arg in args], like.settings
    )


def _with_defaults(function: Function, args: Sequence[Expression]) -> tuple[Expression, ...]:
    parameters = function.parameters
    least = sum(not parameter.optional for parameter in parameters)
    most = None if parameters and parameters[-1].variadic else len(parameters)
    if len(args) < least or (most is not None and len(args) > most):
        expected = (
            f"at least {least}" if most is None else str(least) if least == most else f"{least} to {most}"
        )
        raise wrong_argument_count(function, expected, len(args))
    return (*args, *[literal(p.default) for p in parameters[len(args) :] if p.default is not None])


def wrong_argument_count(function: Function, expected: str, given: int) -> AnalysisException:
    message = f"`{function.spelling}` takes {expected} arguments, and was given {given}."
    return AnalysisException("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message, sqlstate="42605")


def _coerced(call: Call, position: int) -> Expression:
    arg, wanted = call.args[position], call.function.parameter(position).input
    if isinstance(wanted, Constant):
        if wanted.required and not arg.foldable:
            raise type_mismatch(call, "NON_FOLDABLE_INPUT", f"argument {position + 1} must be a constant")
        wanted = wanted.accepts
    return coerce_argument(call, position, wanted)


def coerce_argument(call: Call, position: int, wanted: DataType | Accepts) -> Expression:
    """The argument with its implicit cast. For a `prepare` that picks the types itself."""
    arg = call.args[position]
    target = implicit_type(arg.data_type, wanted, call.settings)
    if target is None:
        kinds = [wanted.sql] if isinstance(wanted, DataType) else [k.typeName().upper() for k in wanted.kinds]
        problem = (
            f"argument {position + 1} must be {' or '.join(kinds)}, and {arg.sql} is {arg.data_type.sql}"
        )
        raise type_mismatch(call, "UNEXPECTED_INPUT_TYPE", problem)
    return cast(arg, target, call.settings)


def _result_type(call: Call) -> DataType:
    function = call.function
    if function.is_rewrite:
        return function.replacement(call).data_type
    if function.returns is None:
        return call.args[0].data_type
    return function.returns if isinstance(function.returns, DataType) else function.returns(call)


def extract_value(child: Expression, key: Expression, settings: Settings) -> Expression:
    """`child[key]` or `child.key`. On an array of structs, a name picks that field of every element."""
    container = child.data_type
    struct = container.elementType if isinstance(container, ArrayType) else container
    if isinstance(struct, StructType) and isinstance(key, Literal) and isinstance(key.value, str):
        return typed_call(lookup("getfield"), [child], settings, field_ordinal(struct, key.value))
    if isinstance(container, ArrayType | MapType):
        return typed_call(lookup("getitem"), [child, key], settings)
    if isinstance(container, StructType):
        message = f"A struct's field is picked by a constant name, and {key.sql} is not one."
        raise AnalysisException("INVALID_EXTRACT_FIELD_TYPE", message, sqlstate="42000")
    if container == NULL:
        raise NotSimulated("taking a field or an element of an untyped NULL")
    message = f"{child.sql} is {container.sql}, which has no fields or elements."
    raise AnalysisException("INVALID_EXTRACT_BASE_FIELD_TYPE", message, sqlstate="42000")


def field_ordinal(struct: StructType, name: str) -> int:
    found = [i for i, field in enumerate(struct.names) if field.lower() == name.lower()]
    if not found:
        message = f"The struct has no field `{name}`; its fields are {', '.join(struct.names)}."
        raise AnalysisException("FIELD_NOT_FOUND", message, sqlstate="42704")
    if len(found) > 1:
        message = f"The struct has {len(found)} fields called `{name}`."
        raise AnalysisException("AMBIGUOUS_REFERENCE_TO_FIELDS", message, sqlstate="42000")
    return found[0]
