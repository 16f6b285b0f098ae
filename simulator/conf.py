"""A session's configuration, and the typed settings that the engine reads from it. Spark: SQLConf."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from simulator import conf_keys as keys
from simulator.errors import AnalysisException, IllegalArgumentException, NotSimulated

if TYPE_CHECKING:
    from simulator.compute.base import Compute
    from simulator.plan.expressions import Settings

DEFAULTS = {key: value for key, value in keys.SIMULATED.items() if value is not None} | keys.FIXED
_SIZE = re.compile(r"(-?[0-9]+)\s*(?:([kmgtp])i?)?b?")


def parse_bytes(text: str) -> int:
    """`64k`, `10MB` or `-1`, in Spark's binary units."""
    match = _SIZE.fullmatch(text.strip().lower())
    if not match:
        raise ValueError(f"{text!r} is not a size such as 64k, 10m or 2g")
    return int(match[1]) << 10 * " kmgtp".index(match[2] or " ")


def checked_value(key: str, value: object) -> str:
    """The value as Spark keeps it. Raises what Spark would, or NotSimulated if the engine would ignore it."""
    if value is None:
        raise IllegalArgumentException(None, f"The value of {key} cannot be None.")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    check_type(key, text)
    accepted = keys.FIXED.get(key) or keys.DELTA.get(key)
    if accepted:
        simulated = text.strip().lower() == accepted.lower()
    else:
        known = key in keys.SIMULATED or re.fullmatch(keys.HARMLESS, key)
        simulated = bool(known) or not re.match(keys.CHANGES_ANSWERS, key)
    if not simulated:
        hint = f"Only {accepted} is simulated." if accepted else "It could change what Spark does. Remove it."
        from difflib import get_close_matches

        if not accepted and (close := get_close_matches(key, keys.SIMULATED, n=1, cutoff=0.93)):
            hint = f"Did you mean {close[0]}?"
        raise NotSimulated(f"the configuration {key}={text}", hint)
    return text


def check_type(key: str, text: str) -> None:
    default, value = DEFAULTS.get(key) or keys.EXAMPLES.get(key, ""), text.strip().lower()

    def require(valid: object, problem: str, wanted: str) -> None:
        if not valid:
            message = f"{key} must be {wanted}, not '{text}'."
            raise IllegalArgumentException(f"INVALID_CONF_VALUE.{problem}", message, sqlstate="22022")

    if key in keys.CHOICES:
        require(value.upper() in keys.CHOICES[key], "OUT_OF_RANGE_OF_OPTIONS", " or ".join(keys.CHOICES[key]))
    elif key == "spark.sql.session.timeZone":
        from simulator.functions.time_zones import is_zone

        require(is_zone(text), "TIME_ZONE", "a time zone such as Asia/Taipei or +08:00")
    elif default in ("true", "false"):
        require(value in ("true", "false"), "TYPE_MISMATCH", "true or false")
    elif default.isdigit():
        require(
            re.fullmatch("[+-]?[0-9]{1,10}", value) and abs(int(value)) < 1 << 31, "TYPE_MISMATCH", "an int"
        )
        require(int(value) > 0 or default == "0", "REQUIREMENT", "positive")
    elif re.fullmatch(r"[0-9]+\.[0-9]+", default):
        require(re.fullmatch(r"[0-9]+\.?[0-9]*", value), "TYPE_MISMATCH", "a number")
    elif re.fullmatch("[0-9]+b", default):
        require(_SIZE.fullmatch(value), "TYPE_MISMATCH", "a size such as 64k, 10m or 2g")


def _check_modifiable(key: str, compute: Compute) -> None:
    compute.check_conf(key)
    for pattern, condition in ((keys.STATIC, "STATIC_CONFIG"), (keys.CLUSTER, "CONFIG")):
        if re.fullmatch(pattern, key):
            message = f"{key} is read when the application starts, and cannot change afterwards."
            hint = "Set it with SparkSession.builder.config(...)."
            raise AnalysisException(f"CANNOT_MODIFY_{condition}", message, hint=hint, sqlstate="46110")


class SQLConf:
    def __init__(self, values: Mapping[str, str]) -> None:
        self.values = dict(values)  # Only what was set.

    def get(self, key: str) -> str | None:
        return self.values.get(key, DEFAULTS.get(key))

    def set(self, key: str, value: object, compute: Compute) -> None:
        _check_modifiable(key, compute)
        # It may be one that Apache Spark would not take, like `auto`.
        initial = compute.initial_conf().get(key)
        self.values[key] = initial if initial and value == initial else checked_value(key, value)

    def unset(self, key: str, compute: Compute) -> None:
        _check_modifiable(key, compute)
        self.values.pop(key, None)
        if initial := compute.initial_conf().get(key):
            self.values[key] = initial

    def text(self, key: str) -> str:
        return self.values[key] if key in self.values else DEFAULTS[key]

    def flag(self, key: str) -> bool:
        return self.text(key).strip().lower() == "true"

    def size(self, key: str) -> int:
        return parse_bytes(self.text(key))

    def overlaid(self, values: Mapping[str, str]) -> SQLConf:
        return SQLConf({**self.values, **values})

    @property
    def shuffle_partitions(self) -> int:
        """Serverless says `auto`, which is modelled as Spark's 200 for AQE to coalesce."""
        value = self.text("spark.sql.shuffle.partitions")
        return int(DEFAULTS["spark.sql.shuffle.partitions"] if value == "auto" else value)

    @property
    def settings(self) -> Settings:
        from simulator.plan.expressions import Settings  # The command line reads sizes without the engine.

        return Settings(
            self.flag("spark.sql.ansi.enabled"),
            self.text("spark.sql.session.timeZone"),
            self.text("spark.sql.legacy.timeParserPolicy").upper(),
        )
