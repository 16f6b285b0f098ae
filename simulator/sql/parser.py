"""The way in for SQL text. sqlglot is imported only when there is something for it to parse."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from simulator.functions.literals import literal
from simulator.plan.expressions import Expression
from simulator.plan.logical import LogicalPlan

if TYPE_CHECKING:
    from simulator.execution.session import Session

type Arguments = Mapping[str, Any] | Sequence[Any] | None

_COMMENT = r"--[^\n]*|/\*.*?\*/"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`"""
# SET takes any text as its value, so it cannot go through the tokenizer.
_SET = (
    rf"(?is)(?:\s|{_COMMENT})*+SET\b(?!\s+(?:VAR|VARIABLE|TIME\s+ZONE|CATALOG)\s+[^=\s])"
    r"\s*([^=]*?)\s*(?:=\s*(.*?))?[\s;]*"
)


@lru_cache(maxsize=256)  # Loops parse the same few strings again and again.
def parse_expression(text: str) -> Expression:
    """For `expr`, `selectExpr` and `filter`. It may end in an alias."""
    from simulator.sql.reader import StatementReader

    reader = StatementReader(text, {}, None)
    return reader.whole(reader.named_expression)


def parse_statement(text: str, session: Session, args: Arguments = None) -> LogicalPlan:
    """An unresolved query, or a command."""
    from simulator.sql.commands import variables
    from simulator.sql.commands.base import Statement

    text = variables.substitute_hive_variables(session, text)
    if setting := re.fullmatch(_SET, text):
        key = setting[1].strip("`")
        return Statement("SET", lambda session: variables.set_statement(session, key, setting[2]))

    from simulator.sql.statements import statement

    named = args.items() if isinstance(args, Mapping) else enumerate(args or ())
    parameters = {
        str(name): value if isinstance(value, Expression) else literal(value) for name, value in named
    }
    return statement(text, parameters, session)


def split_statements(text: str) -> list[str]:
    """The pieces between semicolons, but not those that hold only comments."""
    pieces = re.findall(rf"(?s)(?:{_COMMENT}|{_QUOTED}|[^;])+", text)
    return [piece.strip() for piece in pieces if not re.fullmatch(rf"(?s)(?:\s|{_COMMENT})*+", piece)]
