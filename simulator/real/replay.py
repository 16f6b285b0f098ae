"""Folds an event log into a run. Each SQL execution is a step, and so is each job outside one."""

import re
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from simulator.errors import UsageError
from simulator.real import log_events as log
from simulator.real.log_files import OnRead, log_lines
from simulator.real.log_queries import Execution, TextBudget
from simulator.real.log_storage import Storage
from simulator.trace.events import Event, ExecutorLost
from simulator.trace.model import Error, Executor, Job, Notice, RddInfo, Run, Stage, Step, Task

NO_BLOCK_UPDATES = (
    "This log does not say which blocks were stored. "
    "To see them, run the job with spark.eventLog.logBlockUpdates.enabled=true."
)
CONDITION = re.compile(r"\[([A-Z][A-Z0-9_]+(?:\.[A-Z0-9_]+)?)\]")
SCOPE_NAME = re.compile(r'"name"\s*:\s*"([^"]*)"')


def read_log(
    path: Path, on_read: OnRead | None = None, on_marker: Callable[[Replay], None] | None = None
) -> Run:
    """A marker is a second start of the log, which `driver` posts after each statement."""
    replay = Replay()
    try:
        for event in log.events_of(log_lines(path, on_read), str(path)):
            if on_marker and replay.run.script and isinstance(event, log.LogStart):
                on_marker(replay)
            else:
                replay.apply(event)
        if not replay.run.script:
            raise UsageError(f"{path} is not a Spark event log: no application starts in it.")
        return replay.finish()
    except RecursionError:
        raise UsageError(f"{path} has a plan that is too deep to read.") from None


class RunningStage:
    def __init__(self, stage: Stage, caches: list[int], began: int, execution: Execution | None) -> None:
        self.stage, self.caches, self.began, self.execution = stage, caches, began, execution


