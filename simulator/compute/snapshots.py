"""A serverless cache: the whole result, written to cloud storage at once and never computed again."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import polars as pl

from simulator.catalog.relation import changed, versions_of
from simulator.cluster.rdd import Flow, Scope
from simulator.cluster.tasks import TaskSet
from simulator.compute.refusals import UNCACHEABLE_CHARACTERS
from simulator.execution.chance import chances_of
from simulator.plan import types
from simulator.plan.expressions import Attribute
from simulator.plan.relations import SnapshotRelation, relations_in
from simulator.plan.rows import PARTITION
from simulator.plan.statistics import Statistics
from simulator.trace.events import DropCause, StoreCreated, StoreDropped
from simulator.trace.model import StorageEntry

if TYPE_CHECKING:
    from simulator.execution.dataset import Dataset

LIFETIME_MS = 7 * 24 * 3_600_000  # From the start of its session.


class Snapshot:
    def __init__(self, dataset: Dataset) -> None:
        """Runs the query."""
        self.session, self.frame, execution = dataset.session, dataset.id, dataset.execution()
        cluster, recorder = self.session.cluster, self.session.recorder
        with execution.running() as rdd:
            written = cluster.run_job(
                rdd.map_partitions(Scope("Write snapshot"), _write, Flow.BLOCKING), purpose="snapshot"
            )
        self.id, self.analyzed = next(cluster.ids.rdds), execution.analyzed
        self.chances = chances_of(self.analyzed, written.height)
        self.rows = written.drop(PARTITION)
        self.statistics = Statistics(max(int(self.rows.estimated_size()), 1), written.height)
        # Each task wrote a file. They are read as small files are: packed, and shared among the cores.
        by_size = math.ceil(
            self.statistics.size / self.session.conf.size("spark.sql.files.maxPartitionBytes")
        )
        self.partitions = max(by_size, min(written[PARTITION].n_unique(), cluster.default_parallelism))
        self.sources = versions_of(relations_in(self.analyzed))
        for parent in self.analyzed.collect(SnapshotRelation):
            self.sources |= parent.snapshot.sources
        self.line, self.created_ms = recorder.line(), cluster.clock.now_ms
        self.ended: DropCause | None = None
        self.ended_line = 0
        recorder.emit(StoreCreated(self.id, "snapshot", dataset.id))

    @property
    def is_stale(self) -> bool:
        return changed(self.sources)

    def end(self, cause: DropCause) -> None:
        if not self.ended:
            self.ended, self.ended_line, self.rows = cause, self.session.recorder.line(), self.rows.clear()
            self.session.recorder.emit(StoreDropped(self.id, cause))

    def entry(self) -> StorageEntry:
        return StorageEntry(
            self.id, "snapshot", 0, self.partitions, "Cloud storage", "Snapshot", 0, self.statistics.size,
            self.rows.height, frame=self.frame, line=self.line, created_ms=self.created_ms,
        )  # fmt: skip


def _write(frame: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
    tasks.count_output(frame)
    return frame


def schema_problems(output: Sequence[Attribute]) -> Iterator[str]:
    """A snapshot is stored like a table, so its columns must be fit for one."""
    if all(column.data_type == types.NullType() for column in output):
        yield "it has no column with a type"
    for name, count in Counter(column.name.lower() for column in output).items():
        if count > 1:
            yield f"{count} columns are called `{name}`"
    for column in output:
        if bad := next((character for character in column.name if character in UNCACHEABLE_CHARACTERS), None):
            yield f"the name `{column.name}` has {bad!r} in it"
        inner = list(_inner_types(column.data_type))
        intervals = types.AnsiIntervalType, types.CalendarIntervalType
        if any(isinstance(each, intervals) for each in [column.data_type, *inner]):
            yield f"`{column.name}` holds an interval"
        if types.NullType() in inner:
            yield f"`{column.name}` is {column.data_type.simpleString()}, and void is no type to store"


def _inner_types(data_type: types.DataType) -> Iterator[types.DataType]:
    for _, part, _ in data_type.parts():
        yield part
        yield from _inner_types(part)
