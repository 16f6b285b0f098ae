"""What every DataFrame method stands on: the plan, the schema, and how to derive a new DataFrame."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn, Self, cast

import polars as pl

from simulator.api.arguments import insist
from simulator.api.column import Column
from simulator.api.row import Row, make_rows
from simulator.errors import PySparkPicklingError
from simulator.functions.values import to_python
from simulator.plan.analyzer.analyzer import name_folding
from simulator.plan.analyzer.scope import Scope
from simulator.plan.expressions import Attribute, Expression
from simulator.plan.logical import LogicalPlan
from simulator.plan.types import StructField, StructType
from simulator.plan.unresolved import AnalysisBarrier, Deferred

if TYPE_CHECKING:
    from simulator.api.dataframe import DataFrame
    from simulator.api.session import SparkSession
    from simulator.execution.dataset import Dataset
    from simulator.execution.session import Session


class BaseDataFrame:
    def __init__(self, dataset: Dataset, spark: SparkSession) -> None:
        self._dataset, self.sparkSession = dataset, spark

    @property
    def _session(self) -> Session:
        return self._dataset.session

    @property
    def _plan(self) -> LogicalPlan:
        return self._dataset.plan

    @property
    def _frame(self) -> DataFrame:
        """Itself, with all of its methods."""
        return cast("DataFrame", self)

    def _derive(self, plan: LogicalPlan, operation: str) -> Self:
        return type(self)(self._session.dataset(plan, operation), self.sparkSession)

    def _derive_from_schema(self, operation: str, build: Callable[[Scope, LogicalPlan], LogicalPlan]) -> Self:
        """For a method that needs the columns, which serverless does not know until it analyzes the plan."""

        def with_scope(analyzed: LogicalPlan) -> LogicalPlan:
            return build(Scope(analyzed.output, name_folding(self._session)), AnalysisBarrier(analyzed))

        return self._derive(Deferred(operation, with_scope, (self._plan,)), operation)

    def _column(self, key: str | int) -> Column:
        name = self.columns[key] if isinstance(key, int) else key
        return Column(self._session.compute.column(self._dataset, name))

    def _parse(self, text: str) -> Expression:
        from simulator.sql.parser import parse_expression

        return self._session.compute.when_analyzed(lambda: parse_expression(text))

    def _action(self, name: str) -> AbstractContextManager[None]:
        return self._session.recorder.action(name, self._dataset.id)

    def _collect(self, action: str, plan: LogicalPlan, *, is_result: bool = True) -> list[Row]:
        """Runs a new query on top of this DataFrame."""
        with self._action(action):
            execution = self._dataset.query(plan)
            return self._rows(execution.collect(record=is_result), execution.output)

    def _rows(self, frame: pl.DataFrame, output: Sequence[Attribute]) -> list[Row]:
        self._session.app.options.limits.check("collected_rows", frame.height)
        names, settings = [column.name for column in output], self._session.conf.settings
        columns = [to_python(frame[f"_{i}"], column.data_type, settings) for i, column in enumerate(output)]
        return make_rows(names, columns, frame.height)

    @cached_property
    def schema(self) -> StructType:
        return StructType([StructField(c.name, c.data_type, c.nullable) for c in self._dataset.output])

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self._dataset.output]

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        return [(column.name, column.data_type.simpleString()) for column in self._dataset.output]

    def printSchema(self, level: int | None = None) -> None:
        print(self.schema.treeString(level) if level else self.schema.treeString())

    def transform(self, func: Callable[..., Self], *args: Any, **kwargs: Any) -> Self:
        result = func(self, *args, **kwargs)
        insist(isinstance(result, BaseDataFrame), f"The function returned {type(result)}, not a DataFrame.")
        return result

    def __repr__(self) -> str:
        return f"DataFrame[{', '.join(f'{name}: {data_type}' for name, data_type in self.dtypes)}]"

    def __copy__(self) -> Self:
        return type(self)(self._dataset, self.sparkSession)

    def __reduce__(self) -> NoReturn:
        raise PySparkPicklingError(
            None,
            "A DataFrame lives on the driver, so it cannot be pickled into a UDF or an RDD function.",
            hint="Join with it, or collect it into a Python value first.",
        )
