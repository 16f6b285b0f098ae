"""The SQL statements for materialized views and streaming tables."""

from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from simulator.catalog.writing import table_exists_error
from simulator.conf import check_type
from simulator.errors import NotSimulated
from simulator.functions.time_zones import python_zone
from simulator.pipelines import refusals
from simulator.pipelines.flows import Flow, Kind, define, flow_of
from simulator.pipelines.schedules import MINUTE_MS, Cron, Every, OnUpdate, Schedule, invalid_schedule
from simulator.plan.types import NULL, StructField
from simulator.sql.commands import views
from simulator.sql.commands.base import Work
from simulator.sql.commands.tables import TableSpec
from simulator.sql.names import Name
from simulator.sql.reader import StatementReader
from simulator.sql.table_statements import table_clause

if TYPE_CHECKING:
    from simulator.execution.session import Session


def pipeline_statement(sql: StatementReader, verb: str) -> Work:
    kind: Kind = (
        "streaming table"
        if sql.expect("MATERIALIZED VIEW", "STREAMING TABLE")[0] == "S"
        else "materialized view"
    )
    assert sql.session
    sql.session.compute.require(kind, verb)
    if verb == "DROP":
        return partial(_drop, if_exists=bool(sql.accept("IF EXISTS")), parts=sql.name())
    if verb == "ALTER":
        return _alter(sql, sql.session, kind)
    return _refresh(sql, kind) if verb == "REFRESH" else _create(sql, sql.session, kind, verb)


def _create(sql: StatementReader, session: Session, kind: Kind, verb: str) -> Work:
    if verb == "CREATE OR REPLACE" and kind == "streaming table":
        message = "A streaming table cannot be replaced, which would lose what it has read."
        raise refusals.not_allowed(
            kind, "CREATE_OR_REPLACE", message, "Use CREATE OR REFRESH STREAMING TABLE."
        )
    if_not_exists, parts = bool(sql.accept("IF NOT EXISTS")), sql.name()
    columns = sql.bracketed(lambda: _column(sql)) if sql.at("(") else []
    typed = all(column.dataType != NULL for column in columns)
    spec, schedule, replace_where = TableSpec(columns if typed else []), None, None
    while not sql.accept("AS", "BY NAME"):
        if sql.at_end:
            raise NotSimulated(f"a {kind} with no query")
        if sql.accept("FLOW"):
            sql.expect("REPLACE WHERE")
            replace_where = sql.value()
        elif sql.at("SCHEDULE", "TRIGGER"):
            schedule = _schedule(sql, session)
        elif sql.at("USING", "LOCATION", "OPTIONS") or not table_clause(sql, spec):
            sql.refuse(f"a {kind}", "REFRESH POLICY")
            sql.fail()
    query = views.named(sql.query(), [] if typed else [column.name for column in columns])

    def work(session: Session) -> None:
        name = session.catalog.qualify(parts)
        if verb == "CREATE" and session.catalog.find(name):
            if if_not_exists:
                return
            raise table_exists_error(name)
        define(Flow(session, name, kind, query, spec, replace_where=replace_where, schedule=schedule))

    return work


def _column(sql: StatementReader) -> StructField:
    """Its type is optional, and NULL if it has none."""
    if sql.at("CONSTRAINT"):
        raise NotSimulated("expectations and constraints on a materialized view or a streaming table")
    return StructField(sql.identifier(), NULL) if sql.next_but_one in (",", ")") else sql.column()


def _schedule(sql: StatementReader, session: Session) -> Schedule:
    if sql.accept("TRIGGER ON UPDATE"):
        gap = sql.constant().value if sql.accept("AT MOST EVERY") else timedelta(milliseconds=MINUTE_MS)
        if not isinstance(gap, timedelta) or gap < timedelta(milliseconds=MINUTE_MS):
            raise invalid_schedule("AT MOST EVERY takes an interval of a minute or more.")
        return OnUpdate(gap / timedelta(milliseconds=1))
    sql.expect("SCHEDULE")
    sql.accept("REFRESH")
    if sql.expect("EVERY", "CRON") == "EVERY":
        count, unit = sql.integer(), sql.expect("HOURS", "HOUR", "DAYS", "DAY", "WEEKS", "WEEK")
        return Every.of(count, unit.removesuffix("S"), session.app.clock.now_ms)
    text = sql.text()
    zone = sql.text() if sql.accept("AT TIME ZONE") else session.conf.settings.time_zone
    check_type("spark.sql.session.timeZone", zone)
    return Cron.of(text, python_zone(zone))


def _refresh(sql: StatementReader, kind: Kind) -> Work:
    parts, full = sql.name(), bool(sql.accept("FULL"))
    if sql.accept("ASYNC", "SYNC") == "ASYNC" and sql.session:
        sql.session.compute.require("async refresh")
    return lambda session: _defined_in_sql(session, parts, kind).update(full=full)


def _defined_in_sql(session: Session, parts: Name, kind: Kind) -> Flow:
    flow = flow_of(session, parts, kind)
    if flow.by_decorator:
        session.compute.require("defined by decorator", ".".join(flow.name))
    return flow


def _alter(sql: StatementReader, session: Session, kind: Kind) -> Work:
    parts = sql.name()
    sql.refuse(
        f"ALTER {kind.upper()}", "SET TAGS", "UNSET TAGS", "SET OWNER", "SET ROW FILTER", "DROP ROW FILTER"
    )
    action = sql.accept("ADD", "ALTER", "DROP")
    if not (action and sql.at("SCHEDULE", "TRIGGER")):
        flow_of(session, parts, kind)
        raise refusals.invalid_alter(kind)
    schedule = None if action == "DROP" and sql.expect("SCHEDULE") else _schedule(sql, session)

    def work(session: Session) -> None:
        flow = _defined_in_sql(session, parts, kind)
        if (action == "ADD") == (flow.schedule is not None):
            has, instead = ("a schedule already", "ALTER") if flow.schedule else ("no schedule", "ADD")
            raise invalid_schedule(f"{'.'.join(flow.name)} has {has}. Use {instead} SCHEDULE.")
        flow.set_schedule(schedule)

    return work


def _drop(session: Session, parts: Name, if_exists: bool) -> None:
    if not if_exists or session.catalog.find(parts):
        flow_of(session, parts, "materialized view")
        session.catalog.drop(session.catalog.table(parts))
