"""A run's options: those in the script's `# /// cachelab` block, under those of the command line."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from simulator.conf import checked_value, parse_bytes
from simulator.errors import NotSimulated, PySparkException, UsageError
from simulator.options import Limits, Options
from simulator.script.statements import Script

OPENING = re.compile(r"^(#|--) /// cachelab[ \t]*$", re.MULTILINE)
SECRET = re.compile(r"(?i)secret|password|token|credential|\bkey\b|accesskey|\bsas\b")

# The field of `Options` that each option sets.
FIELDS = {
    "executors": "executors",
    "cores": "cores",
    "storage-memory": "storage_memory",
    "conf": "conf",
    "baseline": "baseline",
    "environment": "environment",
    "cache-preview": "cache_preview",
    "performance-mode": "performance_mode",
    "max-active-snapshots": "max_active_snapshots",
    "max-total-snapshots": "max_total_snapshots",
    "table": "tables",
    "mount": "mounts",
    "kill-executor": "kill_executors",
    "limit": "limits",
    "keep-going": "keep_going",
}
ONE_MODE = {
    "baseline": "classic",
    "conf": "classic",
    "environment": "serverless",
    "cache-preview": "serverless",
    "performance-mode": "serverless",
    "max-active-snapshots": "serverless",
    "max-total-snapshots": "serverless",
}
RANGES = {"executors": range(1, 1001), "cores": range(1, 1001), "environment": range(1, 6)}


def options_of(script: Script, overrides: Mapping[str, Any]) -> Options:
    try:
        fields = parse_options(header_table(script.source), script.path.parent)
    except UsageError as error:
        raise UsageError(f"{script.name}, in its `# /// cachelab` block: {error}") from None
    for field, value in overrides.items():
        fields[field] = {**fields.get(field, {}), **value} if isinstance(value, dict) else value
    options = msgspec.convert(fields, Options)
    for executor, _ in options.kill_executors:
        if executor >= options.executors:
            raise UsageError(
                f"There is no executor {executor} to kill: they are 0 to {options.executors - 1}."
            )
    return options


def header_table(source: str) -> dict[str, Any]:
    opening = OPENING.search(source)
    if not opening:
        return {}
    if OPENING.search(source, opening.end()):
        raise UsageError("there are two such blocks.")

    import tomllib

    comment, lines = opening[1], list[str]()
    for line in source[opening.end() + 1 :].split("\n"):
        if line.rstrip() == f"{comment} ///":
            try:
                # Padded, so that an error names the script's own line.
                return tomllib.loads("\n" * (source.count("\n", 0, opening.end()) + 1) + "\n".join(lines))
            except (ValueError, RecursionError) as error:
                raise UsageError(f"it is not TOML: {error}.") from None
        if not line.startswith(comment):
            break
        lines.append(line.removeprefix(comment))
    raise UsageError(f"it has no closing `{comment} ///` line.")


def parse_options(given: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Options as they are typed, to fields of `Options`. Paths are relative to the folder."""
    fields: dict[str, Any] = {}
    for key, value in given.items():
        option = key.replace("_", "-")
        if option == "no-cache-preview" and isinstance(value, bool):
            option, value = "cache-preview", not value
        if option == "allow-side-effects":
            raise UsageError("only the command line can allow side effects.")
        if option not in FIELDS:
            raise UsageError(f"there is no option `{key}`. The options are {', '.join(FIELDS)}.")
        try:
            field = {FIELDS[option]: parse_value(option, value, folder)}
            msgspec.convert(field, Options)
        except ValueError as error:
            raise UsageError(f"bad value for `{option}`: {str(error).partition(' - at ')[0]}.") from None
        except PySparkException as error:
            raise UsageError(f"bad value for `{option}`: {error.message}") from None
        except NotSimulated as error:
            raise UsageError(
                f"bad value for `{option}`: {error.what} is not simulated. {error.hint}"
            ) from None
        fields |= field
    return fields


def parse_value(option: str, value: Any, folder: Path) -> Any:
    match option:
        case "storage-memory":
            if (size := parse_bytes(str(value))) not in range(1, 1 << 60):
                raise ValueError(f"{value} is not a size that an executor can have")
            return size
        case "conf":
            return {key: checked_value(key, text) for key, text in pairs(value)}
        case "table":
            return {name: existing(folder, path) for name, path in pairs(value)}
        case "mount":
            return {place: existing(folder, path) for place, path in pairs(value)}
        case "limit":
            return {limit_name(name): positive(number) for name, number in pairs(value)}
        case "max-active-snapshots" | "max-total-snapshots":
            return positive(str(value))
        case "kill-executor":
            return tuple(map(kill, value if isinstance(value, list) else [value]))
    if option in RANGES and value not in RANGES[option]:
        raise ValueError(f"{value!r} is not a number from 1 to {RANGES[option][-1]}")
    return value


def pairs(value: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    """From "KEY=VALUE" texts, or from a table, in which TOML reads `a.b = 1` as nested."""
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, dict):
                yield from pairs(item, f"{prefix}{key}.")
            else:
                yield prefix + key, str(item).lower() if isinstance(item, bool) else str(item)
        return
    for item in value if isinstance(value, list) else [value]:
        key, equals, text = str(item).partition("=")
        if not (key.strip() and equals):
            raise ValueError(f"{item!r} is not of the form NAME=VALUE")
        yield key.strip(), text.strip()


def existing(folder: Path, name: str) -> str:
    path = os.path.abspath(folder / os.path.expanduser(name))
    if not (name and os.path.exists(path)):
        raise ValueError(f"there is no file or folder {name!r}")
    return path


def limit_name(name: str) -> str:
    if (field := name.replace("-", "_")) not in Limits.__struct_fields__:
        raise ValueError(f"there is no limit {name!r}. The limits are {', '.join(Limits.__struct_fields__)}")
    return field


def positive(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9_,]{0,22}", text):
        raise ValueError(f"{text!r} is not a whole number above 0")
    return int(re.sub("[_,]", "", text))


def kill(text: object) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})@([0-9]{1,9})", str(text))
    if not match:
        raise ValueError(f"{text!r} is not of the form EXECUTOR@LINE, such as 1@12")
    return int(match[1]), int(match[2])


def changed_settings(options: Options) -> dict[str, str]:
    """The options that differ from the defaults, by the name that sets them."""
    defaults, settings = Options(), dict[str, str]()
    for option, field in (FIELDS | {"allow-side-effects": "allow_side_effects"}).items():
        value = getattr(options, field)
        if value == getattr(defaults, field):
            continue
        if field == "conf":
            settings |= {key: "(hidden)" if SECRET.search(key) else text for key, text in value.items()}
        elif field == "limits":
            names = (
                name for name in value.__struct_fields__ if getattr(value, name) != getattr(Limits(), name)
            )
            settings[option] = " ".join(f"{name}={getattr(value, name)}" for name in names)
        elif field == "kill_executors":
            settings[option] = " ".join(f"{executor}@{line}" for executor, line in value)
        elif isinstance(value, dict):
            settings[option] = " ".join(f"{name}={os.path.basename(path)}" for name, path in value.items())
        else:
            settings[option] = str(value).lower()
    return settings
