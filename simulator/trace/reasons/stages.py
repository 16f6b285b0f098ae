"""Stages that did not run, and jobs that the script did not ask for."""

from collections import defaultdict
from collections.abc import Iterator

from simulator.trace.ledger import Ledger, source_rows, stages_run
from simulator.trace.model import Job, Reason, Step
from simulator.trace.wording import counted, numbered, on

_PURPOSES = {
    "schema inference": "read the files to find their schema. Giving the reader a schema saves that.",
    "sampling": "sampled the rows to choose the bounds of a range shuffle, so its input is computed twice.",
    "cache fill": "filled a cache first: adaptive execution fills all of it, however few rows are wanted.",
}


def skipped(step: Step, ledger: Ledger) -> Iterator[Reason]:
    own_jobs = {job.id for job in step.jobs}
    by_job, by_store, just_run = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list), False
    for stage in (stage for job in step.jobs for stage in job.stages if stage.skipped):
        store = None if stage.covered_by is None else ledger.stores.get(stage.covered_by)
        if store and not (store in ledger.uses and ledger.uses[store].misses):
            by_store[store.id].append(stage.id)
        elif store or stage.reused_job in own_jobs:
            just_run = True
        elif stage.reused_job is not None:
            by_job[stage.reused_job].append(stage.id)
    for rdd, stages in by_store.items():
        store = ledger.stores[rdd]
        text = f"skipped {numbered('stage', stages)}: {ledger.store_name(store)} already holds the result."
        yield Reason("skipped", text, [store.line], "store")
    for job, stages in by_job.items():
        line = ledger.job_lines.get(job, 0)
        text = (
            f"skipped {numbered('stage', stages)}: the shuffle files of job {job}{on(line)} are still there."
        )
        if step.frame in ledger.reused_shuffles:
            text += " That needs no cache: this DataFrame runs the same physical plan again."
        yield Reason("skipped", text, [line], "shuffle files")
    if just_run:
        text = "a stage also shows as skipped when an earlier job of the same action has just run it."
        if any(job.purpose == "map stage" for job in step.jobs):
            text += " Adaptive execution runs each shuffle as a job of its own."
        yield Reason("skipped", text, [], "just run")


def lost_shuffle_files(step: Step, ledger: Ledger) -> Iterator[Reason]:
    lost = ledger.executor_lost
    for stage in stages_run(step) if lost else ():
        if lost and stage.shuffle and ledger.shuffles[stage.shuffle.id] is not stage:
            text = f"stage {stage.id} ran {counted(len(stage.tasks), 'map task')} again: "
            text += f"the shuffle files were lost with executor {lost.executor}{on(lost.line)}."
            yield Reason("miss", text, [lost.line], "lost")


def extra_jobs(step: Step, ledger: Ledger) -> Iterator[Reason]:
    for purpose, did in _PURPOSES.items():
        jobs = [job for job in step.jobs if job.purpose == purpose]
        if purpose == "sampling":  # Reading a shuffle twice is too cheap to mention.
            jobs = [job for job in jobs if source_rows(*job.stages)]
        if jobs:
            yield Reason("job", f"{numbered('job', (job.id for job in jobs))} {did}", [], purpose)
    for job in repeated_for_checkpoint(step, ledger):
        text = f"job {job.id} computed the same rows once more, to write the lazy checkpoint."
        yield Reason("job", text, [], "checkpoint")


def repeated_for_checkpoint(step: Step, ledger: Ledger) -> Iterator[Job]:
    """The jobs that wrote a reliable checkpoint from rows that an earlier job of the step had computed."""
    computed: set[int] = set()
    for job in step.jobs:
        last = job.stages[-1] if job.stages else None
        if job.purpose == "checkpoint" and last and last.rdds and last.rdds[-1].id in computed:
            store = ledger.stores.get(last.rdds[-1].id)
            did_work = any(task.source_rows or task.shuffle_read_records for task in last.tasks)
            if store and store.kind == "checkpoint" and did_work:
                yield job
        computed.update(rdd.id for stage in job.stages if not stage.skipped for rdd in stage.rdds)
