"""What a lesson can measure. `count.serverless.jobs` is the jobs of the line named `count`, on serverless."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from simulator.trace import events
from simulator.trace.model import PlanNode, Run, Stage, Step, Trace
from simulator.trace.wording import counted

READS = ("the source", "a stored copy", "some of each", "nothing: it fails", "neither")
OUTCOMES = ("it works", "it fails")
FAILURES = ("neither side", "only classic", "only serverless", "both sides")


class Place:
    """What one line did in one run."""

    def __init__(self, trace: Trace, run: Run, line: int) -> None:
        self.trace, self.run, self.line = trace, run, line
        self.steps = [step for step in run.steps if line in (step.line, step.statement)] or [
            step for step in run.steps if step.statement <= line <= step.last_line
        ]
        self.jobs = [job for step in self.steps for job in step.jobs]
        self.stages = [stage for job in self.jobs for stage in job.stages if not stage.skipped]
        self.tasks = [task for stage in self.stages for task in stage.tasks]

    @property
    def failed(self) -> bool:
        return any(step.error for step in self.steps)

    @property
    def source_rows(self) -> int:
        return sum(task.source_rows for task in self.tasks)

    @property
    def main_step(self) -> Step:
        """The one to replay: a failure on either side, or else the first that ran a job."""
        failed = [step for side in self.on_each_side() for step in side.steps if step.error]
        return (failed or [step for step in self.steps if step.jobs] or self.steps[-1:])[0]

    def count(self, *kinds: type) -> int:
        return sum(isinstance(event, kinds) for step in self.steps for event in step.events)

    def on_each_side(self) -> Iterator[Place]:
        return (Place(self.trace, run, self.line) for run in self.trace.runs)


class Measure(NamedTuple):
    read: Callable[[Place], int | str]
    noun: str = ""
    choices: tuple[str, ...] = ()  # Every value that it can have, if they are few.

    def word(self, value: int | str) -> str:
        if isinstance(value, str):
            return value
        return counted(value, self.noun) if self.noun else f"{value:,}"


def _reads(place: Place) -> str:
    source, stored, both, nothing, neither = READS
    if place.failed:
        return nothing
    if place.count(events.BlockHit, events.StoreRead):
        return both if place.source_rows else stored
    return source if place.source_rows else neither


def _fails(place: Place) -> str:
    failed = {side.run.mode for side in place.on_each_side() if side.failed}
    return FAILURES[("classic" in failed) + 2 * ("serverless" in failed)]


def _error(place: Place) -> str:
    errors = (step.error.name for step in place.steps if step.error)
    return next(errors, "no error")


def _printed(place: Place) -> int | str:
    """The last word, which is the figure in `print("at noon:", n)`."""
    word = ("".join(step.stdout for step in place.steps).split() or ["nothing"])[-1]
    return int(word) if word.isdecimal() and len(word) < 20 else word


def _last_stage(place: Place) -> Stage:
    return place.stages[-1] if place.stages else Stage(0, False, 0)


def _exchanges(node: PlanNode) -> int:
    below = 0 if node.store is not None else sum(map(_exchanges, node.children))
    return (node.name == "Exchange") + below


MEASURES = {
    "jobs": Measure(lambda at: len(at.jobs), "job"),
    "stages": Measure(lambda at: len(at.stages), "stage"),
    "skipped": Measure(lambda at: sum(stage.skipped for job in at.jobs for stage in job.stages), "stage"),
    "tasks": Measure(lambda at: len(at.tasks), "task"),
    "last_tasks": Measure(lambda at: _last_stage(at).task_count, "task"),
    "busy_tasks": Measure(lambda at: sum(t.shuffle_read_records > 0 for t in _last_stage(at).tasks), "task"),
    "source_rows": Measure(lambda at: at.source_rows, "row"),
    "shuffles": Measure(lambda at: sum(_exchanges(q.plan) for s in at.steps for q in s.queries), "shuffle"),
    "shuffled": Measure(lambda at: sum(task.shuffle_write_records for task in at.tasks), "row"),
    "hits": Measure(lambda at: at.count(events.BlockHit), "block"),
    "misses": Measure(lambda at: at.count(events.BlockMissed), "block"),
    "evicted": Measure(lambda at: at.count(events.BlockEvicted), "block"),
    "stored": Measure(lambda at: sum(entry.cached_partitions for entry in at.steps[-1].storage), "block"),
    "plan_size": Measure(
        lambda at: max((query.plan_size for step in at.steps for query in step.queries), default=0), "node"
    ),
    "printed": Measure(_printed),
    "error": Measure(_error),
    "reads": Measure(_reads, choices=READS[:4]),
    "outcome": Measure(lambda at: OUTCOMES[at.failed], choices=OUTCOMES),
    "fails": Measure(_fails, choices=FAILURES),
}
