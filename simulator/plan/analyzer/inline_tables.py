"""SQL's VALUES: the rows are worked out at once, on the driver. Spark: ResolveInlineTables."""

from typing import TYPE_CHECKING

import polars as pl

from simulator.errors import AnalysisException, ParseException
from simulator.functions.casts import cast
from simulator.functions.coercion import wider_type
from simulator.functions.evaluate import fold
from simulator.functions.values import from_python
from simulator.plan.analyzer.resolver import Resolver
from simulator.plan.expressions import Alias, Attribute, Expression, Literal, Settings
from simulator.plan.logical import LogicalPlan, Project, Union
from simulator.plan.relations import LocalRelation, LocalRows, OneRowRelation
from simulator.plan.unresolved import UnresolvedInlineTable

if TYPE_CHECKING:
    from simulator.plan.analyzer.analyzer import Analyzer


def inline_table(analyzer: Analyzer, table: UnresolvedInlineTable) -> LogicalPlan:
    resolver, settings = Resolver(analyzer, []), analyzer.settings
    for number, row in enumerate(table.rows, 1):
        if len(row) != len(table.names):
            message = f"Row {number} of VALUES has {len(row)} values for {len(table.names)} columns."
            raise ParseException("INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH", message, sqlstate="42000")
    output: list[Attribute] = []
    columns: list[list[Expression]] = []
    for name, cells in zip(table.names, zip(*table.rows, strict=True), strict=True):
        values = [resolver.resolve(cell) for cell in cells]
        common = wider_type(list(dict.fromkeys(v.data_type for v in values)), settings, promote_strings=False)
        if common is None:
            message = f"The values of the column `{name}` have no type in common."
            raise ParseException(
                "INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE", message, sqlstate="42000"
            )
        if not all(value.deterministic for value in values):
            message = f"VALUES takes constants, and the column `{name}` has something else."
            raise AnalysisException(
                "INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE", message, sqlstate="42000"
            )
        output.append(Attribute.new(name, common, any(value.nullable for value in values)))
        columns.append(
            [
                Literal(None, common) if v == Literal(None, v.data_type) else cast(v, common, settings)
                for v in values
            ]
        )
    if not all(value.foldable for values in columns for value in values):
        # current_timestamp() has no value until the query runs.
        rows = [
            Project(tuple(map(Alias.new, row, table.names, strict=True)), OneRowRelation(()))
            for row in zip(*columns, strict=True)
        ]
        return Union(tuple(rows)) if len(rows) > 1 else rows[0]
    series = [
        from_python([fold(value).value for value in values], column.data_type, Settings()).alias(column.key)
        for column, values in zip(output, columns, strict=True)
    ]
    return LocalRelation(tuple(output), LocalRows(pl.DataFrame(series)))
