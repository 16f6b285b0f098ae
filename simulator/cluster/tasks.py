"""The tasks that a stage's operators work for, and the notes that they keep for each.

An operator runs once for many tasks and changes nothing outside its frame. Whatever a task would do to the
cluster goes into its `TaskLog`, which the task scheduler commits afterwards, one task at a time.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from simulator.plan.rows import PARTITION
from simulator.trace.model import Task

if TYPE_CHECKING:
    from simulator.cluster.blocks import Block
    from simulator.cluster.rdd import RDD
    from simulator.trace.events import BlockId


def count_values(frame: pl.DataFrame, values: pl.Expr) -> pl.DataFrame:
    """Each value and its `count`. A query is quicker for many rows, but takes half a millisecond to start."""
    if frame.height < 100_000:
        return frame.select(values).to_series().value_counts()
    return frame.lazy().group_by(values).len("count").collect()


def rows_by_partition(frame: pl.DataFrame) -> dict[int, int]:
    """Empty partitions are left out."""
    column = frame[PARTITION]
    counted = (
        column.set_sorted().value_counts() if column.is_sorted() else count_values(frame, pl.col(PARTITION))
    )
    partitions, counts = counted.get_columns()
    return dict(zip(partitions.to_list(), counts.to_list(), strict=True))


def only(frame: pl.DataFrame, partitions: Iterable[int]) -> pl.DataFrame:
    return frame.filter(pl.col(PARTITION).is_in(list(partitions)))


def relabel(frame: pl.DataFrame, new_ids: Mapping[int, int]) -> pl.DataFrame:
    """Moves each partition's rows to another partition."""
    shifts = {new - old for old, new in new_ids.items()}
    if len(shifts) > 1:
        return frame.with_columns(by_partition(frame, new_ids, pl.UInt32()))
    shift = sum(shifts)
    return frame.with_columns(frame[PARTITION] + shift % (1 << 32)) if shift else frame


def by_partition(frame: pl.DataFrame, values: Mapping[int, float], dtype: pl.DataType) -> pl.Series:
    """For each row, the value that its partition has."""
    low, high = min(values, default=0), max(values, default=0)
    table = pl.Series(PARTITION, [values.get(p) for p in range(low, high + 1)], dtype)
    return table[frame[PARTITION] - low]


class TaskLog:
    __slots__ = ("accumulated", "blocks", "extra_ms", "rows_in", "task")

    def __init__(self, partition: int) -> None:
        self.task = Task(partition)
        self.blocks: list[tuple[Block, bool]] = []  # Those that it needed, and whether it found each.
        self.accumulated: dict[Callable[[Any], None], Any] = {}  # How to merge an update -> the update.
        self.rows_in = 0
        self.extra_ms = 0.0


class Attempt:
    """One pass over a stage's operators, for all its tasks or some."""

    def __init__(self, partitions: Iterable[int], stage: int = 0, in_batches: bool = False) -> None:
        self.stage, self.in_batches = stage, in_batches
        self.was_split = False  # Into batches, which it may be only if `in_batches`.
        self.logs = {partition: TaskLog(partition) for partition in partitions}
        self.computed: list[tuple[int, int, TaskSet]] = []  # Which RDD gave how many rows to which tasks.
        self.most_bytes = 0  # Out of any one RDD.
        self.new_blocks: dict[BlockId, Block] = {}
        self.files_read: set[int] = set()  # Reliable checkpoints, by RDD.
        # Counting ten million rows takes a while, and most operators leave the counts as they are.
        self.last_counted: tuple[pl.DataFrame | None, dict[int, int]] = None, {}

    def tasks(self) -> TaskSet:
        return TaskSet(self, self.logs)


class TaskSet:
    """The partitions of one RDD that are wanted, and the task that wants each."""

    __slots__ = ("attempt", "limit", "logs", "open_reads")

    def __init__(
        self,
        attempt: Attempt,
        logs: dict[int, TaskLog],
        limit: int | None = None,
        open_reads: list[tuple[TaskLog, int]] | None = None,
    ) -> None:
        self.attempt, self.logs = attempt, logs
        self.limit = limit  # The consumer pulls at most this many rows from each partition.
        self.open_reads = open_reads  # Shuffle reads that a limit further down could leave unfinished.

    @property
    def partitions(self) -> list[int]:
        return sorted(self.logs)

    def streaming(self, logs: dict[int, TaskLog] | None = None) -> TaskSet:
        """For an input that is pulled row by row, until the consumer has had enough."""
        return TaskSet(self.attempt, self.logs if logs is None else logs, None, self.open_reads)

    def blocking(self, logs: dict[int, TaskLog] | None = None) -> TaskSet:
        """For an input that is read to its end."""
        return TaskSet(self.attempt, self.logs if logs is None else logs)

    def pull(self, rdd: RDD, limit: int) -> pl.DataFrame:
        """The RDD's rows, for a consumer that stops after `limit` of each partition. There may be more."""
        reads: list[tuple[TaskLog, int]] = []
        frame = rdd.rows(TaskSet(self.attempt, self.logs, limit, reads))
        if reads:
            # A shuffle reader reports its records when it reaches the end, so one that stops reports none.
            stopped = {self.logs[p] for p, rows in self.counts(frame).items() if rows >= limit}
            for log, records in reads:
                if log in stopped:
                    log.task.shuffle_read_records -= records
                    log.task.shuffle_read_bytes = 0
        return frame

    def counts(self, frame: pl.DataFrame) -> dict[int, int]:
        counted, counts = self.attempt.last_counted
        if counted is not frame:
            counts = rows_by_partition(frame)
            self.attempt.last_counted = frame, counts
        return counts

    def count_input(self, frame: pl.DataFrame, source: bool = True, records: bool = True) -> None:
        """The tasks read these rows. `records` is whether the Spark UI counts them as input."""
        self.add_input(self.counts(frame), source, records)

    def add_input(self, counts: Mapping[int, int], source: bool = True, records: bool = True) -> None:
        for partition, rows in counts.items():
            log, rows = self.logs[partition], rows if self.limit is None else min(rows, self.limit)
            log.rows_in += rows
            log.task.input_records += rows * records
            log.task.source_rows += rows * source

    def count_output(self, frame: pl.DataFrame) -> None:
        for partition, rows in self.counts(frame).items():
            self.logs[partition].task.output_records += rows