class Replay:
    def __init__(self) -> None:
        self.run = Run("spark", measured=True, ended="running")
        self.storage, self.budget = Storage(self.emit), TextBudget()
        self.lines: list[str] = []  # There is no script, so each step gets a line that describes it.
        self.step: Step | None = None  # The latest, until its storage has been noted.
        self.zero_ms, self.now_ms = 0, 0
        self.executors: dict[int, Executor] = {}
        self.slots: dict[int, list[float]] = {}  # By executor: when each slot came free.
        self.executions: dict[int, Execution] = {}
        self.jobs: dict[int, tuple[Job, Step]] = {}  # Those that are running.
        self.stages: dict[int, RunningStage] = {}
        self.totals: dict[int, int] = {}  # By accumulator.
        self.map_outputs: Counter[int] = Counter()  # By executor.
        self.shuffled_by: dict[int, int] = {}  # A map stage's last RDD -> the job that ran it.

    def apply(self, event: object) -> None:
        match event:
            case log.TaskEnd() if event.task_end_reason.reason == "Success" and event.stage_id in self.stages:
                self.add_task(event, self.stages[event.stage_id])
            case log.BlockUpdated(update):
                stage = next(reversed(self.stages), None)
                self.storage.update(update, executor_number(update.block_manager_id.executor_id), stage)
            case log.JobStart():
                self.start_job(event)
            case log.JobEnd() if event.job_id in self.jobs:
                self.end_job(event)
            case log.StageSubmitted(info):
                self.start_stage(info)
            case log.StageCompleted(info) if running := self.stages.pop(info.stage_id, None):
                running.stage.tasks.sort(key=lambda task: task.start_ms)
                running.stage.failure = info.failure_reason and first_line(info.failure_reason)
                if running.execution:
                    running.execution.note_metrics(info.accumulables, info.stage_id, self.totals)
            case log.SQLExecutionStart():
                root = (
                    None if event.root_execution_id is None else self.executions.get(event.root_execution_id)
                )
                self.executions[event.execution_id] = Execution(event, root)
            case log.SQLAdaptiveExecutionUpdate(number) if number in self.executions:
                self.executions[number].latest = event
            case log.DriverAccumUpdates(number, updates) if number in self.executions:
                self.executions[number].metrics |= {key: (value, None) for key, value in updates}
            case log.SQLExecutionEnd(number) if number in self.executions:
                self.executions.pop(number).finish(self.budget)
            case log.UnpersistRDD(rdd) if rdd in self.storage.stores:
                self.between_jobs(f"unpersist RDD {rdd}")
                self.storage.unpersist(rdd)
            case _:
                self.apply_to_cluster(event)

    def apply_to_cluster(self, event: object) -> None:
        match event:
            case log.LogStart(version):
                self.run.settings["spark"] = version
            case log.ApplicationStart(name, timestamp):
                self.run.script, self.zero_ms = first_line(name) or "application", timestamp
            case log.ApplicationEnd():
                self.run.ended = "finished"
            case log.ExecutorAdded(name, info):
                self.executor(name).cores = max(info.total_cores, 1)
            # On a cluster, the driver has a block manager and runs no tasks.
            case log.BlockManagerAdded(manager, memory) if manager.executor_id != "driver" or self.executors:
                self.executor(manager.executor_id).memory = memory
            case log.ExecutorRemoved(name, timestamp) if self.run.ended == "running":
                self.advance(timestamp)
                lost = self.executor(name).id
                self.between_jobs(f"executor {lost} removed")
                self.emit(ExecutorLost(lost, self.map_outputs.pop(lost, 0)))
                self.storage.lose_executor(lost)

    def finish(self) -> Run:
        for execution in self.executions.values():
            execution.finish(self.budget)
        for job, _ in self.jobs.values():  # What has not begun yet may still run.
            job.stages = [stage for stage in job.stages if not stage.skipped or stage.reused_job is not None]
            job.end_ms = self.now_ms
        self.close_step()
        if self.storage.has_had_stores and not self.storage.logged:
            self.run.notices.append(Notice("ignored", NO_BLOCK_UPDATES))
        if self.budget.left <= 0:
            self.run.notices.append(
                Notice("ignored", "This log has so many plans that the later ones show only their operators.")
            )
        self.run.source = "".join(f"{line}\n" for line in self.lines)
        self.run.executors = sorted(self.executors.values(), key=lambda executor: executor.id)
        return self.run

    # Steps

    def open_step(self, description: str) -> Step:
        self.close_step()
        self.lines.append(description)
        line = len(self.lines)
        self.step = Step(line, last_line=line, line=line, start_ms=self.now_ms, end_ms=self.now_ms)
        self.run.steps.append(self.step)
        return self.step

    def close_step(self) -> None:
        if self.step:
            self.step.storage, self.step = self.storage.entries(), None

    def between_jobs(self, description: str) -> None:
        if not self.jobs:
            self.open_step(description)

    def emit(self, event: Event) -> list[Event]:
        """Always to the latest step, so that events stay in order when jobs overlap."""
        step = self.step or self.open_step("storage changed")
        step.events.append(replace(event, at_ms=self.now_ms, line=step.line))
        return step.events

    def advance(self, timestamp: int) -> int:
        elapsed = max(timestamp - self.zero_ms, 0)
        self.now_ms = max(self.now_ms, elapsed)
        return elapsed

    def executor(self, name: str) -> Executor:
        number = executor_number(name)
        if number not in self.executors:
            self.executors[number] = Executor(number, 1, 0)
        return self.executors[number]

    # Jobs, stages and tasks

    def start_job(self, event: log.JobStart) -> None:
        properties = event.properties or log.Properties()
        infos = sorted(event.stage_infos, key=lambda info: info.stage_id)
        call_site = properties.call_site or (infos[-1].stage_name if infos else "job")
        job = Job(event.job_id, list(map(self.planned_stage, infos)), first_line(call_site))
        job.start_ms = self.advance(event.submission_time)
        self.mark_covered(job)

        number = properties.execution
        execution = self.executions.get(int(number)) if number.isdecimal() and len(number) < 19 else None
        step = execution.root.step if execution else None
        if step is None:
            described = (execution and execution.root.start.description) or properties.description
            step = self.open_step(first_line(described or call_site))
            step.action = self.lines[-1].partition(" at ")[0][:40]
        if execution:
            execution.root.step, job.query = step, execution.query.id
            if not execution.query.job_ids:
                execution.query.action = step.action or ""
                step.queries.append(execution.query)
            execution.query.job_ids.append(job.id)
        step.jobs.append(job)
        self.jobs[job.id] = job, step

    def planned_stage(self, info: log.StageInfo) -> Stage:
        """Skipped, unless it is submitted later."""
        rdds = list(map(rdd_box, sorted(info.rdd_info, key=lambda rdd: rdd.rdd_id)))
        name, reused = first_line(info.stage_name), self.shuffled_by.get(rdds[-1].id) if rdds else None
        return Stage(
            info.stage_id, True, info.number_of_tasks, [], name, info.parent_ids, rdds, reused_job=reused
        )

    def mark_covered(self, job: Job) -> None:
        by_id = {stage.id: stage for stage in job.stages}
        for stage in reversed(job.stages):
            roots = sum(not set(rdd.parents) & {other.id for other in stage.rdds} for rdd in stage.rdds)
            full = [rdd.id for rdd in stage.rdds if roots == 1 and self.storage.is_full(rdd.id)]
            cover = full[-1] if full and stage.covered_by is None else stage.covered_by
            for parent in stage.parents:
                if cover is not None and parent in by_id:
                    by_id[parent].covered_by, by_id[parent].reused_job = cover, None

    def start_stage(self, info: log.StageInfo) -> None:
        owners = (
            (job, step, at)
            for job, step in self.jobs.values()
            for at, s in enumerate(job.stages)
            if s.id == info.stage_id
        )
        if not (owner := next(owners, None)):
            return
        job, step, at = owner
        stage = replace(self.planned_stage(info), skipped=False, reused_job=None)
        if job.stages[at].skipped:
            job.stages[at] = stage
        else:
            job.stages.append(stage)  # Another attempt, after a fetch failed.
        for rdd in info.rdd_info:
            self.storage.notice(rdd, step.line, self.now_ms)
        if stage.rdds:
            self.shuffled_by[stage.rdds[-1].id] = job.id
        caches = caches_on_the_way(info)
        execution = None if job.query is None else self.executions.get(job.query)
        if execution:
            execution.caches.update(caches[:1])
        self.stages[stage.id] = RunningStage(stage, caches, self.storage.tick, execution)

    def add_task(self, event: log.TaskEnd, running: RunningStage) -> None:
        info, metrics = event.task_info, event.task_metrics
        read, written = metrics.shuffle_read_metrics, metrics.shuffle_write_metrics
        executor = self.executor(info.executor_id)
        start_ms = self.advance(info.launch_time)
        end_ms = max(start_ms, self.advance(info.finish_time))
        partition = info.index if info.partition_id < 0 else info.partition_id
        hit = self.storage.task_read(running.caches, partition, executor.id, running.stage.id, running.began)
        self.map_outputs[executor.id] += event.task_type == "ShuffleMapTask"
        running.stage.tasks.append(
            Task(
                partition,
                shuffle_read_records=read.total_records_read,
                shuffle_write_records=written.shuffle_records_written,
                input_records=metrics.input_metrics.records_read,
                output_records=metrics.output_metrics.records_written,
                source_rows=0 if hit else metrics.input_metrics.records_read,
                shuffle_read_bytes=read.local_bytes_read + read.remote_bytes_read,
                shuffle_write_bytes=written.shuffle_bytes_written,
                executor=executor.id,
                slot=self.take_slot(executor, start_ms, end_ms),
                start_ms=start_ms,
                end_ms=end_ms,
            )
        )

    def take_slot(self, executor: Executor, start_ms: float, end_ms: float) -> int:
        """The log names no slots, so a task goes to the one that came free just before it began."""
        slots = self.slots.setdefault(executor.id, [])
        free = [slot for slot, since in enumerate(slots) if since <= start_ms]
        if not free and len(slots) < executor.cores:
            free.append(len(slots))
            slots.append(0)
        slot = max(free, key=slots.__getitem__) if free else slots.index(min(slots))
        slots[slot] = end_ms
        return slot

    def end_job(self, event: log.JobEnd) -> None:
        job, step = self.jobs.pop(event.job_id)
        job.end_ms = step.end_ms = max(job.start_ms, self.advance(event.completion_time))
        if failure := event.job_result.exception:
            job.failed, message = True, failure.message or ""
            # AQE cancels a stage that it finds it does not need.
            if not step.error and not re.search(r"Job \d+ cancelled", message):
                condition = CONDITION.search(message)
                step.error = Error(
                    condition and condition[1], "SparkException", first_line(message), step.line
                )


