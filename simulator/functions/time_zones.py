"""Between instants, which are held in UTC, and the wall clock of a time zone."""

import re
from datetime import timedelta, timezone
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import polars as pl

from simulator.errors import DateTimeException, NotSimulated

# The abbreviations that Java still accepts, where they are not zones in their own right.
_SHORT_IDS = {
    "AET": "Australia/Sydney",
    "BET": "America/Sao_Paulo",
    "BST": "Asia/Dhaka",
    "CST": "America/Chicago",
    "CTT": "Asia/Shanghai",
    "ECT": "Europe/Paris",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "PST": "America/Los_Angeles",
}
_OFFSET = r"Z|UTC?|GMT|(?:UTC?|GMT)?([+-])(\d\d?)(?::?(\d\d?)(?::?(\d\d))?)?"


@cache
def python_zone(name: str) -> timezone | ZoneInfo:
    if match := re.fullmatch(_OFFSET, name):
        hours, minutes, seconds = (int(part or 0) for part in match.groups()[1:])
        offset = timedelta(hours=hours, minutes=minutes, seconds=seconds)
        if offset <= timedelta(hours=18):
            return timezone(-offset if match[1] == "-" else offset)
    try:
        return ZoneInfo(_SHORT_IDS.get(name, name))
    except ZoneInfoNotFoundError, ValueError, OSError:
        message = f"{name!r} is neither a region such as Europe/Paris nor an offset such as +01:00."
        raise DateTimeException("INVALID_TIMEZONE", message, sqlstate="22009") from None


def to_local(instant: pl.Expr, zone: str) -> pl.Expr:
    rules = python_zone(zone)
    if isinstance(rules, timezone):
        return instant + rules.utcoffset(None) if rules.utcoffset(None) else instant
    return instant.dt.replace_time_zone("UTC").dt.convert_time_zone(rules.key).dt.replace_time_zone(None)


def to_utc(local: pl.Expr, zone: str) -> pl.Expr:
    """Where the clocks change, Java reads a repeated or a skipped time with the offset from before."""
    rules = python_zone(zone)
    if isinstance(rules, timezone):
        return local - rules.utcoffset(None) if rules.utcoffset(None) else local

    def instant(time: pl.Expr) -> pl.Expr:
        zoned = time.dt.replace_time_zone(rules.key, ambiguous="earliest", non_existent="null")
        return zoned.dt.convert_time_zone("UTC").dt.replace_time_zone(None)

    day = timedelta(days=1)
    return instant(local).fill_null(instant(local - day) + day)


def is_zone(name: str) -> bool:
    try:
        python_zone(name)
    except DateTimeException:
        return False
    return True


def in_named_zones(local: pl.Expr, names: pl.Series) -> pl.Expr:
    """`to_utc` with a zone for each row. Null where the name is no zone's."""
    zones = filter(is_zone, names.drop_nulls().unique())
    instants = [pl.when(names == zone).then(to_utc(local, zone)) for zone in zones]
    return pl.coalesce(*instants, pl.lit(None, pl.Datetime("us")))


def check_years(times: pl.Series, first: int, last: int) -> None:
    """Spark's calendar reaches further than polars' or Python's."""
    years = times.dt.year()  # Null past the end of polars' calendar.
    if years.null_count() > times.null_count() or not years.is_between(first, last).all():
        hint = "A number cast to a timestamp counts seconds. For milliseconds, use timestamp_millis."
        raise NotSimulated(f"dates outside the years {first} to {last} here", hint)
