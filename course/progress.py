"""Which lessons are done, kept in the user's data folder."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

import msgspec
import platformdirs
from msgspec import Struct

from course.lesson import BUILT_IN, Lesson
from simulator.script.saving import write_atomically

VERSION = 1


class Score(Struct, frozen=True):
    right: int
    asked: int


class _Versioned(Struct):
    version: int


class _File(_Versioned):
    courses: dict[str, dict[str, Score]]  # "built-in" or a folder -> a lesson's name -> its latest score.


class _LeftAlone(Exception):
    """The file is not ours to replace."""


def progress_path() -> Path:
    return platformdirs.user_data_path("cachelab", appauthor=False) / "progress.json"


class Progress:
    """Of the course in one folder. Trouble with the file never stops a lesson: it goes to `tell`."""

    def __init__(self, tell: Callable[[str], object], folder: Path = BUILT_IN) -> None:
        self.tell, self.path = tell, progress_path()
        self.course = "built-in" if folder.resolve() == BUILT_IN.resolve() else folder.resolve().as_uri()
        self.scores: dict[str, Score] = {}
        try:
            self.scores = self._read().courses.get(self.course, {})
        except (OSError, _LeftAlone) as error:
            self._report("read", error)

    def next_of(self, lessons: Sequence[Lesson]) -> Lesson | None:
        return next((lesson for lesson in lessons if lesson.name not in self.scores), None)

    def summary(self, lessons: Sequence[Lesson]) -> str:
        return f"{sum(lesson.name in self.scores for lesson in lessons)} of {len(lessons)} done"

    def record(self, name: str, score: Score) -> None:
        self.scores[name] = score
        self._change(lambda scores: scores.update({name: score}))

    def forget(self) -> bool:
        self.scores = {}
        return self._change(dict.clear)

    def _change(self, change: Callable[[dict[str, Score]], None]) -> bool:
        try:
            file = self._read()  # Again, because another terminal may have finished a lesson since.
            change(file.courses.setdefault(self.course, {}))
            write_atomically(self.path, msgspec.json.format(msgspec.json.encode(file)) + b"\n")
        except (OSError, _LeftAlone) as error:
            self._report("saved", error)
            return False
        return True

    def _report(self, verb: str, error: Exception) -> None:
        cause = error.strerror if isinstance(error, OSError) else error
        self.tell(f"Your progress in {self.path} could not be {verb}: {cause}.")

    def _read(self) -> _File:
        try:
            data = self.path.read_bytes().removeprefix(BOM_UTF8)
            if msgspec.json.decode(data, type=_Versioned).version > VERSION:
                raise _LeftAlone("a newer cachelab wrote it, so it is left as it is")
            return msgspec.json.decode(data, type=_File)
        except FileNotFoundError:
            pass
        except ValueError, RecursionError:
            names = (self.path.with_name(f"progress.damaged-{number}.json") for number in count(1))
            aside = self.path.rename(next(name for name in names if not os.path.lexists(name)))
            self.tell(f"Your progress file was damaged, so a new one starts. The old one is kept as {aside}.")
        return _File(VERSION, {})