def executor_number(name: str) -> int:
    """In local mode the one executor is called "driver"."""
    return int(name) if name.isdecimal() and len(name) < 10 else 0


def first_line(text: str) -> str:
    # Spark names the machine that a task ran on.
    line = re.sub(r"\([^\s()]+ (executor \w+)\)", r"(\1)", " ".join(text.strip().splitlines()[:1])[:1000])
    return log.without_secrets(line, 500)


def rdd_box(rdd: log.Rdd) -> RddInfo:
    scope = SCOPE_NAME.search(rdd.scope)
    name = sys.intern(first_line(scope[1] if scope else rdd.name))
    return RddInfo(rdd.rdd_id, name, rdd.parent_ids, cached=bool(rdd.storage_level))


def caches_on_the_way(info: log.StageInfo) -> list[int]:
    """From a stage's last RDD back to its input, for as long as a task's partition keeps its number."""
    by_id = {rdd.rdd_id: rdd for rdd in info.rdd_info}
    waiting, caches = [by_id.pop(max(by_id))] if by_id else [], list[int]()
    while waiting:
        rdd = waiting.pop()
        if rdd.storage_level:
            caches.append(rdd.rdd_id)
        parents = (by_id.pop(parent) for parent in rdd.parent_ids if parent in by_id)
        waiting += (parent for parent in parents if parent.number_of_partitions == rdd.number_of_partitions)
    return caches
