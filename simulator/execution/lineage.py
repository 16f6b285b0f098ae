"""The script's DataFrames, and what each was made from."""

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING

from simulator.plan.analyzer.notes import notes
from simulator.plan.logical import LogicalPlan
from simulator.plan.tree import identity
from simulator.plan.unresolved import AnalysisBarrier, WithPlanId
from simulator.trace.model import Frame
from simulator.trace.recorder import Recorder

if TYPE_CHECKING:
    from simulator.execution.query_execution import QueryExecution


class Lineage:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.frames = recorder, recorder.run.frames
        self.lazy_checkpoints: dict[int, QueryExecution] = {}  # By RDD, until a later query computes them.
        self._numbers: dict[Hashable, int] = {}

    def number(self, thing: Hashable) -> int:
        """A trace cannot hold a plan or a list of files. It holds a number, which equal ones share."""
        return self._numbers.setdefault(thing, len(self._numbers) + 1)

    def add(self, operation: str, plan: LogicalPlan) -> int:
        self.frames.append(
            Frame(len(self.frames), operation, self.recorder.line(), list(dict.fromkeys(_inputs(plan))))
        )
        return len(self.frames) - 1

    def note(self, frame: int, analyzed: LogicalPlan) -> None:
        """SQL names its inputs through views, so they are known only once it is analyzed."""
        if not self.frames[frame].parents:
            self.frames[frame].parents = _nearest_frames(analyzed, frame)


def _inputs(plan: LogicalPlan) -> Iterator[int]:
    if isinstance(plan, WithPlanId):
        yield plan.plan_id
    elif not isinstance(plan, AnalysisBarrier):
        for child in plan.children:
            yield from _inputs(child)


def _nearest_frames(plan: LogicalPlan, younger: int) -> list[int]:
    found, seen, waiting = set[int](), set[int](), [plan]
    while waiting:
        node = waiting.pop()
        if identity(node) not in seen:
            seen.add(identity(node))
            if older := [frame for frame in notes(node).datasets if frame < younger]:
                found.add(max(older))
            else:
                waiting += [*node.children, *(subquery.plan for subquery in node.subqueries)]
    return sorted(found)
