"""Moves filters towards the scans, so that rows are dropped before anything is spent on them."""

from simulator.plan import logical as op
from simulator.plan.compound import AggregateExpression, PythonUDF, Subquery
from simulator.plan.conditions import conjoin, implied, predicate
from simulator.plan.expressions import Attribute, Call, Expression, aliases_in, by_position, distinct, split
from simulator.plan.join_types import INNER_LIKE, PADS_LEFT
from simulator.plan.logical import Filter, Join, LogicalPlan
from simulator.plan.optimizer.build import filtered, partition
from simulator.plan.optimizer.rule import rule

# These treat each row alike, whichever other rows there are.
ROW_BLIND = (op.Sort, op.Repartition, op.RepartitionByExpression, op.RebalancePartitions, op.Distinct,
             op.Generate, op.Expand, op.EvalPython)  # fmt: skip


# Passing `x + x AS x` doubles a condition. Spark goes on until it runs out of memory; here the filter stays.
MAX_PUSHED = 5_000


@rule(Filter, Join)
def push_down_predicates(plan: Filter | Join) -> LogicalPlan:
    """One step down. The walk then meets the filter again in its new place, and takes the next step."""
    match plan:
        case Filter(_, Filter() as inner):
            return combine_filters(plan, inner)
        case Filter(_, Join() as join):
            return _through_join(plan, join)
        case Filter():
            return _through_non_join(plan)
    return _out_of_join_condition(plan)


@rule(Filter)
def push_predicate_through_non_join(plan: Filter) -> LogicalPlan:
    return _through_non_join(plan)


def combine_filters(outer: Filter, inner: Filter) -> LogicalPlan:
    """Filter(b, Filter(a, t)) -> Filter(a AND b, t)"""
    # rand() depends on which rows reach it, so a condition that uses it must stay where it is.
    movable, staying = partition(split(outer.condition), lambda part: part.deterministic)
    if not (movable and inner.condition.deterministic):
        return outer
    already = {part.canonical for part in split(inner.condition)}
    new = conjoin(part for part in distinct(movable) if part.canonical not in already)
    return filtered(staying, inner.copy(condition=predicate("and", inner.condition, new)) if new else inner)


def input_of(operator: LogicalPlan, condition: Expression) -> Expression | None:
    """The condition in terms of the operator's input, if testing it there drops the same rows."""
    if not all(expression.deterministic for expression in operator.expressions):
        return None
    match operator:
        case op.Project(columns):
            return condition.substitute(aliases_in(columns))
        case op.Aggregate((_, *_), columns):  # A condition on the keys drops whole groups.
            keys = [column for column in columns if not column.contains(AggregateExpression, PythonUDF)]
            usable = frozenset(column.expr_id for column in keys)
            return condition.substitute(aliases_in(keys)) if condition.references <= usable else None
        case op.Window(partition_by=keys):
            usable = frozenset(key.expr_id for key in keys if isinstance(key, Attribute))
            return condition if condition.references <= usable else None
        case _ if isinstance(operator, ROW_BLIND) and condition.references <= operator.child.output_ids:
            return condition
    return None


def _is_expensive(column: Expression) -> bool:
    """Below the projection, a condition computes the column a second time. Spark minds that for a few."""
    return any(
        call.name == "array_join" or (call.name in ("like", "rlike") and not call.args[0].foldable)
        for call in column.collect(Call)
    )


def _through_non_join(plan: Filter) -> LogicalPlan:
    below = plan.child
    if isinstance(below, op.Project):
        return _through_project(plan, below)
    if isinstance(below, op.Union):
        return _through_union(plan, below)
    pushed, staying = [], []
    for part in split(plan.condition):
        if part.deterministic and part.references and (moved := input_of(below, part)):
            pushed.append(moved)
        else:
            staying.append(part)
    if not pushed:
        return plan
    return filtered(staying, below.with_children([filtered(pushed, below.children[0])]))


def _through_project(plan: Filter, project: op.Project) -> LogicalPlan:
    costly = {c.expr_id for c in project.columns if c.expr_id in plan.references and _is_expensive(c)}
    cheap, staying = partition(split(plan.condition), lambda part: costly.isdisjoint(part.references))
    condition = conjoin(cheap) if staying else plan.condition
    moved = condition and input_of(project, condition)
    if not moved or moved.size > MAX_PUSHED:
        return plan
    return filtered(staying, project.with_children([Filter(moved, project.child)]))


def _through_union(plan: Filter, union: op.Union) -> LogicalPlan:
    """Each input gets a copy of the filter, in terms of its own columns."""
    movable, staying = partition(split(plan.condition), lambda part: part.deterministic)
    if not movable:
        return plan

    def with_filter(child: LogicalPlan) -> LogicalPlan:
        renamed = by_position(union.output, child.output)
        return filtered((part.substitute(renamed) for part in movable), child)

    return filtered(staying, union.map_children(with_filter))


def _by_side(
    condition: Expression | None, join: Join, to_left: bool, to_right: bool
) -> tuple[LogicalPlan, LogicalPlan, list[Expression]]:
    """Filters each permitted side by the parts that read only that side. Also returns the other parts."""

    def reads_only(part: Expression, side: LogicalPlan) -> bool:
        return part.deterministic and part.references <= side.output_ids

    on_left, rest = partition(split(condition), lambda part: reads_only(part, join.left))
    on_right, rest = partition(rest, lambda part: reads_only(part, join.right))
    if not to_right:
        on_right, rest = [], on_right + rest
    if not to_left:
        on_left, rest = [], on_left + rest
    return filtered(on_left, join.left), filtered(on_right, join.right), rest


def _through_join(plan: Filter, join: Join) -> LogicalPlan:
    """A filter above a join may move to a side whose rows the join never fills with nulls."""
    is_inner = join.how in INNER_LIKE
    to_left, to_right = join.how not in PADS_LEFT, is_inner or join.how == "RightOuter"
    left, right, rest = _by_side(plan.condition, join, to_left, to_right)
    # For an inner join, WHERE and ON are the same, and in ON an equality can become a key.
    joined, staying = partition(
        rest, lambda part: is_inner and part.deterministic and not part.contains(Subquery)
    )
    if left is join.left and right is join.right and not joined:
        return plan
    return filtered(staying, join.copy(left=left, right=right, condition=conjoin([*joined, join.condition])))


def _condition_sides(join: Join) -> tuple[bool, bool]:
    """A join's own condition may move to a side whose unmatched rows are dropped."""
    to_left = join.how in (*INNER_LIKE, "LeftSemi", "RightOuter")
    to_right = join.how not in ("RightOuter", "FullOuter")
    return to_left, to_right


def _out_of_join_condition(join: Join) -> LogicalPlan:
    left, right, rest = _by_side(join.condition, join, *_condition_sides(join))
    if left is join.left and right is join.right:
        return join
    return join.copy(left=left, right=right, condition=conjoin(rest))


@rule(Join)
def push_extra_predicate_through_join(join: Join) -> LogicalPlan:
    """From (a > 1 AND x = 1) OR (a < 0 AND x = 2), the side that has `a` learns a > 1 OR a < 0."""
    usable = [
        part
        for part in split(join.condition)
        if part.deterministic and part.references and not part.contains(Subquery)
    ]

    def with_implied(side: LogicalPlan, allowed: bool) -> LogicalPlan:
        return filtered((implied(part, side.output_ids) for part in usable), side) if allowed else side

    to_left, to_right = _condition_sides(join)
    return join.with_children([with_implied(join.left, to_left), with_implied(join.right, to_right)])
