"""A class's folders as one table. Unless asked to check again, it runs none of their code."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from simulator.errors import UsageError
from visualize.text import plain
from workshop.child import checkers, grade_apart
from workshop.folder import PROGRESS, Record, Status, Workshop
from workshop.pack import Exercise, Pack

SIGNS = {
    "passed": "✓",
    "passed with solution": "s",
    "failing": "✗",
    "edited": "?",
    "not started": "·",
    "missing": "-",
}
LONGEST_NAME = 24


class Row(NamedTuple):
    learner: str
    folder: Path
    statuses: dict[str, str]  # By exercise, as in "01-read-once".
    hints: int = 0
    checks: int = 0
    problem: str = ""

    @property
    def passed(self) -> int:
        return sum(status.startswith("passed") for status in self.statuses.values())


def rows_of(given: Sequence[Path], recheck: Pack | None) -> list[Row]:
    with checkers() as pool:
        return list(pool.map(lambda folder: _row(folder, recheck), _folders_in(given)))


def _folders_in(given: Sequence[Path]) -> list[Path]:
    """Each is a learner's folder, or holds some at any depth."""
    found: dict[Path, Path] = {}
    for folder in given:
        own = [folder] if (folder / PROGRESS).exists() else sorted(p.parent for p in folder.rglob(PROGRESS))
        if not own:
            raise UsageError(f"{folder} is not a workshop folder, and holds none.")
        found |= {each.resolve(): each for each in own}
    return list(found.values())


def _row(folder: Path, recheck: Pack | None) -> Row:
    try:
        workshop = Workshop(folder)
    except UsageError as error:
        return Row(folder.resolve().name, folder, {}, problem=str(error).partition(" Your exercises")[0])
    progress, statuses = workshop.progress, dict[str, str]()
    if recheck and progress.pack != recheck.title:
        problem = f"{folder} is from the pack “{progress.pack}”. Name that pack with --pack."
        return Row(progress.learner, folder, {}, problem=problem)
    exercises = {exercise.name: exercise for exercise in recheck.exercises} if recheck else {}
    for name, record in progress.exercises.items():
        status = _checked(workshop, exercises[name], record) if name in exercises else workshop.status(record)
        helped = status == "passed" and record.saw_solution
        statuses[record.file.removesuffix(".py")] = "passed with solution" if helped else status
    records = progress.exercises.values()
    return Row(
        progress.learner, folder, statuses, sum(r.hints for r in records), sum(r.checks for r in records)
    )


def _checked(workshop: Workshop, exercise: Exercise, record: Record) -> Status:
    try:
        data = workshop.attempt(exercise)
    except UsageError:
        return "missing"
    if data == exercise.starter.content:
        return "failing" if record.checks else "not started"
    return "passed" if grade_apart(exercise, workshop.path(exercise), data).passed else "failing"


def _exercises(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.statuses))


def as_table(rows: Sequence[Row]) -> Iterator[str]:
    exercises, learners = _exercises(rows), [plain(row.learner) for row in rows]
    width = min(LONGEST_NAME, max(map(cell_len, ["learner", *learners])))
    numbers = [name.partition("-")[0] for name in exercises]
    each = max(map(len, [*numbers, str(len(rows))]))

    def line(name: str, cells: Sequence[object], *totals: object) -> str:
        marks = " ".join(f"{cell:>{each}}" for cell in cells)
        return f"{set_cell_size(name, width)}  {marks} {''.join(f'{total:>7}' for total in totals)}".rstrip()

    yield line("learner", numbers, "passed", "hints")
    for learner, row in zip(learners, rows, strict=True):
        signs = [SIGNS.get(row.statuses.get(name, ""), "") for name in exercises]
        yield line(learner, ["not read"]) if row.problem else line(learner, signs, row.passed, row.hints)
    passes = [sum(row.statuses.get(name, "").startswith("passed") for row in rows) for name in exercises]
    yield line("passed", passes)
    yield ""
    used = {status for row in rows for status in row.statuses.values()}
    yield "  ".join(f"{sign} {status}" for status, sign in SIGNS.items() if status in used)


def as_csv(rows: Sequence[Row]) -> str:
    exercises, text = _exercises(rows), io.StringIO()
    table: list[list[object]] = [["learner", "folder", "passed", "hints", "checks", *exercises, "problem"]]
    for row in rows:
        figures = ["", "", ""] if row.problem else [row.passed, row.hints, row.checks]
        statuses = [row.statuses.get(name, "") for name in exercises]
        table.append([row.learner, row.folder, *figures, *statuses, row.problem])
    # Quoted, so that a spreadsheet that splits at semicolons finds no formula in the middle of a name.
    csv.writer(text, quoting=csv.QUOTE_STRINGS).writerows(map(_as_text, cells) for cells in table)
    return text.getvalue()


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    if isinstance(cell, int):
        return cell
    text = plain(str(cell))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
