"""The list of lessons, with a tick on those that are done."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Footer, Label, OptionList
from textual.widgets.option_list import Option

from course.lesson import Lesson
from course.progress import Progress
from visualize.text import plain
from visualize.widgets.lessons import Banner, Chapters

NAMED_FROM = 110  # Columns.


class Contents(ModalScreen[Lesson | None]):
    DEFAULT_CSS = """
    Contents {
        background: $background;
        #welcome { width: 100%; padding: 0 1; color: $foreground 80%; }
    }
    """
    BINDINGS: ClassVar = [
        Binding("enter", "open", "start", priority=True),
        Binding("t", "app.switch_theme", "light or dark"),
        Binding("q", "app.quit", "quit"),
    ]

    def __init__(self, lessons: list[Lesson], progress: Progress, highlighted: Lesson) -> None:
        super().__init__()
        self.lessons, self.progress, self.highlighted = lessons, progress, highlighted

    def compose(self) -> ComposeResult:
        yield Banner()
        yield Label(
            "Each lesson takes about five minutes: read a short script, predict what Spark will do with it,"
            " then watch. Wrong guesses are welcome.",
            id="welcome",
        )
        options = (
            (lesson.chapter, Option(self._label(number, lesson), lesson.name))
            for number, lesson in enumerate(self.lessons, 1)
        )
        choices = Chapters(options, f"Lessons · {self.progress.summary(self.lessons)}", "↑↓ choose")
        choices.highlighted = choices.get_option_index(self.highlighted.name)
        yield choices
        yield Footer(compact=True)

    def _label(self, number: int, lesson: Lesson) -> Content:
        score = self.progress.scores.get(lesson.name)
        widest = max(len(each.name) for each in self.lessons)
        return Content.assemble(
            (f"✓ {score.right}/{score.asked}" if score else " " * 5, "$success"),
            f"{number:>3} ",
            (f"{plain(lesson.name):{widest}}  " * (self.app.size.width >= NAMED_FROM), "bold"),
            plain(lesson.title),
        )

    def action_open(self) -> None:
        self.query_one(OptionList).action_select()

    @on(OptionList.OptionSelected)
    def _chosen(self, message: OptionList.OptionSelected) -> None:
        self.dismiss(next(lesson for lesson in self.lessons if lesson.name == message.option_id))
