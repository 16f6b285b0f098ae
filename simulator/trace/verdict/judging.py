"""Whether two results or two printed texts agree, differ, or cannot be told apart from luck."""

import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from simulator.trace.model import Result, Run, Step, VerdictItem
from simulator.trace.texts import printed, same_in_any_order, same_lines, same_text
from simulator.trace.verdict.causes import Cause, Place, cause_of
from simulator.trace.verdict.rows import Contrast, Table, differing_rows

if TYPE_CHECKING:
    from simulator.trace.verdict.chance import Reach, Source

MAY_USE_CHANCE = (
    r"(?m)(import|from) .*\b(random|time|timeit|datetime|uuid|secrets)\b|\.random\.|\.now\(|urandom"
)
WHY = {
    "order": "Spark leaves open",
    "seed": "changes with the partitions",
    "partitions": "changes with the partitions",
    "run": "changes in every run",
}
ADVICE = {
    "order": "Sort by columns that leave no ties, or aggregate in a way that does not depend on the order.",
    "seed": "Derive the value from the row itself, as with F.xxhash64(key).",
    "partitions": "Derive the value from the row itself, or use F.row_number() over a full order.",
    "run": "To compare it, give it a seed or a fixed value.",
}


class Judge:
    """Is shown pairs in the order of the script, since one difference may follow from another."""

    def __init__(self, first: Run, second: Run, contrast: Contrast | None = None) -> None:
        self.runs, self.contrast = (first, second), contrast
        self.one_script = first.source == second.source
        self.labels = _labels_of(first, second)
        self.differences: list[VerdictItem] = []
        self.doubts: list[VerdictItem] = []  # What could not be compared, and might differ.
        self.notes: list[VerdictItem] = []  # What was left out for a good reason.
        self.compared: Counter[str] = Counter()
        self.open_shows: list[tuple[Result, Result]] = []  # Each side chose other rows to show.
        self._reordered: Place | None = None  # The first rows that reached Python in two orders.
        self._unsteady: Place | None = None  # The first that reached it with values in doubt.

    def _doubt(self, line: int, text: str, fix: str | None = None, condition: str | None = None) -> None:
        if (item := VerdictItem(line, text, condition, fix)) not in self.doubts:
            self.doubts.append(item)

    def _compare_results(self, one: Place, other: Place) -> None:
        a, b = result_at(one), result_at(other)
        is_output = _is_output(a)
        subject = f"The {a.what}" if is_output else f"The result of {a.what}()"
        if not (a.digest and b.digest):
            self._reordered = self._reordered or one
            text = f"{subject} was not read to its end, so only what came of it was compared."
            (self.doubts if is_output else self.notes).append(
                VerdictItem(one.line, a.because or b.because or text)
            )
            return
        self.compared[a.what.partition(" ")[0] if is_output else "result"] += 1
        if a.columns != b.columns:
            self._differ(one, other, f"{subject} has other columns.", self._sides([a.columns], [b.columns]))
        elif a.layout != b.layout:
            fix = 'Name the format, as in .format("parquet").' if self.one_script else None
            text, layouts = f"{subject} is stored in another way.", self._sides([[a.layout]], [[b.layout]])
            self.differences.append(VerdictItem(one.line, text, None, fix, layouts))
        else:
            self._compare_rows(one, other, subject)

    def _compare_rows(self, one: Place, other: Place, subject: str) -> None:
        a, b = result_at(one), result_at(other)
        lucky = a if a.luck == "run" or not b.luck else b
        apart = differing_rows(a, b, self.contrast)
        on_serverless = any(run.mode == "serverless" for run in self.runs)
        if apart and (not lucky.luck or _differ_anyway(one, other)):
            counts = f" ({a.rows:,} and {b.rows:,} rows)" if a.rows != b.rows else ""
            self._differ(one, other, f"{subject} differs{counts}.", self._sides(*apart), from_python=True)
        elif apart and a.whole and a.whole == b.whole and lucky.luck == "order":
            text = "With no order, show() picks other rows on each side. The whole DataFrames are equal."
            self.notes.append(VerdictItem(one.line, text))
        elif apart or lucky.luck == "run" or (lucky.luck == "partitions" and on_serverless):
            self._doubt_luck(one, other, subject, lucky)
        elif (source := self._chance(one, other)) and not source.is_clock:
            self._doubt_python(one.line, subject, source)
        elif a.sequence != b.sequence and a.what.startswith("file ") and not a.what.endswith("part-*"):
            if not self._reordered:
                self._doubt(0, f"{subject} has the same lines in another order.")
        elif a.sequence != b.sequence and not _is_output(a):
            if a.ordered and a.sorted_by != b.sorted_by and not self.one_script:
                orders = self._sides(*([[result.sorted_by or "no order"]] for result in (a, b)))
                self._differ(one, other, f"{subject} has the same rows in another order.", orders)
            elif _reaches_python(a):
                self._reordered = self._reordered or one
        elif lucky.luck == "seed" and on_serverless:
            text = f"{subject} depends on {lucky.because}, so it is equal only if the partitions are."
            self.notes.append(VerdictItem(one.line, text, modelled=True))
        if _reaches_python(a) and lucky.luck == "order" and "collect_" in lucky.because:
            self._reordered = self._reordered or one

    def _doubt_luck(self, one: Place, other: Place, subject: str, lucky: Result) -> None:
        assert lucky.luck
        a, b = result_at(one), result_at(other)
        text = f"{subject} depends on {lucky.because}, which {WHY[lucky.luck]}."
        if a.steady == b.steady and re.match(r"\[\d", a.steady):
            text += " The other columns are equal."
        self._doubt(one.line, text, ADVICE[lucky.luck])
        if a.what != "show":
            self._unsteady = self._unsteady or one
        elif lucky.luck == "order":
            self.open_shows.append((a, b))

    def _compare_printed(self, left: list[Step], right: list[Step]) -> None:
        sides = [
            [(text, step) for step in steps if step.stdout for text in printed(step)]
            for steps in (left, right)
        ]
        ours, theirs = ([text for text, _ in side] for side in sides)
        if not (ours or theirs):
            return
        self.compared["printed line"] += len(ours)
        is_same = same_lines(ours, theirs) or (
            self._reordered is not None and same_in_any_order(ours, theirs)
        )
        at = next(
            (at for at, pair in enumerate(zip(ours, theirs, strict=False)) if not same_text(*pair)), None
        )
        at = min(len(ours), len(theirs)) if at is None else at
        one, other = (
            Place(run, label, side[min(at, len(side) - 1)][1] if side else None)
            for run, label, side in zip(self.runs, self.labels, sides, strict=True)
        )
        if not is_same:
            rows = self._sides(*([[text[:200]] for text in side[at : at + 1]] for side in (ours, theirs)))
            self._differ(one, other, "The printed text differs.", rows, from_python=True)
        elif (source := self._chance(one, other)) and not source.is_clock:
            self._doubt_python(one.line, "The printed text", source)

    def _differ(
        self, one: Place, other: Place, text: str, rows: list[str], *, from_python: bool = False
    ) -> None:
        """With `from_python`, it may only follow from a value that the script was free to get either way."""
        line, cause = one.line or other.line, cause_of(one, other)
        is_explained = bool(
            self.differences or cause or (one.result and other.result and not self.one_script)
        )
        if cause and cause.is_open:
            self.doubts.append(VerdictItem(line, f"{text} {cause.text}", rows=rows))
            return
        if from_python and not (cause and cause.certain):
            if source := self._chance(one, other):
                self._doubt_python(
                    line, text.partition(" differs")[0] if " differs" in text else "This", source
                )
                return
            if earlier := self._unsteady or (None if is_explained else self._reordered):
                what = (
                    "values that are in doubt"
                    if self._unsteady
                    else "rows in an order that Spark leaves open"
                )
                text = f"{text} It may follow from line {earlier.line}, which gives {what}."
                self.doubts.append(
                    VerdictItem(line, text, None, None if self._unsteady else ADVICE["order"], rows)
                )
                return
        if not self.one_script and one.line and other.line:
            text += f" In {other.label} it is line {other.line}."
        if not cause and self.differences:
            cause = Cause(f"It may follow from line {self.differences[0].line}.")
        item = VerdictItem(
            line, f"{text} {cause.text}" if cause else text, None, cause.fix if cause else None, rows
        )
        item.replacement = cause.replacement if cause else None
        if all(earlier.line != line or earlier.text != item.text for earlier in self.differences):
            self.differences.append(item)

    def _sides(self, *tables: Table) -> list[str]:
        width = max(map(len, self.labels)) + 1
        return [
            f"{label + ':':<{width}} {', '.join(row)}"
            for label, rows in zip(self.labels, tables, strict=True)
            for row in rows
        ]

    # Python's random numbers and clock

    @cached_property
    def _reach(self) -> dict[str, Reach]:
        sources = [run.source for run in self.runs if re.search(MAY_USE_CHANCE, run.source)]
        if not sources:
            return {}
        from simulator.trace.verdict.chance import Reach

        return {source: Reach(source) for source in set(sources)}

    def _chance(self, *places: Place) -> Source | None:
        found = (reach.at(place) for place in places if (reach := self._reach.get(place.run.source)))
        return next(filter(None, found), None)

    def _doubt_python(self, line: int, subject: str, source: Source) -> None:
        text = f"{subject} depends on {source.call} on line {source.line}, which changes in every run."
        self._doubt(line, text, ADVICE["run"])


def _labels_of(first: Run, second: Run) -> tuple[str, str]:
    candidates = ((first.mode, second.mode), (first.script, second.script), ("the first", "the second"))
    return next(pair for pair in candidates if pair[0] != pair[1])


def result_at(place: Place) -> Result:
    assert place.result
    return place.result


def _is_output(result: Result) -> bool:
    return result.what.startswith(("table ", "path ", "file "))


def _reaches_python(result: Result) -> bool:
    return not _is_output(result) and result.what != "show"


def _differ_anyway(one: Place, other: Place) -> bool:
    """They differ in a part that does not depend on luck, or for a reason that is known."""
    a, b = result_at(one), result_at(other)
    if a.steady and a.steady.partition(":")[0] == b.steady.partition(":")[0] and a.steady != b.steady:
        return True
    if a.whole and b.whole and a.whole != b.whole:
        return True
    cause = cause_of(one, other)
    in_order = {a.luck, b.luck} <= {"order", None}
    return in_order and (
        bool(cause and cause.certain) or (a.rows != b.rows and "first rows" in a.because + b.because)
    )
