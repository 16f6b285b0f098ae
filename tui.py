"""The Textual app. It runs simulations, and hands their traces to `visualize.widgets.replay`."""

import gc
import os
import shlex
import subprocess
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, ClassVar

from msgspec.structs import replace
from textual import work
from textual.app import App, ComposeResult, SuspendNotSupported
from textual.binding import Binding
from textual.content import Content
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.screen import ModalScreen
from textual.widgets import Footer, Label

from simulator.errors import UsageError
from simulator.script.api import is_recorded, prepare
from simulator.script.child import Request, Simulation
from simulator.script.header import parse_options
from simulator.script.scenarios import is_built_in, scenarios
from simulator.script.targets import locate
from simulator.trace.model import Trace
from simulator.trace.wording import counted
from visualize.alignment import Alignment
from visualize.cursor import Cursor
from visualize.text import plain, split_lines
from visualize.widgets import themes
from visualize.widgets.replay import Replay

WATCH_SECONDS = 0.5


class Cachelab(App[None]):
    TITLE = "cachelab"
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    Footer.-compact FooterKey { margin: 0 1; margin-right: 2; }
    #status { dock: bottom; width: 100%; padding: 0 1; margin-bottom: 1; background: $primary 25%; }
    #status.-problem { background: $error 25%; max-height: 50%; }
    #status.-alone {
        dock: none; height: 1fr; max-height: 100%; content-align: center middle; background: $background;
    }
    """
    BINDINGS: ClassVar = [
        Binding("m", "what_if", "what if"),
        Binding("k", "kill_executor", show=False),
        Binding("e", "edit", "edit"),
        Binding("x", "export", "export"),
        Binding("question_mark", "help", "help"),
        Binding("q", "quit", "quit"),
        Binding("r", "run_again", show=False),
        Binding("t", "switch_theme", show=False),
        Binding("L", "lessons", show=False),
        Binding("ctrl+c", "cancel", show=False, priority=True),
    ]

    class Answered(Message):
        """From the thread that waits for a simulation: its progress, its trace, or why there is none."""

        def __init__(self, simulation: Simulation, answer: str | Alignment | UsageError) -> None:
            super().__init__()
            self.simulation, self.answer = simulation, answer

    def __init__(self, source: Simulation | Request | Trace) -> None:
        """A simulation that has begun, a request with no target for the list of lessons, or a trace."""
        super().__init__()
        themes.install(self)
        self.source = source
        request = source.request if isinstance(source, Simulation) else source
        self.request = self.asked = (
            request if isinstance(request, Request) else Request([], ["classic", "serverless"])
        )
        self.simulation: Simulation | None = None
        self.replay: Replay | None = None
        self.status = Label(id="status")
        self._saved_at: list[int] = []

    def compose(self) -> ComposeResult:
        yield self.status
        yield Footer(compact=True)

    async def on_mount(self) -> None:
        self.set_interval(WATCH_SECONDS, self._run_if_saved)
        match self.source:
            case Simulation():
                self._follow(self.source)
            case Trace():
                await self._show(Alignment(self.source))
            case Request():
                self.action_lessons()

    def on_unmount(self) -> None:
        if self.simulation:
            self.simulation.cancel()

    def _print_error_renderables(self) -> None:
        """A fault of ours is raised in the command, which words it, in place of Textual's traceback."""
        if self._exception:
            raise self._exception

    def tell(self, words: str, severity: SeverityLevel = "information") -> None:
        self.notify(plain(words), severity=severity, markup=False)

    def _set_status(self, words: str, *, problem: bool = False) -> None:
        self.status.display = bool(words)
        self.status.update(Content("\n".join(map(plain, split_lines(words)))))
        self.status.set_class(problem, "-problem").set_class(self.replay is None, "-alone")

    def simulate(self, request: Request) -> None:
        if self.simulation:
            self.simulation.cancel()
        self._follow(Simulation(request))

    async def start_over(self, request: Request) -> None:
        """With another script, so the replay has no step to stay at."""
        if self.replay:
            await self.replay.remove()
        self.replay, self.asked = None, request
        self.simulate(request)

    def _follow(self, simulation: Simulation) -> None:
        self.simulation, self.request = simulation, simulation.request
        self._saved_at = self._modified()
        self.post_message(self.Answered(simulation, "starting"))
        self._wait_for(simulation)

    @work(thread=True)
    def _wait_for(self, simulation: Simulation) -> None:
        try:
            alignment = Alignment(
                simulation.result(lambda at: self.post_message(self.Answered(simulation, at)))
            )
            alignment.fold_all()
            self.post_message(self.Answered(simulation, alignment))
        except UsageError as error:
            self.post_message(self.Answered(simulation, error))

    async def on_cachelab_answered(self, message: Answered) -> None:
        if message.simulation is not self.simulation:
            return
        if isinstance(answer := message.answer, str):
            self._set_status(f"Running {' and '.join(self.request.targets)}: {answer}…  ctrl+c cancels")
            return
        self.simulation = None
        if isinstance(answer, UsageError):
            stale = " The replay above is the last run that worked." * (self.replay is not None)
            self._set_status(f"{answer}\ne edits the script, and r runs it again.{stale}", problem=True)
            return
        await self._show(answer)
        if message.simulation.cancelled:
            self._set_status("Cancelled: these are the steps that had run. r runs it again.", problem=True)

    async def _show(self, alignment: Alignment) -> None:
        alignment.fold_all()
        old = self.replay
        self.replay = old.carried_to(alignment) if old else Replay(Cursor(alignment))
        with self.batch_update():
            if old:
                await old.remove()
            await self.screen_stack[0].mount(self.replay, before=self.status)
            self._set_status("")
        self.replay.focus()
        self.call_after_refresh(_spare_from_collection, old is not None)

    def _scripts(self) -> list[str]:
        return [target for target in self.request.targets if not is_recorded(target)]

    def _modified(self) -> list[int]:
        with suppress(UsageError, OSError):  # An editor may be replacing the file just now.
            return [locate(target).stat().st_mtime_ns for target in self._scripts()]
        return self._saved_at

    def _run_if_saved(self) -> None:
        # Real side effects are repeated only when a key asks for it.
        if self._modified() != self._saved_at and not self.request.overrides.get("allow_side_effects"):
            self.simulate(self.request)

    def _can_run(self) -> bool:
        if not self._scripts():
            self.tell("This is a saved trace. Open its script to change it or run it again.", "warning")
        return bool(self._scripts())

    def action_run_again(self) -> None:
        if self._can_run():
            self.simulate(self.request)

    def action_cancel(self) -> None:
        if self.simulation:
            self.simulation.cancel()
        else:
            self.exit()

    def _with(self, changes: dict[str, Any]) -> Request:
        """Raises UsageError if the script cannot run so."""
        overrides = self.request.overrides | parse_options(
            {k: v for k, v in changes.items() if v is not None}, Path()
        )
        if "conf" in changes:
            overrides["conf"] = self.request.overrides.get("conf", {}) | overrides["conf"]
        if changes.get("storage-memory", "") is None:
            overrides["storage_memory"] = None
        modes: Any = self.request.modes
        prepare(self.request.targets, modes, overrides)
        return replace(self.request, overrides=overrides)

    def _problem_with(self, changes: dict[str, Any]) -> str:
        try:
            self._with(changes)
        except UsageError as error:
            return str(error)
        return ""

    def _change(self, changes: dict[str, Any]) -> None:
        """No changes at all go back to the options of the command line."""
        try:
            self.simulate(
                self._with(changes) if changes else replace(self.request, overrides=self.asked.overrides)
            )
        except UsageError as error:
            self.tell(str(error), "error")

    def _ask[T](self, dialog: ModalScreen[T | None], then: Callable[[T], object]) -> None:
        def answered(answer: T | None) -> None:
            if answer is not None:
                then(answer)

        self.push_screen(dialog, answered)

    def action_what_if(self) -> None:
        from visualize.widgets.dialogs import WhatIf

        if self._can_run():
            runs = self.replay.alignment.trace.runs if self.replay else []
            settings = {option: value for run in runs for option, value in run.settings.items()}
            self._ask(WhatIf(settings, self._problem_with), self._change)

    def action_kill_executor(self) -> None:
        from visualize.widgets.dialogs import KillExecutor

        if not (self.replay and self._can_run()):
            return
        scene = self.replay.moving_scene
        if not (scene.ran and scene.run.executors):
            self.tell("This side runs nothing at this step.", "warning")
            return
        blocks = scene.history.blocks_before(scene.index)
        choices = [
            f"Executor {e.id}, with {counted(blocks.count(e.id), 'block')}" for e in scene.run.executors
        ]
        earlier = scene.run.settings.get("kill-executor", "").split()

        def kill(executor: int) -> None:
            self._change({"kill-executor": [*earlier, f"{executor}@{scene.step.line}"]})

        self._ask(KillExecutor(choices, scene.step.line), kill)

    def action_edit(self) -> None:
        if not self._can_run():
            return
        targets = list(self.request.targets)
        index = self.replay.cursor.runs()[self.replay.active] % len(targets) if self.replay else 0
        if is_recorded(targets[index]):
            index = 1 - index
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        try:
            path = locate(targets[index])
            if is_built_in(path):
                path = _copy_here(path, Path(targets[index]).stem)
                targets[index] = path.name
                self.request = replace(self.request, targets=targets)
                self._saved_at = self._modified()
                self.tell(f"You are editing a copy of the lesson: {path.name} in this folder.")
            status = self._run_editor([*shlex.split(editor), str(path)])
        except (OSError, ValueError, UsageError, SuspendNotSupported) as error:
            status = str(error)
        if status:
            self.tell(
                f"Could not edit the script with {editor}: {status}. Set $EDITOR to your editor.", "error"
            )
        elif self._modified() != self._saved_at:
            self.simulate(self.request)

    def _run_editor(self, command: list[str]) -> str:
        """What went wrong, if anything. An exception would leave the app suspended."""
        with self.suspend():
            try:
                status = subprocess.call(command)
            except OSError as error:
                return error.strerror or str(error)
        return f"it ended with status {status}" if status else ""

    def action_export(self) -> None:
        from visualize.widgets.dialogs import SaveAs

        if self.replay:
            self._ask(SaveAs(f"{Path(self.replay.alignment.trace.runs[0].script).stem}.html"), self._export)

    @work(thread=True)
    def _export(self, answer: tuple[Path, bool]) -> None:
        from visualize.export import TAB_VIEWS, ExportError, export

        path, overwrite = answer
        if replay := self.replay:
            scenes = [replay.scenes[replay.active]] if replay.one_side else replay.scenes
            try:
                view = TAB_VIEWS.get(replay.tab, "plan")
                export(replay.alignment.trace, path, view=view, scenes=scenes, overwrite=overwrite)
                self.tell(f"Wrote {path}")
            except ExportError as error:
                self.tell(str(error), "error")

    def action_lessons(self) -> None:
        from visualize.widgets.lessons import Lessons

        def chosen(name: str) -> None:
            self.call_next(self.start_over, replace(self.asked, targets=[name]))

        self._ask(Lessons(scenarios()), chosen)

    def action_help(self) -> None:
        from visualize.widgets.help import Help

        self.push_screen(Help())

    def action_switch_theme(self) -> None:
        self.theme = themes.LIGHT if self.theme == themes.DARK else themes.DARK


def _spare_from_collection(replaced: bool) -> None:
    """A garbage collection that walks the trace takes longer than drawing several steps."""
    if replaced:
        gc.unfreeze()
        gc.collect()
    gc.freeze()
    gc.set_threshold(10_000)


def _copy_here(lesson: Path, name: str) -> Path:
    """Under a name that no file has."""
    names = (Path(f"{name}{f'-{number}' * (number > 1)}.py").absolute() for number in count(1))
    path = next(path for path in names if not os.path.lexists(path))
    with path.open("xb") as copy:
        copy.write(lesson.read_bytes())
    return path
