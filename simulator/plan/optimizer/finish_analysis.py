"""Removes what only the analyzer needed, and fixes the values that are constant for one query."""

from collections.abc import Callable

from simulator.plan import logical as op
from simulator.plan.compound import AggregateExpression, LambdaVariable, Subquery
from simulator.plan.expressions import Alias, Call, Expression
from simulator.plan.logical import Join, JoinHint, LogicalPlan, ResolvedHint, SubqueryAlias, View
from simulator.plan.optimizer.projections import is_cheap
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

    shared: list[Alias] = []

    def replace(expression: Expression, always_runs: bool) -> Expression:
        if isinstance(expression, Call):
            if expression.function.is_rewrite:
                return replace(rewritten(expression, always_runs), always_runs)
            if not expression.args:
                return value_now(expression) or expression
            always_runs &= not expression.function.reaches
        return expression.map_children(lambda child: replace(child, always_runs))

    def rewritten(call: Call, always_runs: bool) -> Expression:
        """nullif(a + 1, 0) names a + 1 twice, so it is computed first, once. Spark: RewriteWithExpression."""
        result, first = call.function.replacement(call), call.args[0] if call.args else call
        uses = sum(child is first for node in result.walk() for child in node.children)
        can_run_earlier = always_runs and not first.contains(AggregateExpression, LambdaVariable, Subquery)
        if uses < 2 or is_cheap(first) or not can_run_earlier:
            return result
        shared.append(Alias.new(replace(first, False), f"_common_expr_{len(shared)}"))
        return call.function.replacement(call.copy(args=(shared[-1].attribute, *call.args[1:])))

    can_share = isinstance(plan, op.Project | op.Filter) or (
        isinstance(plan, op.Aggregate) and not any(key.children for key in plan.grouping)
    )
    result = plan.map_computed(lambda expression: replace(expression, can_share))
    if not shared:
        return result
    result = result.map_children(lambda child: op.Project((*child.output, *shared), child))
    return op.Project(plan.output, result) if isinstance(plan, op.Filter) else result
