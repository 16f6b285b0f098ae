"""Short ways to build the nodes that rules put into a plan."""

from collections.abc import Callable, Iterable, Mapping

from simulator.functions.registry import lookup
from simulator.functions.resolve import resolve_call
from simulator.plan.compound import AggregateExpression
from simulator.plan.conditions import conjoin
from simulator.plan.expressions import (
    Alias,
    Attribute,
    Call,
    Expression,
    Literal,
    NamedExpression,
    Settings,
    unaliased,
)
from simulator.plan.logical import Filter, LogicalPlan, Project
from simulator.plan.types import DataType


def call(name: str, data_type: DataType, *args: Expression) -> Call:
    """For arguments whose types fit already."""
    return Call(lookup(name), args, data_type)


def aggregate_call(
    name: str, child: Expression, *, only: Expression | None = None, ignore_nulls: bool = False
) -> AggregateExpression:
    resolved = resolve_call(name, [child], Settings(), filter=only, ignore_nulls=ignore_nulls)
    assert isinstance(resolved, AggregateExpression)
    return resolved


def null_of(expression: Expression) -> Literal:
    return Literal(None, expression.data_type)


def filtered(conditions: Iterable[Expression | None], child: LogicalPlan) -> LogicalPlan:
    """The child under a Filter, or by itself if there is no condition."""
    condition = conjoin(conditions)
    return Filter(condition, child) if condition else child


def narrowed(child: LogicalPlan, needed: frozenset[int]) -> LogicalPlan:
    """The child with only the columns that have these ids."""
    if child.output_ids <= needed:
        return child
    return Project(tuple(column for column in child.output if column.expr_id in needed), child)


def named_like(column: NamedExpression, value: Expression) -> NamedExpression:
    """`value` under the column's name and id, so that the operators above still find it."""
    if isinstance(value, Attribute) and value.expr_id == column.expr_id:
        return value
    return Alias(value, column.name, column.expr_id, column.qualifier)


def inlined(
    columns: Iterable[NamedExpression], values: Mapping[int, Expression]
) -> tuple[NamedExpression, ...]:
    """Substitutes inside a list of columns, which keep their names and ids."""
    result = list(columns)
    for position, column in enumerate(result):
        if not values.keys().isdisjoint(column.references):
            result[position] = named_like(column, unaliased(column).substitute(values))
    return tuple(result)


def renumbered(column: NamedExpression) -> Alias:
    return Alias.new(unaliased(column), column.name)


def replaced(expression: Expression, values: Mapping[object, Expression]) -> Expression:
    """Replaces the largest parts whose `canonical` is a key of `values`."""
    if not isinstance(expression, Alias) and expression.canonical in values:
        return values[expression.canonical]
    return expression.map_children(lambda child: replaced(child, values))


def partition[T](items: Iterable[T], test: Callable[[T], object]) -> tuple[list[T], list[T]]:
    """Those that pass, and those that do not."""
    passed: list[T] = []
    failed: list[T] = []
    for item in items:
        (passed if test(item) else failed).append(item)
    return passed, failed
