"""Computes fewer columns, in fewer steps."""

from collections import Counter
from collections.abc import Sequence

from simulator.plan import logical as op
from simulator.plan.compound import PythonUDF
from simulator.plan.expressions import (
    Alias,
    Attribute,
    Call,
    Expression,
    NamedExpression,
    aliases_in,
    by_position,
    references_of,
    unaliased,
)
from simulator.plan.logical import (
    Aggregate,
    Expand,
    Filter,
    Generate,
    Join,
    LogicalPlan,
    Project,
    Union,
    Window,
)
from simulator.plan.optimizer.build import inlined, narrowed, renumbered
from simulator.plan.optimizer.nested_columns import prune_nested_fields
from simulator.plan.optimizer.rule import rule


@rule(Project, Aggregate, Expand, Generate, Join, op.MapInPandas)
def column_pruning(plan: LogicalPlan) -> LogicalPlan:
    """Each operator tells the one below it which columns it reads."""
    match plan:
        case Project(_, child):
            return prune_nested_fields(plan.with_children([_pruned(child, plan.references)]))
        case Generate():
            return prune_nested_fields(plan)
        case Join(left, right, "LeftSemi" | "LeftAnti" | "ExistenceJoin"):
            return plan.with_children([left, narrowed(right, plan.references)])
        case Join():
            return plan
    return prune_nested_fields(plan.map_children(lambda child: narrowed(child, plan.references)))


def _pruned(plan: LogicalPlan, needed: frozenset[int]) -> LogicalPlan:
    if plan.output_ids <= needed and not isinstance(plan, Generate):
        return plan
    kept = [position for position, column in enumerate(plan.output) if column.expr_id in needed]
    match plan:
        case Project(columns) | Aggregate(columns=columns):
            return plan.copy(columns=tuple(columns[i] for i in kept))
        case Expand(projections, columns, child):
            rows = tuple(tuple(row[i] for i in kept) for row in projections)
            return Expand(rows, tuple(columns[i] for i in kept), child)
        case Union():
            return plan.map_children(lambda child: Project(tuple(child.output[i] for i in kept), child))
        case Generate(generator, child=child):
            child = narrowed(child, needed | generator.references)
            unrequired = tuple(column for column in child.output if column.expr_id not in needed)
            same = child is plan.child and unrequired == plan.unrequired
            return plan if same else plan.copy(child=child, unrequired=unrequired)
        case Window(columns) if not all(column.expr_id in needed for column in columns):
            columns = tuple(column for column in columns if column.expr_id in needed)
            return plan.copy(columns=columns) if columns else plan.child
        case op.SetOperation() | op.Distinct() | op.MapInPandas():
            return plan  # Every column decides which rows come out.
        case Filter(_, op.Relation()):  # The filter would only be pushed back under the projection.
            return plan
    return plan.map_children(lambda child: narrowed(child, needed | plan.references))


@rule(Project, order="up", over=[Filter])
def remove_project_before_filter(plan: Project) -> LogicalPlan:
    """Pruning puts a projection under each filter, where it would stop the filter from moving down."""
    match plan.child:
        case Filter(condition, Project(columns, child)) if all(type(c) is Attribute for c in columns):
            return plan.with_children([Filter(condition, child)])
    return plan


def is_cheap(expression: Expression) -> bool:
    if isinstance(expression, Call) and expression.name in ("getfield", "getitem"):
        return all(map(is_cheap, expression.args))
    # A UDF is not cheap, but however often one operator names it, it runs once.
    return isinstance(expression, Attribute | PythonUDF) or expression.foldable


_BUILDERS = ("struct", "named_struct", "array", "map")


def _can_inline(upper: Sequence[NamedExpression], values: dict[int, Expression]) -> bool:
    """Not if that would compute something twice."""
    uses = Counter[int]()

    def count(expression: Expression) -> None:
        match expression:
            case Call("getfield" | "getitem", (Attribute(expr_id=built), *keys)) if not references_of(keys):
                value = values.get(built)
                if isinstance(value, Call) and value.name in _BUILDERS and value.deterministic:
                    return  # Only the part that is taken out will be left of it.
        if not values.keys().isdisjoint(expression.references):
            if isinstance(expression, Attribute):
                uses[expression.expr_id] += 1
            for child in expression.children:
                count(child)

    for column in upper:
        if not values.keys().isdisjoint(column.references):
            count(column)
    return all(values[key].deterministic and (n == 1 or is_cheap(values[key])) for key, n in uses.items())


@rule(Project, order="up")
def collapse_project(plan: Project) -> LogicalPlan:
    """Project(b + 1, Project(a * 2 AS b, t)) -> Project(a * 2 + 1, t)"""
    match plan.child:
        case Project(columns) | Aggregate(columns=columns):
            values = aliases_in(columns)
            if _can_inline(plan.columns, values) and not (type(plan.child) is Aggregate and plan.subqueries):
                return plan.child.copy(columns=inlined(plan.columns, values))
        case op.Repartition(child=Project(columns) as lower) | op.Sample(child=Project(columns) as lower):
            renames = len(columns) == len(plan.columns) and all(
                unaliased(new) == old.attribute for new, old in zip(plan.columns, columns, strict=True)
            )
            if renames:
                return plan.child.with_children(
                    [lower.copy(columns=inlined(plan.columns, aliases_in(columns)))]
                )
    return plan


@rule(Project, over=[Union, op.LocalLimit, op.Offset])
def push_projection_down(plan: Project) -> LogicalPlan:
    """Spark: PushProjectionThroughUnion and PushProjectionThroughLimitAndOffset."""
    if not all(column.deterministic for column in plan.computed):
        return plan
    match plan.child:
        case Union() as union if not plan.subqueries:
            return _into_union(plan, union)
        case op.GlobalLimit(rows, op.LocalLimit(_, child)):
            return op.limit(rows, plan.with_children([child]))
        case op.LocalLimit(child=child) | op.Offset(child=child):
            return plan.child.with_children([plan.with_children([child])])
    return plan


def _into_union(plan: Project, union: Union) -> LogicalPlan:
    """The first input keeps the ids, as a union's columns are those of its first input."""
    if len(plan.output_ids) < len(plan.output):  # The inputs may differ in a column that is listed twice.
        return plan

    def onto(other: LogicalPlan) -> LogicalPlan:
        renamed = by_position(union.output, other.output)
        columns = tuple(renumbered(c) if isinstance(c, Alias) else c for c in plan.columns)
        return Project(columns, other).map_expressions(lambda column: column.substitute(renamed))

    first, *others = union.inputs
    return Union((plan.with_children([first]), *map(onto, others)))


@rule(Project, Window, order="up")
def remove_noop_operators(plan: Project | Window) -> LogicalPlan:
    if isinstance(plan, Window):
        return plan if plan.columns else plan.child
    return plan.child if are_just(plan.columns, plan.child.output) else plan


def are_just(columns: Sequence[NamedExpression], inputs: Sequence[Attribute]) -> bool:
    """Whether projecting these columns would give the inputs back as they are."""
    return len(columns) == len(inputs) and all(
        isinstance(new, Attribute) and new.expr_id == old.expr_id
        for new, old in zip(columns, inputs, strict=True)
    )
