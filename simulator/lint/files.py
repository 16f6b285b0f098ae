"""From paths to problems: scripts, notebooks, SQL files, and the folders that hold them."""

import ast
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from simulator.errors import UsageError
from simulator.lint import is_suspect
from simulator.lint.flow import Flow
from simulator.lint.report import Problem, Report
from simulator.options import Options
from simulator.script.header import header_table, parse_options
from simulator.script.targets import LARGEST_SCRIPT, STDIN, parsed, read

SUFFIXES = (".py", ".ipynb", ".sql")
LANGUAGES = {".scala": "Scala", ".r": "R"}
NOT_OURS = {"__pycache__", "node_modules", "site-packages"}
# As Databricks notes it in an exported notebook.
ENVIRONMENT = rb'(?:"environment_version": *|#\s*environment_version *= *)"(\d{1,3})"'


class Unread(Struct):
    path: str
    reason: str


class Findings(Struct):
    files: int = 0
    problems: list[Problem] = []
    unread: list[Unread] = []


def lint_paths(paths: Sequence[str], overrides: Mapping[str, Any]) -> Findings:
    """`overrides` are `environment` and `cache_preview`, which win over what a file says."""
    for path in paths:
        if path != STDIN and not os.path.exists(path):
            raise UsageError(f"There is no file or folder {path}.")
    found = Findings()
    for path in dict.fromkeys(file for given in paths for file in _files(given, found.unread)):
        try:
            data = sys.stdin.buffer.read() if path == STDIN else read(Path(path), LARGEST_SCRIPT + 1)
            found.problems += lint_file(path, data, overrides)
            found.files += 1
        except UsageError as error:
            found.unread.append(Unread(path, str(error)))
    if not (found.files or found.unread):
        raise UsageError(
            f"There is no {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]} file in {', '.join(paths)}."
        )
    return found


def _files(path: str, unread: list[Unread]) -> Iterator[str]:
    if not os.path.isdir(path):
        yield os.path.normpath(path)
        return
    for folder, folders, names in os.walk(
        path, onerror=lambda e: unread.append(Unread(e.filename, str(e.strerror)))
    ):
        folders[:] = sorted(
            name
            for name in folders
            if not (name[0] == "." or name in NOT_OURS or os.path.exists(f"{folder}/{name}/pyvenv.cfg"))
        )
        for name in sorted(names):
            file = os.path.normpath(os.path.join(folder, name))
            if name.lower().endswith((*SUFFIXES, *LANGUAGES)) and name[0] != "." and os.path.isfile(file):
                yield file


def lint_file(path: str, data: bytes, overrides: Mapping[str, Any]) -> list[Problem]:
    file = Path(path)
    if language := LANGUAGES.get(file.suffix.lower()):
        report = Report("", path)
        if b"Databricks notebook source" in data[:100]:  # Other Scala can run as a JAR.
            report.add("other language", ast.Pass(lineno=1, col_offset=0), language)
        return list(report.problems.values())

    def lint(source: str, nodes: list[ast.stmt]) -> list[Problem]:
        if not (is_suspect(source) or file.suffix.lower() == ".ipynb"):
            return []
        problems = lint_statements(source, nodes, _options(source, data, overrides), path)
        if file.suffix.lower() == ".ipynb":
            starts = [
                at for at, text in enumerate(source.split("\n"), 1) if re.fullmatch(r"# %% cell \d+", text)
            ]
            for problem in problems:
                before = [at for at in starts if at < problem.line]
                problem.cell = len(before), problem.line - before[-1]
        return problems

    return parsed(file, data, lint)


def _options(source: str, data: bytes, overrides: Mapping[str, Any]) -> Options:
    """Only these two matter, so the files that the block names need not be here."""
    noted = re.search(ENVIRONMENT, data)
    given = {
        key: value for key, value in header_table(source).items() if re.search("environment|preview", key)
    }
    fields = {"environment": int(noted[1])} if noted else {}
    return Options(**{**fields, **parse_options(given, Path()), **overrides})


def lint_statements(
    source: str, nodes: Sequence[ast.stmt], options: Options, path: str = ""
) -> list[Problem]:
    report = Report(source, path)
    Flow(report, options, uses_spark=bool(re.search("[sS]park|dbutils", source))).scope(nodes)
    return [report.problems[place] for place in sorted(report.problems)]
