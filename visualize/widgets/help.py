"""The `?` screen."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult

from visualize import styles
from visualize.drawing import Drawing
from visualize.styles import STAGE
from visualize.text import beside, flow, line
from visualize.widgets.dialogs import Dialog
from visualize.widgets.pane import Pane

KEYS = {
    "Move": {
        "← →": "previous or next step",
        ", .": "one event (or shift ← →)",
        "space": "play or pause",
        "home end": "first or last step",
        "d D": "next or last difference",
        "p": "pin this side's step",
        "s": "other run beside the pin",
    },
    "Change": {
        "m": "what if: memory, AQE…",
        "k": "kill an executor here",
        "e": "edit the script",
        "r": "run it again",
        "ctrl+c": "cancel a run",
        "x": "export",
        "L": "list the lessons",
        "q": "quit",
    },
    "Look": {
        "1 to 8": "tabs",
        "↑ ↓ esc": "select and explain",
        "tab": "other side",
        "pgup pgdn": "scroll both sides",
        "[ ]": "scroll sideways",
        "v": "graph, AQE's first, texts",
        "c": "fold the cached plans",
        "o z": "one side, zoom",
        "w": "more room for why",
        "t": "light or dark",
    },
}
SIGNS = [
    (styles.SOURCE, "source"),
    (styles.EXCHANGE, "exchange"),
    (styles.CACHE, "cache"),
    (styles.CHECKPOINT, "checkpoint"),
    (styles.SNAPSHOT, "snapshot"),
    (("≠", styles.DIFFERENT), "not on the other side"),
    (("≈", ""), "modelled"),
    (styles.SAME_STEP, "same step"),
    (styles.DIFFERENT_STEP, "sides differ"),
    (styles.FAILED_STEP, "error"),
]


def _keys(title: str, width: int) -> list[Text]:
    drawing = Drawing(width)
    drawing.heading(title)
    for keys, meaning in KEYS[title].items():
        drawing.paragraph(meaning, lead=(f"{keys:<10}", f"bold {STAGE}"))
    return [*drawing.lines, Text()]


def draw_help(width: int) -> Drawing:
    drawing = Drawing(width)
    two = width >= 72
    column = (width - 3) // 2 if two else width
    signs = Drawing(column)
    signs.heading("Signs")
    signs.lines += flow((line(sign, " ", meaning) for sign, meaning in SIGNS), column)
    left, right = _keys("Move", column) + _keys("Change", column), _keys("Look", column) + signs.lines
    drawing.lines += beside(left, right, column) if two else left + right
    drawing.paragraph("Click a tab, a dot, a line of the script, a node or a row.", styles.FAINT)
    return drawing


class Help(Dialog[None]):
    DEFAULT_CSS = """
    Help > Pane {
        width: 80; max-width: 100%; height: 23; max-height: 100%; padding-left: 1;
        border: round $primary; background: $surface;
    }
    """
    BINDINGS: ClassVar = [("question_mark,q", "dismiss", "close")]
    AUTO_FOCUS = "Pane"

    def compose(self) -> ComposeResult:
        pane = Pane()
        pane.can_focus = True
        pane.entitle(line("Help"), "esc close")
        pane.show(draw_help)
        yield pane
