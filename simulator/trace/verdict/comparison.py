"""Which results of two runs face each other, and what is left that cannot be compared."""

from collections import defaultdict
from collections.abc import Callable
from itertools import zip_longest

from simulator.trace import outcome
from simulator.trace.model import Result, Run, Step, VerdictItem
from simulator.trace.texts import TEXT
from simulator.trace.verdict.causes import Place
from simulator.trace.verdict.judging import Judge, result_at
from simulator.trace.verdict.rows import Contrast

GAPS = ("refused", "not run", "nondeterministic")


class Comparison(Judge):
    def __init__(self, first: Run, second: Run, contrast: Contrast | None = None) -> None:
        super().__init__(first, second, contrast)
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
            twins[place.line, result_at(place).digest].append(place)
        for one, other in zip_longest(ours, theirs):
            # A loop over rows that came in another order runs its actions in that order.
            if one and other and self._reordered and (same := twins[one.line, result_at(one).digest]):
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
                waiting[key(result_at(place))].append(place)
            left, unmatched[0] = unmatched[0], []
            for place in left:
                if partners := waiting[key(result_at(place))]:
                    self._compare_results(place, partners.pop(0))
                    seen.add(keys[0](result_at(place)))
                else:
                    unmatched[0].append(place)
            unmatched[1] = [place for places in waiting.values() for place in places]
        if not (self.differences or self.doubts):
            self._compare_printed(*steps)
        for place in unmatched[0] + unmatched[1]:
            result = result_at(place)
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


def _last_write(run: Run, output: Result | None) -> Step | None:
    return next((step for step in reversed(run.steps) if output and step.line == output.line), None)
