"""One lesson, a page at a time: the code beside its prose, or the replay under a hint."""

from functools import partial
from typing import ClassVar, Literal

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.message import Message
from textual.screen import ModalScreen
from textual.widgets import Footer, Label

from course.lesson import Lesson, without_giveaways
from course.progress import Progress
from course.rehearsal import LETTERS, Children, Prose, Puzzle, Rehearsal, rehearse
from course.screens.drawings import BODY, MARKED, add_prose, draw_code, draw_question, styled
from course.screens.widgets import Half, Watch
from course.sitting import Sitting
from simulator.errors import UsageError
from visualize.drawing import Drawing
from visualize.styles import STRONG
from visualize.text import fit, line
from visualize.widgets.pane import Pane

type Leaving = Literal["list", "next", "play"]

BESIDE_FROM = 130  # Columns. A narrower screen has the prose under the code.
WIDEST_PROSE = 100
LEAST_CODE = 5  # Rows, with the frame.


class LessonScreen(ModalScreen[Leaving | None]):
    DEFAULT_CSS = """
    LessonScreen {
        background: $background;
        #heading { width: 100%; height: 1; padding: 0 1; background: $panel; }
        #look { width: 100%; padding: 0 1; background: $primary 25%; }
        #page { height: 1fr; }
        #code { height: 1fr; overflow-x: hidden; }
        #prose { border: round $primary; overflow-x: hidden; }
        &.-beside #page { layout: horizontal; }
        &.-beside #code { width: 55%; max-width: 92; }
        &.-beside #prose { width: 1fr; }
        &.-watching #page, &.-watching #heading { display: none; }
    }
    """
    # These come before the replay's own use of the same keys.
    BINDINGS: ClassVar = [
        Binding("enter", "go_on", "go on", priority=True),
        Binding("backspace", "go_back", "back", key_display="bksp"),
        Binding("f", "leave('play')", "free play"),
        Binding("escape,L", "leave('list')", "lessons", priority=True),
        Binding("q", "app.quit", "quit"),
        Binding("right,space", "go_on", show=False),
        Binding("left", "go_back", show=False),
        Binding("down", "move(1)", show=False),
        Binding("up", "move(-1)", show=False),
        Binding("pagedown", "scroll_code(1)", show=False),
        Binding("pageup", "scroll_code(-1)", show=False),
        *(Binding(letter, f"answer('{letter}')", show=False) for letter in LETTERS),
        Binding("m,k,e,x,r", "only_in_free_play", show=False),
        Binding("t", "app.switch_theme", show=False),
    ]

    class Rehearsed(Message):
        def __init__(self, outcome: Rehearsal | UsageError) -> None:
            super().__init__()
            self.outcome = outcome

    def __init__(
        self, lesson: Lesson, following: Lesson | None, progress: Progress, sitting: Sitting | None
    ) -> None:
        """With a sitting, it opens where the learner was."""
        super().__init__()
        self.lesson, self.following, self.progress, self.sitting = lesson, following, progress, sitting
        self.waiting = ["Running the lesson…"]
        self.heading, self.look = Label(id="heading"), Label(id="look")
        self.code, self.prose = Half(id="code"), Half(id="prose")
        self.runs = Children()

    def compose(self) -> ComposeResult:
        yield self.heading
        yield self.look
        yield Container(self.code, self.prose, id="page")
        yield Footer(compact=True)

    async def on_mount(self) -> None:
        self.watch(self.prose, "scroll_y", self._hint, init=False)
        if not self.sitting:
            self._rehearse()
        await self._turn()

    def on_unmount(self) -> None:
        self.runs.cancel()

    def on_resize(self) -> None:
        self._lay_out()

    @work(thread=True)
    def _rehearse(self) -> None:
        try:
            self.post_message(self.Rehearsed(rehearse(self.lesson, self.runs)))
        except UsageError as error:
            self.post_message(self.Rehearsed(error))

    @on(Rehearsed)
    async def _begin(self, message: Rehearsed) -> None:
        if isinstance(message.outcome, UsageError):
            self.waiting = ["This lesson cannot run.", str(message.outcome)]
        else:
            self.sitting = Sitting(message.outcome, self.progress)
        await self._turn()

    @property
    def puzzle(self) -> Puzzle | None:
        return self.sitting.page.puzzle if self.sitting else None

    @property
    def open_choices(self) -> list[str]:
        """The letters that answer this page's question, while it has no answer."""
        if self.sitting and self.puzzle and self.sitting.page.number not in self.sitting.answers:
            return list(LETTERS[: len(self.puzzle.choices)])
        return []

    async def _turn(self) -> None:
        page = self.sitting.page if self.sitting else None
        watched = page.puzzle if page and page.kind == "watch" else None
        with self.app.batch_update():
            await self.query(Watch).remove()
            self.set_class(watched is not None, "-watching")
            self.look.display = watched is not None
            if watched:
                words = " ".join(watched.look) or f"This is line {watched.watched.line}."
                self.look.update(Content.from_rich_text(line(("Watch  ", STRONG), styled(words))))
                await self.mount(replay := Watch(watched), after=self.look)
                replay.focus()
            else:
                self.code.selected, self.prose.selected = MARKED, ""
                self._lay_out()
        self.refresh_bindings()

    def _lay_out(self) -> None:
        width, height = self.app.size
        self.set_class(beside := width >= BESIDE_FROM, "-beside")
        self._entitle(width - 2)
        rows = len(self._draw_prose(width - 3).lines) + 2
        self.prose.styles.height = "100%" if beside else min(rows, max(height - 2 - LEAST_CODE, 4))
        self.prose.show(self._draw_prose)
        self.prose.scroll_to(0, 0, animate=False, immediate=True)
        code = self.puzzle.code if self.puzzle else without_giveaways(self.lesson.code)
        self.code.show(partial(draw_code, code, self.puzzle))
        self.call_after_refresh(self._aim)

    def _entitle(self, width: int) -> None:
        sitting = self.sitting
        dots = "●" * (sitting.at + 1) + "○" * (len(sitting.pages) - sitting.at - 1) if sitting else ""
        title = fit(line(self.lesson.title, style=STRONG), width - len(dots) - 1, pad=True)
        self.heading.update(Content.from_rich_text(line(title, " ", dots)))
        self.prose.entitle(line(sitting.page.title if sitting else "", style=STRONG))

    @on(Half.Resized)
    def _aim(self) -> None:
        """Once the panes have their sizes, what the page is about comes into sight."""
        rows = {target.key: target.row for target in self.code.drawing.targets}
        room, length = self.code.size.height, len(self.code.drawing.lines)
        if self.puzzle:
            # The line in question, and as many of the edits above it as leave it in sight.
            edits = [row for key, row in rows.items() if key not in (MARKED, BODY)]
            top = max(min([max(rows.values(), default=0) + 2 - room, *edits]), rows.get(MARKED, 0) + 1 - room)
        else:
            top = length if self.sitting and self.sitting.at else rows.get(BODY, 0)
        self.code.scroll_to(y=max(top, 0), animate=False, immediate=True, force=True)
        sides = " and ".join(self.lesson.plan.sides)
        edited = " · ± edited" * bool(self.puzzle and self.puzzle.edited)
        self.code.entitle(line(f"Runs on {sides}{edited}"), "pgup pgdn" * (length > room))
        self._hint()

    def _hint(self) -> None:
        if letters := self.open_choices:
            hint = f"press {' '.join(letters)}, or ↑↓ and enter"
        elif not self.sitting:
            hint = ""
        elif self._more_to_read:
            hint = "↓ there is more"
        else:
            hint = "enter shows the replay" if self.puzzle else "enter goes on"
        self.prose.border_subtitle = hint

    @property
    def _more_to_read(self) -> bool:
        return self.prose.scroll_y + self.prose.size.height < len(self.prose.drawing.lines)

    def _draw_prose(self, width: int) -> Drawing:
        drawing, sitting = Drawing(min(width, WIDEST_PROSE)), self.sitting
        if sitting and self.puzzle:
            drawing = draw_question(sitting, self.puzzle, self.prose.selected, drawing.width)
        elif sitting:
            add_prose(drawing, self._ending(sitting) if sitting.page.kind == "end" else sitting.page.prose)
        else:
            add_prose(drawing, self.waiting)
        drawing.width = width
        return drawing

    def _ending(self, sitting: Sitting) -> Prose:
        onwards = f"starts the next lesson: {self.following.title}" if self.following else "shows the list."
        last = [] if self.following else ["That was the last one. Try your own job: `cachelab tui job.py`."]
        return [
            sitting.summary(),
            *last,
            f"- `enter` {onwards}",
            "- `f` opens this script in free play, where you can edit it and change the cluster.",
        ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "answer":
            return parameters[0] in self.open_choices
        return not (action == "only_in_free_play" and self.open_choices)

    def action_answer(self, letter: str) -> None:
        if self.sitting:
            self.sitting.answer(self.sitting.page.number, LETTERS.index(letter))
            self._lay_out()

    @on(Pane.Clicked)
    def _clicked(self, message: Pane.Clicked) -> None:
        if message.pane is self.prose and message.key in self.open_choices:
            self.action_answer(message.key)

    def action_move(self, by: int) -> None:
        if letters := self.open_choices:
            at = letters.index(self.prose.selected) + by if self.prose.selected else min(by, 0)
            self.prose.selected = letters[at % len(letters)]
            self.prose.show(self._draw_prose)
            self.prose.scroll_end(animate=False, immediate=True)
        else:
            pane = self.prose if len(self.prose.drawing.lines) > self.prose.size.height else self.code
            pane.scroll_relative(y=by, animate=False, immediate=True)

    def action_scroll_code(self, by: int) -> None:
        self.code.scroll_relative(y=by * max(self.code.size.height - 1, 1), animate=False, immediate=True)

    @on(Watch.Finished)
    async def action_go_on(self) -> None:
        if not self.sitting:
            return
        if self.open_choices:
            if self.prose.selected:
                self.action_answer(self.prose.selected)
            else:
                self.notify("Make a guess first: press its letter.", timeout=2)
        elif self._more_to_read and not self.has_class("-watching"):
            self.prose.scroll_relative(y=max(self.prose.size.height - 1, 1), animate=False, immediate=True)
        elif self.sitting.page.kind == "end":
            self.action_leave("next")
        else:
            self.sitting.at += 1
            await self._turn()

    async def action_go_back(self) -> None:
        if self.sitting and self.sitting.at:
            self.sitting.at -= 1
            await self._turn()

    def action_leave(self, how: Leaving) -> None:
        if self.is_active:
            self.dismiss(how)

    def action_only_in_free_play(self) -> None:
        self.notify("That key works in free play. Press f to go there.")
