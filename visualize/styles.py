"""What each colour and sign means. Colour never stands alone: every meaning has its sign or its word too.

Styles use the terminal's own colours, so that printed output suits its background. The TUI and the HTML
page map them through the palettes below.
"""

from typing import NamedTuple

from rich.terminal_theme import TerminalTheme

from simulator.trace.events import StoreKind
from simulator.trace.model import BlockState

STRONG = "bold"
FAINT = "bright_black"
CODE = "cyan"
STAGE = "blue"
GOOD = "green"
WARNING = "yellow"
BAD = "red"
DIFFERENT = "bold yellow"


class Mark(NamedTuple):
    sign: str
    style: str


OPERATOR = Mark("○", "")
SOURCE = Mark("▤", "yellow")
EXCHANGE = Mark("⇄", "blue")
CACHE = Mark("▣", "green")
CHECKPOINT = Mark("◆", "magenta")
SNAPSHOT = Mark("◉", "cyan")
FOLDED = Mark("▸", FAINT)

SAME_STEP = Mark("○", FAINT)
DIFFERENT_STEP = Mark("●", WARNING)
FAILED_STEP = Mark("✗", BAD)

STORES: dict[StoreKind, Mark] = {
    "cache": CACHE,
    "rdd cache": CACHE,
    "local checkpoint": CHECKPOINT,
    "checkpoint": CHECKPOINT,
    "snapshot": SNAPSHOT,
    "temporary table": SNAPSHOT,
    "materialized view": SNAPSHOT,
    "streaming table": SNAPSHOT,
}

BLOCKS: dict[BlockState, Mark] = {
    "memory": Mark("■", GOOD),
    "disk": Mark("▨", STAGE),
    "evicted": Mark("↓", WARNING),
    "lost": Mark("✗", BAD),
    "empty": Mark("·", FAINT),
}


def _palette(background: str, foreground: str, colours: str) -> TerminalTheme:
    """`colours` are grey, red, green, yellow, blue, magenta and cyan."""

    def rgb(colour: str) -> tuple[int, int, int]:
        red, green, blue = bytes.fromhex(colour)
        return red, green, blue

    return TerminalTheme(rgb(background), rgb(foreground), [*map(rgb, [*colours.split(), foreground])])


DARK = _palette("14171f", "d9dee8", "8590a6 f7768e 8fd27a e8bd6d 74a8f7 c79bf5 5fd3dc")
LIGHT = _palette("fcfcfa", "22272f", "6a7280 c4262e 1a7f37 946200 1c62c9 8a3fc7 0a7a86")
