"""Drops an alias that gives a column the name that it has. Spark: RemoveRedundantAliases."""

from simulator.plan.expressions import Alias, Attribute, Expression
from simulator.plan.logical import Aggregate, Join, LogicalPlan, Project, Union
from simulator.plan.optimizer.rule import rule
from simulator.plan.tree import identity


@rule(Project, Aggregate, order="whole")
def remove_redundant_aliases(root: LogicalPlan, keep: frozenset[int] = frozenset()) -> LogicalPlan:
    """`a AS a` -> a. The operators above must then read the old id, so this rule walks by itself."""
    if not any(_is_redundant(column) for node in root.walk() for column in node.computed):
        return root
    done: dict[tuple[int, frozenset[int], bool], LogicalPlan] = {}

    def visit(plan: LogicalPlan, taken: frozenset[int], under_union: bool) -> LogicalPlan:
        """`taken` has the ids that must neither vanish nor appear."""
        key = identity(plan), taken, under_union
        if key not in done:
            result = _reading_new_ids(plan, visit_children(plan, taken, under_union))
            if isinstance(result, Project | Aggregate):
                result = _without_aliases(result, taken, under_union)
            done[key] = result
        return done[key]

    def visit_children(plan: LogicalPlan, taken: frozenset[int], under_union: bool) -> LogicalPlan:
        if isinstance(plan, Join):  # The alias may be all that tells the two sides of a self join apart.
            left = visit(plan.left, taken | plan.right.output_ids, under_union)
            return plan.with_children([left, visit(plan.right, taken | left.output_ids, under_union)])
        if plan.subqueries:  # Their conditions name the input's ids.
            return plan.map_children(lambda child: visit(child, taken | child.output_ids, under_union))
        return plan.map_children(lambda child: visit(child, taken, under_union or isinstance(plan, Union)))

    return visit(root, keep, under_union=False)


def _is_redundant(column: Expression) -> bool:
    return (
        isinstance(column, Alias) and isinstance(column.child, Attribute) and column.child.name == column.name
    )


def _reading_new_ids(before: LogicalPlan, after: LogicalPlan) -> LogicalPlan:
    """`after` has the new children, and expressions that still name the columns of the old ones."""
    renamed = {
        old.expr_id: new
        for old_child, new_child in zip(before.children, after.children, strict=True)
        for old, new in zip(old_child.output, new_child.output, strict=True)
        if old.expr_id != new.expr_id
    }
    return after.map_expressions(lambda expression: expression.substitute(renamed)) if renamed else after


def _without_aliases(plan: Project | Aggregate, taken: frozenset[int], under_union: bool) -> LogicalPlan:
    columns, listed = list(plan.columns), set(plan.output_ids)
    for position, column in enumerate(columns):
        if not _is_redundant(column) or column.expr_id in taken or column.references & taken:
            continue
        if under_union and column.references & listed:
            continue  # Two columns of one id would pass for equal in the other inputs too.
        columns[position] = column.collect(Attribute)[0]
        listed |= column.references
    return plan if tuple(columns) == plan.columns else plan.copy(columns=tuple(columns))
