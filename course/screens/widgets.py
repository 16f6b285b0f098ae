"""The TUI's own pane and replay, as a lesson needs them."""

from typing import ClassVar

from textual.binding import Binding
from textual.message import Message

from course.rehearsal import Puzzle
from visualize.alignment import Alignment
from visualize.cursor import Cursor
from visualize.tabs.index import VERDICT
from visualize.widgets.pane import Pane
from visualize.widgets.replay import Replay


class Half(Pane):
    """The code or the prose of a page."""

    class Resized(Message):
        pass

    def on_resize(self) -> None:
        self.post_message(self.Resized())


class Watch(Replay):
    """It opens at a question's line, and a step past its end turns the page."""

    # These keys still work, but the footer needs their room.
    BINDINGS: ClassVar = [
        Binding("space", "play", show=False),
        Binding("d", "difference(1)", show=False),
        Binding("p", "pin", show=False),
        Binding("question_mark", "app.help", "help"),
    ]

    class Finished(Message):
        pass

    def __init__(self, puzzle: Puzzle) -> None:
        place = puzzle.watched
        cursor = Cursor(alignment := Alignment(place.trace))
        wanted = place.main_step
        for position in range(len(alignment.moments)):
            if any(step is wanted for step in alignment.steps(position)):
                cursor.go(position)
        super().__init__(cursor, puzzle.tab)

    def action_step(self, by: int) -> None:
        tab = self.tab
        super().action_step(by)
        if self.tab == VERDICT and by > 0 and not self.timeline.playing:
            self.action_tab(tab)
            self.post_message(self.Finished())
