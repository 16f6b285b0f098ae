"""Whether a run succeeded, failed, or left the question open."""

from simulator.trace.model import Error, Run, Trace

FINE, FAILED, WRONG_CALL, CANNOT_TELL, INTERRUPTED = 0, 1, 2, 3, 130

SIDE_EFFECT = "CACHELAB_SIDE_EFFECT"
INTERNAL_ERROR = "CACHELAB_INTERNAL_ERROR"


def cannot_tell(error: Error) -> bool:
    """It was cachelab that stopped the statement. Spark might have run it."""
    return error.condition in ("NOT_SIMULATED", SIDE_EFFECT, INTERNAL_ERROR)


def is_own(error: Error) -> bool:
    """The script did not declare it, and it does not merely follow from another."""
    return not error.expected and error.follows is None


def own_errors(run: Run) -> list[Error]:
    return [step.error for step in run.steps if step.error and is_own(step.error)]


def is_complete(run: Run) -> bool:
    return run.ended == "finished" and not run.measured and not own_errors(run)


def was_refused(run: Run) -> bool:
    return any(notice.kind == "refused" for step in run.steps for notice in step.notices)


def exit_status(trace: Trace) -> int:
    if any(run.ended == "interrupted" for run in trace.runs):
        return INTERRUPTED
    if trace.verdict:
        return trace.verdict.exit_status
    errors = [error for run in trace.runs for error in own_errors(run)]
    if not all(map(cannot_tell, errors)):
        return FAILED
    return CANNOT_TELL if errors or any(map(was_refused, trace.runs)) else FINE
