"""Questions that the TUI asks: what to change, which executor to kill, and where to save."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Checkbox, Input, Label, OptionList

from visualize.export import ExportError, check_destination
from visualize.text import plain

AQE = "spark.sql.adaptive.enabled"


class Dialog[T](ModalScreen[T | None]):
    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        background: $background 60%;
        & > VerticalScroll {
            width: 64; max-width: 100%; height: auto; max-height: 100%; padding: 1 2;
            border: round $primary; border-title-style: bold; background: $surface;
            border-subtitle-color: $foreground 60%; scrollbar-size: 1 1;
        }
        Horizontal { height: auto; }
        Horizontal > Label { width: 26; }
        Input { width: 1fr; background: $panel; }
        Input:focus { background: $primary 25%; }
        Checkbox, OptionList { background: $surface; }
        Button { margin: 1 2 0 0; }
        .note { width: 100%; margin-bottom: 1; color: $foreground 70%; }
        #problem { width: 100%; color: $error; }
    }
    """
    BINDINGS: ClassVar = [("escape", "dismiss", "close")]
    AUTO_FOCUS = "Input, OptionList"

    def frame(self, title: str, keys: str) -> VerticalScroll:
        frame = VerticalScroll(can_focus=False)
        frame.border_title, frame.border_subtitle = title, keys
        return frame

    def complain(self, problem: str) -> None:
        self.query_one("#problem", Label).update(Content(plain(problem)))


class Tick(Checkbox):
    """Textual's own box always holds an X, and tells on from off by colour alone."""

    @property
    def BUTTON_INNER(self) -> str:  # type: ignore[override]
        return "✓" if self.value else " "


class WhatIf(Dialog[dict[str, Any]]):
    """Answers with the options that were changed, or with none to undo every change."""

    # Each option's label, and its value when nothing sets it.
    TEXTS: ClassVar = {
        "storage-memory": ("Storage memory, each", ""),
        "executors": ("Executors", "2"),
        "cores": ("Cores, each", "1"),
        "environment": ("Serverless environment", "5"),
    }
    SWITCHES: ClassVar = {
        AQE: "Adaptive query execution (classic)",
        "cache-preview": "Serverless cache preview",
    }
    BINDINGS: ClassVar = [("down", "app.focus_next"), ("up", "app.focus_previous")]

    def __init__(self, settings: Mapping[str, str], problem_with: Callable[[dict[str, Any]], str]) -> None:
        super().__init__()
        self.settings, self.problem_with = settings, problem_with

    def compose(self) -> ComposeResult:
        with self.frame("What if…", "enter run · esc close"):
            yield Label("The script runs again, and the replay stays at this step.", classes="note")
            for option, (label, default) in self.TEXTS.items():
                value = plain(self.settings.get(option, default))
                hint = default or "Spark's default, or 64k, 2g"
                yield Horizontal(Label(label), Input(value, hint, name=option, compact=True))
            for option, label in self.SWITCHES.items():
                yield Tick(label, self._is_on(option), name=option, compact=True)
            yield Label(id="problem")
            with Horizontal():
                yield Button("Run", "primary", id="run", compact=True)
                yield Button("Undo all changes", id="undo", compact=True)

    def _is_on(self, option: str) -> bool:
        return self.settings.get(option, "true").lower() == "true"

    @on(Input.Submitted)
    @on(Button.Pressed, "#run")
    def _run(self) -> None:
        changed: dict[str, Any] = {}
        for field, (option, (_, default)) in zip(self.query(Input), self.TEXTS.items(), strict=True):
            if (typed := field.value.strip() or default) != self.settings.get(option, default):
                changed[option] = int(typed) if typed.isdecimal() and len(typed) < 20 else typed or None
        for switch, option in zip(self.query(Checkbox), self.SWITCHES, strict=True):
            if switch.value != self._is_on(option):
                changed |= {"conf": {AQE: switch.value}} if option == AQE else {option: switch.value}
        if problem := self.problem_with(changed):
            self.complain(problem)
        else:
            self.dismiss(changed or None)

    @on(Button.Pressed, "#undo")
    def _undo(self) -> None:
        self.dismiss({})


class KillExecutor(Dialog[int]):
    def __init__(self, executors: list[str], line: int) -> None:
        super().__init__()
        self.executors, self.line = executors, line

    def compose(self) -> ComposeResult:
        with self.frame("Kill an executor", "enter kill · esc close"):
            note = f"It is lost, with its blocks and shuffle files, just before line {self.line} first runs."
            yield Label(note, classes="note")
            yield OptionList(*map(Content, self.executors), compact=True)

    @on(OptionList.OptionSelected)
    def _chosen(self, message: OptionList.OptionSelected) -> None:
        self.dismiss(message.option_index)


class SaveAs(Dialog[tuple[Path, bool]]):
    """Answers with the path, and whether the user agreed to overwrite it."""

    def __init__(self, suggestion: str) -> None:
        super().__init__()
        self.suggestion = suggestion
        self.warned: Path | None = None

    def compose(self) -> ComposeResult:
        with self.frame("Export", "enter save · esc close"):
            note = (
                "[b].html[/]  the whole replay, in one page that works offline\n"
                "[b].svg .png .dot[/]  this step's plans, stages or lineage\n"
                "[b].json[/]  the trace, which every command can open"
            )
            yield Label(note, classes="note")
            yield Input(plain(self.suggestion), compact=True)
            yield Label(id="problem")

    @on(Input.Submitted)
    def _save(self, message: Input.Submitted) -> None:
        path = Path(os.path.expanduser(message.value.strip()))
        try:
            check_destination(path, overwrite=True)
        except ExportError as error:
            self.complain(str(error))
            return
        if os.path.lexists(path) and path != self.warned:
            self.warned = path
            self.complain(f"{path} exists. Press enter again to overwrite it.")
        else:
            self.dismiss((path, path == self.warned))
