"""The problems of one file, each at its place."""

import ast
import re

from msgspec import Struct

from simulator.compute.refusals import REFUSALS

type Node = ast.expr | ast.stmt

IGNORE = re.compile(r"(?:#|--)\s*cachelab:\s*ignore(?:\[([^\]]*)\])?")


class Problem(Struct):
    path: str
    line: int
    column: int  # From 1, in characters.
    code: str
    message: str
    fix: str
    replacement: str | None = None  # Code to paste.
    condition: str = ""  # What a run raises.
    modelled: bool = False
    cell: tuple[int, int] | None = None  # In a Jupyter notebook: the cell, and the line in it.


def code_of(feature: str) -> str:
    return re.sub(r" |(?<=[a-z])(?=[A-Z])", "_", feature).upper()


class Report:
    def __init__(self, source: str, path: str) -> None:
        self.lines, self.path = source.split("\n"), path
        self.problems: dict[tuple[int, int, str], Problem] = {}
        self.muted = False

    def add(
        self, feature: str, node: Node, subject: str = "", replacement: str | None = None, word: str = ""
    ) -> None:
        """If `word` is in the node's text, the problem is placed there."""
        if self.muted:
            return
        refusal, code, (line, column) = REFUSALS[feature], code_of(feature), self._place(node, word)
        for ignored in map(IGNORE.search, (self.lines[line - 1], self.lines[self._last(node) - 1])):
            if ignored and (ignored[1] is None or code in re.findall(r"\w+", ignored[1].upper())):
                return
        message = refusal.message.format(subject)
        self.problems[line, column, code] = Problem(
            self.path,
            line,
            column,
            code,
            message,
            refusal.fix,
            replacement,
            refusal.condition,
            refusal.modelled,
        )

    def add_call(
        self, feature: str, node: Node, call: ast.Call | None, on: ast.expr, subject: str = ""
    ) -> None:
        """With the code to paste for this method, if there is any."""
        method = call.func.attr if call and isinstance(call.func, ast.Attribute) else ""
        paste = REFUSALS[feature].pastes.get(method)
        if call and paste:
            given = [*map(ast.unparse, call.args), *(ast.unparse(keyword.value) for keyword in call.keywords)]
            arguments = ", ".join(map(ast.unparse, [*call.args, *call.keywords]))
            receiver = ast.unparse(on) if len(ast.unparse(on)) < 60 else "df"
            paste = paste.format(*given or ["..."], on=receiver, args=arguments)
        self.add(feature, node, subject, paste)

    def _last(self, node: Node) -> int:
        return min(max(node.end_lineno or 0, node.lineno), len(self.lines))

    def _place(self, node: Node, word: str) -> tuple[int, int]:
        line, offset = node.lineno, node.col_offset
        if isinstance(node, ast.Attribute) and node.end_lineno and node.end_col_offset:
            line, offset = node.end_lineno, node.end_col_offset - len(node.attr.encode())
        text = self.lines[line - 1]
        prefix = magic.end() if (magic := re.match("(#|--) MAGIC ?", text)) else 0
        column = prefix + len(text[prefix:].encode(errors="replace")[:offset].decode(errors="ignore"))
        for number in range(line, max(self._last(node), line) + 1) if word else ():
            if (found := self.lines[number - 1].find(word, column if number == line else 0)) >= 0:
                return number, found + 1
        return line, column + 1
