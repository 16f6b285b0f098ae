"""The DataFrame methods that choose, add or rename columns. Each becomes a `Project`."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from simulator.api.arguments import insist, unpacked
from simulator.api.column import Column, ColumnOrName, expect, name_or_column, names_or_columns
from simulator.api.dataframe_base import BaseDataFrame
from simulator.errors import AnalysisException
from simulator.functions.casts import can_cast
from simulator.plan.analyzer import resolve_expression
from simulator.plan.analyzer.names import UNASSIGNED, DatasetColumn, UnresolvedRegex, select
from simulator.plan.analyzer.notes import occurrences
from simulator.plan.analyzer.scope import Scope, unresolved
from simulator.plan.expressions import Alias, Attribute, Expression, Literal
from simulator.plan.logical import LogicalPlan, SubqueryAlias
from simulator.plan.types import StringType, StructField, StructType
from simulator.plan.unresolved import ToDF, Unpivot, UnresolvedAttribute


class ColumnMethods(BaseDataFrame):
    def select(self, *cols: Any) -> Self:
        return self._derive(select(names_or_columns(cols), self._plan), "select")

    def selectExpr(self, *expr: Any) -> Self:
        for text in unpacked(expr):
            expect(text, "expr", str)
        return self._derive(select(map(self._parse, unpacked(expr)), self._plan), "selectExpr")

    def withColumn(self, colName: str, col: Column) -> Self:
        expect(col, "col", Column)
        return self._with_columns({colName: col}, "withColumn")

    def withColumns(self, colsMap: Mapping[str, ColumnOrName], /) -> Self:
        expect(colsMap, "colsMap", dict)
        return self._with_columns(colsMap, "withColumns")

    def _with_columns(self, columns: Mapping[str, ColumnOrName], operation: str) -> Self:
        for name in columns:
            expect(name, "colName", str)
        aliases = [Alias(name_or_column(column), name, UNASSIGNED) for name, column in columns.items()]

        def build(scope: Scope, child: LogicalPlan) -> LogicalPlan:
            new = {scope.fold(alias.name): alias for alias in aliases}
            if len(new) < len(aliases):
                message = f"Two of these names differ only in case: {', '.join(columns)}."
                raise AnalysisException("COLUMN_ALREADY_EXISTS", message, sqlstate="42711")
            kept = map(new.get, scope.names, scope.columns, strict=True)
            return select([*kept, *(alias for key, alias in new.items() if key not in scope.names)], child)

        return self._derive_from_schema(operation, build)

    def withColumnRenamed(self, existing: str, new: str) -> Self:
        return self._renamed({existing: new}, "withColumnRenamed")

    def withColumnsRenamed(self, colsMap: Mapping[str, str]) -> Self:
        expect(colsMap, "colsMap", dict)
        return self._renamed(dict(colsMap), "withColumnsRenamed")

    def _renamed(self, names: Mapping[str, str], operation: str) -> Self:
        for name in (*names, *names.values()):
            expect(name, "colName", str)

        def build(scope: Scope, child: LogicalPlan) -> LogicalPlan:
            def renamed(column: Attribute) -> Expression:
                result: Attribute | Alias = column
                for old, new in names.items():  # In turn, so a to b and then b to c gives c.
                    if scope.fold(old) == scope.fold(result.name):
                        result = Alias(column, new, UNASSIGNED)
                return result

            changed = {column.expr_id: renamed(column) for old in names for column in scope.named(old)}
            return select([changed.get(c.expr_id, c) for c in scope.columns], child) if changed else child

        return self._derive_from_schema(operation, build)

    def drop(self, *cols: ColumnOrName) -> Self:
        for column in cols:
            expect(column, "cols", Column, str)

        def build(scope: Scope, child: LogicalPlan) -> LogicalPlan:
            dropped = {found.expr_id for column in cols for found in self._meant_by(column, scope, child)}
            kept = [column for column in scope.columns if column.expr_id not in dropped]
            return child if len(kept) == len(scope.columns) else select(kept, child)

        return self._derive_from_schema("drop", build)

    def _meant_by(self, column: ColumnOrName, scope: Scope, child: LogicalPlan) -> Sequence[Attribute]:
        """Dropping a column that is not there is no error."""
        if isinstance(column, str):
            return scope.named(column)
        match column._expression:
            case DatasetColumn(bound):
                return [bound]
            case UnresolvedAttribute(_, plan_id) as name:
                analyzed = self._session.analyze(child)
                try:
                    found = resolve_expression(name, analyzed, self._session)
                except AnalysisException as error:
                    is_foreign = plan_id is not None and not occurrences([analyzed], plan_id)
                    if is_foreign or "AMBIGUOUS" in str(error.condition):
                        raise
                else:
                    return [found] if isinstance(found, Attribute) else []
        return []

    def toDF(self, *cols: str) -> Self:
        for name in cols:
            expect(name, "cols", str)
        return self._derive(ToDF(cols, self._plan) if cols else self._plan, "toDF")

    def to(self, schema: StructType) -> Self:
        from simulator.plan.analyzer.structs import conform

        expect(schema, "schema", StructType)

        def matched(field: StructField, scope: Scope) -> Expression:
            found = scope.find([field.name])
            if not found:
                if not field.nullable:
                    raise unresolved([field.name], scope.columns)
                return Alias(Literal(None, field.dataType), field.name, UNASSIGNED)
            column = found[0]
            if column.nullable and not field.nullable:
                message = f"`{field.name}` can be null, and the new schema says that it cannot."
                raise AnalysisException("NULLABLE_COLUMN_OR_FIELD", message, sqlstate="42000")
            if column.data_type == field.dataType:
                return column
            is_nested = column.data_type.parts() and type(column.data_type) is type(field.dataType)
            if column.data_type == StringType() or not (
                is_nested or can_cast(column.data_type, field.dataType, True)
            ):
                message = (
                    f"`{field.name}` is {column.data_type.sql}, which to() cannot make {field.dataType.sql}."
                )
                raise AnalysisException(
                    "INVALID_COLUMN_OR_FIELD_DATA_TYPE", message, hint="Use cast.", sqlstate="42000"
                )
            return Alias(conform(column, field.dataType, scope.fold), field.name, UNASSIGNED)

        return self._derive_from_schema(
            "to", lambda scope, child: select([matched(f, scope) for f in schema], child)
        )

    def alias(self, alias: str) -> Self:
        insist(isinstance(alias, str), "An alias must be a string.")
        return self._derive(SubqueryAlias((alias,), self._plan), "alias")

    def colRegex(self, colName: str) -> Column:
        expect(colName, "colName", str)
        is_pattern = colName.startswith("`") and colName.endswith("`")
        return Column(UnresolvedRegex(colName[1:-1])) if is_pattern else self._column(colName)

    def unpivot(self, ids: Any, values: Any, variableColumnName: str, valueColumnName: str) -> Self:
        insist(ids is not None, "unpivot needs its ids, which may be an empty list.")
        given = None if values is None else names_or_columns([values])
        plan = Unpivot(names_or_columns([ids]), given, variableColumnName, valueColumnName, self._plan)
        return self._derive(plan, "unpivot")

    melt = unpivot
