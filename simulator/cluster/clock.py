"""Simulated time. It moves only when the cluster works or a script moves it, so every run is the same."""

from datetime import UTC, datetime, timedelta

START = datetime(2026, 11, 1, 9, tzinfo=UTC)  # The morning after the last of the sample orders.


class Clock:
    def __init__(self) -> None:
        self.now_ms = 0.0

    def advance(self, ms: float) -> None:
        self.now_ms += ms

    def wall_time(self) -> datetime:
        return START + timedelta(milliseconds=self.now_ms)
