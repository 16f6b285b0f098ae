"""Stops early where only a few rows are wanted, and drops limits that cannot bite."""

from simulator.plan import logical as op
from simulator.plan.join_types import INNER_LIKE, SEMI_OR_ANTI
from simulator.plan.logical import GlobalLimit, Join, LocalLimit, LogicalPlan, Offset, Project
from simulator.plan.optimizer.aggregates import only_groups
from simulator.plan.optimizer.rule import rule
from simulator.plan.relations import no_rows_of
from simulator.plan.statistics import max_rows, max_rows_per_partition


def _limited(rows: int, plan: LogicalPlan) -> LogicalPlan:
    if max_rows_per_partition(plan) <= rows:
        return plan
    return LocalLimit(rows, plan.child if isinstance(plan, GlobalLimit) else plan)


def _into_join(rows: int, join: Join) -> Join:
    """A side may be limited if each of its rows gives at least one row of the join."""
    left, right = join.left, join.right
    if join.condition is None and join.how in SEMI_OR_ANTI:  # Only whether the right side has a row matters.
        return join.with_children([_limited(rows, left), _limited(1, right)])
    is_product = join.condition is None and join.how in (*INNER_LIKE, "LeftOuter", "RightOuter", "FullOuter")
    if is_product or join.how == "LeftOuter":
        left = _limited(rows, left)
    if is_product or join.how == "RightOuter":
        right = _limited(rows, right)
    return join.with_children([left, right])


@rule(GlobalLimit, LocalLimit)
def limit_push_down(plan: GlobalLimit | LocalLimit) -> LogicalPlan:
    match plan:
        case LocalLimit(rows, op.Union() as union):
            return plan.with_children([union.map_children(lambda child: _limited(rows, child))])
        case LocalLimit(rows, Join() as join):
            return plan.with_children([_into_join(rows, join)])
        case LocalLimit(rows, Project(_, Join() as join) as project):
            return plan.with_children([project.with_children([_into_join(rows, join)])])
        case LocalLimit(rows, Offset(offset, child)):
            return Offset(offset, LocalLimit(rows + offset, child))
        case LocalLimit(rows, op.EvalPython() as python):
            return plan.with_children([python.map_children(lambda child: _limited(rows, child))])
        case LocalLimit(rows, Project(_, op.EvalPython() as python) as project):
            limited = python.map_children(lambda child: _limited(rows, child))
            return plan.with_children([project.with_children([limited])])
        case GlobalLimit(1, LocalLimit(1, op.Aggregate(_, columns, child) as groups)) if only_groups(groups):
            return op.limit(1, Project(columns, LocalLimit(1, child)))  # Any row is one of the distinct rows.
    return plan


@rule(GlobalLimit, LocalLimit, Offset)
def eliminate_limits(plan: GlobalLimit | LocalLimit | Offset) -> LogicalPlan:
    """This is why `range(10).show()` is one job over all partitions: its limit of 21 is gone."""
    match plan:
        case Offset(0, child):
            return child
        case Offset(outer, Offset(inner, child)):
            return Offset(outer + inner, child)
        case GlobalLimit(rows, LocalLimit(local, child)) if max_rows(child) <= min(rows, local):
            return child
        case GlobalLimit(rows, child) if max_rows(child) <= rows:
            return child
        case GlobalLimit(0) | LocalLimit(0):
            return no_rows_of(plan)
        case LocalLimit(outer, LocalLimit(inner, child)):
            return LocalLimit(min(outer, inner), child)
        case GlobalLimit(outer, LocalLimit(_, GlobalLimit(inner, LocalLimit(_, child)))):
            return op.limit(min(outer, inner), child)
    return plan
