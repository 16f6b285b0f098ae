"""The Jobs tab: the step's jobs, and the DAG of each."""

from functools import partial

from simulator.trace.model import Job
from simulator.trace.wording import counted
from visualize.drawing import Column, Drawing, Row
from visualize.graph import JobGraph
from visualize.narration import stage_story
from visualize.rails import draw_graph
from visualize.scene import Look, Scene
from visualize.styles import BAD, FAINT
from visualize.tabs.common import MOST_ROWS, cluster_drawing, explain_absence, in_full
from visualize.text import Part, line

_COLUMNS = [
    Column("Job\nId"),
    Column("Description", 2, words=True),
    Column("Submitted", 4),
    Column("Duration", 3),
    Column("Stages:\nSucceeded/Total", 1, words=True),
    Column("Tasks (all stages):\nSucceeded/Total", words=True),
]
_PURPOSES = {
    "result": "It computes what the action returns.",
    "map stage": "AQE runs each shuffle as a job of its own, and plans the rest once it knows the sizes.",
    "broadcast": "It collects the small side of a join, to send it to every executor.",
    "sampling": "It samples the keys, to choose the boundaries of a range shuffle.",
    "cache fill": "It fills a cache before the query reads it.",
    "snapshot": "It computes the rows of a snapshot.",
    "schema inference": "It reads the files to learn their columns and types.",
    "checkpoint": "It computes the partitions of a checkpoint.",
}


def draw(scene: Scene, look: Look) -> Drawing:
    drawing = cluster_drawing(scene, look)
    jobs = scene.step.jobs
    if not jobs:
        return explain_absence(drawing, scene, "job")
    drawing.table(_COLUMNS, [_row(job, scene) for job in jobs[:MOST_ROWS]])
    drawing.more(len(jobs) - MOST_ROWS, "jobs")
    shown, left_out = in_full({f"job {job.id}": job for job in jobs}, look)
    drawing.tiles(shown, partial(_dag, scene))
    drawing.more(left_out, "jobs: select one to see its DAG")
    return drawing


def _dag(scene: Scene, drawing: Drawing, job: Job) -> None:
    drawing.heading(f"Job {job.id} · {job.purpose}")
    if job.stages:
        drawing.extend(draw_graph(JobGraph(job, scene).build(), drawing.width))
    for stage in [stage for stage in job.stages if stage.skipped or stage.failure][:MOST_ROWS]:
        drawing.paragraph(stage_story(stage, scene.history), BAD if stage.failure else FAINT)


def _row(job: Job, scene: Scene) -> Row:
    history = scene.history
    ran = [stage for stage in job.stages if not stage.skipped]
    skipped = [stage for stage in job.stages if stage.skipped]
    ended = [stage for stage in ran if stage.id not in scene.pending]

    def progress(done: int, total: int, passed: int) -> str:
        return f"{done:,}/{total:,}" + (f" ({passed:,} skipped)" if passed else "")

    tasks = progress(
        sum(len(stage.tasks) for stage in ended),
        sum(stage.task_count for stage in ran),
        sum(stage.task_count for stage in skipped),
    )
    cells: list[Part] = [
        line(str(job.id), " ✗" * job.failed),
        job.description,
        history.duration(job.start_ms),
        history.duration(job.end_ms - job.start_ms) if len(ended) == len(ran) else "",
        progress(sum(not stage.failure for stage in ended), len(ran), len(skipped)),
        tasks,
    ]
    about = f"Job {job.id} {'failed' if job.failed else 'has ' + counted(len(job.stages), 'stage')}. "
    style = BAD if job.failed else FAINT if ran and not ended else ""
    return Row(cells, f"job {job.id}", style, about + _PURPOSES.get(job.purpose, ""))
