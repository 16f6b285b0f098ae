"""When a table refreshes by itself. Times are milliseconds on the simulated clock."""

import re
from datetime import datetime, time, timedelta, tzinfo
from itertools import product

from msgspec import Struct

from simulator.cluster.clock import START
from simulator.errors import AnalysisException, NotSimulated

MINUTE_MS = 60_000
_PERIODS = {
    "HOUR": (60, 72),
    "DAY": (24 * 60, 31),
    "WEEK": (7 * 24 * 60, 8),
}  # Minutes, and how many at most.
_MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"
_WEEKDAYS = "SUN MON TUE WED THU FRI SAT"
# Quartz's fields: second, minute, hour, day of the month, month, day of the week, year.
_FIELDS = (
    (0, 59, ""),
    (0, 59, ""),
    (0, 23, ""),
    (1, 31, ""),
    (1, 12, _MONTHS),
    (1, 7, _WEEKDAYS),
    (1970, 2199, ""),
)


def invalid_schedule(message: str) -> AnalysisException:
    return AnalysisException("CACHELAB_INVALID_SCHEDULE", message)


class Every(Struct, frozen=True):
    period_ms: int
    since_ms: float

    @classmethod
    def of(cls, count: int, unit: str, now_ms: float) -> Every:
        minutes, most = _PERIODS[unit]
        if not 1 <= count <= most:
            raise invalid_schedule(f"EVERY takes from 1 to {most} {unit.lower()}s, not {count}.")
        return cls(count * minutes * MINUTE_MS, now_ms)

    def next_after(self, now_ms: float, last_ms: float) -> float | None:
        return self.since_ms + ((now_ms - self.since_ms) // self.period_ms + 1) * self.period_ms


class OnUpdate(Struct, frozen=True):
    gap_ms: float = MINUTE_MS  # Between two refreshes, at least.

    def next_after(self, now_ms: float, last_ms: float) -> float | None:
        return max(now_ms, last_ms + self.gap_ms)


class Cron(Struct, frozen=True):
    fields: tuple[list[int], ...]  # The values that each allows.
    zone: tzinfo

    @classmethod
    def of(cls, text: str, zone: tzinfo) -> Cron:
        fields = text.upper().split()
        if len(fields) not in (6, 7) or (fields[3] == "?") == (fields[5] == "?"):
            raise invalid_schedule(
                f"'{text}' is not a Quartz expression, such as '0 30 4 * * ?': it has six fields, "
                "from the second to the day of the week, and exactly one of the two days is ?."
            )
        return cls(
            tuple(_allowed(field, *limits) for field, limits in zip([*fields, "*"], _FIELDS, strict=False)),
            zone,
        )

    def next_after(self, now_ms: float, last_ms: float) -> float | None:
        seconds, minutes, hours, days, months, weekdays, years = self.fields
        now = (START + timedelta(milliseconds=now_ms)).astimezone(self.zone)
        day = now.date()
        while day.year <= years[-1]:
            if (
                day.day in days
                and day.month in months
                and day.isoweekday() % 7 + 1 in weekdays
                and day.year in years
            ):
                for hour, minute, second in product(hours, minutes, seconds):
                    moment = datetime.combine(day, time(hour, minute, second), self.zone)
                    if moment > now:
                        return (moment - START) / timedelta(milliseconds=1)
            day += timedelta(days=1)
        return None


def _allowed(field: str, low: int, high: int, names: str) -> list[int]:
    for value, name in enumerate(names.split(), low):
        field = field.replace(name, str(value))
    if re.search("[LW#]", field):
        raise NotSimulated("L, W or # in a CRON schedule")
    values: set[int] = set()
    for term in field.split(","):
        parts = re.fullmatch(r"(?:[*?]|([0-9]+)(?:-([0-9]+))?)(?:/([1-9][0-9]*))?", term)
        if not parts or not all(low <= int(bound) <= high for bound in parts.groups()[:2] if bound):
            raise invalid_schedule(f"'{term}' is not valid in a CRON field that runs from {low} to {high}.")
        first = int(parts[1] or low)
        last = int(parts[2] or (first if parts[1] and not parts[3] else high))
        span = [*range(first, last + 1)] or [*range(first, high + 1), *range(low, last + 1)]  # FRI-MON wraps.
        values.update(span[:: int(parts[3] or 1)])
    return sorted(values)


type Schedule = Every | OnUpdate | Cron
