"""Simpler grouping, and aggregates that have nothing to do."""

from collections.abc import Hashable, Sequence

from simulator.plan.compound import AggregateExpression
from simulator.plan.distinct_keys import is_unique_on
from simulator.plan.expressions import (
    Alias,
    Attribute,
    Call,
    Cast,
    Expression,
    Literal,
    NamedExpression,
    aliases_in,
    distinct,
)
from simulator.plan.logical import Aggregate, LogicalPlan, Project
from simulator.plan.optimizer.build import aggregate_call, call, inlined
from simulator.plan.optimizer.rule import rule
from simulator.plan.types import DecimalType, DoubleType, IntegerType, LongType

_DUPLICATE_BLIND = ("min", "max", "first", "last", "collect_set", "bit_and", "bit_or", "bool_and", "bool_or")


def aggregates_in(columns: Sequence[Expression]) -> list[AggregateExpression]:
    return distinct(found for column in columns for found in column.collect(AggregateExpression))


def only_groups(plan: Aggregate) -> bool:
    """Whether it is just a DISTINCT."""
    keys = {key.canonical for key in plan.grouping}
    return bool(keys) and all(
        (not column.references and not column.contains(AggregateExpression)) or column.canonical in keys
        for column in plan.columns
    )


def ignores_duplicates(plan: Aggregate) -> bool:
    return all(a.is_distinct or a.call.name in _DUPLICATE_BLIND for a in aggregates_in(plan.columns))


@rule(Aggregate)
def pull_out_grouping_expressions(plan: Aggregate) -> LogicalPlan:
    """Computes `a % 2` below GROUP BY a % 2, so that no later rule can rewrite its two copies differently."""
    pulled: dict[Hashable, NamedExpression] = {
        key.canonical: Alias.new(key, "_groupingexpression")
        for key in plan.grouping
        if key.children and not key.foldable
    }

    def replace(expression: Expression) -> Expression:
        if isinstance(expression, AggregateExpression):
            return expression
        if not isinstance(expression, Alias) and expression.canonical in pulled:
            return pulled[expression.canonical].attribute
        return expression.map_children(replace)

    if not pulled:
        return plan
    return plan.map_expressions(replace).with_children(
        [Project((*plan.child.output, *pulled.values()), plan.child)]
    )


@rule(Aggregate)
def simplify_grouping(plan: Aggregate) -> LogicalPlan:
    """Spark: RemoveLiteralFromGroupExpressions and RemoveRepetitionFromGroupExpressions."""
    keys = distinct(key for key in plan.grouping if not key.foldable)
    if len(keys) == len(plan.grouping):
        return plan
    # With no key at all, an empty input would give one row instead of none.
    return plan.copy(grouping=tuple(keys) or (Literal(0, IntegerType()),))


@rule(Aggregate)
def eliminate_distinct(plan: Aggregate) -> LogicalPlan:
    """max(DISTINCT a) is max(a)."""

    def plain(expression: Expression) -> Expression:
        match expression:
            case AggregateExpression(function, is_distinct=True):
                if function.name in _DUPLICATE_BLIND or is_unique_on(plan.child, function.args):
                    return expression.copy(is_distinct=False)
        return expression

    return plan.transform_expressions(plain)


@rule(Aggregate, order="up")
def remove_redundant_aggregates(plan: Aggregate) -> LogicalPlan:
    below = plan.child
    if isinstance(below, Aggregate) and below.grouping and ignores_duplicates(plan):
        keys = [c for c in below.columns if c.deterministic and not c.contains(AggregateExpression)]
        if plan.references <= {key.expr_id for key in keys}:
            values = aliases_in(keys)
            grouping = tuple(key.substitute(values) for key in plan.grouping)
            return Aggregate(grouping, inlined(plan.columns, values), below.child)
    if plan.grouping and not aggregates_in(plan.columns) and is_unique_on(below, plan.grouping):
        return Project(plan.columns, below)
    return plan


@rule(Aggregate, order="up")
def collapse_grouped_sum_of_count(plan: Aggregate) -> LogicalPlan:
    """The sum of each group's count(*) is the number of rows, which takes one shuffle less."""
    below = plan.child
    if not (isinstance(below, Aggregate) and below.grouping and all(k.deterministic for k in below.grouping)):
        return plan
    keys = [c for c in below.columns if c.deterministic and not c.contains(AggregateExpression)]
    counts = {column.expr_id for column in below.columns if _counts_rows(column)}

    def over_rows(expression: Expression) -> Expression:
        match expression:
            case AggregateExpression(Call("sum", (Attribute() as count,)), is_distinct=False, filter=None):
                if count.expr_id in counts:
                    return expression.copy(call=expression.call.copy(args=(Literal(1, LongType()),)))
        return expression

    others = [a for a in aggregates_in(plan.columns) if over_rows(a) is a]
    result = plan.transform_expressions(over_rows) if counts else plan
    if result is plan or any(a.call.name not in ("min", "max") or a.filter for a in others):
        return plan
    if not result.references <= {key.expr_id for key in keys}:
        return plan
    return result.with_children(
        [Project(tuple(k for k in keys if k.expr_id in result.references), below.child)]
    )


def _counts_rows(column: NamedExpression) -> bool:
    match column:
        case Alias(AggregateExpression(Call("count", (Literal(1),)), is_distinct=False, filter=None)):
            return True
    return False


@rule(Aggregate)
def decimal_aggregates(plan: Aggregate) -> LogicalPlan:
    """Small decimals are summed as longs, and averaged as doubles."""

    def unscaled(expression: Expression) -> Expression:
        match expression:
            case AggregateExpression(Call("sum" | "avg" as name, (value,))) if isinstance(
                value.data_type, DecimalType
            ):
                precision, scale = value.data_type.precision, value.data_type.scale
            case _:
                return expression
        if precision > (8 if name == "sum" else 11):
            return expression
        inner = expression.copy(call=aggregate_call(name, call("unscaledvalue", LongType(), value)).call)
        if name == "sum":
            return call("makedecimal", expression.data_type, inner)
        mean = call("/", DoubleType(), inner, Literal(10.0**scale, DoubleType()))
        return Cast(mean, expression.data_type, expression.call.settings)

    return plan.transform_expressions(unscaled)
