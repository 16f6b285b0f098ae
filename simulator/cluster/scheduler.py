"""Turns an action into a job of stages, and runs only those whose output is missing. Spark: DAGScheduler.

A stage ends wherever rows must be shuffled. Every job lists all the stages of its lineage under new ids;
those that it did not have to run are the grey, skipped ones in the Spark UI.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import polars as pl
from msgspec.structs import replace

from simulator.cluster.checkpoints import ReliableCheckpoint
from simulator.cluster.rdd import RDD
from simulator.cluster.shuffle import FetchFailed, ShuffleDependency
from simulator.cluster.task_scheduler import Finish, StageRun
from simulator.cluster.tasks import Attempt
from simulator.errors import Py4JJavaError
from simulator.trace.model import Job, RddInfo, Stage

if TYPE_CHECKING:
    from simulator.cluster.cluster import Cluster


class DAGScheduler:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.description: str | None = None  # From setJobDescription.
        # The stored partitions of each RDD when a stage last asked. Only a new job or a finished map stage
        # makes Spark ask again, so just after a job has filled a cache, `coalesce` does not know it.
        self.cache_locations: dict[int, set[int]] = {}
        self._boxes: dict[int, list[RddInfo]] = {}  # By a stage's last RDD. Every later job lists them again.

    def run_job(
        self,
        rdd: RDD,
        partitions: Sequence[int],
        purpose: str,
        finish: Finish | None = None,
        limit: int | None = None,
    ) -> pl.DataFrame:
        with self._job(purpose) as job:
            if not partitions:
                return rdd.rows(Attempt([]).tasks())
            return _ActiveJob(self, job, rdd).run_result_stage(partitions, finish, limit)

    def submit_map_stage(self, shuffle: ShuffleDependency, purpose: str) -> None:
        with self._job(purpose) as job:
            _ActiveJob(self, job, shuffle.rdd).run_last_map_stage(shuffle)

    @contextmanager
    def _job(self, purpose: str) -> Iterator[Job]:
        recorder, clock = self.cluster.recorder, self.cluster.clock
        description = self.description or recorder.call_site()
        job = Job(next(self.cluster.ids.jobs), [], description, purpose, failed=True, start_ms=clock.now_ms)
        recorder.add_job(job)
        self.cache_locations.clear()
        try:
            yield job
            job.failed = False
        finally:
            job.end_ms = clock.now_ms

    def forget_lineage(self) -> None:
        """An RDD was persisted or checkpointed, so stages look different from now on."""
        self._boxes.clear()

    def boxes_of(self, last: RDD) -> list[RddInfo]:
        if last.id not in self._boxes:
            self._boxes[last.id] = sorted(map(_box, last.same_stage()), key=lambda box: box.id)
        return self._boxes[last.id]


def _box(rdd: RDD) -> RddInfo:
    parents = [dependency.rdd.id for dependency in rdd.dependencies]
    return RddInfo(
        rdd.id, rdd.scope.name, parents, rdd.scope.operator_id, bool(rdd.store and rdd.store.has_blocks)
    )


def _is_all_stored(rdd: RDD) -> bool:
    return rdd.store is not None and rdd.store.is_complete


def _shuffles_into(rdds: Iterator[RDD]) -> list[ShuffleDependency]:
    found = [d for rdd in rdds for d in rdd.dependencies if isinstance(d, ShuffleDependency)]
    return list(dict.fromkeys(found))


def _needed_shuffles(last: RDD) -> list[ShuffleDependency]:
    """Those that a stage reads, unless everything that it would make of them is stored."""
    return _shuffles_into(rdd for rdd in last.same_stage(stop_at=_is_all_stored) if not _is_all_stored(rdd))


class _ActiveJob:
    def __init__(self, scheduler: DAGScheduler, job: Job, last: RDD) -> None:
        self.scheduler, self.cluster, self.job, self.last = scheduler, scheduler.cluster, job, last
        self.map_stages: dict[ShuffleDependency, Stage] = {}
        self.final = self._add_stage(last)

    def _add_stage(self, last: RDD) -> Stage:
        """Ancestors get their ids first. Each stage counts as skipped until it runs."""
        shuffles = _shuffles_into(last.same_stage())
        for shuffle in shuffles:
            if shuffle not in self.map_stages:
                self.map_stages[shuffle] = self._add_stage(shuffle.rdd)
        stage = Stage(
            next(self.cluster.ids.stages),
            skipped=True,
            task_count=last.num_partitions,
            name=self.job.description,
            parents=[self.map_stages[shuffle].id for shuffle in shuffles],
            rdds=self.scheduler.boxes_of(last),
        )
        self.job.stages.append(stage)
        return stage

    def run_result_stage(
        self, partitions: Sequence[int], finish: Finish | None, limit: int | None
    ) -> pl.DataFrame:
        run = StageRun(self.cluster, self.final, self.last, finish, limit)
        self._run_stage(run, partitions)
        return run.result()

    def run_last_map_stage(self, shuffle: ShuffleDependency) -> None:
        """Adaptive execution runs one map stage as a job, and looks at its output before it plans further."""
        self.map_stages[shuffle] = self.final
        self._run_map_stage(shuffle)

    def _run_map_stage(self, shuffle: ShuffleDependency) -> None:
        stage = self.map_stages[shuffle]
        missing = [p for p in range(shuffle.rdd.num_partitions) if p not in shuffle.locations]
        if not missing:
            self._explain_skip(shuffle, reused_job=shuffle.written_by, covered_by=None)
            return
        self.cluster.sweep()
        run, before = StageRun(self.cluster, stage, shuffle.rdd, shuffle.write, None), len(stage.tasks)
        try:
            self._run_stage(run, missing)
        finally:
            if tasks := stage.tasks[before:]:
                written = shuffle.register(
                    run.result(), {t.partition: t.executor for t in tasks}, self.job.id
                )
                for task in tasks:
                    task.shuffle_write_bytes = round(task.shuffle_write_records * written.mean_row_size)
                stage.shuffle = shuffle.describe()
                self.scheduler.cache_locations.clear()

    def _run_stage(self, run: StageRun, partitions: Sequence[int]) -> None:
        stage = run.stage
        for shuffle in _needed_shuffles(run.rdd):
            self._run_map_stage(shuffle)
        for rdd in run.rdd.same_stage(stop_at=_is_all_stored):
            if rdd.store:
                self.scheduler.cache_locations[rdd.id] = set(rdd.store.blocks)
            if _is_all_stored(rdd):
                for shuffle in _shuffles_into(rdd.same_stage()):
                    self._explain_skip(shuffle, reused_job=None, covered_by=rdd.id)
        stage.task_count = len(stage.tasks) + len(partitions)
        stage.skipped, stage.reused_job, stage.covered_by = False, None, None
        try:
            _check_checkpoint_files(run.rdd)
            self._run_tasks(run, partitions)
        except BaseException as error:
            stage.failure = str(error.java_exception if isinstance(error, Py4JJavaError) else error)
            raise
        finally:
            stage.rdds = [replace(box, rows=run.rows.get(box.id, box.rows)) for box in stage.rdds]

    def _run_tasks(self, run: StageRun, partitions: Sequence[int]) -> None:
        before = len(run.stage.tasks)
        while partitions:
            try:
                run.run(partitions)
            except FetchFailed as failure:
                # A cache that stood for a lost shuffle has just been evicted.
                self._run_map_stage(failure.dependency)
            done = {task.partition for task in run.stage.tasks[before:]}
            partitions = [partition for partition in partitions if partition not in done]

    def _explain_skip(
        self, shuffle: ShuffleDependency, reused_job: int | None, covered_by: int | None
    ) -> None:
        """A skipped stage's ancestors are skipped for the same reason."""
        waiting = [shuffle]
        while waiting:
            shuffle = waiting.pop()
            stage = self.map_stages[shuffle]
            if stage.skipped and stage.reused_job is None and stage.covered_by is None:
                stage.reused_job, stage.covered_by = reused_job, covered_by
                waiting += _shuffles_into(shuffle.rdd.same_stage())


def _check_checkpoint_files(last: RDD) -> None:
    for rdd in last.same_stage(stop_at=_is_all_stored):
        if isinstance(rdd.checkpoint_data, ReliableCheckpoint) and not _is_all_stored(rdd):
            rdd.checkpoint_data.check_files()
