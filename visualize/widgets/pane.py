"""A drawing in a frame that scrolls. Only the lines in sight are rendered."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from visualize.drawing import Drawing, Target


class Framed(ScrollView, can_focus=False):
    """Lines of Rich text under a title."""

    COMPONENT_CLASSES: ClassVar = {"framed--highlight"}
    DEFAULT_CSS = """
    Framed {
        border: round $border-blurred;
        border-title-color: $foreground;
        border-subtitle-color: $foreground 60%;
        scrollbar-size: 1 1;
        scrollbar-gutter: stable;
        & > .framed--highlight { background: $primary 22%; }
    }
    """

    base_style = Style()

    def entitle(self, title: Text, subtitle: str = "") -> None:
        # Content, because Textual would read a string as markup.
        self.border_title = Content.from_rich_text(title, self.app.console)
        self.border_subtitle = Content(subtitle)

    def render_lines(self, crop: Region) -> list[Strip]:
        self.base_style = self.rich_style  # Textual works it out anew each time that it is asked.
        return super().render_lines(crop)

    def strip(self, text: Text, highlight: tuple[int, int] | None = None) -> Strip:
        base = self.base_style
        start, width = self.scroll_offset.x, self.size.width
        strip = Strip(Segment.apply_style(text.render(self.app.console), base))
        strip = strip.extend_cell_length(start + width, base)
        if highlight:
            glow = Style(bgcolor=self.get_component_rich_style("framed--highlight").bgcolor)
            left, right = highlight
            lit = Strip(Segment.apply_style(strip.crop(left, right), post_style=glow))
            strip = Strip.join([strip.crop(0, left), lit, strip.crop(right)])
        return strip.crop(start, start + width)


class Pane(Framed):
    @dataclass
    class Clicked(Message):
        pane: Pane
        key: str

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.drawing = Drawing(0)
        self.selected = ""
        self._draw: Callable[[int], Drawing] = Drawing

    @property
    def room(self) -> int:
        return max(self.size.width - 1, 20)  # Less the scrollbar.

    @property
    def target(self) -> Target | None:
        return next((target for target in self.drawing.targets if target.key == self.selected), None)

    def show(self, draw: Callable[[int], Drawing]) -> None:
        """`draw` is called again whenever the width changes."""
        self._draw = draw
        if self.size.width:
            self.drawing = draw(self.room)
            widest = max((text.cell_len for text in self.drawing.lines), default=0)
            self.virtual_size = Size(max(widest, self.room), len(self.drawing.lines))
            self.refresh()
        else:
            self.drawing = Drawing(0)

    def on_resize(self) -> None:
        if self.room != self.drawing.width:
            self.show(self._draw)

    def render_line(self, y: int) -> Strip:
        row = y + self.scroll_offset.y
        if row >= len(self.drawing.lines):
            return Strip.blank(self.size.width, self.base_style)
        target = self.target
        lit = (target.start, target.end) if target and target.row == row else None
        return self.strip(self.drawing.lines[row], lit)

    def move_selection(self, by: int) -> None:
        """To the next target if it is in sight or nearly so. Otherwise the text scrolls towards it."""
        top, height = self.scroll_offset.y, self.scrollable_content_region.height
        targets = self.drawing.targets[::by]
        if current := self.target:
            targets = targets[targets.index(current) + 1 :]
        near = next((target for target in targets if top - 3 <= target.row < top + height + 3), None)
        if near:
            self.selected = near.key
            self.scroll_to_region(Region(0, max(near.row - 1, 0), 1, 3), animate=False, immediate=True)
        else:
            self.scroll_relative(y=2 * by, animate=False, immediate=True)

    def on_click(self, event: events.Click) -> None:
        key = ""
        if offset := event.get_content_offset(self):
            x, row = offset + self.scroll_offset
            key = next((t.key for t in self.drawing.targets if t.row == row and t.start <= x < t.end), "")
        self.post_message(self.Clicked(self, key))
