"""How much work a run did, and how it differs from the run of the script as it is."""

from msgspec.structs import replace

from simulator.trace.advice import Trial, Work
from simulator.trace.events import BlockStored
from simulator.trace.ledger import plan_nodes, stages_run
from simulator.trace.model import Error, Run
from simulator.trace.outcome import cannot_tell, own_errors
from simulator.trace.verdict import Comparison

MANY_MORE_TASKS = 5  # Times as many. AQE does not merge the last shuffle of a cached plan.


def work_of(run: Run) -> Work:
    work, files = Work(), dict[int, int]()
    for step in run.steps:
        for task in (task for stage in stages_run(step) for task in stage.tasks):
            work.source_rows += task.source_rows
            work.shuffled_rows += task.shuffle_write_records
            work.task_ms += task.end_ms - task.start_ms
            work.tasks += 1
        for query in step.queries:
            nodes = plan_nodes(query.plan, under_caches=True)
            work.udf_rows += sum({n.id: n.rows or 0 for n in nodes if "EvalPython" in n.name}.values())
        work.stored_rows += sum({e.block: e.rows for e in step.events if isinstance(e, BlockStored)}.values())
        files |= {entry.rdd: entry.rows for entry in step.storage if entry.kind in ("snapshot", "checkpoint")}
    work.stored_rows += sum(files.values())
    work.task_ms = round(work.task_ms, 1)
    return work


def baseline_trial(run: Run) -> Trial:
    errors = own_errors(run)
    return _failed(Trial(run.mode, work_of(run)), errors[0]) if errors else Trial(run.mode, work_of(run))


def _failed(trial: Trial, error: Error) -> Trial:
    trial.outcome = "cannot tell" if cannot_tell(error) else "fails"
    trial.note = f"Line {error.line}: [{error.condition or error.type}] {error.message.partition('\n')[0]}"
    return trial


def compared(before: Run, after: Run) -> Trial:
    trial = Trial(after.mode, work_of(after))
    known = {(error.line, error.condition) for error in own_errors(before)}
    errors = own_errors(after)
    new = [error for error in errors if (error.line, error.condition) not in known]
    if new and not (known and len(after.steps) > len(before.steps)):  # Or it only got further.
        return _failed(trial, new[0])
    if known:
        trial.outcome = "cannot tell"
        still = "with or " * bool(errors and not new)
        trial.note = f"Line {own_errors(before)[0].line} fails {still}without this change."
        trial.note += f" With it, line {new[0].line} does." if new else ""
        return trial
    trial.saved_rows = work_of(before).rows - trial.work.rows
    comparison = results_compared(before, after)
    # A doubt about the script itself, such as an unseeded column, is no doubt about the change.
    doubts = comparison.doubts if _digests(before) != _digests(after) else []
    if found := comparison.differences or doubts:
        trial.outcome = "changes results" if comparison.differences else "cannot tell"
        trial.note = f"Line {found[0].line}: {found[0].text}" if found[0].line else found[0].text
    elif line := _first_other_output(before, after):
        trial.note = f"The rows are the same, but line {line} prints something else."
    if trial.work.tasks > MANY_MORE_TASKS * work_of(before).tasks and trial.saved_rows > 0:
        trial.note += " But it runs far more tasks: try coalesce() before storing it."
    trial.note = trial.note.strip()
    return trial


def _digests(run: Run) -> list[str]:
    return [
        result.digest for result in (*(each for step in run.steps for each in step.results), *run.outputs)
    ]


def results_compared(before: Run, after: Run) -> Comparison:
    """Printed text is left out: a cache is meant to change plans, storage levels and counts of UDF calls."""

    def silent(run: Run, label: str) -> Run:
        return replace(run, script=label, steps=[replace(step, stdout="") for step in run.steps])

    return Comparison(silent(before, "the script as it is"), silent(after, "the changed script"))


def _first_other_output(before: Run, after: Run) -> int | None:
    old, new = ([step for step in run.steps if step.stdout] for run in (before, after))
    return next((one.line for one, other in zip(old, new, strict=False) if one.stdout != other.stdout), None)
