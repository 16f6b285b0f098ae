"""Which failures only follow from an earlier one, when a run keeps going."""

import ast
import re
from collections.abc import Iterator

from simulator.script.statements import Statement
from simulator.trace.model import Error

NOT_FOUND = ("TABLE_OR_VIEW_NOT_FOUND", "PATH_NOT_FOUND", "SCHEMA_NOT_FOUND", "UNRESOLVED_ROUTINE")
WRONG_VALUE = ("UNRESOLVED_COLUMN", "ATTRIBUTE_NOT_SUPPORTED", "CANNOT_RESOLVE_DATAFRAME_COLUMN")


class Consequences:
    def __init__(self) -> None:
        self.spoiled: dict[str, int] = {}  # A variable that a failure left unset or out of date -> its line.
        self.failed: list[tuple[Statement, int]] = []

    def succeeded(self, statement: Statement) -> None:
        if self.spoiled:
            inherited = self.spoiled_input(statement)
            for name in bound_names(statement.node):
                self.spoiled.pop(name, None)
                if inherited:
                    self.spoiled[name] = inherited

    def note_failure(self, statement: Statement, exception: BaseException, error: Error) -> None:
        error.follows = self.origin(statement, exception, error)
        self.failed.append((statement, error.follows or error.line))
        self.spoiled |= dict.fromkeys(bound_names(statement.node), error.follows or error.line)

    def origin(self, statement: Statement, exception: BaseException, error: Error) -> int | None:
        condition = error.condition or ""
        if isinstance(exception, NameError):
            return self.spoiled.get(exception.name or "") or self.spoiled.get("*")
        if condition == "PYTHON_EXCEPTION" and (
            unset := re.search(r"NameError: name '(\w+)'", error.message)
        ):
            return self.spoiled.get(unset[1])  # A UDF that counts with an accumulator, say.
        if condition.startswith(NOT_FOUND):
            # A failed statement should have made it, if it names the same table, or the same variables.
            wanted = re.findall(r"`([^`]+)`(?!\.`)|/([\w.=-]*\w)(?![\w.=-]*/)", error.message)[:1]
            words = {word.lower() for groups in wanted for word in groups if word}
            for earlier, line in reversed(self.failed):
                makes = re.search(r"(?i)write|create|save|register|insert", earlier.text)
                if makes and (
                    words & set(re.findall(r"[\w=-]+", earlier.text.lower()))
                    or (condition == "PATH_NOT_FOUND" and arguments(earlier.node) & arguments(statement.node))
                ):
                    return line
        elif not condition or condition.startswith(WRONG_VALUE):
            return self.spoiled_input(statement)
        return None

    def spoiled_input(self, statement: Statement) -> int | None:
        names = (node for node in ast.walk(statement.node) if isinstance(node, ast.Name))
        read = (name.id for name in names if isinstance(name.ctx, ast.Load))
        return next((self.spoiled[name] for name in read if name in self.spoiled), None)


def bound_names(node: ast.AST) -> Iterator[str]:
    """The module's variables that a statement sets. "*" stands for any."""
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
            yield name
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            yield name
        case ast.alias():
            yield node.asname or node.name.partition(".")[0]
        case ast.Attribute(value=ast.Name(id="__notebook__"), attr="run"):
            yield "*"
        case ast.comprehension() | ast.Lambda():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from bound_names(child)


def arguments(node: ast.AST) -> set[str]:
    calls = (call for call in ast.walk(node) if isinstance(call, ast.Call))
    return {ast.dump(argument) for call in calls for argument in call.args if isinstance(argument, ast.Name)}
