"""Events and skipped stages in words."""

from collections.abc import Sequence

from rich.text import Text

from simulator.trace import events
from simulator.trace.events import BlockId
from simulator.trace.model import Notice, Stage
from simulator.trace.wording import counted
from visualize import styles
from visualize.history import Beat, History
from visualize.scene import Scene
from visualize.text import line, prose

_NOTICES = {"model": "cachelab's model", "not run": "Not run"}


def block_name(block: BlockId) -> str:
    return f"rdd_{block[0]}_{block[1]}"


def stage_story(stage: Stage, history: History) -> str:
    if stage.failure:
        return f"Stage {stage.id} failed: {stage.failure}"
    if not stage.skipped:
        work = history.work(stage).total
        wrote = f" and wrote {counted(work.write_records, 'row')} to shuffle files" if stage.shuffle else ""
        return f"Stage {stage.id} ran {counted(stage.task_count, 'task')}{wrote}."
    if stage.covered_by is not None:
        store = history.store_name(stage.covered_by)
        return f"Stage {stage.id} was skipped: what it leads to is stored in {store}."
    if stage.reused_job is not None:
        return f"Stage {stage.id} was skipped: job {stage.reused_job} left its shuffle files."
    return f"Stage {stage.id} was skipped: its output was not needed again."


def story(beat: Beat, history: History) -> str:
    name = history.store_name
    match beat:
        case Stage():
            return stage_story(beat, history)
        case events.StoreCreated():
            return f"{name(beat.rdd)} now has a {beat.kind}."
        case events.StoreDropped():
            successor = "" if beat.successor is None else " An empty one took its place."
            return f"The stored copy of {name(beat.rdd)} was dropped ({beat.cause}).{successor}"
        case events.StoreRead():
            return f"{name(beat.rdd)} was read from its store{', which is stale' if beat.stale else ''}."
        case events.LineageCut():
            return f"The checkpoint of {name(beat.rdd)} is complete, and its lineage is cut."
        case events.ExecutorLost():
            return f"Executor {beat.executor} was lost, with {counted(beat.map_outputs, 'map output')}."
        case events.DataWritten():
            return f"Wrote {counted(beat.rows, 'row')} to {beat.target} ({beat.mode})."
        case events.BlockStored():
            place = "in memory" if beat.place == "memory" else "on disk"
            did = f"was stored {place}: {counted(beat.rows, 'row')}, {history.size(beat.size)}"
        case events.BlockHit():
            did = f"was read from {beat.place}"
        case events.BlockMissed():
            did = "was not stored, so a task computed it"
        case events.BlockEvicted():
            room = block_name(beat.to_make_room_for) if beat.to_make_room_for else "task code"
            did = f"was {'moved to disk' if beat.to_disk else 'dropped'} to make room for {room}"
        case events.BlockRejected():
            did = f"did not fit in memory, at {history.size(beat.size)}"
        case events.BlockRemoved():
            did = f"was removed ({beat.cause})"
    return f"Executor {beat.executor}: {block_name(beat.block)} of {name(beat.block[0])} {did}."


def notice_line(notice: Notice) -> Text:
    return line((f"{_NOTICES.get(notice.kind, notice.kind.capitalize())}: ", styles.WARNING), notice.message)


def reasons(scenes: Sequence[Scene]) -> list[Text]:
    """A paragraph for each side on why it did what it did. What is true of both is said once, first."""
    said = [
        [prose(reason.text) for reason in scene.step.reasons] + list(map(notice_line, scene.step.notices))
        for scene in scenes
    ]
    if len(scenes) == 1:
        return said[0]
    shared = set.intersection(*({text.plain for text in texts} for texts in said))
    paragraphs = [[text for text in said[0] if text.plain in shared]]
    for scene, texts in zip(scenes, said, strict=True):
        if own := [text for text in texts if text.plain not in shared]:
            paragraphs.append([line((f"{scene.history.label}:", styles.STRONG)), *own])
    return [Text(" ").join(texts) for texts in paragraphs if texts]


def why(scenes: Sequence[Scene], beat: int | None) -> list[Text]:
    """What the panel under the two sides says: the event that just happened, or the step's reasons."""
    if beat is not None:
        return [
            line(
                (f"{scene.history.label}: ", styles.STRONG),
                story(scene.beats[beat - 1], scene.history)
                if beat <= len(scene.beats)
                else ("no more events in this step.", styles.FAINT),
            )
            for scene in scenes
        ]
    if said := reasons(scenes):
        return said
    if any(scene.step.jobs or scene.step.error or scene.step.events for scene in scenes):
        return [line((f"{scene.history.label}: ", styles.STRONG), _in_brief(scene)) for scene in scenes]
    return [line("No job ran. A transformation only adds to a plan, until an action asks for its rows.")]


def _in_brief(scene: Scene) -> str:
    step = scene.step
    if step.error:
        return f"failed with {step.error.name}. The Output tab has more."
    if not scene.ran:
        return "has no such step."
    if step.jobs:
        return work_done([scene]) + "."
    return " ".join(["No job ran.", *(story(event, scene.history) for event in step.events[-1:])])


def work_done(scenes: Sequence[Scene]) -> str:
    """Over several steps of one run."""
    total = scenes[0].history.total(stage for scene in scenes for stage in scene.stages)
    figures = [
        counted(sum(len(scene.step.jobs) for scene in scenes), "job"),
        counted(total.tasks, "task"),
        f"{counted(total.source_rows, 'source row')} read",
        f"{counted(total.write_records, 'row')} shuffled",
    ]
    return ", ".join(figures)
