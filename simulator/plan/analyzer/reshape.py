"""Pivot and unpivot, in terms of simpler operators. Spark: PivotTransformer and UnpivotTransformer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from simulator.errors import AnalysisException
from simulator.functions.casts import cast
from simulator.functions.coercion import wider_type
from simulator.functions.evaluate import fold
from simulator.functions.literals import literal
from simulator.plan.analyzer.aggregates import aggregate
from simulator.plan.analyzer.checks import check_scalar
from simulator.plan.analyzer.names import UNASSIGNED
from simulator.plan.analyzer.projections import project
from simulator.plan.analyzer.resolver import Resolver
from simulator.plan.analyzer.windows import group_aggregates
from simulator.plan.compound import AggregateExpression
from simulator.plan.expressions import (
    Alias,
    Attribute,
    Expression,
    Literal,
    NamedExpression,
    Settings,
    attributes,
    references_of,
)
from simulator.plan.logical import Expand, LogicalPlan
from simulator.plan.types import BooleanType, NumericType, StringType
from simulator.plan.unresolved import (
    Pivot,
    Unpivot,
    UnresolvedExtractValue,
    UnresolvedFunction,
    UnresolvedStar,
)

if TYPE_CHECKING:
    from simulator.plan.analyzer.analyzer import Analyzer


def _pivot_values(
    resolver: Resolver, node: Pivot, column: Expression, settings: Settings
) -> tuple[list[Literal], list[str]]:
    """Each in the pivot column's type, and as the name of its new column."""
    values, labels = [], []
    for given in node.values:
        value = resolver.resolve(given)
        if not value.foldable:
            message = f"A pivot value must be a constant, and {value.sql} is not."
            raise AnalysisException("NON_LITERAL_PIVOT_VALUES", message, sqlstate="42K08")
        values.append(fold(cast(value, column.data_type, settings)))
        text = given.name if isinstance(given, Alias) else fold(cast(value, StringType(), settings)).value
        labels.append("null" if text is None else text)
    return values, labels


def pivot(analyzer: Analyzer, node: Pivot, child: LogicalPlan) -> LogicalPlan:
    resolver, settings = Resolver(analyzer, [child]), analyzer.settings
    column = resolver.resolve(node.column)
    if node.grouping is not None and any(given.contains(UnresolvedStar) for given in node.aggregates):
        message, hint = "The aggregates of a pivot cannot have a *.", "Use count(), or F.count(F.lit(1))."
        raise AnalysisException("INVALID_USAGE_OF_STAR_OR_REGEX", message, hint=hint, sqlstate="42000")
    aggregates = [resolver.named(expression) for expression in node.aggregates]
    for expression in aggregates:
        if not group_aggregates(expression):
            message = f"A pivot needs aggregates, and `{expression.name}` is not one."
            raise AnalysisException("_LEGACY_ERROR_TEMP_1006", message)
    used = references_of([column, *aggregates])
    others = [c for c in child.output if c.expr_id not in used]
    keys = [
        resolver.named(key)
        for key in resolver.expand_stars(others if node.grouping is None else node.grouping)
    ]
    values, labels = _pivot_values(resolver, node, column, settings)
    names = labels if len(aggregates) == 1 else [f"{label}_{a.name}" for label in labels for a in aggregates]
    if not all(isinstance(a.data_type, NumericType | BooleanType) for a in aggregates):
        cells = [
            _only_where(resolver, a, UnresolvedFunction("<=>", (column, v)))
            for v in values
            for a in aggregates
        ]
        return aggregate(analyzer, keys, [*keys, *_named(cells, names)], child)
    # Fixed-width results take two shuffles: one by the keys and the pivot column, and one to spread them.
    spread = column if isinstance(column, Attribute) else Alias.new(column, "__pivot_col")
    results = [
        a.copy(name=a.sql) if isinstance(given, Alias) else a
        for a, given in zip(aggregates, node.aggregates, strict=True)
    ]
    long = aggregate(analyzer, [*keys, spread], [*keys, spread, *results], child)
    *groups, spread = long.output[: len(keys) + 1]
    arrays = [
        Alias(
            UnresolvedFunction("pivotfirst", (spread, result, *values)),
            f"__pivot_{result.name} AS `{result.name}`",
            UNASSIGNED,
        )
        for result in long.output[len(keys) + 1 :]
    ]
    wide = aggregate(analyzer, groups, [*groups, *arrays], long)
    cells = [
        UnresolvedExtractValue(array, literal(i))
        for i in range(len(values))
        for array in wide.output[len(keys) :]
    ]
    return project(analyzer, [*groups, *_named(cells, names)], wide)


def _named(cells: Sequence[Expression], names: Sequence[str]) -> list[Alias]:
    return [Alias(cell, name, UNASSIGNED) for cell, name in zip(cells, names, strict=True)]


def _only_where(resolver: Resolver, expression: Expression, condition: Expression) -> Expression:
    """The aggregates see null in place of every row that belongs to another column."""

    def mask(part: Expression) -> Expression:
        if not isinstance(part, AggregateExpression):
            return part
        name, (first, *rest) = part.call.name, part.call.args
        args = [
            UnresolvedFunction("if", (condition, arg, Literal(None, arg.data_type)))
            if arg is first or not arg.foldable
            else arg
            for arg in (first, *rest)
        ]
        skips_nulls = name in ("first", "last", "first_value", "last_value")
        return resolver.resolve(
            UnresolvedFunction(
                name, tuple(args[:1] if skips_nulls else args), part.is_distinct, part.filter, skips_nulls
            )
        )

    return expression.transform_up(mask)


def unpivot(analyzer: Analyzer, node: Unpivot, child: LogicalPlan) -> LogicalPlan:
    resolver, settings = Resolver(analyzer, [child]), analyzer.settings
    ids, values = (
        [resolver.named(c) for c in resolver.expand_stars(given or ())] for given in (node.ids, node.values)
    )
    check_scalar([*ids, *values], "an unpivot")
    used = references_of([*ids, *values])
    others: list[NamedExpression] = [column for column in child.output if column.expr_id not in used]
    ids, values = others if node.ids is None else ids, others if node.values is None else values
    if not values:
        message = "An unpivot needs at least one column of values."
        raise AnalysisException("UNPIVOT_REQUIRES_VALUE_COLUMNS", message, sqlstate="428FT")
    types = list(dict.fromkeys(value.data_type for value in values))
    common = wider_type(types, settings, promote_strings=False)
    if common is None:
        found = ", ".join(data_type.sql for data_type in types)
        message, hint = (
            f"The values go into one column, and their types differ: {found}.",
            "Cast them to one type.",
        )
        raise AnalysisException("UNPIVOT_VALUE_DATA_TYPE_MISMATCH", message, hint=hint, sqlstate="42K09")
    kept = [resolver.resolve(column) for column in ids]
    rows = tuple(
        (*kept, literal(value.name), cast(resolver.resolve(value), common, settings)) for value in values
    )
    variable = Attribute.new(node.variable_name, StringType(), nullable=False)
    value = Attribute.new(node.value_name, common, any(value.nullable for value in values))
    return Expand(rows, (*attributes(ids), variable, value), child)
