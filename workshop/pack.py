"""A pack is a folder: `pack.toml`, `lessons/`, and `exercises/NN-name/` with four files in each."""

import ast
import csv
import io
import re
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from simulator.errors import UsageError
from simulator.options import Mode
from simulator.script.header import header_table
from simulator.script.scenarios import ROOT
from simulator.script.statements import Script
from simulator.script.targets import load_script
from workshop.files import content, load
from workshop.measures import MEASURES, ROWS_READ

VERSION = 1
BUILT_IN = ROOT
FOLDER_NAME = re.compile(r"([0-9]{1,4})-(\w[\w-]*)")
MOST_ROWS = 200_000
# The seeds of the data that a learner is given, and of the data that only checks use.
PRACTICE, UNSEEN = 1, 2

type Limit = Annotated[int, Meta(ge=0)]


class About(Struct, forbid_unknown_fields=True):
    """pack.toml"""

    version: Annotated[int, Meta(ge=1)]
    title: str


class Notes(Struct, forbid_unknown_fields=True):
    """exercise.toml"""

    hints: Annotated[list[str], Meta(min_length=3, max_length=3)]
    explanation: str
    mode: Mode = "classic"
    goals: dict[str, Limit | dict[str, Limit]] = {}
    seconds: Annotated[int, Meta(ge=1, le=3600)] = 30


class Exercise:
    def __init__(self, folder: Path) -> None:
        match = FOLDER_NAME.fullmatch(folder.name)
        if not match:
            raise UsageError(f"{folder} must be named with a number and a name, as in 01-read-once.")
        self.folder, self.number, self.name = folder, int(match[1]), match[2]
        self.file_name = f"{folder.name}.py"  # In a learner's folder.

    def __str__(self) -> str:
        return self.folder.name

    @cached_property
    def notes(self) -> Notes:
        return load(self.folder / "exercise.toml", msgspec.toml.decode, Notes)

    @cached_property
    def starter(self) -> Script:
        return self._script("starter.py")

    @cached_property
    def solution(self) -> Script:
        return self._script("solution.py")

    @property
    def title(self) -> str:
        return self._docstring.partition("\n")[0]

    @property
    def story(self) -> str:
        return self._docstring.partition("\n")[2].strip()

    @property
    def goals(self) -> dict[str, int]:
        """The most that each measure may be. `rows-read` is by table, as in `rows-read.rides`."""
        goals: dict[str, int] = {}
        for name, limit in self.notes.goals.items():
            if name == ROWS_READ and isinstance(limit, dict):
                goals |= {f"{name}.{table}": most for table, most in limit.items()}
            elif name in MEASURES and isinstance(limit, int):
                goals[name] = limit
            else:
                known = ", ".join([f"{ROWS_READ}.TABLE", *MEASURES])
                raise UsageError(
                    f"{self.folder / 'exercise.toml'} has a goal `{name}`. The goals are {known}."
                )
        return goals

    @cached_property
    def header(self) -> dict[str, Any]:
        """The starter's `# /// cachelab` block, which sets the cluster for every attempt."""
        try:
            return header_table(self.starter.source)
        except UsageError as error:
            raise UsageError(f"{self.starter.path}, in its `# /// cachelab` block: {error}") from None

    @property
    def tables(self) -> dict[str, str]:
        """Each input table's file, relative to the learner's script."""
        tables = self.header.get("table")
        if not (isinstance(tables, dict) and tables and all(v == f"data/{k}.csv" for k, v in tables.items())):
            example = '# table = { rides = "data/rides.csv" }'
            raise UsageError(f"{self.starter.path} must name its input in its header, in the form {example}")
        return tables

    def data(self, seed: int) -> dict[str, bytes]:
        """The files of `tables`. For each, data.py has a function of that name that yields its rows."""
        path, tables = self.folder / "data.py", self.tables
        source, functions = content(path), dict[str, Any](__file__=str(path))
        try:
            exec(compile(source, path, "exec"), functions)
            if missing := tables.keys() - functions.keys():
                raise LookupError(f"it has no function {min(missing)}(random)")
            return {file: _as_csv(functions[name](Random(f"{name} {seed}"))) for name, file in tables.items()}
        except Exception as error:
            raise UsageError(f"{path} fails with {type(error).__name__}: {error}") from None

    @property
    def _docstring(self) -> str:
        return ast.get_docstring(ast.Module([each.node for each in self.starter.statements], [])) or ""

    def _script(self, name: str) -> Script:
        path = self.folder / name
        data = content(path)
        try:
            return load_script(path, data)
        except UsageError as error:
            raise UsageError(f"In {self.folder}: {error}") from None


def _as_csv(rows: Any) -> bytes:
    text, writer = io.StringIO(), None
    for number, row in enumerate(rows):
        if number == MOST_ROWS:
            raise ValueError(f"a table may have at most {MOST_ROWS:,} rows")
        if writer is None:
            writer = csv.DictWriter(text, list(dict(row)), lineterminator="\n")
            writer.writeheader()
        writer.writerow(row)
    if writer is None:
        raise ValueError("a table needs at least one row")
    return text.getvalue().encode()


class Pack:
    def __init__(self, folder: Path = BUILT_IN) -> None:
        if not (folder / "pack.toml").is_file():
            raise UsageError(
                f"{folder} is not a pack: it has no pack.toml. `cachelab workshop new-pack` makes one."
            )
        self.folder, self.lessons = folder, folder / "lessons"
        self.title = load(folder / "pack.toml", msgspec.toml.decode, About, VERSION).title
        folders = (path for path in folder.glob("exercises/[!._]*") if path.is_dir())
        self.exercises = sorted(map(Exercise, folders), key=lambda exercise: exercise.number)
        taken: dict[object, Exercise] = {}
        for exercise in self.exercises:
            for key in (exercise.number, exercise.name):
                if (other := taken.setdefault(key, exercise)) is not exercise:
                    raise UsageError(f"In {folder}, {other} and {exercise} need a number and a name each.")

    def check_tables(self) -> None:
        """A learner has one `data` folder for all the exercises."""
        owners: dict[str, Exercise] = {}
        for exercise in self.exercises:
            for table in exercise.tables:
                other = owners.setdefault(table.lower(), exercise)
                if other is not exercise and content(other.folder / "data.py") != content(
                    exercise.folder / "data.py"
                ):
                    raise UsageError(
                        f"{other} and {exercise} make different tables named {table}. Rename one."
                    )

    def find(self, wanted: str) -> Exercise:
        """By its number, its name or its file."""
        from difflib import get_close_matches

        word = Path(wanted).name.removesuffix(".py")
        for exercise in self.exercises:
            if word in (exercise.name, str(exercise), str(exercise.number), f"{exercise.number:02}"):
                return exercise
        close = get_close_matches(word, [exercise.name for exercise in self.exercises], n=1)
        advice = f"Did you mean {close[0]}?" if close else "`cachelab workshop list` names them."
        raise UsageError(f"There is no exercise {wanted}. {advice}")
