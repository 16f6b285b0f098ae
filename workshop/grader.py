"""Grades an attempt by what it does: the solution's results, within the goals, on the exercise's own cluster.

It does so on two sets of data. The learner never sees the second, so rows that were typed in do not pass.
"""

import ast
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, convert
from msgspec.structs import replace

from simulator.errors import UsageError
from simulator.options import Options
from simulator.script.header import header_table, parse_options
from simulator.script.statements import Script, Statement
from simulator.script.targets import load_script
from simulator.trace import outcome
from simulator.trace.model import Error, Result, Run
from simulator.trace.verdict import Comparison
from simulator.trace.wording import listed
from workshop.measures import REPORTS, measure_named
from workshop.pack import PRACTICE, UNSEEN, Exercise

KEEP = re.compile(r"#\s*keep\s*$", re.MULTILINE)
CODE = "    "  # A detail that starts with this is not wrapped.
REPORT = "table reports."  # How the trace names the tables of `REPORTS`.
# The tables are small only so that checks are quick. Doing the work in Python would not repair a real job.
UNSPOKEN_GOALS = {"rows-collected": 200}


class Mark(Struct):
    """One thing that was checked."""

    passed: bool
    text: str
    details: list[str] = []
    tab: str = ""  # Where the TUI shows the trouble.


class Grade(Struct):
    marks: list[Mark]
    notes: list[str] = []
    cannot_tell: bool = False

    @property
    def passed(self) -> bool:
        return all(mark.passed for mark in self.marks)


class Grader:
    def __init__(self, exercise: Exercise) -> None:
        self.exercise = exercise
        self._references: dict[int, Run] = {}

    def grade(self, path: Path, data: bytes) -> Grade:
        """Raises UsageError only for a fault in the exercise itself."""
        try:
            script = load_script(path, data)
        except UsageError as error:
            text, *details = str(error).split("\n")
            return Grade([Mark(False, text, details)])
        grade = self._grade_on(script, PRACTICE)
        if missing := self._missing_lines(script):
            text = "A line marked `# keep` was changed, moved or removed. Put it back, in this order:"
            grade.marks.insert(0, Mark(False, text, missing))
        if grade.passed and not (second := self._grade_on(script, UNSEEN)).passed:
            advice = (
                "Work the results out from spark.table(...), with no values from the practice data typed in."
            )
            failures = [mark.text for mark in second.marks if not mark.passed]
            grade.marks.append(
                Mark(False, "On other rows with the same columns, it fails.", [*failures, advice])
            )
            grade.cannot_tell = second.cannot_tell
        if not self._has_own_header(script):
            grade.notes.append(
                "You changed the `# /// cachelab` block. A check always uses the exercise's own cluster "
                "and data, so the change has no effect here."
            )
        return grade

    def reference(self, seed: int) -> Run:
        if seed not in self._references:
            solution = self.exercise.solution
            run = self.run(solution, seed)
            if error := _first_error(run):
                failure = self._failure(run, error)
                raise UsageError(
                    f"{solution.path} does not run. {' '.join([failure.text, *failure.details])}"
                )
            if not reports(run):
                raise UsageError(
                    f"{solution.path} must write its results as tables, such as {REPORTS}totals."
                )
            self._references[seed] = run
        return self._references[seed]

    def run(self, script: Script, seed: int) -> Run:
        """With the starter's options and newly made data, whatever the learner's folder holds."""
        from simulator.script.runner import simulate

        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "data").mkdir()
            for name, rows in self.exercise.data(seed).items():
                Path(folder, name).write_bytes(rows)
            try:
                options = convert(parse_options(self.exercise.header, Path(folder)), Options)
            except UsageError as error:
                raise UsageError(f"{self.exercise.starter.path}, in its header: {error}") from None
            run = simulate(script, self.exercise.notes.mode, options)
        if run.ended == "interrupted":
            raise KeyboardInterrupt
        return run

    def _grade_on(self, script: Script, seed: int) -> Grade:
        reference = self.reference(seed)  # First, before the attempt can change anything in this process.
        run = self.run(script, seed)
        notices = [notice for step in run.steps for notice in step.notices]
        notes = [
            f"Line {n.line}: {n.message}" for n in notices if n.kind in ("ignored", "refused", "not run")
        ]
        if error := _first_error(run):
            return Grade([self._failure(run, error)], notes, outcome.cannot_tell(error))
        return Grade([*compare_reports(run, reference), *self._goals(run)], notes)

    def _failure(self, run: Run, error: Error) -> Mark:
        where = " on serverless" * (run.mode == "serverless" and error.condition is not None)
        verb = "cannot be checked" if outcome.cannot_tell(error) else f"fails{where}"
        name = error.type if (error.condition or "_").startswith("_") else error.condition
        code = "".join(run.source.split("\n")[error.line - 1 : error.line]).strip()
        details = [f"{CODE}{code}", error.message]
        if error.hint and code not in self.exercise.starter.source:  # Else it would give the exercise away.
            details.append(error.hint)
        return Mark(False, f"Line {error.line} {verb}: {name}", details, "Output" if error.condition else "")

    def _goals(self, run: Run) -> Iterator[Mark]:
        goals = self.exercise.goals
        for name, most in (goals | {k: v for k, v in UNSPOKEN_GOALS.items() if k not in goals}).items():
            measure = measure_named(name)
            figure, lines = measure.read(run)
            text = f"{measure.label}: {figure:,}. The goal is {f'at most {most:,}' if most else 'none'}."
            if figure > most:
                parts = listed(f"{part:,} on line {line}" for line, part in lines.items())
                where = f"That is {parts}." if len(lines) > 1 else f"It happens on line {min(lines)}."
                details = [] if measure.over == "last" else [where]
                if name not in goals:
                    details.append("A real table would not fit there. Leave the rows on the cluster.")
                yield Mark(False, text, details, measure.tab)
            elif name in goals:
                yield Mark(True, text)

    def _missing_lines(self, script: Script) -> list[str]:
        """All the kept lines, if the script lacks any. Their layout and comments are free."""
        kept = kept_statements(self.exercise.starter)
        own = (ast.dump(statement.node) for statement in script.statements)
        if all(ast.dump(statement.node) in own for statement in kept):  # Each search goes on from the last.
            return []
        return [CODE + line for statement in kept for line in statement.text.split("\n")]

    def _has_own_header(self, script: Script) -> bool:
        with suppress(UsageError):
            return header_table(script.source) == self.exercise.header
        return False


