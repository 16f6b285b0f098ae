"""The Output tab: what the step printed and returned, and how it failed."""

from simulator.trace.model import Error, Result
from simulator.trace.wording import counted
from visualize.drawing import Column, Drawing, Row
from visualize.narration import notice_line
from visualize.scene import Look, Scene
from visualize.styles import BAD, FAINT, WARNING
from visualize.text import wrap

MOST_LINES = 1000


def draw(scene: Scene, look: Look) -> Drawing:
    drawing = Drawing(look.width)
    step = scene.step
    drawing.verbatim(step.stdout, MOST_LINES)
    if step.error:
        drawing.gap()
        drawing.extend(failure(scene, step.error, look.width))
    for notice in step.notices:
        drawing.gap()
        drawing.lines += wrap(notice_line(notice), look.width)
    for result in step.results[:10]:
        _result(drawing, result)
    drawing.more(len(step.results) - 10, "results")
    if not drawing.lines:
        drawing.paragraph("This step printed nothing." if scene.ran else "This side has no such step.", FAINT)
    return drawing


def _result(drawing: Drawing, result: Result) -> None:
    drawing.heading(f"{result.what} · {counted(result.rows, 'row')}")
    sample_table(drawing, result.columns, result.sample)
    drawing.more(result.rows - len(result.sample) if result.sample else 0, "rows")


def sample_table(drawing: Drawing, columns: list[str], rows: list[list[str]]) -> None:
    """Columns are left out from the right."""
    if rows and columns:
        titles = [
            Column(name.replace("\n", "␊")[:24], index, words=True) for index, name in enumerate(columns[:30])
        ]
        drawing.table(titles, [Row([cell[:200] for cell in row[:30]]) for row in rows])


def failure(scene: Scene, error: Error, width: int) -> Drawing:
    drawing = Drawing(width)
    style = WARNING if error.expected else BAD
    place = f" on line {error.line}" if error.line else ""
    drawing.paragraph(f"{error.name}{place}", f"bold {style}", ("✗ ", style))
    message = error.message[:4000].removeprefix(f"[{error.condition}] ")
    drawing.paragraph(f"{error.type}: {message}" if error.condition else message, lead="  ")
    if error.hint:
        drawing.fix(error.hint)
    if error.expected:
        drawing.paragraph("The script expects this error.", FAINT, "  ")
    elif error.follows:
        drawing.paragraph(f"This only follows from the failure on line {error.follows}.", FAINT, "  ")
    elif not scene.run.measured and scene.index == scene.history.first_failure < len(scene.run.steps) - 1:
        drawing.paragraph("A real job would have stopped here.", FAINT, "  ")
    return drawing
