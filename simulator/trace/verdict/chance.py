"""Finds the lines that Python's own random numbers and clock can reach, by following names."""

import ast
import re
import warnings
from collections.abc import Iterator

from msgspec import Struct

from simulator.trace.verdict.causes import Place

CLOCK = (
    r"time\.(time|perf_counter|monotonic|process_time|ctime|strftime|localtime|gmtime)(_ns)?"
    r"|timeit\.\w+|(datetime\.(datetime|date)|pandas\.Timestamp)\.(now|utcnow|today)"
)
RANDOM = r"(numpy\.)?random\.\w+|uuid\.uuid[147]|secrets\.\w+|os\.urandom"
SEEDING = ("seed", "Random", "default_rng", "RandomState")
STORING = r"createOrReplaceTempView|createTempView|register|saveAsTable|insertInto|write\w*|dump|sql"


class Source(Struct, frozen=True):
    call: str
    line: int
    is_clock: bool


class Reach:
    def __init__(self, source: str) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                # What is not Python, in a notebook, is left out cell by cell.
                cells = re.split(r"(?m)^(?=# %% cell)", re.sub(r"(?m)^[%!]", "#", source))
                tree = ast.parse("".join(c if _is_python(c) else "\n" * c.count("\n") for c in cells))
        except RecursionError:
            tree = ast.Module()
        self.lines = _lines_reached(tree)
        self.functions = {node.name: node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
        self.statements = {node.lineno: node for node in tree.body}

    def at(self, place: Place) -> Source | None:
        if place.result or not self.lines:
            return self.lines.get(place.line) or self.lines.get(0)
        # Of printed text only the statement is known, so whatever that calls may have printed it.
        statement = self.statements.get(place.step.statement) if place.step else None
        waiting = [statement] if statement else []
        for node in waiting:
            for part in ast.walk(node):
                if isinstance(part, ast.Expr) and part.lineno in self.lines:
                    return self.lines[part.lineno]
                called = self.functions.get(getattr(part, "id", None) or getattr(part, "attr", ""))
                waiting += [called] if called and called not in waiting else []
        return self.lines.get(0)


def _is_python(text: str) -> bool:
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True


def _lines_reached(tree: ast.Module) -> dict[int, Source]:
    """Line 0 stands for any result: the value has gone into a view, a table or a file."""
    nodes = list(ast.walk(tree))
    sources = dict(_sources(nodes))
    functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
    names: dict[str, Source] = {}
    lines: dict[int, Source] = {}

    def reaching(node: ast.AST) -> Source | None:
        found = (sources.get(p) or names.get(p.id if isinstance(p, ast.Name) else "") for p in ast.walk(node))
        return min(filter(None, found), key=lambda each: each.is_clock, default=None)

    known = -1
    while sources and known < len(names):
        known = len(names)
        for node in nodes:
            for value, targets, covered in _flows(node, functions):
                if found := reaching(value):
                    names = dict.fromkeys(targets, found) | names
                    if covered:
                        lines |= dict.fromkeys(range(covered.lineno, (covered.end_lineno or 0) + 1), found)
                    called = (part.attr for part in ast.walk(value) if isinstance(part, ast.Attribute))
                    if any(re.fullmatch(STORING, name) for name in called):
                        lines[0] = found
    return lines


def _sources(nodes: list[ast.AST]) -> Iterator[tuple[ast.AST, Source]]:
    imported = {
        alias.asname or alias.name: f"{node.module}.{alias.name}"
        if isinstance(node, ast.ImportFrom)
        else alias.name
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    calls = {}
    for node in nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
            first, dot, rest = ast.unparse(node.func).partition(".")
            if first in imported:
                calls[node] = imported[first] + dot + rest
    seeded = {name.rpartition(".")[0] for call, name in calls.items() if name.endswith(".seed") and call.args}
    for call, name in calls.items():
        module, _, last = name.rpartition(".")
        if re.fullmatch(CLOCK, name):
            yield call, Source(f"{name}()", call.lineno, is_clock=True)
        elif re.fullmatch(RANDOM, name) and (
            not (call.args or call.keywords) if last in SEEDING else module not in seeded
        ):
            yield call, Source(f"{name}()", call.lineno, is_clock=False)


def _flows(
    node: ast.AST, functions: dict[str, ast.FunctionDef]
) -> Iterator[tuple[ast.AST, list[str], ast.stmt | None]]:
    """A value, the names that it passes into, and the statement whose outcome it decides."""
    match node:
        case ast.Assign(value=value) | ast.AugAssign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            yield value, _assigned(node), node
        case ast.With(items=[ast.withitem(value, ast.Name(name))]):
            yield value, [name], None
        case ast.For(iter=value) | ast.If(test=value) | ast.While(test=value):
            yield value, _assigned(node), node
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "add" | "update"))):
            yield node, [name], node
        case ast.Expr() | ast.Return():
            yield node, [], node
        case ast.FunctionDef():
            for inner in ast.walk(node):
                if isinstance(inner, ast.Return | ast.Yield):
                    yield inner, [node.name], None
        case ast.Call(ast.Name(name)) if name in functions:
            parameters = [each.arg for each in functions[name].args.args]
            for parameter, argument in zip(parameters, node.args, strict=False):
                yield argument, [parameter], None
            for keyword in node.keywords:
                yield keyword.value, [keyword.arg] if keyword.arg else parameters, None


def _assigned(node: ast.AST) -> list[str]:
    stored = (part for part in ast.walk(node) if isinstance(getattr(part, "ctx", None), ast.Store))
    return [name.id for part in stored for name in ast.walk(part) if isinstance(name, ast.Name)]
