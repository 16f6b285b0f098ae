"""SET and RESET, and the session's own variables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from simulator.errors import AnalysisException, NotSimulated, ParseException
from simulator.execution.query_execution import QueryExecution
from simulator.functions.literals import literal, literal_at
from simulator.plan.expressions import Alias, Cast, Expression, Literal
from simulator.plan.logical import LogicalPlan, Project
from simulator.plan.physical.files import DataWritingCommandExec
from simulator.plan.relations import OneRowRelation
from simulator.plan.types import DataType
from simulator.sql.commands.base import answer
from simulator.sql.names import Name

if TYPE_CHECKING:
    from simulator.execution.session import Session

KEY_VALUE = "key STRING NOT NULL, value STRING NOT NULL"


def set_statement(session: Session, key: str, value: str | None) -> LogicalPlan:
    if key == "-v":
        raise NotSimulated("SET -v")
    if value is None and len(key.split()) > 1:
        raise ParseException("INVALID_SET_SYNTAX", "Write SET key = value.", sqlstate="42000")
    if value is not None:
        session.conf.set(key, value, session.compute)
        if key.startswith("hivevar:"):
            session.conf.set(key.removeprefix("hivevar:"), value, session.compute)
    if not key:
        return answer(KEY_VALUE, sorted(session.conf.values.items()))
    session.compute.check_conf(key)
    current = session.conf.get(key)
    return answer(KEY_VALUE, [(key, "<undefined>" if current is None else current)])


def reset(session: Session, key: str | None) -> None:
    if key:
        session.conf.unset(key, session.compute)
    else:
        session.conf.values = session.compute.initial_conf().copy()


def value_of(session: Session, expression: Expression) -> Literal:
    """The value of an expression that reads no column. Only one with a subquery needs a job."""
    execution = QueryExecution(session, _row_of(session, [expression]))
    match execution.optimized:
        case Project((Alias(Literal() as constant),)):
            return constant
    return _collected(execution)[0]


def _row_of(session: Session, values: Sequence[Expression]) -> LogicalPlan:
    return session.analyze(Project(tuple(Alias.new(value, "value") for value in values), OneRowRelation(())))


def _collected(execution: QueryExecution) -> list[Literal]:
    row, settings = execution.collect(record=False), execution.session.conf.settings
    return [literal_at(row[f"_{i}"], column.data_type, settings) for i, column in enumerate(execution.output)]


def _key(parts: Name) -> str:
    if [part.lower() for part in parts[:-1]] not in ([], ["session"], ["system", "session"]):
        message = f"A variable belongs to the session, not to {'.'.join(parts[:-1])}."
        raise AnalysisException("UNRESOLVED_VARIABLE", message, sqlstate="42883")
    return parts[-1].lower()


def declare(
    session: Session, parts: Name, data_type: DataType | None, default: Expression | None, replace: bool
) -> None:
    if _key(parts) in session.variables and not replace:
        message = f"There is a variable `{parts[-1]}` already."
        raise AnalysisException(
            "VARIABLE_ALREADY_EXISTS", message, hint="Use DECLARE OR REPLACE.", sqlstate="42723"
        )
    value = default or literal(None)
    session.variables[_key(parts)] = value_of(session, Cast(value, data_type) if data_type else value)


def assign(session: Session, values: Sequence[tuple[Name, Expression]]) -> None:
    """Unlike DECLARE, this always runs a job."""
    casts = {}
    for parts, value in values:
        if _key(parts) not in session.variables:
            message = f"There is no variable `{parts[-1]}`."
            raise AnalysisException(
                "UNRESOLVED_VARIABLE", message, hint="DECLARE it first.", sqlstate="42883"
            )
        if _key(parts) in casts:
            message = f"`{parts[-1]}` is given two values."
            raise AnalysisException("DUPLICATE_ASSIGNMENTS", message, sqlstate="42701")
        casts[_key(parts)] = Cast(value, session.variables[_key(parts)].data_type)
    row = _row_of(session, list(casts.values()))
    execution = QueryExecution(
        session, row, lambda child: DataWritingCommandExec("SetVariable", ", ".join(casts), child)
    )
    session.variables.update(zip(casts, _collected(execution), strict=True))


def drop(session: Session, parts: Name, if_exists: bool) -> None:
    if session.variables.pop(_key(parts), None) is None and not if_exists:
        raise AnalysisException(
            "VARIABLE_NOT_FOUND", f"There is no variable `{parts[-1]}`.", sqlstate="42883"
        )
