"""From a DataFrame to an RDD of Rows, and back. Either way the optimizer loses sight of the rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from simulator.api.context import SparkContext
from simulator.api.local_data import Schema, columns_of, renamed, schema_for
from simulator.api.python_types import infer_schema, is_complete
from simulator.api.rdd import RDD
from simulator.api.row import make_rows
from simulator.cluster import rdd as engine
from simulator.cluster.pickled import FrameBuilder, batches_by_partition, elements_of
from simulator.cluster.python import python_worker
from simulator.cluster.tasks import TaskSet
from simulator.execution.results import note_chance
from simulator.functions.values import to_python
from simulator.plan.relations import LogicalRDD, output_of
from simulator.plan.rows import PARTITION, values_of
from simulator.plan.types import DataType, StructField, StructType

if TYPE_CHECKING:
    from simulator.api.dataframe import DataFrame
    from simulator.api.session import SparkSession
    from simulator.execution.query_execution import QueryExecution


def rdd_of(frame: DataFrame) -> RDD:
    """With adaptive execution, merely asking for it runs every shuffle in the plan."""
    with frame._action("rdd"):
        execution = frame._dataset.execution()
        note_chance(execution.session, execution.analyzed)
        pickled = _pickled_rows(execution)
    return RDD(SparkContext.of(frame.sparkSession), lambda: pickled)


def _pickled_rows(execution: QueryExecution) -> engine.RDD:
    output, settings = execution.output, execution.session.conf.settings
    names, limits = [column.name for column in output], execution.session.app.options.limits

    def pickle_rows(rows: pl.DataFrame, _: TaskSet) -> pl.DataFrame:
        limits.check("collected_rows", rows.height)
        builder = FrameBuilder(limits)
        for own in rows.partition_by(PARTITION) if rows.height else ():
            columns = [
                to_python(c, a.data_type, settings) for c, a in zip(values_of(own), output, strict=True)
            ]
            builder.add(own[PARTITION][0], make_rows(names, columns, own.height))
        return builder.frame()

    scope = engine.Scope("javaToPython")
    return execution.to_rdd().map_partitions(scope, pickle_rows, engine.Flow.ROW_FOR_ROW)


def dataframe_of(
    spark: SparkSession, rdd: RDD, schema: Schema, sampling_ratio: float | None, verify: bool
) -> DataFrame:
    session = spark._session
    if isinstance(schema, StructType):
        struct = schema
    elif isinstance(schema, DataType):
        struct, rdd = StructType([StructField("value", schema)]), rdd.map(lambda value: (value,))
    else:
        with session.recorder.action("createDataFrame"):
            sample = _rows_to_infer_from(rdd, sampling_ratio)
        struct, verify = schema_for(sample, schema), False
    output = output_of(renamed(struct, schema))
    settings = session.conf.settings

    def unpickle_rows(frame: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
        partitions, rows = list[int](), list[Any]()
        with python_worker(session.cluster, tasks):
            for partition, batches in batches_by_partition(frame).items():
                rows += elements_of(batches)
                partitions += [partition] * (len(rows) - len(partitions))
            columns = columns_of(rows, struct, settings, verify=verify).get_columns()
        return pl.DataFrame([pl.Series(PARTITION, partitions, pl.UInt32), *columns])

    # PySpark's conversion is one more step of the chain, so a chain that is not persisted runs anew.
    converted = rdd._then("toDF", lambda _, rows: rows)._rdd
    rows = converted.map_partitions(engine.Scope("applySchema"), unpickle_rows, engine.Flow.STREAMING)
    return spark._frame(LogicalRDD(output, rows), "createDataFrame")


def _rows_to_infer_from(rdd: RDD, ratio: float | None) -> Sequence[Any]:
    """The first row; the first hundred if it has a null; or a sample. Each costs a job."""
    first = [rdd.first()]
    if ratio is not None:
        return (rdd if ratio >= 0.99 else rdd.sample(False, ratio)).collect()
    return first if is_complete(infer_schema(first)) else rdd.take(100)
