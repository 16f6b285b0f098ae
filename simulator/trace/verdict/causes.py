"""Why two runs gave different answers, as far as their traces show."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from simulator.trace.events import DataWritten, StoreRead
from simulator.trace.model import Result, Run, Step

SETTINGS = {
    "spark.sql.ansi.enabled": "ANSI mode",
    "spark.sql.session.timeZone": "The session's time zone",
    "spark.sql.legacy.timeParserPolicy": "The policy for parsing dates",
}


class Place(Struct):
    """Where one run came to a result, or printed something."""

    run: Run
    label: str
    step: Step | None
    result: Result | None = None

    @property
    def line(self) -> int:
        if self.result or not (step := self.step):
            return self.result.line if self.result else 0
        return step.line if step.statement <= step.line <= step.last_line else step.statement

    @property
    def so_far(self) -> list[Step]:
        return self.run.steps[: next((n for n, s in enumerate(self.run.steps, 1) if s is self.step), None)]

    @property
    def statement(self) -> str:
        lines = self.run.source.split("\n")
        return "\n".join(lines[self.step.statement - 1 : self.step.last_line]) if self.step else ""

    @property
    def plans(self) -> str:
        queries = self.step.queries if self.step else []
        return "".join(text for query in queries for text in query.texts.values())


class Cause(Struct):
    text: str
    fix: str | None = None
    certain: bool = False  # It explains a difference even in rows that also depend on their order.
    is_open: bool = False  # The difference is one that either side could show against itself.
    replacement: str | None = None


def cause_of(one: Place, other: Place) -> Cause | None:
    return next(_causes(one, other), None)


def _causes(one: Place, other: Place) -> Iterator[Cause]:
    yield from _stale(
        one, other, [[place.step] if place.step else [] for place in (one, other)], certain=True
    )
    if one.result and other.result:
        for key, name in SETTINGS.items():
            mine, theirs = one.result.settings.get(key), other.result.settings.get(key)
            if mine and theirs and mine != theirs and ("ansi" in key or _has_dates(one, other)):
                text = f"{name} is {mine} for {one.label} and {theirs} for {other.label}."
                # ANSI mostly turns a null into an error, and seldom one value into another.
                cause = Cause(text, "Set it in the script.", replacement=f'spark.conf.set("{key}", "{mine}")')
                if "ansi" not in key or one.result.columns != other.result.columns or "cast(" in one.plans:
                    yield cause
    if (
        re.search(r"(?i)DESC\w* HISTORY|\.history\(", one.run.source)
        and one.result
        and "timestamp timestamp" in one.result.columns
    ):
        yield Cause("The time of a commit changes in every run.", is_open=True)
    if one.step and not one.result and "Plan ==" not in one.step.stdout and one.step.action == "explain":
        yield Cause("It may be worked out from the text of a plan, which is no result.", is_open=True)
    if one.run.mode != other.run.mode:
        yield from _of_the_client(one, other)
    yield from _stale(one, other, [one.so_far, other.so_far], certain=False)


def _has_dates(*places: Place) -> bool:
    texts = (place.plans + str(place.result and place.result.columns) for place in places)
    return any(re.search("(?i)time|date|hour", text) for text in texts)


def _stale(one: Place, other: Place, steps: Sequence[Sequence[Step]], *, certain: bool) -> Iterator[Cause]:
    for place, own in zip((other, one), reversed(steps), strict=True):
        for step in own:
            if not (stale := {e.rdd for e in step.events if isinstance(e, StoreRead) and e.stale}):
                continue
            for store in (
                entry for earlier in place.so_far for entry in earlier.storage if entry.rdd in stale
            ):
                written = [
                    event.line
                    for earlier in place.so_far
                    for event in earlier.events
                    if isinstance(event, DataWritten) and event.at_ms > store.created_ms
                ]
                change = f"line {written[0]} changed its source" if written else "its source changed"
                text = (
                    f"A stale {store.kind}: {place.label} reads what line {store.line} stored,"
                    f" and {change} since."
                )
                fix = "To see the new rows, build the DataFrame again from its sources after the write."
                yield Cause(text, fix, certain)


def _of_the_client(one: Place, other: Place) -> Iterator[Cause]:
    """What Spark Connect and Delta do at another moment than classic Spark does."""
    source, plans = one.run.source, other.plans
    if not one.result and re.search(r"inputFiles|fs\.ls|listdir|glob\(|iterdir", one.statement):
        yield Cause("How many files a write leaves on serverless is cachelab's model.", is_open=True)
    if not one.result and re.search(r"(?m)^\s*except\b", one.statement):
        yield Cause(
            "An `except` may catch an error on one side only: serverless refuses some calls,"
            " and checks names only when a DataFrame is used.",
            "To check a DataFrame at once, read its .schema inside the `try`.",
        )
    if "View (" in plans and len(re.findall(r"(?i)createOrReplaceTempView|\bTEMP\w* VIEW", source)) > 1:
        yield Cause(
            "Serverless looks a temporary view up again at each action. Classic keeps the one it found.",
            "Give each version of the view a name of its own.",
        )
    if "EvalPython" in plans:
        yield Cause(
            "Serverless captures a UDF's variables at each action, and classic when it is first applied.",
            "Pass the value as an argument, with F.lit(value).",
        )
    has_written = any(isinstance(event, DataWritten) for step in one.so_far[:-1] for event in step.events)
    if has_written and "DeltaFileIndex" in plans and "InMemoryFileIndex" in one.plans:
        yield Cause(
            "The table is Delta on serverless, so an older DataFrame sees later writes. Parquet's does not.",
            "Read the table again after the write. If classic is on Databricks, use --baseline databricks.",
        )
    if "foreachBatch" in source and not one.result:
        yield Cause(
            "On serverless foreachBatch runs in another process, and cannot change the script's variables.",
            "Write what it finds to a table, and read that afterwards.",
        )
    if "lab.restrict" in source and "Snapshot" in plans:
        yield Cause("A snapshot keeps what could be read when it was taken, whatever mask came later.")
    if re.search(r"storageLevel|is_cached", source) and not one.result:
        yield Cause("A cached DataFrame's storage level is DISK_ONLY on serverless, whatever was asked for.")
