"""What several tabs share."""

from visualize.drawing import Drawing
from visualize.scene import Look, Scene
from visualize.styles import FAINT
from visualize.tabs.output import failure

MOST_ROWS = 60  # Of a table. A step must be drawn at once, however much it did.
MOST_SECTIONS = 4  # Plans, DAGs or stages in full. Selecting a row shows any other.


def cluster_drawing(scene: Scene, look: Look) -> Drawing:
    """An empty drawing for a view of the cluster, which the real serverless product does not give."""
    drawing = Drawing(look.width)
    if scene.run.mode == "serverless":
        note = "This is cachelab's model: real serverless shows only a query profile."
        drawing.add(note if len(note) <= look.width else "Real serverless: query profile only", style=FAINT)
    return drawing


def explain_absence(drawing: Drawing, scene: Scene, what: str) -> Drawing:
    """Says why the step has no query, or no job."""
    step = scene.step
    drawing.gap()
    if step.error:
        drawing.extend(failure(scene, step.error, drawing.width))
    elif not scene.ran:
        ended = scene.index == len(scene.run.steps) - 1 and scene.run.ended != "finished"
        drawing.paragraph("This run had ended by now." if ended else "This side has no such step.", FAINT)
    elif step.jobs:
        drawing.paragraph(f"No {what}: these jobs ran on an RDD.", FAINT)
    elif step.queries:
        drawing.paragraph(f"No {what}: the driver answered by itself.", FAINT)
    else:
        drawing.paragraph(f"No {what} ran in this step.", FAINT)
    return drawing


def in_full[T](items: dict[str, T], look: Look) -> tuple[list[T], int]:
    """The selected item, or else the first few; and how many more there are."""
    if look.selected in items:
        return [items[look.selected]], 0
    return list(items.values())[:MOST_SECTIONS], len(items) - MOST_SECTIONS
