"""One HTML file that steps through a whole trace, with nothing to fetch.

Every view is drawn here and kept in the page as data. The page's script only chooses which to show.
"""

import html
import re
from collections.abc import Iterable
from importlib.resources import files
from string import Template

import msgspec
from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from visualize import narration, styles
from visualize.alignment import Alignment, worth_showing
from visualize.export import dot, graphviz
from visualize.listing import Listing
from visualize.scene import Look, Scene
from visualize.tabs import verdict
from visualize.tabs.index import SIDE_TABS, TABS
from visualize.text import line, plain

SIDE_WIDTH = 84
MOST_STEPS = 200  # Past this, only the first passes of each loop are kept.
_CONSOLE = Console(color_system=None)


class _Pieces:
    """Each distinct piece of HTML once: most tabs do not change from one step to the next."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.pictures: list[int] = []  # The pieces that are still DOT.

    def add(self, piece: str) -> int:
        return self.numbers.setdefault(piece, len(self.numbers))

    def add_picture(self, source: str) -> int:
        if source not in self.numbers:
            self.pictures.append(len(self.numbers))
        return self.add(source)

    def rendered(self) -> list[str]:
        pieces = list(self.numbers)
        drawn = graphviz.render([pieces[number] for number in self.pictures], "svg") if self.pictures else []
        for number, svg in zip(self.pictures, drawn, strict=True):
            # Without its titles, which a browser would show as tips, and which are only our node numbers.
            bare = re.sub(r"<title>.*?</title>|<!--.*?-->", "", svg[svg.index(b"<svg") :].decode())
            pieces[number] = f"<figure>{bare}</figure>"
        return pieces


def html_page(alignment: Alignment) -> str:
    positions = alignment.active
    if len(positions) > MOST_STEPS:
        positions = [position for position, shown in worth_showing(alignment, positions) if shown]
    pieces = _Pieces()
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
        "pieces": pieces.rendered(),
    }
    result = alignment.trace.verdict
    return Template(files(__package__).joinpath("page.html").read_text(encoding="utf-8")).substitute(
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
    others = scenes[::-1] if len(scenes) == 2 else [None]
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
            for scene, other in zip(scenes, others, strict=True)
        ],
    }


def _view(tab: str, scene: Scene, look: Look, pieces: _Pieces) -> list[int]:
    if tab == "SQL" and scene.step.queries and not scene.step.error:
        text = _pre(SIDE_TABS[tab](scene, look._replace(plan="physical")).lines)
        picture = pieces.add_picture(dot.picture("plan", [scene], look.other, titled=False))
        return [picture, pieces.add(f"<details><summary>Spark's text</summary>{text}</details>")]
    return [pieces.add(_pre(SIDE_TABS[tab](scene, look).lines))]


def _pre(lines: Iterable[Text]) -> str:
    return "<pre>" + "\n".join(map(_html, lines)) + "</pre>"


def _html(text: Text) -> str:
    spans = []
    for words, style, _ in text.render(_CONSOLE):
        escaped = re.sub("[^\x00-\u02ff]", _cell, html.escape(words, quote=False))
        spans.append(f'<span class="{names}">{escaped}</span>' if (names := _classes(style)) else escaped)
    return "".join(spans)


def _cell(match: re.Match[str]) -> str:
    """A browser would give a wide character its own width, and not that of two cells."""
    return f'<span class="wide">{match[0]}</span>' if cell_len(match[0]) == 2 else match[0]


def _classes(style: Style | None) -> str:
    if not style:
        return ""
    colour = style.color and style.color.number is not None and f"c{style.color.number % 8}"
    return " ".join(name for name in (colour, style.bold and "b", style.italic and "i") if name)


def _variables(palette: TerminalTheme) -> str:
    colours = {f"c{number}": palette.ansi_colors[number] for number in range(7)}
    colours |= {"paper": palette.background_color, "ink": palette.foreground_color}
    return " ".join(f"--{name}: {colour.hex};" for name, colour in colours.items())
