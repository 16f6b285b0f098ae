"""Pandas UDFs that turn many rows into one value. They cannot work in steps, so every row is shuffled."""

import pickle
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from simulator.api.pandas_batches import argument_for, column_from
from simulator.cluster.python import EvalType, ShippedFunction, python_worker
from simulator.cluster.rdd import RDD, Flow
from simulator.cluster.tasks import TaskSet
from simulator.functions.evaluate import evaluate
from simulator.functions.windows import evaluate_windows
from simulator.plan.compound import AggregateExpression, WindowExpression
from simulator.plan.expressions import Attribute, Call, NamedExpression, SortOrder, attributes
from simulator.plan.optimizer.build import aggregate_call
from simulator.plan.partitioning import Distribution, clustered_by
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.basic import Projecting, project
from simulator.plan.physical.windows import WindowExec
from simulator.plan.rows import PARTITION, in_partition_order, no_rows
from simulator.plan.types import LONG

if TYPE_CHECKING:
    from simulator.execution.session import Session

type Span = tuple[int, int | None, int | None]  # A partition, and the first and last row, if there are any.

_ROW = Attribute("row", LONG, False, -1)


def _numbered(frame: pl.DataFrame) -> pl.DataFrame:
    return in_partition_order(frame).with_columns(pl.int_range(pl.len()).alias(_ROW.key))


def _over_spans(
    call: Call, frame: pl.DataFrame, spans: Iterable[Span], session: Session, tasks: TaskSet
) -> pl.Series:
    """Calls the function once for each distinct run of rows."""
    assert isinstance(call.detail, ShippedFunction)
    session.app.options.limits.check("collected_rows", frame.height)
    settings, columns, spans = session.conf.settings, evaluate(frame, call.args), list(spans)
    results: dict[Span, Any] = {}
    functions: dict[int, Any] = {}
    with python_worker(session.cluster, tasks) as worker:
        for partition, first, last in dict.fromkeys(spans):
            rows = 0 if first is None or last is None else last - first + 1
            worker.begin(partition, rows)
            if partition not in functions:
                functions[partition] = pickle.loads(call.detail.pickled())
            results[partition, first, last] = functions[partition](*[
                argument_for(column.slice(first or 0, rows), arg.data_type, settings)
                for column, arg in zip(columns, call.args, strict=True)
            ])  # fmt: skip
        # Beside a null, pandas would make whole numbers into doubles.
        present = {span: value for span, value in results.items() if value is not None}
        column = column_from(list(present.values()), call.data_type, settings)
    places = {span: place for place, span in enumerate(present)}
    return column.gather(pl.Series([places.get(span) for span in spans], dtype=pl.UInt32))


class ArrowAggregatePythonExec(Projecting, frozen=True):
    grouping: tuple[NamedExpression, ...]
    aggregates: tuple[AggregateExpression, ...]
    columns: tuple[NamedExpression, ...]
    child: SparkPlan

    @property
    def input_ordering(self) -> tuple[SortOrder, ...]:
        return ()

    def required_distributions(self) -> Sequence[Distribution | None]:
        return [clustered_by(self.grouping)]

    def required_orderings(self) -> Sequence[tuple[SortOrder, ...]]:
        return [tuple(map(SortOrder, self.grouping))]

    def arguments(self) -> Sequence[object]:
        return [self.grouping, self.aggregates, self.columns, EvalType.GROUPED_AGGREGATE]

    def __str__(self) -> str:
        """Spark marks an operator that seems to read columns which its child lacks."""
        return "!" + super().__str__()

    def make_rdd(self, session: Session) -> RDD:
        def compute(frame: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
            if frame.is_empty():  # Unlike a built-in aggregate, it gives no row even without keys.
                return no_rows(self.output)
            frame, row = _numbered(frame), pl.col(_ROW.key)
            keys = zip(attributes(self.grouping), evaluate(frame, self.grouping), strict=True)
            keyed = {key.key: values for key, values in keys}
            groups = frame.with_columns(**keyed).group_by(PARTITION, *keyed, maintain_order=True)
            found = groups.agg(first=row.first(), last=row.last())
            spans = found.select(PARTITION, "first", "last").rows()
            results = {
                a.result.key: _over_spans(a.call, frame, spans, session, tasks) for a in self.aggregates
            }
            return project(found.with_columns(**results), self.columns, tasks.limit)

        return self.map_child(session, compute, Flow.BLOCKING)


class ArrowWindowPythonExec(WindowExec, frozen=True):
    def arguments(self) -> Sequence[object]:
        return [*super().arguments(), EvalType.WINDOW_AGGREGATE]

    def make_rdd(self, session: Session) -> RDD:
        def values(window: WindowExpression, frame: pl.DataFrame, tasks: TaskSet) -> pl.Series:
            assert isinstance(window.function, AggregateExpression)
            ends = [window.copy(function=aggregate_call(end, _ROW)) for end in ("min", "max")]
            spans = zip(frame[PARTITION], *evaluate_windows(frame, ends), strict=True)
            return _over_spans(window.function.call, frame, spans, session, tasks)

        def compute(frame: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
            frame = _numbered(frame)
            results = {c.key: values(c.collect(WindowExpression)[0], frame, tasks) for c in self.columns}
            return frame.drop(_ROW.key).with_columns(**results)

        return self.map_child(session, compute, Flow.BLOCKING)
