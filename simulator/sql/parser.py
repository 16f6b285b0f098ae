"""The way in for SQL text. sqlglot is imported only when there is something for it to parse."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from simulator.errors import NotSimulated, ParseException
from simulator.functions.literals import literal
from simulator.plan.expressions import Expression
from simulator.plan.logical import LogicalPlan
from simulator.sql.commands.base import Statement
from simulator.sql.splitting import COMMENT

if TYPE_CHECKING:
    from simulator.execution.session import Session

type Arguments = Mapping[str, Any] | Sequence[Any] | None

# SET takes any text as its value, so it cannot go through the tokenizer.
_SET = (
    rf"(?is)(?:\s|{COMMENT})*+SET\b(?!\s+(?:VAR|VARIABLE|TIME\s+ZONE|CATALOG)\s+[^=\s])"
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
    from simulator.sql.reader import StatementReader

    text = _substitute_hive_variables(session, text)
    if not text.strip():
        raise ParseException("PARSE_EMPTY_STATEMENT", "The statement is empty.", sqlstate="42617")
    if setting := re.fullmatch(_SET, text):
        from simulator.sql.commands.variables import set_statement

        return Statement("SET", partial(set_statement, key=setting[1].strip("`"), value=setting[2]))
    named = args.items() if isinstance(args, Mapping) else enumerate(args or ())
    parameters = {
        str(name): value if isinstance(value, Expression) else literal(value) for name, value in named
    }
    sql = StatementReader(text, parameters, session)
    if sql.at("SELECT"):  # The usual case need not load the commands.
        return sql.whole(sql.query)

    from simulator.sql.statements import statement

    return sql.whole(lambda: statement(sql))


def _substitute_hive_variables(session: Session, text: str) -> str:
    """Spark pastes them into the text before it parses, even inside strings. An unknown one is empty."""

    def value(reference: re.Match[str]) -> str:
        session.compute.require("hive variable", reference[0])
        if reference[1] in ("env", "system"):
            raise NotSimulated(f"the variable {reference[0]}, which depends on the driver's machine")
        return session.conf.get(reference[2]) or ""

    if "${" not in text or not session.conf.flag("spark.sql.variable.substitute"):
        return text
    return re.sub(r"\$\{(?:(\w+?):)?(\S+?)\}", value, text)
