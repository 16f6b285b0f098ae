"""Runs one stage's tasks. Spark: TaskSchedulerImpl and Executor.

Spark computes each task apart. Here the operators run once for all of them, which is far quicker, on the
guess that the blocks stay as they are. The tasks are then committed in launch order. When an earlier task has
evicted the input of a later one, the guess was wrong, and that task alone is computed again.
"""

from collections.abc import Callable, Sequence
from itertools import batched
from typing import TYPE_CHECKING

import polars as pl

from simulator.cluster import costs
from simulator.cluster.blocks import BlockManager, Executor
from simulator.cluster.locality import preferred_executors
from simulator.cluster.rdd import RDD
from simulator.cluster.tasks import Attempt, TaskLog, TaskSet, only
from simulator.errors import LimitExceeded, Py4JJavaError, PySparkException
from simulator.plan.rows import concat, head_of_each_partition
from simulator.trace.events import StoreRead
from simulator.trace.model import Stage

if TYPE_CHECKING:
    from simulator.cluster.cluster import Cluster

type Finish = Callable[[pl.DataFrame, TaskSet], pl.DataFrame]  # What each task does with its rows.

_WAVE_ROWS, _MOST_WAVES = 1_000_000, 16


class StageRun:
    def __init__(
        self, cluster: Cluster, stage: Stage, rdd: RDD, finish: Finish | None, limit: int | None
    ) -> None:
        self.cluster, self.stage, self.rdd, self.finish, self.limit = cluster, stage, rdd, finish, limit
        self.blocks = BlockManager(cluster.recorder, cluster.executors, stage.id)
        self.results: list[pl.DataFrame] = []  # Of the tasks that have succeeded.
        self.rows: dict[int, int] = {}  # Out of each RDD.
        self._bytes = 0
        self._preferred: dict[int, list[int]] = {}
        self._free_at: list[list[float]] = []  # By executor and slot.
        self._have_code: set[Executor] = set()
        self._files_read: set[int] = set()

    def run(self, partitions: Sequence[int]) -> None:
        clock, cores = self.cluster.clock, self.cluster.options.cores
        self._preferred = preferred_executors(self.rdd, partitions)
        self._free_at = [[clock.now_ms + costs.STAGE] * cores for _ in self.cluster.executors]
        try:
            # Tasks whose block is stored go first, each to the executor that has it.
            in_order = sorted(partitions, key=lambda partition: partition not in self._preferred)
            for wave in batched(in_order, self._tasks_per_wave(), strict=False):
                self._run_together(wave)
        finally:
            clock.now_ms = max(map(max, self._free_at))

    def _tasks_per_wave(self) -> int:
        """A stage that reads many rows runs a few tasks at a time, which takes less memory."""
        uncached = self.rdd.same_stage(stop_at=lambda rdd: bool(rdd.store and rdd.store.is_complete))
        rows = sum(rdd.expected_rows for rdd in uncached)
        if self.limit is not None or rows > self.cluster.options.limits.rows:  # Too many are refused at once.
            return self.rdd.num_partitions
        return -(-self.rdd.num_partitions // min(max(rows // _WAVE_ROWS, 1), _MOST_WAVES))

    def _run_together(self, partitions: Sequence[int], in_batches: bool = True) -> None:
        attempt = Attempt(partitions, self.stage.id, in_batches)
        try:
            frame = self._compute(attempt)
        except LimitExceeded:
            if not attempt.was_split:
                raise
            # A batch wants more than its share. Only the whole can tell if that is too much.
            self._run_together(partitions, in_batches=False)
            return
        except PySparkException, Py4JJavaError:
            if len(partitions) <= 1:
                raise
            frame = None
        if frame is None:
            # The tasks before the one that fails do succeed, and what they store stays. Halving finds it.
            self._run_together(partitions[: len(partitions) // 2])
            self._run_together(partitions[len(partitions) // 2 :])
            return
        rows_in = sum(log.rows_in for log in attempt.logs.values())
        operator_ms = costs.OPERATOR_ROW * sum(rows for _, rows, _ in attempt.computed) / max(rows_in, 1)
        self._count_rows(attempt)
        self._bytes += attempt.most_bytes  # The limits are for all the waves together.
        self.cluster.options.limits.check("bytes", self._bytes)
        self.cluster.options.limits.check("rows", max(self.rows.values(), default=0))
        as_guessed = []
        try:
            for partition, log in attempt.logs.items():
                executor, slot = self._launch(partition)
                if log.blocks and not _guessed_right(log):
                    self._commit(self._run_alone(log, attempt), executor, slot, operator_ms)
                else:
                    self._commit(log, executor, slot, operator_ms)
                    as_guessed.append(partition)
        finally:
            self.results.append(frame if len(as_guessed) == len(partitions) else only(frame, as_guessed))

    def _compute(self, attempt: Attempt) -> pl.DataFrame:
        tasks = attempt.tasks()
        if self.limit is None:
            frame = self.rdd.rows(tasks)
        else:
            frame = head_of_each_partition(tasks.pull(self.rdd, self.limit), self.limit)
        return self.finish(frame, tasks) if self.finish else frame

    def _run_alone(self, guess: TaskLog, together: Attempt) -> TaskLog:
        alone = Attempt([guess.task.partition], self.stage.id)
        self.results.append(self._compute(alone))
        counted = {rdd for rdd, _, tasks in together.computed if guess in tasks.logs.values()}
        alone.computed = [entry for entry in alone.computed if entry[0] not in counted]
        self._count_rows(alone)
        return alone.logs[guess.task.partition]

    def _count_rows(self, attempt: Attempt) -> None:
        for rdd, rows, _ in attempt.computed:
            self.rows[rdd] = self.rows.get(rdd, 0) + rows
        for rdd in sorted(attempt.files_read - self._files_read):
            self.cluster.recorder.emit(StoreRead(rdd, stage=self.stage.id))
        self._files_read |= attempt.files_read

    def _launch(self, partition: int) -> tuple[Executor, int]:
        """The task takes the slot that is free first, among the executors that it prefers."""
        free_at = self._free_at
        number = min(self._preferred.get(partition) or range(len(free_at)), key=lambda n: min(free_at[n]))
        executor, self.blocks.now_ms = self.cluster.executors[number], min(free_at[number])
        slot = free_at[number].index(self.blocks.now_ms)
        if executor not in self._have_code:
            self._have_code.add(executor)
            self.blocks.being_read = ()
            self.blocks.receive_task_code(executor)
        return executor, slot

    def _commit(self, log: TaskLog, executor: Executor, slot: int, operator_ms: float) -> None:
        task, blocks = log.task, self.blocks
        task.executor, task.slot, task.start_ms = executor.id, slot, self._free_at[executor.id][slot]
        work_ms = costs.of_records(task) + log.extra_ms + operator_ms * log.rows_in
        if log.blocks:
            blocks.being_read = set()
            for block, found in reversed(log.blocks):  # The outermost cache is asked first,
                if found:
                    blocks.being_read.add(block)
                else:
                    blocks.miss(executor, block)
            for block, found in log.blocks:  # and the innermost is stored first.
                if not found:
                    blocks.now_ms, work_ms = blocks.now_ms + work_ms, 0
                    blocks.write(executor, block)
                    blocks.being_read.add(block)
                elif block.holders:
                    blocks.read(executor, block)
        task.end_ms = self._free_at[executor.id][slot] = round(blocks.now_ms + work_ms, 3)
        for merge, update in log.accumulated.items():
            merge(update)
        self.stage.tasks.append(task)

    def result(self) -> pl.DataFrame:
        return concat(self.results)


def _guessed_right(log: TaskLog) -> bool:
    """Whether the blocks that the task found are still there, and those that it missed still are not."""
    own = {block for block, found in log.blocks if not found}
    return all(
        (bool(block.holders) or block in own) if found else block.partition not in block.store.blocks
        for block, found in log.blocks
    )
