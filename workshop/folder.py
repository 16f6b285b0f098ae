"""A learner's folder: a file for each exercise, its data, and the progress in `workshop.json`."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from simulator.errors import UsageError
from simulator.script.saving import write_atomically
from simulator.script.targets import read
from workshop.child import checkers, grade_apart
from workshop.files import content, create, load
from workshop.grader import Grade
from workshop.pack import BUILT_IN, PRACTICE, Exercise, Pack

VERSION = 1
PROGRESS = "workshop.json"
OWN_PACK = ".pack"  # A copy of an instructor's pack, so that the folder works wherever it is taken.

type Status = Literal["passed", "failing", "edited", "not started", "missing"]

README = """\
# {title}

Each numbered file is a small Spark job that is slow or broken. Its story is at the top, and one TODO marks
the place to start. Open the first in your editor, and run this in a terminal beside it:

    cachelab workshop watch

It checks a file whenever you save it. Any repair passes if it writes the same tables in `main.reports` and
meets the exercise's goals. Leave the lines marked `# keep` as they are. The `# /// cachelab` block describes
the cluster and the data: a check always uses the original.

| Command | Does |
|---|---|
| `cachelab workshop check` | Checks once |
| `cachelab workshop hint` | Gives the next of three hints |
| `cachelab tui FILE` | Shows what the job made Spark do, step by step |
| `cachelab workshop solution 1` | Shows a solution, and why it works |
| `cachelab workshop list` | Shows how far you are |
| `cachelab workshop reset 1` | Starts an exercise again, and keeps a copy of your work |
"""

type Count = Annotated[int, Meta(ge=0)]


class Record(Struct):
    file: Annotated[str, Meta(pattern=r"^[\w-]+\.py$")]
    digest: str  # Of the file at its last check, or else of the starter.
    passed: bool | None = None  # None until it is checked.
    checks: Count = 0
    hints: Count = 0
    saw_solution: bool = False


class Progress(Struct):
    version: int
    learner: str
    pack: str  # Its title.
    exercises: dict[str, Record] = {}
    current: str = ""


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


class Workshop:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.progress = self._read()

    @classmethod
    def around(cls, folder: Path) -> Workshop:
        """The workshop that this folder is, or is inside."""
        for candidate in (folder, *folder.resolve().parents) if folder.is_dir() else ():
            if (candidate / PROGRESS).exists():
                return cls(candidate)
        below = next(folder.glob(f"*/{PROGRESS}"), None)
        advice = (
            f"There is one in {below.parent}: go there first."
            if below
            else "Start one with `cachelab workshop init DIR`."
        )
        raise UsageError(f"{folder.absolute()} is not a workshop folder. {advice}")

    @cached_property
    def pack(self) -> Pack:
        return pack_in(self.folder)

    def path(self, exercise: Exercise) -> Path:
        return self.folder / exercise.file_name

    def record(self, exercise: Exercise) -> Record:
        if exercise.name not in self.progress.exercises:
            self.progress.exercises[exercise.name] = Record(
                exercise.file_name, digest_of(exercise.starter.content)
            )
        record = self.progress.exercises[exercise.name]
        record.file = exercise.file_name  # A later version of the pack may number it differently.
        return record

    def status(self, record: Record) -> Status:
        path = self.folder / record.file
        if not path.is_file():
            return "missing"
        with suppress(UsageError):
            if digest_of(content(path)) == record.digest:
                return "not started" if record.passed is None else "passed" if record.passed else "failing"
        return "edited"

    def statuses(self) -> dict[Exercise, Status]:
        return {exercise: self.status(self.record(exercise)) for exercise in self.pack.exercises}

    def current(self) -> Exercise | None:
        """The file that was edited last, or else the next that has not passed. None when all have."""
        edited = [exercise for exercise, status in self.statuses().items() if status == "edited"]
        if edited:
            return max(edited, key=lambda exercise: self.path(exercise).stat().st_mtime_ns)
        return self.next_from(self.progress.current)

    def next_from(self, name: str, *, skip: bool = False) -> Exercise | None:
        statuses, exercises = self.statuses(), self.pack.exercises
        start = next((at + skip for at, exercise in enumerate(exercises) if exercise.name == name), 0)
        return next(
            (each for each in exercises[start:] + exercises[:start] if statuses[each] != "passed"), None
        )

    def attempt(self, exercise: Exercise) -> bytes:
        if not self.path(exercise).is_file():
            again = f"`cachelab workshop reset {exercise.number}` writes it again"
            raise UsageError(f"{exercise.file_name} is missing. {again}.")
        return content(self.path(exercise))

    def check(self, exercise: Exercise) -> Grade:
        return self._recorded(exercise, *self._graded(exercise))

    def check_each(self, exercises: list[Exercise]) -> Iterator[Grade]:
        """In order, though several are graded at once."""
        with checkers() as pool:
            for exercise, (data, grade) in zip(exercises, pool.map(self._graded, exercises), strict=True):
                if grade.cannot_tell:
                    # It may have been refused a file that another attempt had just made. Try it alone.
                    pool.shutdown()
                    yield self.check(exercise)
                else:
                    yield self._recorded(exercise, data, grade)

    def _graded(self, exercise: Exercise) -> tuple[bytes, Grade]:
        data = self.attempt(exercise)
        return data, grade_apart(exercise, self.path(exercise), data)

    def _recorded(self, exercise: Exercise, data: bytes, grade: Grade) -> Grade:
        with self.changing(exercise) as record:
            record.digest, record.passed = digest_of(data), grade.passed
            record.checks += 1
        return grade

    def reset(self, exercise: Exercise) -> Path | None:
        """Gives the copy of the learner's work, if there was any."""
        path, starter, copy = self.path(exercise), exercise.starter.content, None
        if path.exists() and (work := read(path)) != starter:
            copies = (self.folder / f"{exercise}.attempt-{number}.py" for number in count(1))
            copy = next(each for each in copies if create(each, work))
        write_atomically(path, starter)
        with self.changing(exercise) as record:
            record.digest, record.passed = digest_of(starter), None
        return copy

    @contextmanager
    def changing(self, exercise: Exercise) -> Iterator[Record]:
        self.progress = self._read()  # Again: `watch` and `hint` may be in two terminals.
        self.progress.current = exercise.name
        yield self.record(exercise)
        self.save()

    def save(self) -> None:
        write_atomically(self.folder / PROGRESS, _encoded(self.progress))

    def _read(self) -> Progress:
        advice = (
            "Your exercises are not affected. Move that file away, and run `cachelab workshop init .` and "
            "`cachelab workshop check --all` in its folder."
        )
        return load(self.folder / PROGRESS, msgspec.json.decode, Progress, VERSION, advice)


