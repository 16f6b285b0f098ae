"""A script as a list of compiled top-level statements."""

import __future__

import ast
import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import CodeType

from msgspec import Struct

from simulator.errors import UsageError

DECLARED_ERROR = re.compile(r"#\s*fails on (classic|serverless|both):\s*([\w.]*\w)")


class Statement(Struct, frozen=True):
    node: ast.stmt
    code: CodeType
    text: str
    declared: dict[str, str]  # Mode -> the condition in its `# fails on ...` comment.

    @property
    def line(self) -> int:
        return self.node.lineno

    @property
    def last_line(self) -> int:
        return self.node.end_lineno or self.line


class Script(Struct, frozen=True):
    path: Path
    content: bytes  # As it was read.
    source: str  # As it is shown. The statements' lines count in this text.
    statements: list[Statement]

    @property
    def name(self) -> str:
        return self.path.name


def parse_python(text: str, first_line: int = 1) -> list[ast.stmt]:
    with warnings.catch_warnings(action="ignore"):
        try:
            tree = ast.parse(text)
        except SyntaxError as error:
            error.lineno = (error.lineno or 1) + first_line - 1
            raise
    return (ast.increment_lineno(tree, first_line - 1) if first_line > 1 else tree).body


def compile_script(path: Path, content: bytes, source: str, nodes: Iterable[ast.stmt]) -> Script:
    lines, flags, statements = source.split("\n"), 0, list[Statement]()
    with warnings.catch_warnings(action="ignore"):
        for node in nodes:
            # Compiled alone, any bare string would become the module's docstring.
            is_remark = statements and isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            module = ast.Module([] if is_remark else [node], [])
            code = compile(module, str(path), "exec", flags, dont_inherit=True)
            flags |= code.co_flags & __future__.annotations.compiler_flag
            text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
            statements.append(Statement(node, code, text, declared_errors(text)))
    return Script(path, content, source, statements)


def declared_errors(text: str) -> dict[str, str]:
    return {
        mode: condition
        for side, condition in DECLARED_ERROR.findall(text)
        for mode in (("classic", "serverless") if side == "both" else (side,))
    }


def syntax_error(name: str, source: str, error: SyntaxError) -> UsageError:
    line = error.lineno or 1
    text = "".join(source.split("\n")[line - 1 : line]).strip()[:200]
    return UsageError(f"{name}, line {line}: {type(error).__name__}: {error.msg}\n    {text}".rstrip())
