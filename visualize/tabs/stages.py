"""The Stages tab: the step's stages, when their tasks ran, and where a shuffle sent its rows."""

from bisect import bisect_right
from collections import Counter
from functools import partial
from itertools import groupby

from simulator.trace.model import Shuffle, Stage, Task
from simulator.trace.wording import counted
from visualize.drawing import Column, Drawing, Row
from visualize.history import stages_of
from visualize.narration import stage_story
from visualize.operators import partitioning_gist
from visualize.scene import Look, Scene
from visualize.styles import BAD, FAINT, STAGE, STRONG
from visualize.tabs.common import MOST_ROWS, cluster_drawing, explain_absence, in_full
from visualize.tabs.output import sample_table
from visualize.text import Part, bar, flow, line

MOST_PARTITIONS = 12
MOST_LANES = 16
_COLOURS = ["blue", "green", "magenta", "yellow", "cyan"]
_COLUMNS = [
    Column("Stage\nId"),
    Column("Description", 4, words=True),
    Column("Submitted", 6),
    Column("Duration", 3),
    Column("Tasks"),
    Column("Input\nRecords", 2),
    Column("Output\nRecords", 5),
    Column("Shuffle\nRead", 1),
    Column("Shuffle\nWrite"),
]
_METRICS = [
    Column("Per task", words=True),
    Column("Min"),
    Column("25th", 2),
    Column("Median", 1),
    Column("75th", 2),
    Column("Max"),
]


def draw(scene: Scene, look: Look) -> Drawing:
    drawing = cluster_drawing(scene, look)
    stages = stages_of(scene.step)
    if not stages:
        return explain_absence(drawing, scene, "stage")
    keyed = {f"stage {index}": stage for index, stage in enumerate(stages)}
    sizes = look.width >= 90
    drawing.table(
        _COLUMNS, [_row(key, stage, scene, sizes) for key, stage in list(keyed.items())[:MOST_ROWS]]
    )
    drawing.more(len(stages) - MOST_ROWS, "stages")
    ran = {key: stage for key, stage in keyed.items() if stage.tasks and stage.id not in scene.pending}
    shown, left_out = in_full(ran, look)
    if ran:
        _timeline(drawing, scene, shown if look.selected in ran else list(ran.values()))
    drawing.tiles(shown, partial(_details, scene))
    drawing.more(left_out, "stages: select one to see it")
    return drawing


def _row(key: str, stage: Stage, scene: Scene, sizes: bool) -> Row:
    history = scene.history
    about = stage_story(stage, history)
    if stage.skipped or stage.id in scene.pending:
        state = "skipped" if stage.skipped else "pending"
        return Row(
            [str(stage.id), stage.name, "", "", state, "", "", "", ""], key, FAINT, about * stage.skipped
        )
    work = history.work(stage)

    def moved(records: int, size: int = 0) -> str:
        return (f"{history.size(size)} / " if size and sizes else "") + (f"{records:,}" if records else "")

    cells = [
        f"{stage.id}{' ✗' if stage.failure else ''}",
        stage.name,
        history.duration(work.start_ms),
        history.duration(work.end_ms - work.start_ms),
        f"{len(stage.tasks):,}/{stage.task_count:,}",
        moved(work.total.input_records),
        moved(work.total.output_records),
        moved(work.total.read_records, work.total.read_bytes),
        moved(work.total.write_records, work.total.write_bytes),
    ]
    return Row(cells, key, BAD if stage.failure else "", about)


