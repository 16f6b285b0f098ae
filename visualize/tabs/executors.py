"""The Executors tab: Spark's columns, each executor's memory, and the blocks that it would evict first."""

from functools import partial
from itertools import islice

from simulator.trace.events import BlockId
from simulator.trace.model import Executor
from simulator.trace.wording import counted
from visualize.drawing import Column, Drawing, Row
from visualize.history import Work
from visualize.narration import block_name
from visualize.scene import Look, Scene
from visualize.styles import BAD, BLOCKS, FAINT, GOOD, Mark
from visualize.tabs.common import MOST_ROWS, cluster_drawing, in_full
from visualize.text import bar, flow, line, size

MOST_BLOCKS = 24
_COLUMNS = [
    Column("Executor\nID"),
    Column("RDD\nBlocks"),
    Column("Storage\nMemory"),
    Column("Disk\nUsed", 2),
    Column("Cores", 6),
    Column("Complete\nTasks", 1),
    Column("Task\nTime", 4),
    Column("Input\nRecords", 5),
    Column("Shuffle\nRead", 3),
    Column("Shuffle\nWrite", 3),
]


def draw(scene: Scene, look: Look) -> Drawing:
    drawing = cluster_drawing(scene, look)
    history, executors = scene.history, scene.run.executors
    if not executors:
        drawing.paragraph("This run started no executor.", FAINT)
        return drawing
    work = history.add_work(history.executors_before(scene.index + (not scene.ran)), scene.stages)
    drawing.table(_COLUMNS, [_row(each, work.get(each.id, Work()), scene) for each in executors[:MOST_ROWS]])
    shown, left_out = in_full({f"executor {executor.id}": executor for executor in executors}, look)
    drawing.tiles(shown, partial(_memory, scene))
    drawing.more(left_out, "executors: select one to see it")
    return drawing


def _memory(scene: Scene, drawing: Drawing, executor: Executor) -> None:
    losses = scene.blocks.losses[executor.id]
    lost = f" ✗ lost and replaced{f' {losses} times' * (losses > 1)}" if losses else ""
    drawing.heading(line(f"Executor {executor.id}", (lost, BAD)))
    memory = scene.blocks.at(executor.id, "memory")
    used = sum(memory.values())
    figures = f" {scene.history.size(used)} / {size(executor.memory)}"
    drawing.add(bar(used / max(executor.memory, 1), min(drawing.width - len(figures), 48), GOOD), figures)
    _blocks(drawing, scene, "In memory, next to be evicted first", BLOCKS["memory"], memory)
    _blocks(drawing, scene, "On disk", BLOCKS["disk"], scene.blocks.at(executor.id, "disk"))


def _row(executor: Executor, work: Work, scene: Scene) -> Row:
    memory, disk = (scene.blocks.at(executor.id, place) for place in ("memory", "disk"))
    history = scene.history
    cells = [
        str(executor.id),
        f"{scene.blocks.count(executor.id):,}",
        history.size(sum(memory.values())),
        history.size(sum(disk.values())),
        str(executor.cores),
        f"{work.tasks:,}",
        history.duration(work.time_ms),
        f"{work.input_records:,}",
        history.size(work.read_bytes),
        history.size(work.write_bytes),
    ]
    about = (
        "To make room, an executor evicts its least recently used blocks, but none of the RDD it is storing."
    )
    return Row(cells, f"executor {executor.id}", about=about)


def _blocks(drawing: Drawing, scene: Scene, title: str, mark: Mark, blocks: dict[BlockId, int]) -> None:
    if not blocks:
        return
    drawing.paragraph(title, FAINT)
    history = scene.history
    items = [
        line(
            mark,
            f" {block_name(block)} ",
            (f"{history.store_name(block[0])[:16]} {history.size(held)}", FAINT),
        )
        for block, held in islice(blocks.items(), MOST_BLOCKS)
    ]
    widest = max(item.cell_len for item in items)
    for item in items:
        item.pad_right(min(widest, drawing.width) - item.cell_len)
    drawing.lines += flow(items, drawing.width)
    if len(blocks) > MOST_BLOCKS:
        drawing.add(f"… {counted(len(blocks), 'block')} in all", style=FAINT)
