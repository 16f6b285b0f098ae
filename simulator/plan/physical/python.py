"""Operators that hand rows to the script's own functions, in a Python loop."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any

import polars as pl

from simulator.cluster.python import EvalType, python_worker
from simulator.cluster.rdd import RDD, Flow
from simulator.cluster.tasks import TaskSet
from simulator.cluster.udf_results import column_of
from simulator.functions.evaluate import evaluate
from simulator.functions.values import to_python
from simulator.plan.compound import PythonUDF
from simulator.plan.expressions import Attribute, Settings, SortOrder
from simulator.plan.logical import EvalPython, MapInPandas
from simulator.plan.partitioning import Distribution, clustered_by
from simulator.plan.physical.base import SparkPlan, UnaryExec
from simulator.plan.rows import (
    PARTITION,
    assemble,
    head_of_each_partition,
    in_partition_order,
    no_rows,
    partition_ids,
)
from simulator.plan.types import polars_type

if TYPE_CHECKING:
    from simulator.execution.session import Session


def plan_python(logical: EvalPython | MapInPandas, child: SparkPlan) -> SparkPlan:
    if isinstance(logical, EvalPython):
        return EvalPythonExec(logical.udfs, logical.results, child)
    return MapInPandasExec(logical.grouping, logical.udf, logical.columns, child)


def _batch_rows(session: Session) -> int:
    wanted = int(session.conf.text("spark.sql.execution.arrow.maxRecordsPerBatch"))
    return wanted if wanted > 0 else session.app.options.limits.rows


def _slices(frame: pl.DataFrame, tasks: TaskSet) -> Iterator[tuple[int, int, int]]:
    """(partition, first row, rows) of a frame that is in partition order."""
    counts, start = tasks.counts(frame), 0
    for partition in tasks.partitions:
        yield partition, start, counts.get(partition, 0)
        start += counts.get(partition, 0)


class EvalPythonExec(UnaryExec, frozen=True):
    """Adds a column for each UDF. Spark forgets here how the rows were partitioned and sorted."""

    udfs: tuple[PythonUDF, ...]
    results: tuple[Attribute, ...]
    child: SparkPlan

    @property
    def name(self) -> str:
        return "BatchEvalPython" if self.udfs[0].eval_type == EvalType.PICKLED else "ArrowEvalPython"

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.child.output + self.results

    partitioning, ordering = SparkPlan.partitioning, SparkPlan.ordering

    def arguments(self) -> Sequence[object]:
        eval_type = self.udfs[0].eval_type
        return [self.udfs, self.results, None if eval_type == EvalType.PICKLED else eval_type]

    def make_rdd(self, session: Session) -> RDD:
        calls, batch_rows = [_Call(udf, session) for udf in self.udfs], _batch_rows(session)

        def compute(frame: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
            if tasks.limit is not None:  # Python gets whole batches, however few rows are wanted.
                frame = head_of_each_partition(frame, -(-tasks.limit // batch_rows) * batch_rows)
            session.app.options.limits.check("collected_rows", frame.height)
            frame = in_partition_order(frame)
            columns = [call.run(frame, tasks) for call in calls]
            return frame.with_columns(
                c.alias(result.key) for c, result in zip(columns, self.results, strict=True)
            )

        return self.map_child(session, compute, Flow.BLOCKING)


class _Call:
    """One UDF, with any that are chained directly inside it."""

    def __init__(self, udf: PythonUDF, session: Session) -> None:
        self.session, self.settings, self.batch_rows = session, session.conf.settings, _batch_rows(session)
        self.eval_type, self.data_type = udf.eval_type, udf.data_type
        self.pickled = [udf.function.pickled()]
        while udf.args and isinstance(inner := udf.args[0], PythonUDF):
            udf = inner
            self.pickled.insert(0, udf.function.pickled())
        self.args = udf.args

    def run(self, frame: pl.DataFrame, tasks: TaskSet) -> pl.Series:
        inputs = list(zip(evaluate(frame, self.args), [arg.data_type for arg in self.args], strict=True))
        by_row = self.eval_type in (EvalType.PICKLED, EvalType.ARROW)
        columns = [pl.Series(dtype=polars_type(self.data_type))]
        with python_worker(self.session.cluster, tasks) as worker:
            for partition, start, rows in _slices(frame, tasks):
                if rows:
                    worker.begin(partition, rows)
                    own = [(column.slice(start, rows), data_type) for column, data_type in inputs]
                    functions = list(map(pickle.loads, self.pickled))
                    columns += (self._by_row if by_row else self._by_batch)(functions, own, rows)
        return pl.concat(columns, rechunk=True)

    def _by_row(self, functions: list[Callable[..., Any]], inputs: list[Any], rows: int) -> list[pl.Series]:
        columns = [to_python(column, data_type, self.settings) for column, data_type in inputs]
        first, *outer = functions
        values = [first(*row) for row in (zip(*columns, strict=True) if columns else repeat((), rows))]
        for function in outer:
            values = [function(value) for value in values]
        return [column_of(values, self.data_type, self.settings, arrow=self.eval_type == EvalType.ARROW)]

    def _by_batch(self, functions: list[Callable[..., Any]], inputs: list[Any], rows: int) -> list[pl.Series]:
        from simulator.api.pandas_batches import argument_for, column_from

        batches: Any = (
            tuple(
                [argument_for(c.slice(start, self.batch_rows), type_, self.settings) for c, type_ in inputs]
            )
            for start in range(0, rows, self.batch_rows)
        )
        for function in functions:
            if self.eval_type == EvalType.PANDAS_ITERATOR:
                batches = zip(function(batch[0] if len(batch) == 1 else batch for batch in batches))
            else:
                batches = [(function(*batch),) for batch in batches]
        columns = [column_from(batch, self.data_type, self.settings) for (batch,) in batches]
        if (given := sum(map(len, columns))) != rows:
            raise ValueError(f"a pandas UDF must give one value for each row: it got {rows} and gave {given}")
        return columns


class MapInPandasExec(UnaryExec, frozen=True):
    """`mapInPandas` gets a partition's batches, and `applyInPandas` gets one whole group at a time."""

    grouping: tuple[Attribute, ...] | None
    udf: PythonUDF
    columns: tuple[Attribute, ...]
    child: SparkPlan

    @property
    def name(self) -> str:
        return "MapInPandas" if self.grouping is None else "FlatMapGroupsInPandas"

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.columns

    @cached_property
    def ordering(self) -> tuple[SortOrder, ...]:
        return ()

    def required_distributions(self) -> Sequence[Distribution | None]:
        return [None if self.grouping is None else clustered_by(self.grouping)]

    def required_orderings(self) -> Sequence[tuple[SortOrder, ...]]:
        return [tuple(map(SortOrder, self.grouping or ()))]

    def arguments(self) -> Sequence[object]:
        return [self.grouping, self.udf, self.columns, False if self.grouping is None else None]

    def make_rdd(self, session: Session) -> RDD:
        from simulator.api.pandas_batches import columns_from, frame_for

        pickled, settings, batch_rows = (
            self.udf.function.pickled(),
            session.conf.settings,
            _batch_rows(session),
        )
        schema, inputs = self.schema, [(arg.sql, arg.data_type) for arg in self.udf.args]

        def as_pandas(frame: pl.DataFrame) -> Any:
            return frame_for(evaluate(frame, self.udf.args), inputs, settings)

        def compute(frame: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
            session.app.options.limits.check("collected_rows", frame.height)
            frame, results, total = in_partition_order(frame), [no_rows(self.columns)], 0
            with python_worker(session.cluster, tasks) as worker:
                for partition, start, rows in _slices(frame, tasks):
                    worker.begin(partition, rows)
                    own, function = frame.slice(start, rows), pickle.loads(pickled)
                    if self.grouping is None:
                        batches = function(map(as_pandas, own.iter_slices(batch_rows)))
                    else:
                        batches = (
                            function(key, as_pandas(group)) for key, group in self._groups(own, settings)
                        )
                    for batch in batches:
                        columns = columns_from(batch, schema, settings)
                        results.append(
                            assemble(partition_ids({partition: len(batch)}), self.columns, columns)
                        )
                        session.app.options.limits.check("collected_rows", total := total + len(batch))
            return pl.concat(results, rechunk=True)

        return self.map_child(session, compute, Flow.BLOCKING)

    def _groups(
        self, frame: pl.DataFrame, settings: Settings
    ) -> Iterator[tuple[tuple[Any, ...], pl.DataFrame]]:
        keys = self.grouping or ()
        for group in (
            frame.partition_by(list({PARTITION, *(key.key for key in keys)})) if frame.height else ()
        ):
            yield (
                tuple([to_python(group[key.key].head(1), key.data_type, settings)[0] for key in keys]),
                group,
            )
