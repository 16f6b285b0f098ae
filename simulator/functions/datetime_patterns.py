"""Spark's datetime patterns, such as `yyyy-MM-dd HH:mm`: how they print a timestamp and how they read one."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from simulator.errors import NotSimulated, SparkRuntimeException, SparkUpgradeException
from simulator.functions.java_regex import compile_regex
from simulator.functions.time_units import DAY, HOUR, MINUTE, SECOND
from simulator.functions.time_zones import in_named_zones, to_local, to_utc

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905


class Field(NamedTuple):
    letter: str  # `[` and `]`, which enclose an optional part, count as fields.
    width: int


type Token = Field | str

# The most times that Spark lets each letter repeat.
_WIDEST = {
    letter: width
    for letters, width in {"Fa[]": 1, "dhHkKmsV": 2, "D": 3, "GMLQqEzO": 4, "XxZ": 5, "y": 6, "S": 9}.items()
    for letter in letters
}
_OLD_LETTERS = set("GyYMLwWDdFEuaHkKhmsSzZX[]")  # Those that Spark 2 knew.


@lru_cache(maxsize=256)
def tokens(pattern: str, parsing: bool) -> tuple[Token, ...]:
    found: list[Token] = []
    for part in re.finditer(r"'((?:[^']|'')*)'|([a-zA-Z])\2*|.", pattern, re.DOTALL):
        if part[1] is not None:
            found.append(part[1].replace("''", "'") or "'")
        else:
            is_field = part[2] or part[0] in "[]'{}#"
            found.append(Field(part[0][0], len(part[0])) if is_field else part[0])
    fields = [token for token in found if isinstance(token, Field)]
    optional_parts = 0
    for letter, width in fields:
        optional_parts += (letter == "[") - (letter == "]")
        if optional_parts < 0 or width > _WIDEST.get(letter, 0) or (parsing and letter in "EFqQ"):
            problem = f"Spark cannot {'read' if parsing else 'print'} `{letter * width}` in '{pattern}'."
            hint = (
                "The year is yyyy, the month MM, the day dd. Other letters go in single quotes, as 'T' does."
            )
            if all(field.letter in _OLD_LETTERS for field in fields):
                condition = "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION"
                raise SparkUpgradeException(condition, problem, hint=hint, sqlstate="42K0B")
            raise SparkRuntimeException(
                "INVALID_DATETIME_PATTERN.WITH_SUGGESTION", problem, hint=hint, sqlstate="22007"
            )
    return tuple(found)


_STRFTIME = {
    "yyyy": "%Y",
    "yy": "%y",
    "M": "%-m",
    "MM": "%m",
    "MMM": "%b",
    "MMMM": "%B",
    "d": "%-d",
    "dd": "%d",
    "D": "%-j",
    "DDD": "%j",
    "E": "%a",
    "EE": "%a",
    "EEE": "%a",
    "EEEE": "%A",
    "a": "%p",
    "H": "%-H",
    "HH": "%H",
    "h": "%-I",
    "hh": "%I",
    "m": "%-M",
    "mm": "%M",
    "s": "%-S",
    "ss": "%S",
    "SSS": "%3f",
    "SSSSSS": "%6f",
    "[": "",
    "]": "",
}


def format_timestamps(instant: pl.Expr, pattern: str, zone: str) -> pl.Expr:
    local = to_local(instant, zone)
    parts: list[pl.Expr] = []
    template = ""  # Neighbours that strftime knows are printed in one pass.
    for token in tokens(pattern, parsing=False):
        if isinstance(token, str):
            template += token.replace("%", "%%")
        elif (code := _STRFTIME.get(token.letter.replace("L", "M") * token.width)) is not None:
            template += code
        else:
            parts += [local.dt.strftime(template)] * bool(template) + [_printed(token, local, instant, zone)]
            template = ""
    return pl.concat_str(*parts, local.dt.strftime(template) if template else pl.lit(""))


def _printed(field: Field, local: pl.Expr, instant: pl.Expr, zone: str) -> pl.Expr:
    letter, width = field
    quarter, hour = local.dt.quarter(), local.dt.hour()
    numbers = {
        "y": local.dt.year(),
        "D": local.dt.ordinal_day(),
        "F": (local.dt.day() - 1) % 7 + 1,
        "k": (hour + 23) % 24 + 1,
        "K": hour % 12,
    }
    match letter.replace("q", "Q"), width:
        case "Q", 3:
            return pl.format("Q{}", quarter)
        case "Q", 4:
            return pl.format("{} quarter", quarter.replace_strict({1: "1st", 2: "2nd", 3: "3rd", 4: "4th"}))
        case "S", _:
            return local.dt.strftime("%9f").str.head(width)
        case "G", _ if width < 4:
            return pl.when(local.dt.year() > 0).then(pl.lit("AD")).otherwise(pl.lit("BC"))
        case "V", _:
            return pl.lit(zone)
        case "z", _ if width < 4 and re.fullmatch("UTC|GMT|(America|US|Europe|Australia)/.*", zone):
            return instant.dt.replace_time_zone("UTC").dt.convert_time_zone(zone).dt.strftime("%Z")
        case "G" | "z", _:
            raise NotSimulated(f"`{letter * width}` in a datetime pattern, in the time zone {zone}")
        case "X" | "x" | "Z" | "O", _:
            return _printed_offset(field, (local - instant).dt.total_minutes())
    return numbers.get(letter, quarter).cast(pl.String).str.zfill(width)


def _printed_offset(field: Field, offset: pl.Expr) -> pl.Expr:
    letter, width = field
    sign = pl.when(offset < 0).then(pl.lit("-")).otherwise(pl.lit("+"))
    hours, minutes = (offset.abs() // 60).cast(pl.String), (offset.abs() % 60).cast(pl.String).str.zfill(2)
    is_gmt = letter == "O" or field == ("Z", 4)
    colon = ":" if is_gmt or width == 5 or (width == 3 and letter != "Z") else ""
    whole_hours_alone = width == 1 and letter != "Z"
    rest = pl.when(whole_hours_alone & (minutes == "00")).then(pl.lit("")).otherwise(colon + minutes)
    text = "GMT" * is_gmt + sign + (hours if field == ("O", 1) else hours.str.zfill(2)) + rest
    zero = "GMT" if is_gmt else "Z" if letter == "X" or field == ("Z", 5) else None
    return pl.when(offset == 0).then(pl.lit(zero)).otherwise(text) if zero else text


_NUMBERS = "yMLdDhHkKmsS"
_OFFSETS = {
    1: r"[+-]\d\d(?:\d\d)?",
    2: r"[+-]\d{4}",
    3: r"[+-]\d\d:\d\d",
    4: r"[+-]\d{4}",
    5: r"[+-]\d\d:\d\d",
}
# What the commonest fields look like, and their code for polars' own parser, which is lax about widths.
_PLAIN = {"yyyy": "%Y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}


def _is_number(token: Token | None) -> bool:
    return (
        isinstance(token, Field)
        and token.letter in _NUMBERS
        and not (token.letter in "ML" and token.width > 2)
    )


def _shape(field: Field, lenient: bool) -> str:
    letter, width = field
    if _is_number(field):
        if lenient or width == 1:
            return r"\d{1,9}" if letter != "S" or lenient else r"\d"
        shapes = {"S": rf"\d{{1,{width}}}", "s": r"[0-5]\d", "D": rf"\d{{{width},3}}"}
        return shapes.get(letter, rf"\d{{{width}}}")
    match letter:
        case "M" | "L":
            full, short = "|".join(MONTHS), "|".join(month[:3] for month in MONTHS)
            return f"{full}|{short}" if lenient else full if width == 4 else short
        case "a":
            return "AM|PM"
        case "X" | "x":
            return "Z|" * (letter == "X") + _OFFSETS[width]
        case "Z" if width != 4:
            return "Z|" + _OFFSETS[5] if width == 5 else _OFFSETS[2]
        case "V" | "z":
            return r"[a-z][a-z0-9/_]*(?:[+-]\d\d:\d\d)?|[+-]\d\d:\d\d"
    raise NotSimulated(f"reading `{letter * width}` in a datetime pattern")


def _regex(parts: Sequence[Token], lenient: bool) -> str:
    """With a group for each field."""
    regex, open_ended = "(?i)^", False
    for token, after in zip(parts, [*parts[1:], None], strict=False):
        if isinstance(token, str):
            regex += rf"\Q{token}\E"
        elif token.letter in "[]":
            regex += "(?:" if token.letter == "[" else ")?"
        else:
            varies = _is_number(token) and (token.width == 1 or token == ("y", 4) or token.letter == "S")
            if varies and open_ended and not lenient:
                regex += r"\z."  # In Java the earlier field has taken all the digits, so nothing can match.
            regex += f"({_shape(token, lenient and not _is_number(after))})"
            open_ended = _is_number(after) and (open_ended or varies)
    return str(compile_regex(regex + ("" if lenient else r"\z")).rust)


def parse_timestamps(texts: pl.Series, pattern: str, zone: str | None, lenient: bool = False) -> pl.Series:
    """Null where a text does not fit. With no `zone`, the clock's reading is kept and any offset is ignored.

    `lenient` is Spark 2's parser: a number may have any width, and text may follow the timestamp.
    """
    parts = tokens(pattern, parsing=True)
    regex = _regex(parts, lenient)
    fields = [token for token in parts if isinstance(token, Field) and token.letter not in "[]"]
    codes = [_PLAIN.get(t.letter * t.width) if isinstance(t, Field) else t.replace("%", "%%") for t in parts]
    letters = "".join(sorted(field.letter for field in fields))
    text = pl.col("text")
    if letters in ("Mdy", "HMdmsy") and None not in codes and not lenient and "'" not in pattern:
        local = text.str.strptime(pl.Datetime("us"), "".join(map(str, codes)), strict=False)
        read = pl.when(text.str.contains(regex)).then(to_utc(local, zone) if zone else local)
        return texts.to_frame("text").select(read).to_series()
    if not fields or (lenient and ("y", 2) in fields):
        raise NotSimulated(f"reading the datetime pattern '{pattern}'" + " with the legacy parser" * lenient)
    groups = texts.str.extract_groups(regex).struct.unnest()
    found = {field: pl.col(name) for field, name in zip(fields, groups.columns, strict=True)}
    local = pl.when(pl.any_horizontal(pl.all().is_not_null())).then(_clock_reading(found, lenient))
    zones = next(
        (pl.coalesce(text, pl.lit(zone)) for field, text in found.items() if field.letter in "XxZVz"), None
    )
    if zone is None or zones is None:
        return groups.select(to_utc(local, zone) if zone else local).to_series()
    rows = groups.select(local=local, zone=zones)
    return rows.select(in_named_zones(pl.col("local"), rows["zone"])).to_series()


def _clock_reading(found: dict[Field, pl.Expr], lenient: bool) -> pl.Expr:
    """Fields that the pattern lacks are those of 1970-01-01 00:00:00."""
    values: dict[str, pl.Expr] = {}
    for field, text in found.items():
        number = text.cast(pl.Int64, strict=False)
        if field == ("y", 2):
            number += 2000
        elif field.letter == "S":
            number = number * 1000 if lenient else text.str.pad_end(6, "0").str.head(6).cast(pl.Int64)
        elif field.letter == "a":
            number = (text.str.to_uppercase() == "PM").cast(pl.Int64) * 12
        elif field.letter in "ML" and field.width > 2:
            names = {month[:3]: position for position, month in enumerate(MONTHS, 1)}
            number = text.str.head(3).str.to_lowercase().replace_strict(names, default=None)
        values[field.letter.replace("L", "M")] = number

    def value(letter: str, lowest: int, highest: int, default: int = 0) -> pl.Expr:
        number = values[letter].fill_null(default) if letter in values else pl.lit(default, pl.Int64)
        return pl.when(number.is_between(lowest, highest)).then(number)

    year = value("y", 0, 200_000, 1970)
    date = date_of(year, value("M", 1, 12, 1), value("d", 1, 31, 1))
    if "D" in values:
        by_count = (date_of(year, pl.lit(1), pl.lit(1)).cast(pl.Int32) + value("D", 1, 366, 1) - 1).cast(
            pl.Date
        )
        agrees = (by_count.dt.month() == values["M"]) if "M" in values else pl.lit(True)
        date = pl.when(agrees, by_count.dt.year() == year).then(by_count)
    if "H" in values or "k" in values:
        hour = value("H", 0, 23) + value("k", 1, 24, 24) % 24
        hour = pl.when(hour // 12 * 12 == values["a"]).then(hour) if "a" in values else hour
    else:
        hour = value("h", 1, 12, 12) % 12 + value("K", 0, 11) + value("a", 0, 12)
    time = hour * HOUR + value("m", 0, 59) * MINUTE + value("s", 0, 59) * SECOND + value("S", 0, SECOND - 1)
    return (date.cast(pl.Int64) * DAY + time).cast(pl.Datetime("us"))


def date_of(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    """Null if there is no such day."""
    first = pl.date(pl.when(year.abs() < 262_000).then(year), pl.when(month.is_between(1, 12)).then(month), 1)
    return (
        pl.when(day.is_between(1, first.dt.days_in_month()))
        .then(first.cast(pl.Int32) + day - 1)
        .cast(pl.Date)
    )
