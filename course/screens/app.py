"""The TUI, with the course laid over it. Free play is the TUI itself, on the lesson's script."""

from pathlib import Path
from typing import ClassVar

from textual.binding import Binding

from course.lesson import Lesson
from course.progress import Progress
from course.screens.contents import Contents
from course.screens.lesson import Leaving, LessonScreen
from course.sitting import Sitting
from simulator.script.child import Request
from tui import Cachelab
from visualize.text import plain


class Course(Cachelab):
    # In a narrow footer, the way back takes the place of export.
    BINDINGS: ClassVar = [Binding("L", "lessons", "lesson"), Binding("x", "export", show=False)]

    def __init__(self, lessons: list[Lesson], folder: Path, first: Lesson | None = None) -> None:
        super().__init__(Request([], []))
        self.lessons, self.lesson = lessons, first
        self.sitting: Sitting | None = None  # Kept during free play.
        self.progress = Progress(self._warn, folder)

    def _warn(self, words: str) -> None:
        self.call_later(self.notify, plain(words), severity="warning", timeout=20, markup=False)

    def action_lessons(self) -> None:
        if self.lesson:
            self._open(self.lesson)
        else:
            self._list(self.progress.next_of(self.lessons))

    def _list(self, highlighted: Lesson | None) -> None:
        self._ask(Contents(self.lessons, self.progress, highlighted or self.lessons[0]), self._open)

    def _open(self, lesson: Lesson) -> None:
        following = next(iter(self.lessons[self.lessons.index(lesson) + 1 :]), None)
        screen = LessonScreen(lesson, following, self.progress, self.sitting)

        async def left(how: Leaving) -> None:
            self.lesson, self.sitting = (lesson, screen.sitting) if how == "play" else (None, None)
            if how == "play":
                await self._play(lesson)
            elif how == "next" and following:
                self._open(following)
            else:
                self._list(self.progress.next_of(self.lessons) if how == "next" else lesson)

        self._ask(screen, lambda how: self.call_next(left, how))

    async def _play(self, lesson: Lesson) -> None:
        asked = Request([str(lesson.path)], [*lesson.plan.sides])
        if asked != self.asked:  # Otherwise the learner's experiment is still there.
            await self.start_over(asked)
        self.tell("Free play: m changes the cluster, e edits the script, and L goes back to the lesson.")
