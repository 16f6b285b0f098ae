"""Notebooks and SQL files as Python statements, each on the line where its text stands.

What is not Python becomes a call on `__notebook__`: see `cells.Notebook`.
"""

import ast
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from simulator.script.statements import parse_python
from simulator.sql.splitting import split_statements

NOTEBOOK = "__notebook__"
CELL_BREAK = re.compile(r"(?:#|--) COMMAND -{3,}\s*")
CELL_TITLE = re.compile(r"(?:#|--) (?:DBTITLE \d|Databricks notebook source).*")
MAGIC_PREFIX = re.compile(r"(?:#|--) MAGIC ?")
CELL_MAGIC = re.compile(r"\s*(%%?)([a-z][\w-]*)[ \t]*")

PROSE = {"md", "md-sandbox", "markdown", "html"}
OTHER_LANGUAGES = {"scala", "r"}
DATABRICKS_MAGICS = PROSE | OTHER_LANGUAGES | {"python", "sql", "run", "sh", "fs", "skip"}


class Cell(msgspec.Struct):
    line: int
    text: str
    language: str  # Unless a magic says otherwise.


class JupyterCell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""


class JupyterNotebook(msgspec.Struct):
    cells: list[JupyterCell]
    metadata: dict[str, Any] = {}


def databricks_cells(source: str, language: str) -> Iterator[Cell]:
    first, lines = 1, list[str]()
    for number, line in enumerate(source.split("\n"), 1):
        if CELL_BREAK.fullmatch(line):
            yield Cell(first, "\n".join(lines), language)
            first, lines = number + 1, []
        elif prefix := MAGIC_PREFIX.match(line):
            lines.append(line[prefix.end() :])
        else:
            lines.append("" if CELL_TITLE.fullmatch(line) else line)
    yield Cell(first, "\n".join(lines), language)


def jupyter_cells(document: str) -> tuple[str, list[Cell]]:
    """The notebook as one text, with a heading over each cell, and the cells that hold code."""
    notebook = msgspec.json.decode(document, type=JupyterNotebook)
    match notebook.metadata:
        case {"application/vnd.databricks.v1+notebook": {"language": str(language)}}:
            pass
        case {"language_info": {"name": str(language)}}:
            pass
        case _:
            language = "python"
    lines, cells = list[str](), list[Cell]()
    for number, cell in enumerate(notebook.cells, 1):
        text = re.sub(r"\r\n?", "\n", "".join(cell.source)).rstrip()
        lines.append(f"# %% cell {number}")
        if cell.cell_type == "code":
            cells.append(Cell(len(lines) + 1, text, language.lower().replace("pyspark", "python")))
            lines += text.split("\n")
        else:
            lines += [f"# {line}".rstrip() for line in text.split("\n")]
        lines.append("")
    return "\n".join(lines), cells


def cell_statements(cell: Cell) -> list[ast.stmt]:
    language, text = cell.language, cell.text
    magic = CELL_MAGIC.match(text)
    if magic and (magic[1] == "%%" or magic[2] in DATABRICKS_MAGICS):
        language, text = magic[2], "\n" * magic[0].count("\n") + text[magic.end() :]
    first = cell.line + cell.text.count("\n", 0, len(cell.text) - len(cell.text.lstrip()))
    last = cell.line + cell.text.rstrip().count("\n")
    if language in PROSE or language == "skip" or not text.strip():
        return []
    match language:
        case "python" | "time":
            return python_statements(text, cell.line)
        case "sql":
            return sql_statements(text, cell.line)
        case "run":
            return [call("run", text.strip(), first, last)]
        case "sh" | "bash" | "fs":
            return [call("not_run", cell.text.strip(), first, last)]
    return [call("other_language", language, first, last)]


def python_statements(text: str, first_line: int) -> list[ast.stmt]:
    lines = text.split("\n")
    while True:
        try:
            nodes = parse_python("\n".join(lines), first_line)
            break
        except SyntaxError as error:
            # Only the parser can tell `%pip install` from the second line of `a \n % b`.
            at = min((error.lineno or first_line) - first_line, len(lines) - 1)
            magic = re.fullmatch(r"(\s*)(%time |(?=[%!?]|[\w.]+\?+$))(.*)", lines[at])
            if not magic:
                raise
            lines[at] = magic[1] + (magic[3] if magic[2] else f"{NOTEBOOK}.not_run({magic[3]!r})")
    if nodes and isinstance(last := nodes[-1], ast.Expr) and not text.rstrip().endswith(";"):
        nodes[-1] = call("echo", last.value, last.lineno, last.end_lineno or last.lineno)
    return nodes


def sql_statements(text: str, first_line: int) -> list[ast.stmt]:
    nodes, position, line = list[ast.stmt](), 0, first_line
    for statement in split_statements(text):
        start = text.index(statement, position)
        line += text.count("\n", position, start)
        comments = re.match(r"(?s)(?:\s|--[^\n]*|/\*.*?\*/)*", statement)
        first = line + (comments[0].count("\n") if comments else 0)
        position, line = start + len(statement), line + statement.count("\n")
        nodes.append(call("sql", statement, first, line))
    return nodes


def call(method: str, argument: str | ast.expr, line: int, last_line: int) -> ast.stmt:
    function = ast.Attribute(ast.Name(NOTEBOOK), method)
    value = ast.Constant(argument) if isinstance(argument, str) else argument
    node = ast.Expr(ast.Call(function, [value]), lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    ast.fix_missing_locations(node).end_lineno = last_line  # An error still points at the first line.
    return node