def _timeline(drawing: Drawing, scene: Scene, stages: list[Stage]) -> None:
    """A lane for each task slot. Each column shows the task that was running at its time."""
    works = [scene.history.work(stage) for stage in stages]
    start, end = min(work.start_ms for work in works), max(work.end_ms for work in works)
    lanes = sorted({lane for work in works for lane in work.lanes})
    several = any(slot for _, slot in lanes)
    names = [f"exec {executor}{f'.{slot}' * several} " for executor, slot in lanes[:MOST_LANES]]
    margin = max(map(len, names))
    columns = max(drawing.width - margin, 1)
    times = [start + (end - start) * (column + 0.5) / columns for column in range(columns)]
    starts = [work.start_ms for work in works]

    def running(lane: tuple[int, int], time: float) -> tuple[int, Task] | None:
        latest = bisect_right(starts, time)
        for index in range(latest - 1, max(latest - 8, -1), -1):  # Stages can overlap.
            tasks = works[index].lanes.get(lane, [])
            found = bisect_right(tasks, time, key=lambda task: task.start_ms)
            if found and time <= tasks[found - 1].end_ms:
                return index, tasks[found - 1]
        return None

    drawing.heading("Event timeline")
    axis: dict[int, int] = {}  # The first column of each stage.
    for lane, name in zip(lanes, names, strict=False):
        parts: list[Part] = []
        column = 0
        for found, run in groupby(running(lane, time) for time in times):
            length = len(list(run))
            if found is None:
                parts.append(("·" * length, FAINT))
            else:
                axis[found[0]] = min(column, axis.get(found[0], column))
                # The last cell of a task is not full, which parts it from the next.
                parts.append(("▇" * (length - 1) + "▌", _COLOURS[found[0] % len(_COLOURS)]))
            column += length
        drawing.add((name.ljust(margin), FAINT), *parts)
    drawing.more(len(lanes) - MOST_LANES, "task slots")
    labels = line(("stage".ljust(margin), FAINT))
    for index, column in sorted(axis.items()):
        if margin + column >= len(labels):
            labels.append(" " * (margin + column - len(labels)))
            labels.append(f"└{stages[index].id}", _COLOURS[index % len(_COLOURS)])
    drawing.add(labels)
    drawing.add(" " * margin, "0", scene.history.duration(end - start).rjust(columns - 1), style=FAINT)


def _details(scene: Scene, drawing: Drawing, stage: Stage) -> None:
    drawing.heading(f"Stage {stage.id} · {counted(stage.task_count, 'task')}")
    work = scene.history.work(stage)
    rows = [Row(["Duration", *map(scene.history.duration, work.durations)])]
    for name, values in (
        ("Input", work.inputs),
        ("Shuffle Read", work.reads),
        ("Shuffle Write", work.writes),
    ):
        if any(values):
            rows.append(Row([name, *(f"{value:,}" for value in values)]))
    drawing.table(_METRICS, rows)
    if stage.shuffle:
        _shuffle(drawing, stage.shuffle)


def _shuffle(drawing: Drawing, shuffle: Shuffle) -> None:
    """Rows from each map partition (across) to each reduce partition (down)."""
    drawing.gap()
    drawing.paragraph(partitioning_gist(shuffle.partitioning), STRONG, ("⇄ ", STAGE))
    sizes = shuffle.partition_rows
    filled = [partition for partition, rows in enumerate(sizes) if rows]
    if not filled:
        return
    targets = sorted(sorted(filled, key=sizes.__getitem__, reverse=True)[:MOST_PARTITIONS])
    flows = {(source, target): rows for source, target, rows in shuffle.flows}
    sent: Counter[int] = Counter(source for source, _ in flows)
    sources = sorted(sent)[:MOST_PARTITIONS]
    largest = max(sizes)
    rows = []
    for target in targets:
        known = [flows.get((source, target)) for source in sources]
        # The trace keeps only the largest flows of a wide shuffle, so a gap is not always a zero.
        whole = sum(rows for (_, to), rows in flows.items() if to == target) == sizes[target]
        cells: list[Part] = [f"{rows:,}" if rows else ("·" if whole else "?", FAINT) for rows in known]
        share = bar(sizes[target] / largest, min(drawing.width // 6, 16), STAGE)
        rows.append(Row([str(target), *cells, (f"{sizes[target]:,}", STRONG), share]))
    origins = [
        Column(f"{'' if index else 'from'}\n{source}", 1 + index) for index, source in enumerate(sources)
    ]
    drawing.table([Column("to"), *origins, Column("all\nrows"), Column("", 5)], rows)
    notes = [f"… {counted(len(filled) - len(targets), 'smaller partition')}"] * (len(filled) > len(targets))
    if empty := shuffle.partitions - len(filled):
        notes.append(f"{empty:,} of {shuffle.partitions:,} partitions are empty")
    drawing.lines += flow((line(note, style=FAINT) for note in notes), drawing.width)
    samples = [[str(target), *row] for target, rows in shuffle.samples.items() for row in rows[:2]]
    if samples and shuffle.columns:
        drawing.gap()
        drawing.add("Some of its rows", style=FAINT)
        sample_table(drawing, ["to", *shuffle.columns], samples[:MOST_PARTITIONS])
