"""From a DataFrame to an RDD of Rows, and back. Either way the optimizer loses sight of the rows."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from simulator.api.context import SparkContext
from simulator.api.local_data import Schema, columns_of, schema_for
from simulator.api.python_types import infer_schema, is_complete
from simulator.api.rdd import RDD
from simulator.api.row import make_row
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
    with frame._dataset.session.recorder.action("rdd", frame._dataset.id):
        execution = frame._dataset.execution()
        note_chance(execution.session, execution.analyzed)
        return _as_rows(frame, execution, execution.to_rdd())


def foreach_partition(frame: DataFrame, f: Callable[[Iterator[Any]], object]) -> None:
    rdd_of(frame).foreachPartition(f)


def _as_rows(frame: DataFrame, execution: QueryExecution, source: engine.RDD) -> RDD:
    session, output = frame._dataset.session, execution.output
    names, settings, limits = (
        [column.name for column in output],
        session.conf.settings,
        session.app.options.limits,
    )

    def pickle_rows(rows: pl.DataFrame, _: TaskSet) -> pl.DataFrame:
        limits.check("collected_rows", rows.height)
        builder = FrameBuilder(limits)
        for own in rows.partition_by(PARTITION) if rows.height else ():
            columns = [
                to_python(c, a.data_type, settings) for c, a in zip(values_of(own), output, strict=True)
            ]
            tuples = zip(*columns, strict=True) if columns else [()] * own.height
            builder.add(own[PARTITION][0], (make_row(names, values) for values in tuples))
        return builder.frame()

    pickled = source.map_partitions(engine.Scope("javaToPython"), pickle_rows, engine.Flow.ROW_FOR_ROW)
    return RDD(SparkContext.of(frame.sparkSession), lambda: pickled)


def dataframe_of(
    spark: SparkSession, rdd: RDD, schema: Schema, sampling_ratio: float | None, verify: bool
) -> DataFrame:
    session, old_names = spark._session, None
    if isinstance(schema, StructType):
        struct = schema
    elif isinstance(schema, DataType):
        struct, rdd = StructType([StructField("value", schema)]), rdd.map(lambda value: (value,))
    else:
        with session.recorder.action("createDataFrame"):
            sample = _rows_to_infer_from(rdd, sampling_ratio)
        struct, old_names, verify = schema_for(sample, schema), infer_schema(sample).names, False
    settings = session.conf.settings

    def unpickle_rows(frame: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
        partitions, rows = [], []
        with python_worker(session.cluster, tasks):
            for partition, batches in batches_by_partition(frame).items():
                for row in elements_of(batches):
                    partitions.append(partition)
                    rows.append(list(map(row.get, old_names)) if old_names and isinstance(row, dict) else row)
            columns = columns_of(rows, struct, settings, verify=verify).get_columns()
        return pl.DataFrame([pl.Series(PARTITION, partitions, pl.UInt32), *columns])

    # PySpark's conversion is one more step of the chain, so a chain that is not persisted runs anew.
    converted = rdd._then("toDF", lambda _, rows: rows)._rdd
    rows = converted.map_partitions(engine.Scope("applySchema"), unpickle_rows, engine.Flow.STREAMING)
    return spark._frame(LogicalRDD(output_of(struct), rows), "createDataFrame")


def _rows_to_infer_from(rdd: RDD, ratio: float | None) -> Sequence[Any]:
    """The first row; the first hundred if it has a null; or a sample. Each costs a job."""
    first = [rdd.first()]
    if ratio is not None:
        return (rdd if ratio >= 0.99 else rdd.sample(False, ratio)).collect()
    return first if is_complete(infer_schema(first)) else rdd.take(100)
