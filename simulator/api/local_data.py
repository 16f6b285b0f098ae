"""`createDataFrame` for data on the driver: a Python list, or a pandas frame."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import polars as pl

from simulator.api.python_types import checked_rows, infer_schema, is_complete
from simulator.catalog.polars_types import conform, spark_type
from simulator.cluster.rdd import Scope, source_rdd
from simulator.cluster.slicing import batch_starts
from simulator.cluster.tasks import TaskSet, only
from simulator.errors import NotSimulated, PySparkValueError
from simulator.functions.values import from_python
from simulator.plan.expressions import Settings
from simulator.plan.logical import LogicalPlan
from simulator.plan.relations import LocalRelation, LocalRows, LogicalRDD, output_of
from simulator.plan.rows import PARTITION
from simulator.plan.types import DataType, StructField, StructType, TimestampType

if TYPE_CHECKING:
    from simulator.execution.session import Session

type Schema = DataType | Sequence[str] | None


def schema_for(rows: Sequence[Any], names: Sequence[str] | None) -> StructType:
    """The schema that PySpark infers from these rows. `names` are for the values that have none."""
    if not rows:
        message = "There are no rows to infer a schema from. Give one."
        raise PySparkValueError("CANNOT_INFER_EMPTY_SCHEMA", message, sqlstate="42K09")
    schema = infer_schema(rows, names or ())
    if not is_complete(schema):
        unknown = ", ".join(f"`{field.name}`" for field in schema if not is_complete(field.dataType))
        raise PySparkValueError(
            "CANNOT_DETERMINE_TYPE", f"No value shows the type of {unknown}. Give a schema."
        )
    return schema


def renamed(schema: StructType, names: Schema) -> StructType:
    """A list of names replaces the first ones, but only after the values were found by their own."""
    if not isinstance(names, Sequence):
        return schema
    if len(names) > len(schema):
        raise IndexError(f"{len(names)} column names were given for rows of {len(schema)} values")
    names = [*names, *schema.names[len(names) :]]
    return StructType([StructField(name, field.dataType) for name, field in zip(names, schema, strict=True)])


def columns_of(
    rows: Sequence[Any], schema: StructType, settings: Settings, *, verify: bool = True, lenient: bool = False
) -> pl.DataFrame:
    columns = checked_rows(rows, schema, verify=verify, lenient=lenient)
    return pl.DataFrame(
        [from_python(values, schema[i].dataType, settings).alias(f"_{i}") for i, values in enumerate(columns)]
    )


def plan_of_list(session: Session, data: Iterable[Any], schema: Schema, *, verify: bool) -> LogicalPlan:
    limits, client = session.app.options.limits, session.compute.client
    rows = list(data if isinstance(data, list) else islice(data, limits.collected_rows + 1))
    limits.check("collected_rows", len(rows))
    if not isinstance(schema, DataType):
        struct, verify = schema_for(rows, schema), False
    elif isinstance(schema, StructType):
        struct = schema
    else:
        struct, rows = StructType([StructField("value", schema)]), [(row,) for row in rows]
    output = output_of(renamed(struct, schema))
    if rows and not struct:
        raise NotSimulated("createDataFrame with rows of no columns")
    frame = columns_of(
        rows, struct, session.conf.settings, verify=verify, lenient=client.converts_local_values
    )
    if not client.has_rdds:  # It sends the rows inside the plan.
        return LocalRelation(output, LocalRows(frame))

    slices = session.cluster.default_parallelism
    starts = pl.Series(batch_starts(len(rows), slices)[:slices], dtype=pl.Int64)
    owners = starts.search_sorted(pl.int_range(len(rows), eager=True), "right") - 1
    frame = pl.DataFrame([owners.cast(pl.UInt32).alias(PARTITION), *frame.get_columns()])

    def compute(tasks: TaskSet) -> pl.DataFrame:
        wanted = frame if len(tasks.partitions) == slices else only(frame, tasks.partitions)
        tasks.count_input(wanted, source=True, records=False)
        return wanted

    return LogicalRDD(output, source_rdd(session.cluster, Scope("parallelize", None), slices, compute))


def plan_of_pandas(session: Session, data: Any, schema: Schema) -> LogicalPlan:
    """It goes through Arrow, so NaN becomes null and a naive timestamp is in the session's time zone."""
    names = list(map(str, data.columns))
    if isinstance(schema, StructType) or not isinstance(schema, DataType):
        try:
            given = [pl.Series(values, nan_to_null=True) for _, values in data.items()]
            return plan_of_columns(session, names, given, schema)
        except PySparkValueError:
            raise
        except TypeError, ValueError, pl.exceptions.PolarsError:
            pass
    rows = list(data.itertuples(index=False, name=None))  # PySpark falls back to plain rows too.
    return plan_of_list(session, rows, schema or names, verify=True)


def plan_of_columns(
    session: Session, names: list[str], given: list[pl.Series], schema: Schema
) -> LogicalPlan:
    if isinstance(schema, StructType) and len(schema) != len(given):
        message = f"The schema has {len(schema)} fields, and the frame has {len(given)} columns."
        raise PySparkValueError("AXIS_LENGTH_MISMATCH", message)
    if not isinstance(schema, StructType):
        types = [spark_type(column.dtype, TimestampType()) for column in given]
        found = StructType(list(map(StructField, names, types, strict=True)))
        schema = renamed(found, schema)
    columns = [
        _from_arrow(column, field.dataType, session).alias(f"_{i}")
        for i, (column, field) in enumerate(zip(given, schema, strict=True))
    ]
    return LocalRelation(output_of(schema), LocalRows(pl.DataFrame(columns)))


def _from_arrow(values: pl.Series, data_type: DataType, session: Session) -> pl.Series:
    if data_type == TimestampType() and values.dtype == pl.Datetime(time_zone=None):
        zone = session.conf.settings.time_zone
        values = values.dt.replace_time_zone(zone, ambiguous="latest").dt.convert_time_zone("UTC")
    return pl.select(conform(pl.lit(values), values.dtype, data_type)).to_series()
