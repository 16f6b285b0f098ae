"""Scalar subqueries that aggregate the same rows become one. Spark: MergeScalarSubqueries."""

from collections import defaultdict

from simulator.functions.resolve import extract_value, resolve_call
from simulator.plan.compound import Subquery
from simulator.plan.expressions import (
    Alias,
    Attribute,
    Expression,
    Literal,
    NamedExpression,
    Settings,
    by_position,
    distinct,
    references_of,
)
from simulator.plan.logical import Aggregate, LogicalPlan, Project
from simulator.plan.optimizer.build import narrowed
from simulator.plan.optimizer.rule import rule
from simulator.plan.optimizer.subqueries import map_subqueries
from simulator.plan.types import StringType


def _source(plan: LogicalPlan) -> LogicalPlan | None:
    match plan:
        case Aggregate((), (_,), Project(columns, child)) if all(isinstance(c, Attribute) for c in columns):
            return child
        case Aggregate((), (_,), child):
            return child
    return None


@rule(order="whole")
def merge_scalar_subqueries(root: LogicalPlan) -> LogicalPlan:
    groups: dict[object, list[tuple[Subquery, LogicalPlan]]] = defaultdict(list)
    for node in reversed(list(root.walk())):
        for subquery in node.subqueries:
            if (source := _source(subquery.plan)) and subquery.plan.deterministic:
                groups[source.canonical].append((subquery, source))
    values: dict[int, Expression] = {}
    for group in groups.values():
        values |= _merged(group)
    if not values:
        return root
    return root.transform_up(lambda node: map_subqueries(node, lambda s: values.get(s.expr_id, s)))


def _merged(group: list[tuple[Subquery, LogicalPlan]]) -> dict[int, Expression]:
    """Each subquery becomes a field of one struct."""
    shared = group[0][1]
    wanted = [
        s.plan.expressions[0].substitute(by_position(source.output, shared.output)) for s, source in group
    ]
    columns = tuple(column for column in distinct(wanted) if isinstance(column, NamedExpression))
    if len(columns) < 2 or len({column.name for column in columns}) < len(columns):
        return {}
    names = {column.canonical: Literal(column.name, StringType()) for column in columns}
    fields = [part for column in columns for part in (names[column.canonical], column.attribute)]
    struct = Alias.new(resolve_call("named_struct", fields, Settings()), "mergedValue")
    plan = Project((struct,), Aggregate((), columns, narrowed(shared, references_of(columns))))
    return {
        subquery.expr_id: extract_value(subquery.copy(plan=plan), names[column.canonical], Settings())
        for (subquery, _), column in zip(group, wanted, strict=True)
    }
