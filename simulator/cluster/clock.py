"""Simulated time. It moves only when the cluster works or a script moves it, so every run is the same."""

from datetime import UTC, datetime, timedelta
from typing import Protocol

START = datetime(2026, 11, 1, 9, tzinfo=UTC)  # The morning after the last of the sample orders.


class Timer(Protocol):
    """Something that works by itself as time passes, such as a schedule or an endless stream."""

    def due(self, until_ms: float) -> float | None:
        """When it next has work, if it has any."""

    def fire(self) -> None: ...


class Clock:
    def __init__(self) -> None:
        self.now_ms = 0.0
        self.timers: list[Timer] = []

    def advance(self, ms: float) -> None:
        self.now_ms += ms

    def wait(self, ms: float) -> None:
        """Let time pass with the script idle. Whatever is scheduled meanwhile runs, in order."""
        end = self.now_ms + ms
        while due := [(at, t) for t in self.timers if (at := t.due(end)) is not None and at <= end]:
            at, first = min(due, key=lambda pair: pair[0])
            self.now_ms = max(self.now_ms, at)
            first.fire()
        self.now_ms = max(self.now_ms, end)

    def wall_time(self) -> datetime:
        return START + timedelta(milliseconds=self.now_ms)
