"""Simplifies expressions: works out constants, then tries the rules for each kind of call."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from simulator.errors import PySparkException
from simulator.functions.evaluate import fold
from simulator.plan.compound import AggregateExpression
from simulator.plan.expressions import Alias, Attribute, Call, Cast, Expression, Literal, split
from simulator.plan.join_types import INNER_LIKE, PADS_LEFT
from simulator.plan.logical import (
    Aggregate,
    Filter,
    Generate,
    GlobalLimit,
    Join,
    LocalLimit,
    LogicalPlan,
    Project,
    Relation,
    Repartition,
    RepartitionByExpression,
    Sample,
    Sort,
    Window,
)
from simulator.plan.optimizer import booleans, conditionals
from simulator.plan.optimizer.build import inlined, null_of, partition
from simulator.plan.optimizer.rule import rule
from simulator.plan.tree import identity, remembered
from simulator.plan.types import (
    ByteType,
    DataType,
    DoubleType,
    IntegerType,
    IntegralType,
    LongType,
    ShortType,
    StructType,
)

_WIDENING: list[DataType] = [ByteType(), ShortType(), IntegerType(), LongType(), DoubleType()]


def _widens(*types: DataType) -> bool:
    return all(each in _WIDENING for each in types) and list(types) == sorted(types, key=_WIDENING.index)


@remembered  # The queries on one DataFrame share its constants.
def _folded(constant: Expression) -> Literal:
    match constant:
        # Most constants are a number like the 2 of `price * 2`, widened to fit the column. That cannot fail.
        case Cast(Literal(int(number), narrow), wide) if _widens(narrow, wide):
            return Literal(float(number) if isinstance(wide, DoubleType) else number, wide)
    return fold(constant)


def simplify_casts(cast: Cast) -> Expression:
    """Drops a cast that changes nothing, and the first of two that both widen."""
    match cast.child:
        case Cast(inner, between) if _widens(inner.data_type, between, cast.data_type):
            return cast.copy(child=inner)
    return cast.child if cast.child.data_type == cast.data_type else cast


def reorder_associative_operator(call: Call) -> Expression:
    """(a + 1) + 2 -> a + 3. Only for whole numbers, where the order cannot change the result."""

    if not (call.deterministic and isinstance(call.data_type, IntegralType) and call.contains(Literal)):
        return call
    constants, others = partition(split(call, call.name), lambda operand: operand.foldable)
    if not (constants and others):
        return call

    def combined(parts: list[Expression]) -> Expression:
        return reduce(lambda left, right: call.copy(args=(left, right)), parts)

    result = combined([combined(others), combined(constants)])
    return call if result == call else result


def combine_concats(call: Call) -> Expression:
    parts = tuple(split(call, "concat"))
    return call if len(parts) <= len(call.args) else call.copy(args=parts)


def simplify_case_conversion(call: Call) -> Expression:
    match call.args:
        case (Call("upper" | "lower", args),):
            return call.copy(args=args)
    return call


def simplify_extract_value(call: Call) -> Expression:
    """struct(a, b).a -> a"""
    match call:
        case Call(args=(Call("struct", fields),), detail=int(ordinal)):
            field = fields[ordinal]
            return field.child if isinstance(field, Alias) else field
        case Call(args=(Call("named_struct", fields),), detail=int(ordinal)):
            return fields[2 * ordinal + 1]
        case Call(args=(Call(name="from_json", data_type=StructType() as schema) as parsed,), detail=int(at)):
            from simulator.functions.json import for_one_field

            if len(schema) > 1 and (narrower := for_one_field(parsed, schema[at])):
                return call.copy(args=(narrower,), detail=0)
    return call


def simplify_extract_item(call: Call) -> Expression:
    """array(a, b)[0] -> a, and map('k', a)['k'] -> a"""
    match call.args:
        case Call("array", items), Literal(int(index)) if 0 <= index < len(items):
            return items[index]
        case Call("map", entries), Literal() as key if all(isinstance(k, Literal) for k in entries[::2]):
            if entries[::2].count(key) == 1:
                return entries[2 * entries[::2].index(key) + 1]
    return call


def count_rows(aggregate: AggregateExpression) -> Expression:
    """count(a) -> count(1), if a is never null."""
    one = (Literal(1, IntegerType()),)
    match aggregate:
        case AggregateExpression(Call("count", args) as call, is_distinct=False) if args != one:
            if not any(arg.nullable for arg in args):
                return aggregate.copy(call=call.copy(args=one))
    return aggregate


_COMPARISON_RULES = (
    conditionals.push_foldable_into_branches,
    booleans.simplify_binary_comparison,
    booleans.unwrap_cast_in_binary_comparison,
    booleans.unwrap_date_cast_in_comparison,
)
RULES: dict[object, tuple[Callable[[Any], Expression], ...]] = {
    Cast: (simplify_casts, conditionals.push_foldable_into_branches),
    AggregateExpression: (count_rows,),
    **dict.fromkeys(booleans.COMPARISONS, _COMPARISON_RULES),
    **dict.fromkeys(("and", "or"), (booleans.simplify_and_or,)),
    "not": (booleans.simplify_not, conditionals.push_foldable_into_branches),
    "in": (booleans.optimize_in,),
    "like": (booleans.like_simplification,),
    **dict.fromkeys(
        ("isnull", "isnotnull"), (conditionals.null_propagation, conditionals.push_foldable_into_branches)
    ),
    "coalesce": (conditionals.null_propagation,),
    **dict.fromkeys(("if", "when"), (conditionals.simplify_conditionals,)),
    **dict.fromkeys(("+", "*"), (reorder_associative_operator, conditionals.push_foldable_into_branches)),
    **dict.fromkeys(("-", "/", "%"), (conditionals.push_foldable_into_branches,)),
    "concat": (combine_concats,),
    **dict.fromkeys(("upper", "lower"), (simplify_case_conversion,)),
    "getfield": (simplify_extract_value,),
    "getitem": (simplify_extract_item,),
}


# These give null for null too, but Spark has not marked them, so its optimizer concludes nothing from them.
_UNMARKED = {
    "array_compact", "array_join", "array_size", "array_sort", "arrays_zip", "bround", "concat", "date_trunc",
    "exists", "filter", "forall", "get_json_object", "gettimestamp", "ltrim", "map_concat", "map_filter",
    "map_zip_with", "round", "rtrim", "sequence", "transform", "transform_keys", "transform_values", "trim",
    "trunc", "unix_timestamp", "zip_with",
}  # fmt: skip


def is_null_intolerant(expression: Expression) -> bool:
    """Whether any null argument makes it null."""
    if isinstance(expression, Call):
        function = expression.function
        return function.kind == "scalar" and function.null_intolerant and function.name not in _UNMARKED
    return isinstance(expression, Cast)


def simplify(expression: Expression, guarded: bool = False) -> Expression:
    """`guarded` is true inside a branch, where a constant that fails must wait until a row reaches it."""
    if isinstance(expression, Attribute | Literal) or "is_simple" in expression.__dict__:
        return expression
    if expression.foldable:
        try:
            return _folded(expression)
        except PySparkException:
            if not guarded:
                raise
            return expression
    kind = expression.name if isinstance(expression, Call) else type(expression)
    inside = guarded or kind in ("if", "when", "coalesce", "nanvl")
    result = expression.map_children(lambda child: simplify(child, inside))
    if result.foldable:
        return simplify(result, guarded)
    if is_null_intolerant(result) and any(map(conditionals.is_null, result.children)):
        return null_of(result)
    for simplification in RULES.get(kind, ()):
        simpler = simplification(result)
        if simpler is not result:
            return simplify(simpler, guarded)
    result.__dict__["is_simple"] = True  # Every later round of the optimizer can pass over it.
    return result


@rule()
def simplify_expressions(plan: LogicalPlan) -> LogicalPlan:
    """Spark: ConstantFolding, NullPropagation, and the rules in `RULES`."""
    if isinstance(plan, Filter | Join) and plan.condition:
        condition = booleans.null_as_false(plan.condition)
        if condition is not plan.condition:
            plan = plan.copy(condition=condition)
    return plan if isinstance(plan, Relation) else plan.map_computed(simplify)


@rule(Filter)
def constant_propagation(plan: Filter) -> LogicalPlan:
    """a = 1 AND b = a + 1 -> a = 1 AND b = 1 + 1"""
    parts = split(plan.condition)
    known: dict[int, Expression] = {}
    sources: set[int] = set()  # `a = 1` itself must not become `1 = 1`.
    for part in parts:
        match part:
            case Call("=" | "<=>", (Attribute() as a, Literal() as b) | (Literal() as b, Attribute() as a)):
                if a.expr_id not in known:
                    known[a.expr_id] = b
                    sources.add(identity(part))

    def propagate(condition: Expression) -> Expression:
        match condition:
            case Call("and" | "or" | "not"):
                return condition.map_children(propagate)
            case Call(name) if name in booleans.COMPARISONS and identity(condition) not in sources:
                return condition.substitute(known)
        return condition

    return plan.map_expressions(propagate) if known and len(parts) > 1 else plan


_PASS_CONSTANTS = (
    Filter,
    Sort,
    Sample,
    GlobalLimit,
    LocalLimit,
    Repartition,
    RepartitionByExpression,
    Window,
)


@remembered
def _constants(plan: LogicalPlan) -> dict[int, Expression]:
    """The plan's columns that are one literal in every row."""
    match plan:
        case Project(columns) | Aggregate(columns=columns):
            return {c.expr_id: c.child for c in columns if isinstance(c, Alias) and type(c.child) is Literal}
        case Join(left, right, how):  # The other side of an outer join may turn to null.
            of_left = _constants(left) if how not in PADS_LEFT else {}
            of_right = _constants(right) if how in (*INNER_LIKE, "RightOuter") else {}
            return of_left | of_right
    return _constants(plan.child) if isinstance(plan, _PASS_CONSTANTS) else {}


@rule(Project, Aggregate, Filter, Sort, Join, Generate, Window, order="up")
def foldable_propagation(plan: LogicalPlan) -> LogicalPlan:
    """After `1 AS x`, the operators above read 1 instead of x."""
    constants = {key: value for child in plan.children for key, value in _constants(child).items()}
    if not constants or constants.keys().isdisjoint(plan.references):
        return plan
    match plan:
        case Project(columns):
            return plan.copy(columns=inlined(columns, constants))
        case Aggregate(grouping, columns):
            grouping = tuple(key.substitute(constants) for key in grouping)
            return plan.copy(grouping=grouping, columns=inlined(columns, constants))
        case Generate(generator):
            return plan.copy(generator=generator.substitute(constants))
        case Join(condition=Expression() as condition):
            return plan.copy(condition=condition.substitute(constants))
    return plan.map_expressions(lambda expression: expression.substitute(constants))
