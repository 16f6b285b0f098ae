"""When one DataFrame feeds both sides of a join, the right side's columns get new ids.

Spark: DeduplicateRelations, which copies the whole side. Here only the operators that the clashing
columns pass through are copied, so a plan that doubles in a loop goes on sharing the rest.
"""

from collections.abc import Mapping, Set

from simulator.plan.analyzer.notes import notes, visible_ids
from simulator.plan.compound import OuterReference, Subquery
from simulator.plan.expressions import Attribute, Expression, NamedExpression, new_expr_id
from simulator.plan.logical import LogicalPlan, Relation, Union


def apart_from(left: LogicalPlan, right: LogicalPlan) -> LogicalPlan:
    ids = visible_ids(right)
    return with_new_ids(right, frozenset[int]().union(*[ids & node.output_ids for node in left.walk()]))


def with_new_ids(plan: LogicalPlan, ids: Set[int]) -> LogicalPlan:
    return _renew(plan, ids)[0]


def _renew(plan: LogicalPlan, ids: Set[int]) -> tuple[LogicalPlan, dict[int, int]]:
    if not ids:
        return plan, {}
    children, new_ids = list(plan.children), dict[int, int]()
    for position, child in enumerate(children[:1] if isinstance(plan, Union) else children):
        children[position], changed = _renew(child, ids & visible_ids(child))
        new_ids |= changed
    made_here = plan.output_ids if isinstance(plan, Relation) else ids - new_ids.keys()
    new_ids |= {old: new_expr_id() for old in sorted(made_here)}

    def renewed(columns: tuple[Attribute, ...]) -> tuple[Attribute, ...]:
        return tuple([c.copy(expr_id=new_ids[c.expr_id]) if c.expr_id in new_ids else c for c in columns])

    copy = plan.with_children(children).transform_expressions(lambda e: _with_ids(e, new_ids))
    notes(copy).hidden = renewed(notes(plan).hidden)
    notes(copy).datasets = {plan_id: renewed(output) for plan_id, output in notes(plan).datasets.items()}
    return copy, {old: new_ids[old] for old in new_ids.keys() & visible_ids(plan)}


def _with_ids(expression: Expression, new_ids: Mapping[int, int]) -> Expression:
    def outer(part: Expression) -> Expression:
        if isinstance(part, OuterReference) and part.column.expr_id in new_ids:
            return OuterReference(part.column.copy(expr_id=new_ids[part.column.expr_id]))
        return part

    if isinstance(expression, NamedExpression) and expression.expr_id in new_ids:
        return expression.copy(expr_id=new_ids[expression.expr_id])
    if isinstance(expression, Subquery) and expression.outer:
        return expression.copy(plan=expression.plan.transform_up(lambda p: p.transform_expressions(outer)))
    return expression
