"""A lesson is a PySpark script that ends in a `# /// lesson` block of TOML: its prose and its questions."""

import ast
import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from simulator.errors import UsageError
from simulator.options import Mode
from simulator.script.scenarios import ROOT
from simulator.script.statements import DECLARED_ERROR
from simulator.script.targets import LARGEST_SCRIPT, decode, read
from simulator.trace.wording import sentence

BUILT_IN = ROOT / "lessons"

OPENING = re.compile(r"^# /// lesson[ \t]*$", re.MULTILINE)
GIVEAWAY = re.compile(rf"[ \t]*(?:{DECLARED_ERROR.pattern}|#\s*differs on serverless).*")
NUMBER = re.compile(r"^\d+[-_ ]+(?=.)")

type Tab = Literal["SQL", "Jobs", "Stages", "Storage", "Executors", "Lineage", "Output"]


class LessonError(UsageError):
    """A fault in a lesson's file, worded for its author."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{path}: {problem}")


class Question(Struct, frozen=True, forbid_unknown_fields=True):
    ask: str
    answer: str  # Which figure to read from the trace, such as "count.jobs".
    because: str
    guesses: list[int | str] = []  # Wrong answers that a learner might expect. The trace adds the right one.
    tab: Tab = "Stages"
    watch: str = ""  # The line to replay, if it is not the answer's.
    look: str = ""  # What to notice in the replay.
    edit: dict[str, str] = {}  # Old text -> new. The question is then about the edited script.


class Plan(Struct, frozen=True, forbid_unknown_fields=True):
    """The block, as its author wrote it."""

    puzzle: str
    lines: dict[str, str]  # A name for a line -> some text that only this line has.
    predict: Annotated[list[Question], Meta(min_length=1)]
    explanation: str
    what_if: list[Question] = []
    sides: Annotated[list[Mode], Meta(min_length=1, max_length=2)] = msgspec.field(
        default_factory=lambda: ["classic"]
    )


class Lesson(Struct, frozen=True):
    path: Path
    name: str
    chapter: str
    title: str
    code: str  # The script without its block.
    plan: Plan
    lines: dict[str, int]

    def edited(self, question: Question) -> str:
        code = without_giveaways(self.code)
        for old, new in question.edit.items():
            if code.count(old) != 1:
                raise LessonError(self.path, f"an edit needs {old!r} to be in the code exactly once.")
            if old.count("\n") != new.count("\n"):
                raise LessonError(self.path, f"the edit of {old!r} must keep the number of lines.")
            code = code.replace(old, new)
        return code


def without_giveaways(code: str) -> str:
    """A comment that declares an error would answer the question."""
    return GIVEAWAY.sub("", code)


def load_lessons(folder: Path = BUILT_IN) -> list[Lesson]:
    """In the order of their paths, with a chapter for each subfolder. Raises UsageError.

    A file whose name starts with a digit must be a lesson. Any other is one if it has the block.
    """
    if not folder.is_dir():
        raise UsageError(f"There is no folder {folder}.")
    lessons: dict[str, Lesson] = {}
    for path in sorted(folder.rglob("*.py"), key=_in_natural_order):
        if not path.is_file() or any(part.startswith(".") for part in path.relative_to(folder).parts):
            continue
        if path.name[0].isdigit() or b"# /// lesson" in read(path, LARGEST_SCRIPT):
            lesson = load_lesson(path)
            if other := lessons.get(lesson.name):
                raise LessonError(path, f"{other.path} has the same name, {lesson.name}.")
            lessons[lesson.name] = lesson
    if not lessons:
        raise UsageError(f"{folder} has no lessons: no script in it ends in a `# /// lesson` block.")
    return list(lessons.values())


def find_lesson(lessons: list[Lesson], wanted: str) -> Lesson:
    """By its name, or by its number in the list."""
    from difflib import get_close_matches

    for number, lesson in enumerate(lessons, 1):
        if wanted in (lesson.name, str(number)):
            return lesson
    close = get_close_matches(wanted, [lesson.name for lesson in lessons], n=1)
    advice = f"Did you mean {close[0]}?" if close else f"Give a name, or a number from 1 to {len(lessons)}."
    raise UsageError(f"There is no lesson {wanted}. {advice}")


def load_lesson(path: Path) -> Lesson:
    source = decode(path.name, read(path, LARGEST_SCRIPT))
    opening = OPENING.search(source)
    if not opening:
        raise LessonError(path, "it has no `# /// lesson` block.")
    code = source[: opening.start()].rstrip() + "\n"
    try:
        title = (ast.get_docstring(ast.parse(code)) or "").partition("\n")[0]
        plan = msgspec.convert(tomllib.loads(_block(source, opening.end())), Plan)
        lines = {name: _line_with(text, without_giveaways(code)) for name, text in plan.lines.items()}
    except SyntaxError as error:
        raise LessonError(path, f"line {error.lineno} is not Python: {error.msg}.") from None
    except (ValueError, RecursionError) as error:
        raise LessonError(path, f"in its `# /// lesson` block: {error}.") from None
    if not title:
        raise LessonError(path, "it needs a docstring, whose first line is its title.")
    chapter = sentence(NUMBER.sub("", path.resolve().parent.name).replace("-", " "))
    return Lesson(path.absolute(), NUMBER.sub("", path.stem), chapter, title, code, plan, lines)


def _block(source: str, start: int) -> str:
    """Padded, so that an error names the file's own line."""
    *lines, last = source[start:].rstrip().split("\n")
    if last != "# ///":
        raise ValueError("it must end the file, with the line `# ///`")
    before = source.count("\n", 0, start)
    for number, line in enumerate(lines, before + 1):
        if line.strip() and not line.startswith("#"):
            raise ValueError(f"line {number} does not start with #")
    return "\n" * before + "\n".join(line.removeprefix("#").removeprefix(" ") for line in lines)


def _line_with(text: str, code: str) -> int:
    numbers = [number for number, line in enumerate(code.split("\n"), 1) if text in line]
    if len(numbers) != 1:
        raise ValueError(f"{text!r} must be on exactly one line of the code, and is on {len(numbers)}")
    return numbers[0]


def _in_natural_order(path: Path) -> list[str]:
    """2 comes before 10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(9), part) for part in path.parts]
