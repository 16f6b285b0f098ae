"""Passes `s.a` on instead of the whole struct `s`. Spark: NestedColumnAliasing."""

from collections.abc import Sequence

from simulator.functions.resolve import resolve_call
from simulator.plan import logical as op
from simulator.plan.compound import AggregateExpression, LambdaVariable
from simulator.plan.expressions import (
    Alias,
    Attribute,
    Call,
    Expression,
    NamedExpression,
    distinct,
    references_of,
)
from simulator.plan.logical import Generate, LogicalPlan, Project
from simulator.plan.optimizer.build import replaced
from simulator.plan.types import ArrayType, DataType, StructType

_SHAPES_ONLY = (op.Repartition, op.RepartitionByExpression, op.RebalancePartitions, op.Sample, op.Sort,
                op.LocalLimit, op.GlobalLimit, op.Join, op.Window)  # fmt: skip


def prune_nested_fields(plan: LogicalPlan) -> LogicalPlan:
    match plan:
        case Project(columns, Generate() as below):
            expressions = [*columns, below.generator]
            result = _through(plan, _partly_read(expressions, below.child.output), below)
            return _explode_one_field(plan, below) if result is plan else result
        case Project(columns, below) if isinstance(below, _SHAPES_ONLY):
            inputs = [column for child in below.children for column in child.output]
            return _through(plan, _partly_read([*columns, *below.expressions], inputs), below)
        case Generate(generator):
            return _extracting(plan, _partly_read([generator], plan.unrequired))
        case op.Aggregate() | op.Expand():
            return _extracting(plan, _partly_read(plan.expressions, plan.child.output))
    return plan


def _leaves(data_type: DataType) -> int:
    parts = data_type.parts()
    return sum(_leaves(part) for _, part, _ in parts) if parts else 1


def _partly_read(expressions: Sequence[Expression], columns: Sequence[Attribute]) -> list[Alias]:
    """The fields that are read, of each column that has others."""
    nested = [column for column in columns if column.data_type.parts()]
    if not nested:
        return []
    fields, whole = _fields_and_columns(expressions)
    aliases = []
    for column in nested:
        own = distinct(field for field in fields if column.expr_id in field.references)
        known = {field.canonical for field in own}
        own = [f for f in own if not any(part.canonical in known for part in f.children[0].walk())]
        if column.expr_id not in whole and sum(_leaves(f.data_type) for f in own) < _leaves(column.data_type):
            aliases += [Alias.new(field, f"_extract_{field.sql.rpartition('.')[2]}") for field in own]
    return aliases


def _fields_and_columns(expressions: Sequence[Expression]) -> tuple[list[Expression], set[int]]:
    """The struct fields that they read, and the ids of the columns that they read whole."""
    fields: list[Expression] = []
    whole: set[int] = set()
    waiting = list(reversed(expressions))
    while waiting:
        expression = waiting.pop()
        if isinstance(expression, Attribute):
            whole.add(expression.expr_id)
        elif _is_field_of_a_column(expression):
            fields.append(expression)
        else:
            waiting += reversed(expression.children)
    return fields, whole


def _is_field_of_a_column(expression: Expression) -> bool:
    match expression:
        case Call("getfield", (Attribute() | Call("getfield" | "getitem"),)):
            return len(expression.references) == 1 and not expression.contains(
                AggregateExpression, LambdaVariable
            )
    return False


def _reading[P: LogicalPlan](plan: P, aliases: Sequence[Alias]) -> P:
    values: dict[object, Expression] = {alias.canonical: alias.attribute for alias in aliases}
    return plan.map_expressions(lambda expression: replaced(expression, values))


def _extracting(plan: LogicalPlan, aliases: Sequence[Alias]) -> LogicalPlan:
    """The operator over inputs that have the fields in the places of their columns."""

    def extract(child: LogicalPlan) -> LogicalPlan:
        parts: list[Sequence[NamedExpression]] = [
            [a for a in aliases if column.expr_id in a.references] or [column] for column in child.output
        ]
        return Project(tuple(column for part in parts for column in part), child)

    if not aliases:
        return plan
    result = _reading(plan, aliases).map_children(extract)
    if isinstance(result, Generate):
        gone = references_of(aliases)
        kept = [column for column in result.unrequired if column.expr_id not in gone]
        only_for_it = [a.attribute for a in aliases if a.references <= references_of(result.unrequired)]
        return result.copy(unrequired=(*kept, *only_for_it))
    return result


def _through(project: LogicalPlan, aliases: Sequence[Alias], below: LogicalPlan) -> LogicalPlan:
    return _reading(project, aliases).with_children([_extracting(below, aliases)]) if aliases else project


def _explode_one_field(project: Project, below: Generate) -> LogicalPlan:
    """explode(items).a -> explode(items.a). Spark does this only if a single field is read."""
    item = below.generated[-1]
    match below.generator, _partly_read(project.columns, [item]):
        case Call("explode" | "posexplode", (array,)) as generator, [Alias(field)]:
            pass
        case _:
            return project
    steps = [part for part in field.walk() if isinstance(part, Call)][::-1]
    if not isinstance(array.data_type, ArrayType) or not all(
        step.name == "getfield" and isinstance(step.args[0].data_type, StructType) for step in steps
    ):
        return project
    for step in steps:
        array = step.copy(args=(array,), data_type=ArrayType(step.data_type))
    item = item.copy(data_type=field.data_type, nullable=True)
    exploded = resolve_call(generator.name, [array], generator.settings)
    pruned = below.copy(generator=exploded, generated=(*below.generated[:-1], item))
    return project.map_expressions(lambda e: replaced(e, {field.canonical: item})).with_children([pruned])
