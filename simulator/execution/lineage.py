"""The script's DataFrames, and which of them each query had to compute."""

from collections.abc import Collection, Iterator

from simulator.plan.analyzer.notes import notes
from simulator.plan.logical import LogicalPlan, ResolvedHint
from simulator.plan.relations import InMemoryRelation, LogicalRDD, SnapshotRelation
from simulator.plan.unresolved import AnalysisBarrier, WithPlanId
from simulator.trace.model import Frame, FrameUse
from simulator.trace.recorder import Recorder


class Lineage:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.frames = recorder, recorder.run.frames

    def add(self, operation: str, plan: LogicalPlan) -> int:
        self.frames.append(
            Frame(len(self.frames), operation, self.recorder.line(), list(dict.fromkeys(_inputs(plan))))
        )
        return len(self.frames) - 1

    def note(self, frame: int, analyzed: LogicalPlan) -> None:
        """SQL names its inputs through views, so they are known only once it is analyzed."""
        if not self.frames[frame].parents:
            self.frames[frame].parents = sorted(set(_nearest_frames(analyzed, frame)))


def _inputs(plan: LogicalPlan) -> Iterator[int]:
    if isinstance(plan, WithPlanId):
        yield plan.plan_id
    elif not isinstance(plan, AnalysisBarrier):
        for child in plan.children:
            yield from _inputs(child)


def _nearest_frames(plan: LogicalPlan, younger: int) -> Iterator[int]:
    if older := [frame for frame in notes(plan).datasets if frame < younger]:
        yield max(older)
    else:
        for child in (*plan.children, *(subquery.plan for subquery in plan.subqueries)):
            yield from _nearest_frames(child, younger)


def frame_uses(
    analyzed: LogicalPlan, with_cached_data: LogicalPlan, scanned: Collection[int], filled: Collection[int]
) -> list[FrameUse]:
    """`scanned` has the column ids of the leaves that tasks read, and `filled` the stores that they computed."""
    uses: dict[tuple[int, str], FrameUse] = {}
    ran: dict[int, bool] = {}

    def note(frames: Collection[int], use: FrameUse) -> None:
        uses.update({(frame, use.how): FrameUse(frame, use.how, use.store) for frame in frames})

    def visit(plan: LogicalPlan, used: LogicalPlan) -> bool:
        """Whether any task started from a leaf under it."""
        if id(plan) in ran:
            return ran[id(plan)]
        frames = notes(plan).datasets
        while isinstance(used, ResolvedHint) and not isinstance(
            plan, ResolvedHint
        ):  # A hint that was kept over a cache.
            used = used.children[0]
        below = [*zip(plan.children, used.children, strict=False)]
        below += [
            (mine.plan, theirs.plan) for mine, theirs in zip(plan.subqueries, used.subqueries, strict=False)
        ]
        inputs_ran = [visit(*pair) for pair in below]
        ran[id(plan)] = any(inputs_ran) if below else not used.output or used.output[0].expr_id in scanned
        match used:
            case InMemoryRelation(cache=cache) if cache.id in filled:
                visit(cache.execution.analyzed, cache.execution.with_cached_data)
            case InMemoryRelation(cache=cache):
                note({*frames, *notes(cache.execution.analyzed).datasets}, FrameUse(0, "cache", cache.id))
            case SnapshotRelation(snapshot=snapshot):
                note(frames, FrameUse(0, "snapshot", snapshot.id))
            case LogicalRDD(rdd=rdd) if rdd.checkpoint_data:
                note(frames, FrameUse(0, "checkpoint", rdd.id))
            case _:
                note(frames, FrameUse(0, "computed" if ran[id(plan)] else "shuffle files"))
        return ran[id(plan)]

    visit(analyzed, with_cached_data)
    return list(uses.values())
