"""The Storage tab: Spark's columns, and a cell for each partition."""

from collections import Counter
from functools import partial
from itertools import groupby

from rich.text import Text

from simulator.trace import events
from simulator.trace.model import BlockState, StorageEntry
from simulator.trace.wording import counted
from visualize import styles
from visualize.drawing import Column, Drawing, Row
from visualize.narration import notice_line, story
from visualize.scene import Look, Scene
from visualize.styles import BLOCKS, FAINT, STORES
from visualize.tabs.common import cluster_drawing
from visualize.text import duration, flow, line, wrap

MOST_STORES = 20
_COLUMNS = [
    Column("ID", 3),
    Column("RDD Name", words=True),
    Column("Storage Level", 2, words=True),
    Column("Cached\nPartitions", 4),
    Column("Fraction\nCached"),
    Column("Size in\nMemory"),
    Column("Size on\nDisk", 1),
]
_STATES: dict[BlockState, str] = {
    "lost": "lost",  # The worst comes first: a cell that stands for several partitions shows it.
    "evicted": "evicted",
    "empty": "never filled",
    "disk": "on disk",
    "memory": "in memory",
}
_VERBS: dict[type, str] = {
    events.BlockStored: "stored",
    events.BlockHit: "hit",
    events.BlockMissed: "missed",
    events.BlockEvicted: "evicted",
    events.BlockRejected: "too big",
    events.BlockRemoved: "removed",
}
_KINDS = {
    styles.CACHE: "It keeps its lineage, so a missing partition is computed again.",
    styles.CHECKPOINT: "It cuts the lineage, so a missing partition cannot be computed again.",
    styles.SNAPSHOT: "It holds the rows as they were when it was filled, whatever happens to its sources.",
}


def draw(scene: Scene, look: Look) -> Drawing:
    drawing = cluster_drawing(scene, look)
    entries = scene.storage[-MOST_STORES:]
    for notice in scene.run.notices:
        if "logBlockUpdates" in notice.message:  # A real log that does not say what was stored.
            drawing.lines += wrap(notice_line(notice), look.width)
    if not entries and not (scene.run.measured and drawing.lines):
        drawing.gap()
        drawing.paragraph("Nothing is stored.", FAINT)
    if with_blocks := [entry for entry in entries if entry.blocks or STORES[entry.kind] == styles.CACHE]:
        drawing.table(_COLUMNS, [_row(entry, scene) for entry in with_blocks])
    for entry in entries:
        drawing.heading(_title(entry, scene))
        drawing.selectable(f"store {entry.rdd}", partial(_explain, entry, scene))
        if entry.blocks:
            row = _cells(entry.blocks, look.width * 4, " " * (len(entry.blocks) * 2 <= look.width))
            counts = Counter(entry.blocks)
            legend = [
                line(f"{BLOCKS[s].sign} {counts[s]:,} {name}", style=FAINT)
                for s, name in _STATES.items()
                if counts[s]
            ]
            drawing.lines += flow([row, *reversed(legend)], look.width)
        drawing.lines += flow(_facts(entry, scene), look.width)
    drawing.more(len(scene.storage) - MOST_STORES, "stores, older than these")
    if (changed := changes(scene, look.width, stores=False)).lines:
        drawing.heading("In this step")
        drawing.extend(changed)
    return drawing


def _row(entry: StorageEntry, scene: Scene) -> Row:
    history = scene.history
    return Row(
        [
            str(entry.rdd),
            history.store_name(entry.rdd),
            entry.level,
            f"{entry.cached_partitions:,}",
            f"{entry.cached_partitions * 100 // max(entry.partitions, 1)}%",
            history.size(entry.memory_bytes),
            history.size(entry.disk_bytes),
        ],
        key=f"row {entry.rdd}",
    )


def _title(entry: StorageEntry, scene: Scene) -> Text:
    mark = STORES[entry.kind]
    return line((f"{mark.sign} {scene.history.store_name(entry.rdd)}", mark.style), f" {entry.kind}")


def _explain(entry: StorageEntry, scene: Scene) -> list[Text]:
    return [
        line(_title(entry, scene), f" from line {entry.line}. ", _KINDS[STORES[entry.kind]]),
        line(entry.level, ("   " + " ".join(entry.name[:600].split()), FAINT)),
    ]


def _facts(entry: StorageEntry, scene: Scene) -> list[Text]:
    hits, misses = scene.blocks.hits[entry.rdd], scene.blocks.misses[entry.rdd]
    facts = [counted(entry.rows, "row")] if entry.rows and scene.beat is None else []
    if entry.blocks:
        facts += [counted(hits, "hit"), f"{misses:,} miss{'es' * (misses != 1)}"]
    else:
        facts += [counted(hits, "read")] if entry.rows or hits else ["not filled yet"]
    if STORES[entry.kind] == styles.SNAPSHOT:
        facts.append(f"{scene.history.about}{duration(max(scene.now_ms - entry.created_ms, 0))} old")
    stale = [line("stale", style=f"bold {styles.WARNING}")] if entry.rdd in scene.blocks.stale else []
    return [*map(line, facts), *stale, line(f"line {entry.line}", style=FAINT)]


def _cells(blocks: list[BlockState], most: int, gap: str = "") -> Text:
    if len(blocks) > most:
        spans = (set(blocks[len(blocks) * n // most : len(blocks) * (n + 1) // most]) for n in range(most))
        blocks = [next(state for state in _STATES if state in span) for span in spans]
    return line(
        *(
            ((BLOCKS[state].sign + gap) * len(list(run)), BLOCKS[state].style)
            for state, run in groupby(blocks)
        )
    )


def changes(scene: Scene, width: int, *, stores: bool = True) -> Drawing:
    """What the step did to stored data, in brief, with a line for each store that it touched."""
    drawing = Drawing(width)
    tallies: dict[int, Counter[str]] = {}
    told: list[str] = []
    blocks, others = scene.tally
    for event in others:
        match event:
            case events.StoreCreated() | events.LineageCut():
                tallies.setdefault(event.rdd, Counter())
            case events.StoreRead():
                tallies.setdefault(event.rdd, Counter())["stale read" if event.stale else "read"] += 1
            case _:
                told.append(story(event, scene.history))
    for (rdd, kind), number in blocks.items():
        tallies.setdefault(rdd, Counter())[_VERBS[kind]] = number
    for words in told[:MOST_STORES]:
        drawing.paragraph(words)
    drawing.more(len(told) - MOST_STORES, "events")
    for entry in [entry for entry in scene.storage if entry.rdd in tallies][:MOST_STORES]:
        items = [line(f"{verb} {number:,}") for verb, number in tallies[entry.rdd].items()]
        if stores:
            items.insert(0, _extent(entry))
        if items:
            drawing.lines += flow([_title(entry, scene), *items], width, indent=2)
    return drawing


def _extent(entry: StorageEntry) -> Text:
    if entry.blocks:
        return line(_cells(entry.blocks, 12), f" {entry.cached_partitions:,}/{entry.partitions:,}")
    return line(counted(entry.rows, "row") if entry.rows else "empty")
