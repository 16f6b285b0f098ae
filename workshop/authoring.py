"""Starting a pack, and proving that one works."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from course.lesson import find_lesson, load_lessons
from course.rehearsal import in_this_process, rehearse
from simulator.errors import UsageError
from simulator.script.header import header_table
from workshop.files import content, create
from workshop.grader import Grader, compare_reports, reports
from workshop.measures import measure_named
from workshop.pack import PRACTICE, UNSEEN, VERSION, Exercise, Pack

EXAMPLE_LESSON = "count-then-groupby"


def new_pack(folder: Path) -> list[Path]:
    """With a working lesson and a working exercise to change."""
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise UsageError(f"{folder} is in use. Name a folder that is new or empty.")
    title = msgspec.json.encode(folder.resolve().name).decode()  # A JSON string is a TOML string.
    exercise, lesson = Pack().exercises[0], find_lesson(load_lessons(), EXAMPLE_LESSON)
    files = {
        folder / "pack.toml": f"version = {VERSION}\ntitle = {title}\n".encode(),
        folder / "lessons" / "01-basics" / f"01-{lesson.name}.py": content(lesson.path),
    }
    for name in ("starter.py", "solution.py", "data.py", "exercise.toml"):
        files[folder / "exercises" / str(exercise) / name] = content(exercise.folder / name)
    return [path for path, data in files.items() if create(path, data)]


def validate(pack: Pack) -> Iterator[tuple[str, list[str]]]:
    """Each exercise and lesson, with its problems."""
    for exercise in pack.exercises:
        yield f"exercise {exercise}", _caught(exercise_problems(Grader(exercise)))
    if problems := _caught(_pack_problems(pack)):
        yield "the pack", problems
    try:
        lessons = load_lessons(pack.lessons) if any(pack.lessons.rglob("*.py")) else []
    except UsageError as error:
        yield "the lessons", [str(error)]
        return
    for lesson in lessons:
        try:
            rehearse(lesson, in_this_process)
        except UsageError as error:
            yield f"lesson {lesson.name}", [str(error)]
        else:
            yield f"lesson {lesson.name}", []


def _caught(problems: Iterator[str]) -> list[str]:
    found: list[str] = []
    try:
        found.extend(problems)
    except UsageError as error:
        found.append(str(error))
    return found


def _pack_problems(pack: Pack) -> Iterator[str]:
    if not (pack.exercises or any(pack.lessons.rglob("*.py"))):
        yield "It has no exercises and no lessons."
    pack.check_tables()


def exercise_problems(grader: Grader) -> Iterator[str]:
    exercise = grader.exercise
    yield from _text_problems(exercise)
    starter, solution = exercise.starter, exercise.solution
    if grader.grade(starter.path, starter.content).passed:
        yield "starter.py passes as it is. Add a goal that it misses, or make one tighter."
    for mark in grader.grade(solution.path, solution.content).marks:
        if not mark.passed:
            yield " ".join(["solution.py does not pass.", mark.text, *mark.details])
    practice, unseen = grader.reference(PRACTICE), grader.reference(UNSEEN)
    if all(mark.passed for mark in compare_reports(practice, unseen)):
        yield "Typed-in rows would pass: the results never change. Use the `random` that data.py is given."
    for name, table in reports(practice).items():
        if not table.rows:
            yield f"solution.py writes no rows to {name}."
    for name in exercise.goals:
        measure = measure_named(name)
        if "." in name and not any(measure.read(run)[0] for run in (practice, grader.run(starter, PRACTICE))):
            yield f"The goal {name} is on a table that neither starter.py nor solution.py reads."


def _text_problems(exercise: Exercise) -> Iterator[str]:
    if not exercise.story:
        yield "starter.py needs a docstring: a title, an empty line, and the story."
    if (todos := exercise.starter.source.count("TODO")) != 1:
        yield f"starter.py needs exactly one TODO, and has {todos}."
    if "TODO" in exercise.solution.source:
        yield "solution.py still has a TODO."
    if not all(text.strip() for text in (*exercise.notes.hints, exercise.notes.explanation)):
        yield "exercise.toml has an empty hint or explanation."
    if header_table(exercise.solution.source) != exercise.header:
        yield "solution.py needs the same `# /// cachelab` block as starter.py."
    if exercise.data(PRACTICE) != exercise.data(PRACTICE):
        yield "data.py gives other rows each time. Use only the `random` that it is given."
