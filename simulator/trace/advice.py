"""What `cachelab advise` found: changes to a script, each with what it did in each mode."""

from typing import Literal

from msgspec import Struct


class Work(Struct):
    """Exact counts of rows, and the modelled time that the tasks took."""

    source_rows: int = 0
    shuffled_rows: int = 0
    udf_rows: int = 0
    stored_rows: int = 0
    tasks: int = 0
    task_ms: float = 0

    @property
    def rows(self) -> int:
        return self.source_rows + self.shuffled_rows + self.udf_rows + self.stored_rows


class Trial(Struct):
    """One run, beside the script as it is."""

    mode: str
    work: Work
    outcome: Literal["same results", "changes results", "fails", "cannot tell"] = "same results"
    saved_rows: int = 0  # Of `Work.rows`. Negative if it adds work, and 0 if either run failed.
    note: str = ""


class Suggestion(Struct):
    kind: Literal["cache", "local checkpoint", "remove"]
    title: str
    line: int
    edit: Literal["replace", "insert before", "delete"]
    paste: str  # What takes the place of the lines from `line` to `last_line`, or goes before them.
    last_line: int
    trials: list[Trial] = []

    @property
    def is_safe(self) -> bool:
        return not any(trial.outcome in ("changes results", "fails") for trial in self.trials)

    @property
    def saved_rows(self) -> int:
        """In all the modes."""
        return sum(trial.saved_rows for trial in self.trials)


class Advice(Struct):
    version: int
    script: str
    baseline: list[Trial]  # The script as it is.
    suggestions: list[Suggestion] = []  # Best first.
    untried: int = 0  # Places that were left out, as they had the least to gain.
