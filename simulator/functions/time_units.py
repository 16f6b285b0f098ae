"""The units of time, in microseconds: what timestamps and day-time intervals count."""

from simulator.plan.types import AnsiIntervalType, DayTimeIntervalType

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def unit_sizes(interval: AnsiIntervalType) -> tuple[int, ...]:
    """Each field in microseconds, or in months."""
    return (DAY, HOUR, MINUTE, SECOND) if isinstance(interval, DayTimeIntervalType) else (12, 1)
