"""The two rows at the top: where the replay is, and its tabs."""

from bisect import bisect_right
from dataclasses import dataclass

from rich.style import Style
from rich.text import Text
from textual.message import Message
from textual.widget import Widget

from visualize.cursor import Cursor
from visualize.styles import FAINT, STAGE, STRONG, WARNING
from visualize.tabs.index import TABS
from visualize.tabs.verdict import headline
from visualize.text import fit, line


class _Bar(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "_Bar { height: 1; padding: 0 1; text-wrap: nowrap; }"

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False

    def spread(self, left: Text, right: Text) -> Text:
        return line(fit(left, self.size.width - right.cell_len - 1, pad=True), " ", right)


def _clickable(text: Text, action: str) -> Text:
    text.stylize(Style.from_meta({"@click": action}))
    return text


class Timeline(_Bar):
    DEFAULT_CSS = "Timeline { background: $panel; }"

    @dataclass
    class Chosen(Message):
        position: int

    def __init__(self, cursor: Cursor) -> None:
        super().__init__()
        self.cursor = cursor
        self.playing = False

    def render(self) -> Text:
        cursor, alignment = self.cursor, self.cursor.alignment
        active = alignment.active
        reached = bisect_right(active, cursor.position)
        place = f"step {reached:,}/{len(active):,}" if cursor.position in alignment.marks else "between steps"
        if cursor.beat is not None:
            place += f" · event {cursor.beat:,}/{cursor.beats():,}"
        # With more steps than room, a dot stands for several.
        count = min(len(active), self.size.width // 4)
        dots = Text()
        for dot in range(count):
            first, end = len(active) * dot // count, len(active) * (dot + 1) // count
            mark = alignment.marks[active[first]]
            style = f"reverse {mark.style}" if first < reached <= end else mark.style
            dots.append_text(_clickable(line((mark.sign, style)), f"choose({active[first]})"))
        title = line((alignment.title, STRONG), "  ", ("  ".join(reversed(alignment.settings)), FAINT))
        return self.spread(title, line(("▶ playing  " * self.playing, WARNING), place, "  ", dots))

    def action_choose(self, position: int) -> None:
        self.post_message(self.Chosen(position))


class TabBar(_Bar):
    @dataclass
    class Chosen(Message):
        tab: str

    def __init__(self, cursor: Cursor) -> None:
        super().__init__()
        self.verdict = cursor.alignment.trace.verdict
        self.tab = TABS[0]

    def render(self) -> Text:
        roomy = self.size.width >= 90
        tabs = Text()
        for number, name in enumerate(TABS, 1):
            current = name == self.tab
            shown = name if current or self.size.width >= 74 else name[: 3 * (self.size.width >= 56)]
            if current:
                label = line(f" {number} {shown} ", style=f"bold reverse {STAGE}")
            else:
                label = line(" " * roomy, (f"{number} ", FAINT), shown, " " * roomy)
            tabs.append_text(_clickable(label, f"choose('{name}')")).append(" ")
        if self.verdict and (outcome := line(headline(self.verdict))).cell_len < self.size.width - len(tabs):
            return self.spread(tabs, _clickable(outcome, f"choose('{TABS[-1]}')"))
        return tabs

    def action_choose(self, tab: str) -> None:
        self.post_message(self.Chosen(tab))
