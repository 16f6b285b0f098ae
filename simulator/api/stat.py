"""Statistics of a DataFrame. Each is an ordinary query, built from other operators. Spark: StatFunctions."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from simulator.api.arguments import refused, unpacked
from simulator.api.column import Column, ColumnOrName, call, expect, name_or_column
from simulator.api.dataframe_base import BaseDataFrame
from simulator.errors import IllegalArgumentException, PySparkTypeError, PySparkValueError
from simulator.functions.xorshift import new_seed
from simulator.plan.analyzer import resolve_expression
from simulator.plan.analyzer.names import name_expression, select
from simulator.plan.analyzer.scope import Scope
from simulator.plan.expressions import Attribute, Literal
from simulator.plan.logical import Filter, LogicalPlan, limit
from simulator.plan.relations import OneRowRelation
from simulator.plan.types import ArrayType, DecimalType, DoubleType, NumericType, StringType
from simulator.plan.unresolved import AnalysisBarrier, UnresolvedFunction, UnresolvedStar

if TYPE_CHECKING:
    from simulator.api.dataframe import DataFrame


class StatMethods(BaseDataFrame):
    @property
    def stat(self) -> DataFrameStatFunctions:
        return DataFrameStatFunctions(self)

    def describe(self, *cols: Any) -> DataFrame:
        frame = self._frame.select(*cols) if unpacked(cols) else self._frame
        return frame._summary("describe", ["count", "mean", "stddev", "min", "max"])

    def summary(self, *statistics: Any) -> Self:
        default = ["count", "mean", "stddev", "min", "25%", "50%", "75%", "max"]
        return self._summary("summary", list(unpacked(statistics)) or default)

    def _summary(self, operation: str, statistics: list[str]) -> Self:
        """One aggregate makes a map of statistics for each column, and an explode gives each its row."""

        def build(scope: Scope, child: LogicalPlan) -> LogicalPlan:
            columns = [c for c in scope.columns if isinstance(c.data_type, NumericType | StringType)]
            maps = [_statistics_of(column, statistics).alias(column.name)._expression for column in columns]
            labels = call("explode", Column(Literal(tuple(statistics), ArrayType(StringType(), False))))
            if not maps:
                return select([labels.alias("summary")._expression], OneRowRelation(()))
            rows = self._session.analyze(
                select([UnresolvedStar(), labels.alias("summary")._expression], select(maps, child, keys=()))
            )
            *results, label = rows.output
            cells = [call("element_at", Column(c), Column(label)).alias(c.name)._expression for c in results]
            return select([label, *cells], AnalysisBarrier(rows))

        return self._derive_from_schema(operation, build)

    def corr(self, col1: str, col2: str, method: str | None = None) -> float:
        if method not in (None, "pearson"):
            raise PySparkValueError("VALUE_NOT_ALLOWED", "The only method of correlation is 'pearson'.")
        return self._of_pair("corr", "corr", col1, col2, math.nan)

    def cov(self, col1: str, col2: str) -> float:
        return self._of_pair("cov", "covar_samp", col1, col2, 0.0)

    def _of_pair(self, action: str, function: str, first: str, second: str, otherwise: float) -> float:
        """Unlike the SQL functions, these count a null as 0."""
        pair = [call("coalesce", self._as_double(name), 0.0) for name in (first, second)]
        result: float | None = self._collect(
            action, limit(1, select([call(function, *pair)._expression], self._plan))
        )[0][0]
        return otherwise if result is None else result

    def _as_double(self, name: str) -> Column:
        expect(name, "col", str)
        data_type = resolve_expression(
            name_expression(name), self._dataset.analyzed(), self._session
        ).data_type
        if not isinstance(data_type, NumericType):
            raise IllegalArgumentException(
                None, f"This statistic needs numbers, and `{name}` is {data_type.sql}."
            )
        return Column(name_expression(name)).cast(DoubleType())

    def approxQuantile(self, col: Any, probabilities: Sequence[float], relativeError: float) -> list[Any]:
        expect(col, "col", list, str, tuple)
        expect(probabilities, "probabilities", list, tuple)
        expect(relativeError, "relativeError", float, int)
        if not all(isinstance(p, float | int) and 0 <= p <= 1 for p in probabilities):
            raise PySparkTypeError("NOT_EXPECTED_TYPE", "Each probability must be a number from 0 to 1.")
        if relativeError < 0:
            raise PySparkValueError("NEGATIVE_VALUE", "`relativeError` cannot be negative.")
        accuracy = max(1, round(1 / max(relativeError, 1 / (2**31 - 1))))
        names = [col] if isinstance(col, str) else col
        # Each value gets a row of its own, so that one grouped aggregate serves all the columns.
        cells = call("posexplode", call("array", *map(self._as_double, names))).alias("position", "value")
        position, value = name_expression("position"), Column(name_expression("value"))
        numbers = Filter(
            (value.isNotNull() & ~value.isNaN())._expression, select([cells._expression], self._plan)
        )
        percentiles = call("percentile_approx", value, _doubles(probabilities), accuracy)._expression
        rows = self._collect("approxQuantile", select([position, percentiles], numbers, keys=[position]))
        found = {row[0]: row[1] for row in rows}
        quantiles: list[list[float]] = [found.get(position, []) for position in range(len(names))]
        return quantiles[0] if isinstance(col, str) else quantiles

    def crosstab(self, col1: str, col2: str) -> DataFrame:
        expect(col1, "col1", str)
        expect(col2, "col2", str)
        first, second = Column(name_expression(col1)), Column(name_expression(col2))
        rows = call("when", first.isNull(), "null", first.cast(StringType())).alias(f"{col1}_{col2}")
        columns = call(
            "when", second.isNull(), "null", call("regexp_replace", second.cast(StringType()), "`", "")
        )
        return self._frame.groupBy(rows).pivot(columns).count().fillna(0)

    def sampleBy(self, col: ColumnOrName, fractions: Mapping[Any, float], seed: int | None = None) -> Self:
        expect(fractions, "fractions", dict)
        if not all(0 <= fraction <= 1 for fraction in fractions.values()):
            raise IllegalArgumentException(None, "Each fraction must be between 0 and 1.")
        stratum = Column(name_or_column(col))
        branches = [part for key, fraction in fractions.items() for part in (stratum == key, float(fraction))]
        kept = call("rand", new_seed() if seed is None else int(seed)) < (
            call("when", *branches, 0.0) if branches else 0.0
        )
        return self._derive(Filter(kept._expression, self._plan), "sampleBy")


class DataFrameStatFunctions:
    def __init__(self, df: StatMethods) -> None:
        self.approxQuantile, self.corr, self.cov = df.approxQuantile, df.corr, df.cov
        self.crosstab, self.sampleBy = df.crosstab, df.sampleBy

    freqItems = refused("DataFrame.freqItems")


def _doubles(values: Sequence[float]) -> Column:
    return Column(Literal(tuple(map(float, values)), ArrayType(DoubleType(), False)))


def _statistics_of(attribute: Attribute, statistics: Sequence[str]) -> Column:
    column = Column(attribute)
    number = column.try_cast(DoubleType()) if attribute.data_type == StringType() else column
    ranked = number.cast(DoubleType()) if isinstance(attribute.data_type, DecimalType) else number
    percents = [name for name in statistics if re.fullmatch(r"[0-9.]+%", name)]
    percentiles = call(
        "percentile_approx", ranked, _doubles([float(name[:-1]) / 100 for name in percents]), 10_000
    )
    known = {name: call(name, column) for name in ("count", "approx_count_distinct", "min", "max")}
    known |= {"mean": call("avg", number), "stddev": call("stddev", number)}
    known["count_distinct"] = Column(UnresolvedFunction("count", (attribute,), is_distinct=True))
    known |= {name: call("get", percentiles, position) for position, name in enumerate(percents)}
    for name in statistics:
        if name.lower() not in known:
            raise IllegalArgumentException(
                None, f"There is no statistic {name!r}; some are {', '.join(known)}."
            )
    return call(
        "map", *(part for name in statistics for part in (name, known[name.lower()].cast(StringType())))
    )
