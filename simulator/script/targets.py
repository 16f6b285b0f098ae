"""From what the user typed to a script, or to a saved trace."""

import ast
import os
import sys
from collections.abc import Callable
from importlib.util import decode_source
from pathlib import Path

import msgspec

from simulator.errors import UsageError
from simulator.script.scenarios import scenarios
from simulator.script.statements import Script, compile_script, parse_python, syntax_error
from simulator.trace import codec
from simulator.trace.model import Trace

STDIN = "-"
LARGEST_SCRIPT = 100 << 20  # A notebook carries its outputs and pictures.


def locate(target: str) -> Path:
    """A file wins over a scenario of the same name."""
    path = Path(target)
    if os.path.exists(path) and not os.path.isdir(path):
        return path.absolute()
    known = {scenario.name: scenario.path for scenario in scenarios()}
    if target in known:
        return known[target]
    if os.path.isdir(target):
        raise UsageError(f"{target} is a folder. Name a script or a notebook in it.")

    from difflib import get_close_matches

    is_file = bool(path.suffix) or len(path.parts) > 1
    beside = [str(other) for other in path.parent.glob("*.*")] if os.path.isdir(path.parent) else []
    close = get_close_matches(target, [*known, *beside], n=1) or [
        name for name in known if target and target in name
    ]
    advice = f" Did you mean {close[0]}?" if close else "" if is_file else " `cachelab list` names them."
    raise UsageError(f"There is no {'file' if is_file else 'scenario or file'} {target}.{advice}")


def is_saved_trace(target: str) -> bool:
    return target.lower().endswith(".json")


def load_trace(target: str) -> Trace:
    try:
        return codec.decode(read(locate(target)))
    except codec.TraceError as error:
        raise UsageError(f"Cannot open {target}: {error}") from None


def load_target(target: str) -> Script:
    if target == STDIN:
        return load_script(Path.cwd() / "<stdin>", sys.stdin.buffer.read())
    path = locate(target)
    return load_script(path, read(path, LARGEST_SCRIPT + 1))


def read(path: Path, most: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def load_script(path: Path, data: bytes) -> Script:
    return parsed(path, data, lambda source, nodes: compile_script(path, data, source, nodes))


def parsed[T](path: Path, data: bytes, use: Callable[[str, list[ast.stmt]], T]) -> T:
    """`use` is given the text as it is shown, and its statements."""
    if len(data) > LARGEST_SCRIPT:
        raise UsageError(f"{path.name} is over {LARGEST_SCRIPT >> 20} MiB, too large to be a script.")
    source = ""
    try:
        source = decode(path.name, data)
        if path.suffix.lower() not in (".ipynb", ".sql") and "Databricks notebook source" not in source[:100]:
            return use(source, parse_python(source))

        from simulator.script import notebooks

        language = "sql" if path.suffix.lower() == ".sql" or source.lstrip().startswith("--") else "python"
        if path.suffix.lower() == ".ipynb":
            source, cells = notebooks.jupyter_cells(source)
        else:
            cells = list(notebooks.databricks_cells(source, language))
        nodes: list[ast.stmt] = [node for cell in cells for node in notebooks.cell_statements(cell)]
        return use(source, nodes)
    except SyntaxError as error:
        raise syntax_error(path.name, source, error) from None
    except msgspec.DecodeError as error:
        raise UsageError(f"{path.name} is not a Jupyter notebook of format 4: {error}.") from None
    except RecursionError, MemoryError:
        raise UsageError(f"{path.name} is nested too deeply for Python to parse.") from None


def decode(name: str, data: bytes) -> str:
    """As Python reads source: UTF-8 unless a comment says otherwise, with any line endings."""
    try:
        if b"\0" not in data:
            return decode_source(data).replace("\r", "\n")
    except SyntaxError, UnicodeError, LookupError:
        pass
    raise UsageError(f"{name} is not UTF-8 text. If it is a script, save it as UTF-8.")
