"""One HTML file that steps through a whole trace, with nothing to fetch.

Every view is drawn here and kept in the page as data. The page's script only chooses which to show.
"""

import html
import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from string import Template

import msgspec
from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from visualize import narration, styles
from visualize.alignment import Alignment, worth_showing
from visualize.export import dot, layout
from visualize.listing import Listing
from visualize.scene import Look, Scene, facing
from visualize.tabs import verdict
from visualize.tabs.index import SIDE_TABS, TABS
from visualize.text import line, plain

SIDE_WIDTH = 84
MOST_STEPS = 200  # Past this, only the first passes of each loop are kept.
_CONSOLE = Console(color_system=None)
_MAYBE_WIDE = re.compile("[^\x00-\u02ff\u2500-\u259f]")  # Not Latin, nor a piece of a frame or a bar.


class _Pieces:
    """Each distinct piece of HTML once: most tabs do not change from one step to the next.

    The pictures of plans come first, and are DOT until Graphviz has laid them out.
    """

    def __init__(self, alignment: Alignment, positions: list[int]) -> None:
        self.numbers: dict[str, int] = {}
        self.pictures = {
            (scene.history, scene.index): self.add(dot.picture("plan", [scene], other, titled=False))
            for position in positions
            for scene, other in facing(alignment.scenes(position))
            if _has_picture(scene)
        }

    def add(self, piece: str) -> int:
        return self.numbers.setdefault(piece, len(self.numbers))

    def with_figures(self, drawn: list[bytes]) -> list[str]:
        return [*map(_figure, drawn), *list(self.numbers)[len(drawn) :]]


def _figure(svg: bytes) -> str:
    """Without its titles, which a browser would show as tips, and which are only our node numbers."""
    bare = re.sub(r"<title>.*?</title>|<!--.*?-->", "", svg[svg.index(b"<svg") :].decode())
    return f"<figure>{bare}</figure>"


def _has_picture(scene: Scene) -> bool:
    return bool(scene.step.queries) and not scene.step.error


def html_page(alignment: Alignment) -> str:
    positions = alignment.active
    if len(positions) > MOST_STEPS:
        positions = [position for position, shown in worth_showing(alignment, positions) if shown]
    pieces = _Pieces(alignment, positions)
    with ThreadPoolExecutor() as pool:  # Graphviz works while the tabs are drawn.
        drawn = pool.submit(layout.render, list(pieces.numbers), "svg")
        steps = [_step(alignment, position, pieces) for position in positions]
    scripts = alignment.histories[: 1 if alignment.same_script else 2]
    listings = [Listing(history.source) for history in scripts]
    left_out = len(alignment.active) - len(positions)
    data = {
        "tabs": TABS,
        "labels": [plain(history.label) for history in alignment.histories],
        "scripts": [[_html(each.line(number + 1)) for number in range(each.length)] for each in listings],
        "steps": steps,
        "verdict": _pre(verdict.draw(alignment, 110).lines),
        "pieces": pieces.with_figures(drawn.result()),
    }
    result = alignment.trace.verdict
    return Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8")).substitute(
        title=html.escape(plain(alignment.title)),
        outcome=_html(line(verdict.headline(result))) if result else "",
        note=f"{left_out:,} later passes of loops are left out" if left_out else "",
        light=_variables(styles.LIGHT),
        dark=_variables(styles.DARK),
        # With no "<" in it, nothing in the data can end its element.
        data=msgspec.json.encode(data).decode().replace("<", "\\u003c"),
    )


def _step(alignment: Alignment, position: int, pieces: _Pieces) -> dict[str, object]:
    scenes = alignment.scenes(position)
    ran = [scene for scene in scenes if scene.ran]
    return {
        "mark": _html(line(alignment.marks[position])),
        "differs": position in alignment.differences,
        "lines": [
            [s.step.line, s.step.statement, s.step.last_line]
            for s in (ran if alignment.same_script else scenes)
        ],
        "why": "".join(f"<p>{_html(text)}</p>" for text in narration.why(scenes, None)),
        "sides": [
            [_view(tab, scene, Look(SIDE_WIDTH, other), pieces) for tab in SIDE_TABS]
            for scene, other in facing(scenes)
        ],
    }


def _view(tab: str, scene: Scene, look: Look, pieces: _Pieces) -> list[int]:
    if tab == "SQL" and _has_picture(scene):
        text = _pre(SIDE_TABS[tab](scene, look._replace(plan="physical")).lines)
        picture = pieces.pictures[scene.history, scene.index]
        return [picture, pieces.add(f"<details><summary>Spark's text</summary>{text}</details>")]
    return [pieces.add(_pre(SIDE_TABS[tab](scene, look).lines))]


def _pre(lines: Iterable[Text]) -> str:
    return "<pre>" + "\n".join(map(_html, lines)) + "</pre>"


def _html(text: Text) -> str:
    spans = []
    for words, style, _ in text.render(_CONSOLE):
        escaped = _MAYBE_WIDE.sub(_cell, html.escape(words, quote=False))
        spans.append(f'<span class="{names}">{escaped}</span>' if (names := _classes(style)) else escaped)
    return "".join(spans)


def _cell(match: re.Match[str]) -> str:
    """A browser would give a wide character its own width, and not that of two cells."""
    return f'<span class="wide">{match[0]}</span>' if cell_len(match[0]) == 2 else match[0]


@cache
def _classes(style: Style | None) -> str:
    if not style:
        return ""
    colour = style.color and style.color.number is not None and f"c{style.color.number % 8}"
    return " ".join(name for name in (colour, style.bold and "b", style.italic and "i") if name)


def _variables(palette: TerminalTheme) -> str:
    colours = {f"c{number}": palette.ansi_colors[number] for number in range(7)}
    colours |= {"paper": palette.background_color, "ink": palette.foreground_color}
    return " ".join(f"--{name}: {colour.hex};" for name, colour in colours.items())
