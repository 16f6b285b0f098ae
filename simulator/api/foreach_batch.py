"""The sink of `writeStream.foreachBatch`: it calls the script's function with each batch as a DataFrame."""

import io
import pickle
from collections.abc import Callable

from simulator.api.dataframe import DataFrame
from simulator.api.session import SparkSession
from simulator.errors import Py4JJavaError, PySparkException, PythonException
from simulator.execution.query_execution import QueryExecution
from simulator.plan.logical import LogicalPlan
from simulator.plan.relations import LogicalRDD, output_of
from simulator.plan.statistics import Estimator
from simulator.plan.tree import Boxed
from simulator.streaming.sinks import Sink

type BatchFunction = Callable[[DataFrame, int], object]


def function_sink(spark: SparkSession, function: BatchFunction) -> Sink:
    batch_spark = _own_session(spark) if spark._session.compute.client.runs_batch_functions else spark

    def add_batch(number: int, batch: LogicalPlan) -> None:
        """The batch is an RDD that is not yet computed, so each action on it reads the source."""
        execution = QueryExecution(spark._session, batch)
        size, origin = Estimator()(execution.optimized).size, Boxed(execution.executed_plan)
        rows = LogicalRDD(output_of(batch.schema), execution.to_rdd(), size_in_bytes=size, origin=origin)
        frame = batch_spark._frame(rows, "foreachBatch")
        try:
            function(frame, number)
        except PySparkException, Py4JJavaError:
            raise
        except Exception as error:
            message = f"{type(error).__name__}: {error}"
            raise PythonException("FOREACH_BATCH_USER_FUNCTION_ERROR", message) from error

    return add_batch


def _own_session(spark: SparkSession) -> SparkSession:
    """A stream has its own copy of the session: the script's `spark` cannot see a batch's views."""
    outer = spark._session
    inner = outer.new_session()
    inner.parent = outer
    inner.conf, inner.udfs = outer.conf.overlaid({}), dict(outer.udfs)
    inner.catalog.namespace = outer.catalog.namespace
    inner.catalog.temporary = dict(outer.catalog.temporary)
    return SparkSession(inner)


def copied[T](function: T) -> T:
    """A client's function runs elsewhere, on copies of its variables. Spark's objects still work there."""
    import cloudpickle

    kept: list[object] = []

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: object) -> int | None:
            if not str(getattr(value, "__module__", "")).startswith("simulator."):
                return None
            kept.append(value)
            return len(kept) - 1

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, position: int) -> object:
            return kept[position]

    buffer = io.BytesIO()
    Pickler(buffer).dump(function)
    copy: T = Unpickler(io.BytesIO(buffer.getvalue())).load()
    return copy