def kept_statements(script: Script) -> list[Statement]:
    return [statement for statement in script.statements if KEEP.search(statement.text)]


def _first_error(run: Run) -> Error | None:
    """A `# fails on` comment excuses nothing here."""
    return next((step.error for step in run.steps if step.error), None)


def reports(run: Run) -> dict[str, Result]:
    tables = (result for result in run.outputs if result.what.startswith(REPORT) and result.columns)
    return {REPORTS + result.what.removeprefix(REPORT): result for result in tables}


def compare_reports(run: Run, reference: Run) -> list[Mark]:
    """Only what the tables hold in the end counts, so an attempt may print and count what it likes."""

    def side(label: str, name: str, table: Result) -> Run:
        # Equal rows on two sets of data are proof enough, however they were come by.
        return Run(
            run.mode,
            script=label,
            source=label,
            outputs=[replace(table, what=f"table {name}", luck=None, line=0)],
        )

    own, wanted, marks = reports(run), reports(reference), list[Mark]()
    for name, table in wanted.items():
        if name not in own:
            marks.append(Mark(False, f"The job does not write the table {name}."))
            continue
        comparison = Comparison(side("yours", name, own[name]), side("expected", name, table))
        for item in comparison.differences + comparison.doubts:
            rows = [] if any(mark.details for mark in marks) else item.rows  # One example is enough.
            same_columns = own[name].columns == table.columns
            text = f"{name} has the wrong {'rows' if same_columns else 'columns'}"
            counts = f": {own[name].rows:,}, where {table.rows:,} are expected" * (
                own[name].rows != table.rows
            )
            marks.append(Mark(False, f"{text}{counts * same_columns}.", rows, "SQL"))
    return marks or [
        Mark(True, f"The results are right: {listed(name.removeprefix(REPORTS) for name in wanted)}.")
    ]
