"""Simpler grouping, and aggregates that have nothing to do."""

from collections.abc import Hashable, Sequence

from simulator.plan import logical as op
from simulator.plan.compound import AggregateExpression
from simulator.plan.expressions import (
    Alias,
    Expression,
    Literal,
    NamedExpression,
    aliases_in,
    distinct,
)
from simulator.plan.join_keys import join_keys
from simulator.plan.logical import Aggregate, LogicalPlan, Project
from simulator.plan.optimizer.build import inlined
from simulator.plan.optimizer.rule import rule
from simulator.plan.types import IntegerType

_DUPLICATE_BLIND = ("min", "max", "first", "last", "collect_set", "bit_and", "bit_or", "bool_and", "bool_or")


def aggregates_in(columns: Sequence[Expression]) -> list[AggregateExpression]:
    return distinct(found for column in columns for found in column.collect(AggregateExpression))


def only_groups(plan: Aggregate) -> bool:
    """Whether it is just a DISTINCT."""
    return bool(plan.grouping) and not aggregates_in(plan.columns)


def ignores_duplicates(plan: Aggregate) -> bool:
    return all(a.is_distinct or a.call.name in _DUPLICATE_BLIND for a in aggregates_in(plan.columns))


def is_unique_on(plan: LogicalPlan, keys: Sequence[Expression]) -> bool:
    """Whether no two rows can agree on all these keys. Spark: DistinctKeyVisitor."""
    match plan:
        case Aggregate(grouping, columns):
            known = {key.substitute(aliases_in(columns)).canonical for key in keys}
            return all(key.canonical in known for key in grouping)
        case Project(columns, child):
            return Aggregate in child.kinds and is_unique_on(
                child, [k.substitute(aliases_in(columns)) for k in keys]
            )
        case op.Join(left, how="LeftSemi" | "LeftAnti" | "ExistenceJoin"):
            return is_unique_on(left, keys)
        case op.Join(left, right, how) if (equal := join_keys(plan)).left:
            return (
                how in ("Inner", "LeftOuter")
                and is_unique_on(right, equal.right)
                and is_unique_on(left, keys)
            ) or (
                how in ("Inner", "RightOuter")
                and is_unique_on(left, equal.left)
                and is_unique_on(right, keys)
            )
        case op.Filter() | op.Sort() | op.Window() | op.LocalLimit() | op.GlobalLimit() | op.Offset():
            return is_unique_on(plan.child, keys)
        case op.Repartition() | op.RepartitionByExpression() | op.Sample(with_replacement=False):
            return is_unique_on(plan.child, keys)
    return False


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
            case AggregateExpression(call, is_distinct=True):
                if call.name in _DUPLICATE_BLIND or is_unique_on(plan.child, call.args):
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
    if only_groups(plan) and is_unique_on(below, plan.grouping):
        return Project(plan.columns, below)
    return plan
