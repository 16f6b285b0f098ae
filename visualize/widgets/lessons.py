"""The list of lessons, with the script of the one that is highlighted."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import ClassVar, Protocol

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Footer, Label, OptionList
from textual.widgets.option_list import Option

from simulator.trace.wording import sentence
from visualize.drawing import Drawing
from visualize.listing import Listing
from visualize.text import line, plain, split_lines
from visualize.widgets.pane import Pane


class Lesson(Protocol):
    name: str
    chapter: str
    path: Path

    @property
    def title(self) -> str: ...


class Chapters(OptionList):
    """Lessons to choose from, under the headings of their chapters."""

    DEFAULT_CSS = """
    Chapters, Chapters:focus {
        height: 1fr; max-height: 100%; border: round $primary; background: $background;
        background-tint: transparent; scrollbar-size: 1 1; text-wrap: nowrap; text-overflow: ellipsis;
    }
    """

    def __init__(self, lessons: Iterable[tuple[str, Option]], title: str, keys: str) -> None:
        """Each lesson comes with its chapter."""
        options: list[Option] = []
        for chapter, members in groupby(lessons, lambda pair: pair[0]):
            heading = Content.styled("\n" * bool(options) + sentence(plain(chapter)), "bold $secondary")
            options += [Option(heading, disabled=True), *(option for _, option in members)]
        super().__init__(*options)
        self.border_title, self.border_subtitle = title, keys


class Banner(Label):
    DEFAULT_CSS = "Banner { width: 100%; padding: 0 1; background: $panel; }"

    def __init__(self) -> None:
        super().__init__("[b]cachelab[/]  See why Spark ran your DataFrame again")


class Lessons(ModalScreen[str | None]):
    """Answers with the name of the lesson to open."""

    DEFAULT_CSS = """
    Lessons {
        background: $background;
        Chapters { width: 1fr; }
        Pane { width: 1fr; height: 100%; overflow-x: hidden; }
        &.-narrow Pane { display: none; }
    }
    """
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (150, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar = [Binding("escape", "dismiss", "back"), Binding("q", "app.quit", "quit")]

    def __init__(self, lessons: Sequence[Lesson]) -> None:
        super().__init__()
        self.lessons = {lesson.name: lesson for lesson in lessons}

    def compose(self) -> ComposeResult:
        yield Banner()
        options = ((lesson.chapter, _option(lesson)) for lesson in self.lessons.values())
        choices = Chapters(options, "Lessons", "enter open")
        choices.action_first()
        yield Horizontal(choices, Pane())
        yield Footer(compact=True)

    @on(OptionList.OptionHighlighted)
    def _preview(self, message: OptionList.OptionHighlighted) -> None:
        if lesson := self.lessons.get(message.option_id or ""):
            pane = self.query_one(Pane)
            pane.entitle(line(lesson.name))
            pane.show(partial(_script, Listing(split_lines(lesson.path.read_text(encoding="utf-8")))))

    @on(OptionList.OptionSelected)
    def _open(self, message: OptionList.OptionSelected) -> None:
        self.dismiss(message.option_id)


def _option(lesson: Lesson) -> Option:
    return Option(Content.assemble((f" {lesson.name}\n", "bold"), f"   {lesson.title}"), lesson.name)


def _script(listing: Listing, width: int) -> Drawing:
    drawing = Drawing(width)
    for number in range(1, listing.length + 1):
        drawing.add(" ", listing.line(number))
    return drawing
