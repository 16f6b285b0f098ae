"""`spark.sql("SELECT * FROM {orders}", orders=df)`"""

from collections.abc import Mapping
from string import Formatter
from typing import Any

from simulator.api.column import Column
from simulator.api.dataframe import DataFrame
from simulator.api.session import SparkSession
from simulator.errors import PySparkValueError
from simulator.plan.analyzer.names import DatasetColumn
from simulator.plan.unresolved import AnalysisBarrier, UnresolvedAttribute
from simulator.sql.names import quoted
from simulator.sql.runner import run_sql


class _SQLFormatter(Formatter):
    def __init__(self, spark: SparkSession) -> None:
        self.session = spark._session
        self.views: dict[int, str] = {}  # By the id of the DataFrame.

    def format_field(self, value: Any, format_spec: str) -> str:
        match value:
            case DataFrame(_dataset=dataset):
                if dataset.id not in self.views:
                    name = self.views[dataset.id] = f"_pyspark_{dataset.id}"
                    self.session.catalog.create_temp_view(
                        name, AnalysisBarrier(dataset.analyzed()), replace=False
                    )
                return self.views[dataset.id]
            case Column(_expression=UnresolvedAttribute(parts=parts)):
                return quoted(parts)
            case Column(_expression=DatasetColumn(column=column)):
                return quoted([column.name])
            case Column():
                message = f"Only a column's name can be put into SQL text, and not {value!r}."
                raise PySparkValueError("VALUE_NOT_PLAIN_COLUMN_REFERENCE", message)
            case str():
                value = "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
        return format(value, format_spec)


def formatted_query(spark: SparkSession, text: str, args: Any, values: Mapping[str, Any]) -> DataFrame:
    """Each DataFrame is a view for just as long as the query takes to analyze."""
    formatter, session = _SQLFormatter(spark), spark._session
    try:
        dataset = run_sql(session, formatter.format(text, **values), args)
        dataset.logical = AnalysisBarrier(session.analyze(dataset.logical))
        return DataFrame(dataset, spark)
    finally:
        for name in formatter.views.values():
            session.catalog.temporary.pop(name, None)
