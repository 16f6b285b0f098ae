"""Whether two runs gave the same results: what each action returned, and all that was printed or written."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property
from itertools import zip_longest
from typing import TYPE_CHECKING

from simulator.trace import outcome
from simulator.trace.model import Result, Run, Step, VerdictItem
from simulator.trace.verdict_causes import Cause, Place, cause_of
from simulator.trace.verdict_rows import Contrast, Table, differing_rows
from simulator.trace.verdict_text import TEXT, printed, same_in_any_order, same_lines, same_text

if TYPE_CHECKING:
    from simulator.trace.verdict_chance import Reach, Source

MAY_USE_CHANCE = (
    r"(?m)(import|from) .*\b(random|time|timeit|datetime|uuid|secrets)\b|\.random\.|\.now\(|urandom"
)
GAPS = ("refused", "not run", "nondeterministic")
ADVICE = {
    "order": "Sort by columns that leave no ties, or aggregate in a way that does not depend on the order.",
    "seed": "Derive the value from the row itself, as with F.xxhash64(key).",
    "partitions": "Derive the value from the row itself, or use F.row_number() over a full order.",
    "run": "To compare it, give it a seed or a fixed value.",
}


def same_results(first: Run, second: Run) -> bool:
    """True only if both ran to the end, and nothing differs or is in doubt. `Comparison` says what does."""
    comparison = Comparison(first, second)
    failed = any(outcome.own_errors(run) for run in (first, second))
    return not (failed or comparison.differences or comparison.doubts)


class Comparison:
    def __init__(self, first: Run, second: Run, contrast: Contrast | None = None) -> None:
        self.runs, self.contrast = (first, second), contrast
        self.one_script = first.source == second.source
        self.labels = labels_of(first, second)
        self.differences: list[VerdictItem] = []
        self.doubts: list[VerdictItem] = []  # What could not be compared, and might differ.
        self.notes: list[VerdictItem] = []  # What was left out for a good reason.
        self.compared: Counter[str] = Counter()
        self.open_shows: list[tuple[Result, Result]] = []  # Each side chose other rows to show.
        self._reordered: Place | None = None  # The first rows that reached Python in two orders.
        self._unsteady: Place | None = None  # The first that reached it with values in doubt.
        self._note_gaps()
        complete = all(map(outcome.is_complete, self.runs))
        if self.one_script:
            self._compare_statements()
        elif complete:
            self._compare_scripts()
        if complete:
            self._compare_outputs()
        if not (self.one_script or self.compared or self.doubts or self.differences):
            self._doubt(0, "The scripts have no result, printed line or table in common to compare.")

    def _doubt(self, line: int, text: str, fix: str | None = None, condition: str | None = None) -> None:
        if (item := VerdictItem(line, text, condition, fix)) not in self.doubts:
            self.doubts.append(item)

    def _note_gaps(self) -> None:
        for run, label in zip(self.runs, self.labels, strict=True):
            where = "" if self.one_script else f"{label}: "
            if run.measured:
                self._doubt(0, f"{label} is a record of real Spark, which holds no rows to compare.")
            elif run.ended in ("interrupted", "running"):
                self._doubt(0, f"The run of {label} did not finish.")
            if "allow-side-effects" in run.settings and run is self.runs[0]:
                self.notes.append(
                    VerdictItem(0, "What the script really did outside Spark was not compared.")
                )
            for error in filter(outcome.cannot_tell, outcome.own_errors(run)):
                self._doubt(error.line, where + error.message, error.hint, error.condition)
            for step in run.steps:
                for notice in step.notices:
                    is_installing = notice.message.startswith(("`%pip", "`!pip"))
                    is_told = step.error and step.error.condition == outcome.SIDE_EFFECT
                    if notice.kind in GAPS and not (is_installing or is_told):
                        self._doubt(notice.line, where + notice.message)
                if step.error and step.error.follows and not (step.error.expected or outcome.own_errors(run)):
                    text = (
                        f"It fails on {label} because line {step.error.follows} did, and the comparison ends."
                    )
                    self._doubt(step.error.line, text)
                if step.error and step.error.expected:
                    text = f"It fails on {label}, as its comment declares, so it was not compared."
                    self.notes.append(VerdictItem(step.error.line, text, step.error.condition))

    # Pairing

    def _places(self, side: int, steps: list[Step]) -> list[Place]:
        return [
            Place(self.runs[side], self.labels[side], step, result)
            for step in steps
            for result in step.results
            if not result.what.startswith(("table ", "path "))  # What counts is how they end up.
        ]

    def _compare_statements(self) -> None:
        statements: list[dict[int, list[Step]]] = [defaultdict(list), defaultdict(list)]
        for run, steps in zip(self.runs, statements, strict=True):
            for step in run.steps:
                steps[step.statement].append(step)
        for line in sorted(statements[0].keys() | statements[1].keys()):
            left, right = statements[0][line], statements[1][line]
            if errors := [step.error for step in left + right if step.error]:
                if not all(error.expected for error in errors):
                    return  # From here on the two are not running the same thing.
            elif not (left and right):
                text = f"Only {self.labels[not left]} gets this far: the other has exited."
                if all(map(outcome.is_complete, self.runs)):
                    self.differences.append(VerdictItem(line, text))
                return
            else:
                self._compare_steps(left, right)

    def _compare_steps(self, left: list[Step], right: list[Step]) -> None:
        before = len(self.differences), len(self.doubts)
        ours, theirs = self._places(0, left), self._places(1, right)
        twins: dict[tuple[int, str], list[Place]] = defaultdict(list)
        for place in reversed(theirs):
            twins[place.line, _result(place).digest].append(place)
        for one, other in zip_longest(ours, theirs):
            # A loop over rows that came in another order runs its actions in that order.
            if one and other and self._reordered and (same := twins[one.line, _result(one).digest]):
                other = same.pop()
            if one and other and one.line == other.line:
                self._compare_results(one, other)
            elif before == (len(self.differences), len(self.doubts)):
                here, there = (
                    Place(*each) for each in zip(self.runs, self.labels, (left[-1], right[-1]), strict=True)
                )
                self._differ(here, there, "From here the two sides run other actions.", [], from_python=True)
        if before == (len(self.differences), len(self.doubts)):
            self._compare_printed(left, right)

    def _compare_scripts(self) -> None:
        """Equal results face each other. Of the rest, so do those of one kind, in order."""
        steps = [[step for step in run.steps if not step.error] for run in self.runs]
        waiting: dict[object, list[Place]] = defaultdict(list)
        unmatched = [self._places(0, steps[0]), self._places(1, steps[1])]
        keys: list[Callable[[Result], object]] = [
            lambda result: (result.digest, *result.columns),
            lambda result: (result.what == "show", *result.columns),
            lambda result: (result.what, result.columns == [TEXT]),
        ]
        seen: set[object] = set()
        for key in keys:
            waiting.clear()
            for place in unmatched[1]:
                waiting[key(_result(place))].append(place)
            left, unmatched[0] = unmatched[0], []
            for place in left:
                if partners := waiting[key(_result(place))]:
                    self._compare_results(place, partners.pop(0))
                    seen.add(keys[0](_result(place)))
                else:
                    unmatched[0].append(place)
            unmatched[1] = [place for places in waiting.values() for place in places]
        if not (self.differences or self.doubts):
            self._compare_printed(*steps)
        for place in unmatched[0] + unmatched[1]:
            result = _result(place)
            text = f"Only {place.label} has this {result.what}()"
            if result.what == "show":
                self.differences.append(VerdictItem(place.line, f"{text}."))
            elif keys[0](result) not in seen:
                # Each has answers that the other lacks, and neither shows what became of them.
                is_open = all(unmatched) and not (self.compared["printed line"] or place.run.outputs)
                (self.doubts if is_open else self.notes).append(
                    VerdictItem(place.line, f"{text}, so its result was not compared.")
                )

    def _compare_outputs(self) -> None:
        outputs = [{result.what: result for result in run.outputs} for run in self.runs]
        for what in outputs[0] | outputs[1]:
            one, other = (
                Place(run, label, _last_write(run, own.get(what)), own.get(what))
                for run, label, own in zip(self.runs, self.labels, outputs, strict=True)
            )
            if one.result and other.result:
                self._compare_results(one, other)
            elif "(temporary)" not in what and not self._fails_as_declared(one.line or other.line):
                text = f"Only {(one if one.result else other).label} writes the {what}."
                self._differ(one, other, text, [], from_python=True)

    def _fails_as_declared(self, line: int) -> bool:
        steps = (step for run in self.runs for step in run.steps if step.error)
        return self.one_script and any(step.statement <= line <= step.last_line for step in steps)

    # Comparing

    def _compare_results(self, one: Place, other: Place) -> None:
        a, b = _result(one), _result(other)
        is_output = a.what.startswith(("table ", "path ", "file "))
        subject = f"The {a.what}" if is_output else f"The result of {a.what}()"
        to_python = not is_output and a.what != "show"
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
            return
        if a.layout != b.layout:
            fix = 'Name the format, as in .format("parquet").' if self.one_script else None
            layouts = self._sides([[a.layout]], [[b.layout]])
            self.differences.append(
                VerdictItem(one.line, f"{subject} is stored in another way.", None, fix, layouts)
            )
            return
        lucky = a if a.luck == "run" or not b.luck else b
        apart = differing_rows(a, b, self.contrast)
        rows = self._sides(*apart) if apart else None
        counts = f" ({a.rows:,} and {b.rows:,} rows)" if a.rows != b.rows else ""
        on_serverless = any(run.mode == "serverless" for run in self.runs)
        if rows is not None and (not lucky.luck or _differ_anyway(one, other)):
            self._differ(one, other, f"{subject} differs{counts}.", rows, from_python=True)
        elif rows is not None and a.whole and a.whole == b.whole and lucky.luck == "order":
            text = "With no order, show() picks other rows on each side. The whole DataFrames are equal."
            self.notes.append(VerdictItem(one.line, text))
        elif rows is not None or lucky.luck == "run" or (lucky.luck == "partitions" and on_serverless):
            assert lucky.luck
            why = {"run": "changes in every run", "order": "Spark leaves open"}.get(
                lucky.luck, "changes with the partitions"
            )
            rest = (
                " The other columns are equal."
                if a.steady == b.steady and re.match(r"\[\d", a.steady)
                else ""
            )
            self._doubt(
                one.line, f"{subject} depends on {lucky.because}, which {why}.{rest}", ADVICE[lucky.luck]
            )
            self._unsteady = self._unsteady or (one if a.what != "show" else None)
            if a.what == "show" and lucky.luck == "order":
                self.open_shows.append((a, b))
        elif (source := self._chance(one, other)) and not source.is_clock:
            self._doubt_python(one.line, subject, source)
        elif a.sequence != b.sequence and a.what.startswith("file ") and not a.what.endswith("part-*"):
            if not self._reordered:
                self._doubt(0, f"{subject} has the same lines in another order.")
        elif a.sequence != b.sequence and not is_output:
            if a.ordered and a.sorted_by != b.sorted_by and not self.one_script:
                orders = ([[result.sorted_by or "no order"]] for result in (a, b))
                self._differ(
                    one, other, f"{subject} has the same rows in another order.", self._sides(*orders)
                )
            elif to_python:
                self._reordered = self._reordered or one
        elif lucky.luck == "seed" and on_serverless:
            text = f"{subject} depends on {lucky.because}, so it is equal only if the partitions are."
            self.notes.append(VerdictItem(one.line, text, modelled=True))
        if to_python and lucky.luck == "order":
            self._reordered = self._reordered or (one if "collect_" in lucky.because else None)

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
        from simulator.trace.verdict_chance import Reach

        return {source: Reach(source) for source in set(sources)}

    def _chance(self, *places: Place) -> Source | None:
        found = (reach.at(place) for place in places if (reach := self._reach.get(place.run.source)))
        return next(filter(None, found), None)

    def _doubt_python(self, line: int, subject: str, source: Source) -> None:
        text = f"{subject} depends on {source.call} on line {source.line}, which changes in every run."
        self._doubt(line, text, ADVICE["run"])


def labels_of(first: Run, second: Run) -> tuple[str, str]:
    candidates = ((first.mode, second.mode), (first.script, second.script), ("the first", "the second"))
    return next(pair for pair in candidates if pair[0] != pair[1])


def _result(place: Place) -> Result:
    assert place.result
    return place.result


def _last_write(run: Run, output: Result | None) -> Step | None:
    return next((step for step in reversed(run.steps) if output and step.line == output.line), None)


def _differ_anyway(one: Place, other: Place) -> bool:
    """They differ in a part that does not depend on luck, or for a reason that is known."""
    a, b = _result(one), _result(other)
    if a.steady and a.steady.partition(":")[0] == b.steady.partition(":")[0] and a.steady != b.steady:
        return True
    if a.whole and b.whole and a.whole != b.whole:
        return True
    cause = cause_of(one, other)
    in_order = {a.luck, b.luck} <= {"order", None}
    return in_order and (
        bool(cause and cause.certain) or (a.rows != b.rows and "first rows" in a.because + b.because)
    )
