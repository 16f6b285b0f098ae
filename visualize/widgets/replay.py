"""The replay of one trace: the script on top, the runs side by side, and the reasons below."""

from collections.abc import Iterable
from functools import partial
from typing import ClassVar, get_args

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widget import Widget

from visualize import narration
from visualize.alignment import Alignment
from visualize.cursor import Cursor
from visualize.drawing import Drawing
from visualize.scene import Look, PlanView, Scene, facing
from visualize.styles import BAD, FAINT, STRONG, WARNING
from visualize.tabs import verdict
from visualize.tabs.index import SIDE_TABS, TABS, VERDICT
from visualize.text import line, wrap
from visualize.widgets.bars import TabBar, Timeline
from visualize.widgets.pane import Pane
from visualize.widgets.script import ScriptView

STEP_SECONDS, EVENT_SECONDS = 1.5, 0.4
_PLAN_VIEWS: tuple[PlanView, ...] = get_args(PlanView.__value__)

_HINTS = {
    "SQL": "↑↓ select · v view · c fold",
    "Jobs": "↑↓ select · pgdn scroll",
    "Stages": "↑↓ select · pgdn scroll",
    "Storage": ", . event by event",
    "Executors": ", . event by event · k kill",
    "Lineage": "↑↓ select",
}


class Replay(Widget, can_focus=True):
    """To open it at a step, move the cursor first: `cursor.go(alignment.position_of(line))`."""

    DEFAULT_CSS = """
    Replay {
        height: 1fr;
        #scripts { height: 22%; min-height: 5; }
        #sides { height: 1fr; }
        #why { height: 16%; min-height: 6; max-height: 9; }
        &.-short #scripts, &.-short #why { height: 4; min-height: 4; }
        &.-short ScriptView, &.-short #why { border-bottom: none; }
        #why.-open, &.-short #why.-open { height: 60%; max-height: 60%; }
        #sides > Pane, ScriptView { width: 1fr; height: 100%; }
        &.-wide #sides > Pane { padding-left: 1; }
        #sides > .-active { border: round $primary; }
        #sides > .-pinned { border: round $warning; }
        &.-zoomed #scripts, &.-zoomed #why, &.-verdict #scripts, &.-verdict #why { display: none; }
    }
    """
    BINDINGS: ClassVar = [
        Binding("right,l", "step(1)", "step", key_display="←→"),
        Binding("left,h", "step(-1)", show=False),
        Binding("shift+right,full_stop", "event(1)", show=False),
        Binding("shift+left,comma", "event(-1)", show=False),
        Binding("space", "play", "play", key_display="␣"),
        Binding("d", "difference(1)", "diff"),
        Binding("D", "difference(-1)", show=False),
        Binding("p", "pin", "pin"),
        Binding("s", "follow_other_run", show=False),
        Binding("home", "end(0)", show=False),
        Binding("end", "end(-1)", show=False),
        Binding("down", "select(1)", show=False),
        Binding("up", "select(-1)", show=False),
        Binding("escape", "deselect", show=False),
        Binding("pagedown", "scroll_sides(0, 1)", show=False),
        Binding("pageup", "scroll_sides(0, -1)", show=False),
        Binding("right_square_bracket", "scroll_sides(1, 0)", show=False),
        Binding("left_square_bracket", "scroll_sides(-1, 0)", show=False),
        Binding("tab,shift+tab", "other_pane", show=False),
        Binding("v", "plan_view", show=False),
        Binding("c,enter", "fold", show=False),
        Binding("o", "one_side", show=False),
        Binding("z", "zoom", show=False),
        Binding("w", "open_why", show=False),
        *(Binding(str(number), f"tab('{name}')", show=False) for number, name in enumerate(TABS, 1)),
    ]

    def __init__(self, cursor: Cursor, tab: str = TABS[0]) -> None:
        super().__init__()
        self.cursor, self.alignment, self.tab = cursor, cursor.alignment, tab
        self.plan_view: PlanView = "graph"
        self.open_caches: bool | None = None
        self.one_side = False
        self.active = 0  # The pane that the keys act on.
        self.scenes: list[Scene] = []
        self._last_side_tab = tab if tab in SIDE_TABS else TABS[0]
        self.timeline, self.tab_bar = Timeline(cursor), TabBar(cursor)
        self.panes, self.why = [Pane(), Pane()], Pane(id="why")
        runs = [0] if self.alignment.same_script else [0, 1]
        self.scripts = [ScriptView(self.alignment, run) for run in runs]

    def carried_to(self, alignment: Alignment) -> Replay:
        """A replay of another run of the script, at the same step and with the same view."""
        replay = Replay(self.cursor.carried_to(alignment), self.tab)
        replay.plan_view, replay.open_caches = self.plan_view, self.open_caches
        replay.one_side, replay.active = self.one_side, self.active
        return replay.set_class(self.has_class("-zoomed"), "-zoomed")

    @property
    def moving_scene(self) -> Scene:
        """The active pane's, unless that one is pinned."""
        return self.scenes[self.active ^ self.cursor.is_pinned(self.active)]

    def compose(self) -> ComposeResult:
        yield self.timeline
        yield self.tab_bar
        yield Horizontal(*self.scripts, id="scripts")
        yield Horizontal(*self.panes, id="sides")
        yield self.why

    def on_mount(self) -> None:
        self._player = self.set_interval(EVENT_SECONDS, self._play_on, pause=True)
        self._waited = 0.0
        longest = max(script.listing.length for script in self.scripts)
        self.query_one("#scripts").styles.max_height = min(max(longest + 2, 5), 14)
        self.redraw()

    def on_resize(self) -> None:
        self.set_class(self.size.height < 32, "-short").set_class(self.size.width >= 100, "-wide")

    def redraw(self, *, from_top: bool = False) -> None:
        self.scenes = scenes = self.cursor.scenes()
        self.active = min(self.active, len(scenes) - 1)
        whole = self.tab == VERDICT
        self.set_class(whole, "-verdict")
        for index, pane in enumerate(self.panes):
            pane.display = index == self.active or not (whole or self.one_side or index >= len(scenes))
            pane.set_class(index == self.active and len(scenes) > 1 and not whole, "-active")
            pane.set_class(self.cursor.is_pinned(index) and not whole, "-pinned")
            if from_top and (whole or not self.cursor.is_pinned(index)):
                pane.scroll_to(0, 0, animate=False, immediate=True)
            if whole and pane.display:
                pane.entitle(line(self.alignment.title))
                pane.show(lambda width: verdict.draw(self.alignment, min(width, 120)))
            elif pane.display:
                pane.entitle(self._title(index), self._subtitle(index))
                pane.show(partial(self._draw_side, index))
        moving = self.alignment.scenes(self.cursor.position)
        for script in self.scripts:
            ran = [scene for scene in moving if scene.ran and self.alignment.same_script]
            script.show(ran[0] if ran else moving[script.run])
        self._explain()
        self.tab_bar.tab = self.tab
        self.tab_bar.refresh()
        self.timeline.refresh()

    def _draw_side(self, index: int, width: int) -> Drawing:
        if self.tab == VERDICT or index >= len(self.scenes):
            return Drawing(width)
        scene, other = list(facing(self.scenes))[index]
        look = Look(width, other, self.panes[index].selected, self.plan_view, self.open_caches)
        return SIDE_TABS[self.tab](scene, look)

    def _title(self, index: int) -> Text:
        scene = self.scenes[index]
        place = f" · line {scene.step.line}" if self.cursor.pin and scene.ran else ""
        pinned = " · pinned" * self.cursor.is_pinned(index)
        return line(
            (scene.history.label, STRONG), place, (pinned, WARNING), (" ✗" * bool(scene.step.error), BAD)
        )

    def _subtitle(self, index: int) -> str:
        if self.cursor.pin and not self.cursor.is_pinned(index) and len(self.alignment.histories) > 1:
            return "s other run"
        if index != self.active:
            return ""
        if self.one_side and len(self.scenes) > 1:
            return "tab other side · o both"
        return _HINTS.get(self.tab, "")

    def _explain(self) -> None:
        moving = [scene for index, scene in enumerate(self.scenes) if not self.cursor.is_pinned(index)]

        def draw(width: int) -> Drawing:
            drawing = Drawing(width)
            target = self.panes[self.active].target
            texts: Iterable[Text] = target.explain() if target else narration.why(moving, self.cursor.beat)
            for text in texts:
                drawing.lines += wrap(text, width - 1, " ")
            hidden = len(drawing.lines) > self.why.size.height and not self.why.has_class("-open")
            self.why.entitle(line("selected" if target else "why", (" · w shows more" * hidden, FAINT)))
            return drawing

        self.why.show(draw)
        self.why.scroll_to(0, 0, animate=False, immediate=True)

    def _moved(self, *, from_top: bool = True) -> None:
        for pane in self.panes:
            pane.selected = ""
        self.redraw(from_top=from_top)

    def go(self, position: int) -> None:
        self.cursor.go(position)
        self.action_tab(self._last_side_tab)

    def action_tab(self, tab: str) -> None:
        self.tab = tab
        if tab != VERDICT:
            self._last_side_tab = tab
        self._moved()

    def action_step(self, by: int) -> None:
        """The verdict comes after the last step."""
        if self.tab == VERDICT:
            if by < 0:
                self.action_tab(self._last_side_tab)
        elif self.cursor.step(by):
            self._moved()
        elif by > 0:
            self.action_tab(VERDICT)

    def action_event(self, by: int) -> None:
        position = self.cursor.position
        if self.tab != VERDICT and self.cursor.event(by):
            self._moved(from_top=position != self.cursor.position)
        else:
            self.action_step(by)

    def action_end(self, index: int) -> None:
        self.go((self.alignment.active or [0])[index])

    def action_difference(self, by: int) -> None:
        if self.cursor.go_among(self.alignment.differences, by):
            self.go(self.cursor.position)
        else:
            self.notify(f"The sides do not differ {'after' if by > 0 else 'before'} this step.", timeout=2)

    def action_play(self) -> None:
        self.timeline.playing = not self.timeline.playing
        if not self.timeline.playing:
            self._player.pause()
        else:
            if self.tab == VERDICT:
                self.action_end(0)
            self._waited = 0
            self._player.resume()
        self.timeline.refresh()

    def _play_on(self) -> None:
        """By event if the last move was by event."""
        self._waited += EVENT_SECONDS
        if self.cursor.beat is not None:
            self.action_event(1)
        elif self._waited >= STEP_SECONDS:
            self._waited = 0
            self.action_step(1)
        if self.tab == VERDICT and self.timeline.playing:
            self.action_play()

    def action_pin(self) -> None:
        self.cursor.toggle_pin(self.active)
        self.one_side = False
        self.redraw()

    def action_follow_other_run(self) -> None:
        self.cursor.follow_other_run()
        self.redraw()

    def action_select(self, by: int) -> None:
        self.panes[self.active].move_selection(by)
        self.redraw()

    def action_deselect(self) -> None:
        self._moved(from_top=False)

    def action_scroll_sides(self, across: int, down: int) -> None:
        for pane in [self.why] if self.why.has_class("-open") else self.panes:
            width, height = pane.size
            pane.scroll_relative(
                across * width // 2, down * max(height - 2, 1), animate=False, immediate=True
            )

    def action_other_pane(self) -> None:
        self.active = (self.active + 1) % len(self.scenes)
        self.redraw()

    def action_plan_view(self) -> None:
        if self.tab == "SQL":
            self.plan_view = _PLAN_VIEWS[(_PLAN_VIEWS.index(self.plan_view) + 1) % len(_PLAN_VIEWS)]
        self.action_tab("SQL")

    def action_fold(self) -> None:
        folded = any("▸ cached plan" in text.plain for pane in self.panes for text in pane.drawing.lines)
        self.open_caches = folded if self.open_caches is None else None
        self.redraw()

    def action_one_side(self) -> None:
        self.one_side = not self.one_side
        self.redraw()

    def action_zoom(self) -> None:
        self.toggle_class("-zoomed")

    def action_open_why(self) -> None:
        self.why.toggle_class("-open")
        self.call_after_refresh(self._explain)

    @on(Pane.Clicked)
    def _pane_clicked(self, message: Pane.Clicked) -> None:
        if message.pane is self.why:
            self.action_open_why()
        else:
            self.active, message.pane.selected = self.panes.index(message.pane), message.key
            self.redraw()

    @on(ScriptView.Clicked)
    def _line_clicked(self, message: ScriptView.Clicked) -> None:
        if (position := self.alignment.position_of(message.line, message.run)) is not None:
            self.go(position)

    @on(Timeline.Chosen)
    def _step_clicked(self, message: Timeline.Chosen) -> None:
        self.go(message.position)

    @on(TabBar.Chosen)
    def _tab_clicked(self, message: TabBar.Chosen) -> None:
        self.action_tab(message.tab)
