"""Removes what only the analyzer needed, and fixes the values that are constant for one query."""

from collections.abc import Callable

from simulator.plan import logical as op
from simulator.plan.expressions import Call, Expression
from simulator.plan.logical import Join, JoinHint, LogicalPlan, ResolvedHint, SubqueryAlias, View
from simulator.plan.optimizer.rule import rule


@rule(SubqueryAlias, View, order="up")
def eliminate_subquery_aliases(plan: SubqueryAlias | View) -> LogicalPlan:
    return plan.child


def hint_in(plan: LogicalPlan) -> JoinHint | None:
    match plan:
        case ResolvedHint(strategy):
            return strategy
        case op.UnaryNode() | op.Except():
            return hint_in(plan.children[0])
    return None


@rule(Join, ResolvedHint)
def eliminate_resolved_hint(plan: Join | ResolvedHint) -> LogicalPlan:
    """A hint belongs to the nearest join above it."""
    result: LogicalPlan = plan
    while isinstance(result, ResolvedHint):
        result = result.child
    if isinstance(result, Join) and ResolvedHint in result.kinds:
        return result.copy(hints=(hint_in(result.left), hint_in(result.right)))
    return result


@rule()
def replace_expressions(plan: LogicalPlan, value_now: Callable[[Call], Expression | None]) -> LogicalPlan:
    """nvl(a, b) -> coalesce(a, b), and current_timestamp() -> the time at which the query is planned.

    A cached plan keeps that time. Spark: ReplaceExpressions, ComputeCurrentTime and ReplaceCurrentLike.
    """

    def replace(expression: Expression) -> Expression:
        if isinstance(expression, Call):
            if expression.function.is_rewrite:
                return replace(expression.function.replacement(expression))
            if not expression.args:
                return value_now(expression) or expression
        return expression.map_children(replace)

    return plan.map_expressions(replace)