def _encoded(progress: Progress) -> bytes:
    return msgspec.json.format(msgspec.json.encode(progress)) + b"\n"


def pack_in(folder: Path) -> Pack:
    return Pack(folder / OWN_PACK if (folder / OWN_PACK).exists() else BUILT_IN)


def init(folder: Path, pack: Pack | None, learner: str | None) -> tuple[Workshop, list[str], list[str]]:
    """Writes whatever the folder lacks. Gives the files that it wrote, and those that it found and left."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Name a folder, which may be new.")
    pack = pack or pack_in(folder)
    started = Workshop(folder).progress if (folder / PROGRESS).exists() else None
    if started and started.pack != pack.title:
        raise UsageError(
            f"{folder} holds the workshop “{started.pack}”. Use another folder for “{pack.title}”."
        )
    if not pack.exercises:
        raise UsageError(
            f"{pack.folder} has no exercises. `cachelab learn --pack {pack.folder}` opens its lessons."
        )
    if folder.resolve().is_relative_to(pack.folder.resolve()):
        raise UsageError(f"{folder} is inside the pack. Put the workshop somewhere else.")
    pack.check_tables()

    files = {"README.md": README.format(title=pack.title).encode()}
    for exercise in pack.exercises:
        files |= {exercise.file_name: exercise.starter.content} | exercise.data(PRACTICE)
    if pack.folder != BUILT_IN:
        files |= {f"{OWN_PACK}/{name}": data for name, data in _files_of(pack)}
    written = [name for name, data in files.items() if create(folder / name, data)]

    create(folder / PROGRESS, _encoded(Progress(VERSION, folder.resolve().name, pack.title)))
    workshop = Workshop(folder)
    workshop.progress.learner = learner or workshop.progress.learner
    for exercise in pack.exercises:
        workshop.record(exercise)
    workshop.save()
    return workshop, written, [name for name in files if name not in written]


def _files_of(pack: Pack) -> Iterator[tuple[str, bytes]]:
    for path in (pack.folder / "pack.toml", *pack.folder.glob("exercises/**/*"), *pack.lessons.rglob("*")):
        name = path.relative_to(pack.folder)
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in name.parts):
            yield name.as_posix(), read(path)
