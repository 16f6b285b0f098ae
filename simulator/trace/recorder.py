"""Collects what the engine reports into steps."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from simulator.trace.events import Event
from simulator.trace.model import Job, Notice, Query, Run, Step, StorageEntry


class Recorder:
    """The script runner opens and closes statements; the engine reports in between."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.step = Step(statement=0)
        self.query: Query | None = None  # The query that new jobs belong to.
        self.in_action = False
        # Set by the script runner:
        self.line: Callable[[], int] = lambda: 0  # The line of the script that is running.
        self.on_action: Callable[[], None] = lambda: None  # Called before each step's action.
        # Set by the application:
        self.now_ms: Callable[[], float] = lambda: 0
        self.storage: Callable[[], list[StorageEntry]] = list

    def open_step(self, statement: int, last_line: int) -> None:
        self.step = Step(statement, last_line=last_line, line=statement, start_ms=self.now_ms())
        self.run.steps.append(self.step)

    def close_step(self) -> None:
        self.step.storage, self.step.end_ms = self.storage(), self.now_ms()
        self.step.frames_made = len(self.run.frames)

    @contextmanager
    def action(self, name: str, frame: int | None = None) -> Iterator[None]:
        """Each action is a step of its own. One that another calls, as `first` calls `take`, is not."""
        if self.in_action:
            yield
            return
        if self.step.action:
            self.close_step()
            self.open_step(self.step.statement, self.step.last_line)
        self.step.action, self.step.frame, self.step.line = name, frame, self.line()
        self.on_action()
        self.in_action = True
        try:
            yield
        finally:
            self.in_action = False

    def call_site(self) -> str:
        return f"{self.step.action or 'job'} at {self.run.script}:{self.step.line}"

    def add_job(self, job: Job) -> None:
        self.step.jobs.append(job)
        if self.query:
            job.query = self.query.id
            self.query.job_ids.append(job.id)

    def emit(self, event: Event) -> None:
        line = self.step.line if self.in_action else self.line()
        self.step.events.append(replace(event, line=line, at_ms=event.at_ms or self.now_ms()))

    def notice(self, notice: Notice) -> None:
        notice = replace(notice, line=notice.line or self.line())
        if notice not in self.step.notices:
            self.step.notices.append(notice)
