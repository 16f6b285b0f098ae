"""What a learner is told. It is plain text, which any terminal and screen reader can follow."""

import difflib
import os
import shlex
import shutil
import textwrap
from collections.abc import Iterable
from pathlib import Path

import typer

from simulator.trace.wording import counted
from visualize.text import plain
from workshop.files import create
from workshop.folder import Workshop
from workshop.grader import Grade
from workshop.pack import Exercise

WIDEST = 100
COLOURS = {"passed": "green", "failing": "red", "missing": "red", "edited": "yellow"}


def put(line: str = "", colour: str | None = None, *, bold: bool = False) -> None:
    text = plain(line)
    typer.echo(text if os.environ.get("NO_COLOR") else typer.style(text, fg=colour, bold=bold or None))


def say(text: str, lead: str = "", colour: str | None = None, *, bold: bool = False) -> None:
    """Paragraphs are filled to the terminal's width. One that is indented is code, and stays as it is."""
    width = max(20, min(shutil.get_terminal_size().columns - 1, WIDEST) - len(lead))
    for at, paragraph in enumerate(text.strip("\n").split("\n\n")):
        if at:
            put()
        lines = paragraph.split("\n")
        if not paragraph.startswith("    "):
            lines = textwrap.wrap(" ".join(lines), width, break_long_words=False, break_on_hyphens=False)
        for line in lines:
            put(lead + line, colour, bold=bold)
            lead = " " * len(lead)


def typed(path: Path) -> str:
    """As it would be typed from here."""
    return shlex.quote(os.path.relpath(path))


def heading(exercise: Exercise) -> None:
    say(f"{exercise.file_name}: {exercise.title}", bold=True)


def introduce(exercise: Exercise) -> None:
    heading(exercise)
    put()
    say(exercise.story)
    put()


def show_grade(workshop: Workshop, exercise: Exercise, grade: Grade) -> None:
    for mark in grade.marks:
        say(mark.text, "  ✓ " if mark.passed else "  ✗ ", "green" if mark.passed else "red")
        for detail in mark.details:
            say(detail, "    ")
    for note in grade.notes:
        say(note, "  ! ", "yellow")
    put()
    if grade.passed:
        say(f"Passed. {standing(workshop)}", colour="green", bold=True)
        put()
        say(exercise.notes.explanation)
    elif tab := next((mark.tab for mark in grade.marks if mark.tab), None):
        from visualize.tabs.index import TABS

        say(f"Not yet. To see why, run this, press {TABS.index(tab) + 1} for the {tab} tab, and step with →:")
        put(f"  cachelab tui {typed(workshop.path(exercise))} --mode {exercise.notes.mode}")
    else:
        say("Not yet.")


def check_all(workshop: Workshop) -> bool:
    """A line for each exercise. True if all have passed."""
    statuses = workshop.statuses()
    started = [exercise for exercise, status in statuses.items() if status not in ("missing", "not started")]
    grades = workshop.check_each(started)
    for exercise, status in statuses.items():
        if exercise not in started:
            say(f"{exercise}: {status}.", "· ")
        elif failure := next((mark for mark in next(grades).marks if not mark.passed), None):
            say(f"{exercise}: {failure.text}", "✗ ", "red")
        else:
            say(f"{exercise}: passed.", "✓ ", "green")
    say(standing(workshop))
    return workshop.current() is None


def standing(workshop: Workshop) -> str:
    statuses = list(workshop.statuses().values())
    return f"{statuses.count('passed')} of {counted(len(statuses), 'exercise')} done."


def point_to_next(workshop: Workshop, after: Exercise) -> None:
    following = workshop.next_from(after.name)
    say(
        f"Next is {following.file_name}: {following.title}"
        if following
        else "That was the last one. Well done!"
    )


def show_list(workshop: Workshop) -> None:
    statuses, current = workshop.statuses(), workshop.current()
    width = max(len(str(exercise)) for exercise in statuses)
    room = shutil.get_terminal_size().columns - width - 18
    for exercise, status in statuses.items():
        title = textwrap.shorten(exercise.title, max(room, 20), placeholder="…")
        put(
            f"{'>' if exercise is current else ' '} {exercise!s:{width}}  {status:11}  {title}",
            COLOURS.get(status),
        )
    put()
    say(standing(workshop))


def give_hint(workshop: Workshop, exercise: Exercise) -> None:
    hints = exercise.notes.hints
    with workshop.changing(exercise) as record:
        record.hints = min(record.hints + 1, len(hints))
    heading(exercise)
    for number, hint in enumerate(hints[: record.hints], 1):
        put()
        say(hint, f"Hint {number} of {len(hints)}: ")
    if record.hints == len(hints):
        put()
        say(f"That was the last hint. For the answer: cachelab workshop solution {exercise.number}")


def give_solution(workshop: Workshop, exercise: Exercise) -> None:
    path = workshop.folder / f"{exercise}.solution.py"
    is_new = create(path, exercise.solution.content)
    with workshop.changing(exercise) as record:
        record.saw_solution = record.saw_solution or workshop.status(record) != "passed"
    heading(exercise)
    put()
    for line in _changes(exercise):
        put(line, {"+": "green", "-": "red"}.get(line[:1]))
    put()
    say(exercise.notes.explanation)
    put()
    where = (
        f"The whole file is now in {path.name}."
        if is_new
        else f"{path.name} was there already, and is as it was."
    )
    say(f"{where} To see it beside yours:")
    put(f"  cachelab tui {typed(workshop.path(exercise))} {typed(path)} --mode {exercise.notes.mode}")


def _changes(exercise: Exercise) -> Iterable[str]:
    old, new = (script.source.splitlines() for script in (exercise.starter, exercise.solution))
    lines = list(difflib.unified_diff(old, new, n=2, lineterm=""))[3:]  # Without the files' names.
    return ("  …" if line.startswith("@@") else f"{line[:1]} {line[1:]}".rstrip() for line in lines)
