"""The script, with the current step lit and a sign on each line that did something."""

from dataclasses import dataclass
from functools import partial

from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip

from visualize.alignment import Alignment
from visualize.listing import Listing
from visualize.scene import Scene
from visualize.styles import FAINT, STAGE, STRONG, Mark
from visualize.text import fit, line
from visualize.widgets.pane import Framed

LINES_AT_A_TIME, PAUSE_SECONDS = 20, 0.01


class ScriptView(Framed):
    DEFAULT_CSS = "ScriptView { overflow-x: hidden; }"

    @dataclass
    class Clicked(Message):
        run: int
        line: int

    def __init__(self, alignment: Alignment, run: int) -> None:
        super().__init__()
        self.run = run
        self.listing = Listing(alignment.histories[run].source)
        self.marks: dict[int, Mark] = {}
        for position, mark in alignment.marks.items():
            for side, scene in enumerate(alignment.scenes(position)):
                mine = scene.ran and (side == run or alignment.same_script)
                if mine and (scene.step.error or scene.step.line not in self.marks):
                    self.marks[scene.step.line] = mark
        self.current, self.statement = 0, range(0)
        self._name_shown = alignment.trace.runs[run].script

    def on_mount(self) -> None:
        self.virtual_size = Size(1, self.listing.length)
        self.entitle(line(self._name_shown), "" if self.listing.length else "the trace has no source")
        self.call_after_refresh(self._read_ahead, 0)

    def _read_ahead(self, done: int) -> None:
        """Colours the script between keys, so that a jump to the end of a long one need not wait for that."""
        if done < self.listing.length:
            self.listing.line(done := min(done + LINES_AT_A_TIME, self.listing.length))
            self.set_timer(PAUSE_SECONDS, partial(self._read_ahead, done))

    def show(self, scene: Scene) -> None:
        step = scene.step
        self.current, self.statement = step.line, range(step.statement, step.last_line + 1)
        self.on_resize()
        self.refresh()

    def on_resize(self) -> None:
        if self.current:
            # The whole statement is kept in sight if it fits, and the action's own line if not.
            fits = self.current in self.statement and len(self.statement) <= self.size.height
            first, count = (self.statement.start, len(self.statement)) if fits else (self.current, 1)
            top = first - 1 - (self.size.height - count + 1) // 2
            self.scroll_to(y=max(top, 0), animate=False, immediate=True, force=True)

    def render_line(self, y: int) -> Strip:
        number = y + self.scroll_offset.y + 1
        if number > self.listing.length:
            return Strip.blank(self.size.width, self.base_style)
        here = number == self.current
        text = line(
            ("▶" if here else "│" if number in self.statement else " ", STAGE),
            (f"{number:>{len(str(self.listing.length)) + 1}} ", STRONG if here else FAINT),
            self.marks.get(number, " "),
            " ",
            self.listing.line(number),
        )
        return self.strip(fit(text, self.size.width - 1), (0, self.size.width) if here else None)

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self.post_message(self.Clicked(self.run, offset.y + self.scroll_offset.y + 1))
