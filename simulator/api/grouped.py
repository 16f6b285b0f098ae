"""`groupBy` and its kin, and the `GroupedData` that they return."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

from simulator.api.aggregate_dict import as_classic_reads
from simulator.api.arguments import insist, unpacked
from simulator.api.column import Column, call, expect, name_or_column, value_or_column
from simulator.api.dataframe_base import BaseDataFrame
from simulator.errors import (
    AnalysisException,
    NotSimulated,
    PySparkIndexError,
    PySparkTypeError,
    UnsupportedOperationException,
)
from simulator.functions.literals import hashable
from simulator.plan.analyzer import resolve_expression
from simulator.plan.analyzer.aggregates import check_ordinals
from simulator.plan.analyzer.names import as_ordinal, name_expression, select
from simulator.plan.analyzer.scope import Scope
from simulator.plan.expressions import Expression, Literal, SortOrder
from simulator.plan.logical import Deduplicate, LogicalPlan, Sort, limit
from simulator.plan.types import NumericType
from simulator.plan.unresolved import (
    AnalysisBarrier,
    GroupingSets,
    Pivot,
    UnresolvedAttribute,
    UnresolvedFunction,
)

if TYPE_CHECKING:
    from simulator.api.dataframe import DataFrame

type Keys = tuple[Expression, ...]


class GroupingMethods(BaseDataFrame):
    def groupBy(self, *cols: Any) -> GroupedData:
        return GroupedData(self._frame, "groupBy", self._keys(cols))

    groupby = groupBy

    def rollup(self, *cols: Any) -> GroupedData:
        keys = self._keys(cols)
        return GroupedData(self._frame, "rollup", keys, [keys[:kept] for kept in range(len(keys), -1, -1)])

    def cube(self, *cols: Any) -> GroupedData:
        keys = self._keys(cols)
        self._session.app.options.limits.check("plan_nodes", 2 ** len(keys))
        return GroupedData(
            self._frame, "cube", keys, [sum(kept, ()) for kept in product(*[((k,), ()) for k in keys])]
        )

    def groupingSets(self, groupingSets: Sequence[Sequence[Any]], *cols: Any) -> GroupedData:
        return GroupedData(
            self._frame, "groupingSets", self._keys(cols), [self._keys(s) for s in groupingSets]
        )

    def agg(self, *exprs: Any) -> DataFrame:
        return GroupedData(self._frame, "agg", ()).agg(*exprs)

    def _keys(self, cols: Sequence[Any]) -> Keys:
        if any(isinstance(column, int) and column < 1 for column in unpacked(cols)):
            raise PySparkIndexError("INDEX_NOT_POSITIVE", "Columns are counted from 1 here.")
        return tuple(name_or_column(self._column(c - 1) if isinstance(c, int) else c) for c in unpacked(cols))


def _numeric(function: str) -> Callable[..., DataFrame]:
    def method(self: GroupedData, *cols: str) -> DataFrame:
        for name in cols:
            expect(name, "cols", str)
        return self._aggregate([UnresolvedFunction(function, (column,)) for column in self._numbers(cols)])

    return method


class GroupedData:
    def __init__(
        self, frame: DataFrame, operation: str, keys: Keys, sets: Sequence[Keys] | None = None
    ) -> None:
        self._frame, self._operation, self._keys, self._sets = frame, operation, keys, sets
        self._pivot: tuple[Expression, Keys | None] | None = None

    avg = mean = _numeric("avg")
    max, min, sum = _numeric("max"), _numeric("min"), _numeric("sum")

    def count(self) -> DataFrame:
        return self.agg(call("count", 1).alias("count"))

    def agg(self, *exprs: Any) -> DataFrame:
        insist(bool(exprs), "agg needs at least one aggregate.")
        if len(exprs) == 1 and isinstance(exprs[0], dict):
            functions = exprs[0]
            if self._frame._session.compute.client.reorders_aggregate_dict:
                functions = as_classic_reads(functions)
            exprs = tuple(call(function, self._frame._column(name)) for name, function in functions.items())
        insist(all(isinstance(column, Column) for column in exprs), "Each aggregate must be a Column.")
        return self._aggregate([column._expression for column in exprs])

    def _numbers(self, names: Sequence[str]) -> list[Expression]:
        """Even Spark Connect reads the schema for this at once."""
        dataset, client = self._frame._dataset, self._frame._session.compute.client
        if not names:
            numeric = [c for c in dataset.output if isinstance(c.data_type, NumericType)]
            return [
                column if client.analyzes_early else UnresolvedAttribute((column.name,)) for column in numeric
            ]
        analyzed = dataset.analyzed()
        for name in names:
            data_type = resolve_expression(name_expression(name), analyzed, dataset.session).data_type
            if not isinstance(data_type, NumericType):
                message = f"This shortcut takes only numbers, and `{name}` is {data_type.sql}."
                hint = "Use agg(F.max(...)) and the like, or cast the column."
                if client.checks_numeric_columns:
                    raise PySparkTypeError("NOT_NUMERIC_COLUMNS", message, hint=hint)
                raise AnalysisException("_LEGACY_ERROR_TEMP_1323", message, hint=hint)
        return [name_expression(name) for name in names]

    def _aggregate(self, aggregates: Sequence[Expression]) -> DataFrame:
        if self._pivot:
            column, given = self._pivot

            def build(_: Scope, child: LogicalPlan) -> LogicalPlan:
                values = self._values_of(column, child) if given is None else given
                return Pivot(self._keys, column, values, tuple(aggregates), child)

            return self._frame._derive_from_schema(self._operation, build)
        keys = tuple(map(as_ordinal, self._keys))
        check_ordinals(keys, (part for column in aggregates for part in column.walk()))  # Even count("*").
        if self._sets and self._keys:
            keys = (GroupingSets(self._keys, tuple(self._sets)),)
        return self._frame._derive(
            select([*self._keys, *aggregates], self._frame._plan, keys), self._operation
        )

    def pivot(self, pivot_col: Column | str, values: Sequence[Any] | None = None) -> GroupedData:
        if self._pivot or self._sets is not None:
            kind = "REPEATED_CLAUSE" if self._pivot else "UNSUPPORTED_FEATURE.PIVOT_AFTER_GROUP_BY"
            raise UnsupportedOperationException(
                kind, "pivot must come directly after groupBy, and only once."
            )
        column = name_or_column(pivot_col)
        given = None if values is None else tuple(map(value_or_column, values))
        if given is None and self._frame._session.compute.client.analyzes_early:
            given = self._values_of(column, self._frame._plan)
        pivoted = GroupedData(self._frame, "pivot", self._keys)
        pivoted._pivot = column, given
        return pivoted

    def _values_of(self, column: Expression, child: LogicalPlan) -> Keys:
        """The new columns depend on the data, so a pivot with no list of values runs a query of its own."""
        session = self._frame._session
        most = int(session.conf.text("spark.sql.pivotMaxValues"))
        values = session.analyze(select([column], child))
        distinct = limit(most + 1, Deduplicate(values.output, AnalysisBarrier(values)))
        rows = self._frame._collect("pivot", Sort((SortOrder(column),), True, distinct), is_result=False)
        if len(rows) > most:
            message = f"The pivot column has more than {most:,} values, and each would become a column."
            raise AnalysisException("_LEGACY_ERROR_TEMP_1324", message, hint="Give pivot a list of values.")
        return tuple(Literal(hashable(row[0]), values.output[0].data_type) for row in rows)

    def applyInPandas(self, func: Callable[..., Any], schema: Any) -> DataFrame:
        from simulator.api.udf import apply_in_pandas

        return apply_in_pandas(self._frame, [Column(key) for key in self._keys], func, schema)

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("apply", "cogroup", "transformWithState")):
            raise NotSimulated(f"GroupedData.{name}")
        raise AttributeError(
            f"GroupedData has no attribute {name!r}. Aggregate first, with agg() or count()."
        )

    def __repr__(self) -> str:
        keys = ", ".join(str(key).lstrip("'") for key in self._keys)
        columns = [f"{name}: {data_type}" for name, data_type in self._frame.dtypes]
        more = f" ... {len(columns) - 2} more field{'s' * (len(columns) > 3)}" * (len(columns) > 2)
        kind = self._operation[0].upper() + self._operation[1:]
        value = f"[{', '.join(columns[:2])}{more}]"
        return f"GroupedData[grouping expressions: [{keys}], value: {value}, type: {kind}]"
