"""DESCRIBE and EXPLAIN."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from simulator.catalog.catalog import WAREHOUSE, StoredView, Table
from simulator.catalog.delta_writing import log_of
from simulator.catalog.store import qualified
from simulator.errors import AnalysisException
from simulator.execution.query_execution import QueryExecution
from simulator.plan.logical import LogicalPlan
from simulator.plan.types import StructField
from simulator.sql.commands import schemas
from simulator.sql.commands.base import answer
from simulator.sql.names import Name
from simulator.trace.model import Notice

if TYPE_CHECKING:
    from simulator.execution.session import Session

type Rows = list[tuple[str, str, str | None]]

_COLUMNS = "col_name STRING NOT NULL, data_type STRING NOT NULL, comment STRING"


def explain(session: Session, query: LogicalPlan, mode: str) -> LogicalPlan:
    """A query that does not analyze is no error here: the answer says what is wrong."""
    try:
        lines = [QueryExecution(session, session.analyze(query)).explain(mode)]
    except AnalysisException as error:
        lines = ["Error occurred during query planning: ", str(error)]
    return answer("plan STRING", [(line,) for line in lines])


def columns_of(session: Session, parts: Name) -> list[StructField]:
    entry = session.catalog.get(parts)
    return (
        entry.schema if isinstance(entry, Table) else session.catalog.lookup_relation(parts).schema
    ).fields


def type_text(column: StructField) -> str:
    declared: str | None = column.metadata.get("__CHAR_VARCHAR_TYPE_STRING")
    return declared or column.dataType.simpleString()


def table_type(entry: Table | StoredView) -> str:
    if len(entry.name) < 3:
        return "TEMPORARY"
    if isinstance(entry, StoredView):
        return "VIEW"
    if entry.kind != "table":
        return entry.kind.upper().replace(" ", "_")
    return "MANAGED" if entry.managed else "EXTERNAL"


def _rows(columns: Sequence[StructField]) -> Rows:
    return [(column.name, type_text(column), column.metadata.get("comment")) for column in columns]


def query(session: Session, plan: LogicalPlan) -> LogicalPlan:
    return answer(_COLUMNS, _rows(session.analyze(plan).schema.fields))


def table(session: Session, parts: Name, extended: bool) -> LogicalPlan:
    entry, rows = session.catalog.get(parts), _rows(columns_of(session, parts))
    if isinstance(entry, Table) and entry.partition_by:
        rows += [("# Partition Information", "", ""), ("# col_name", "data_type", "comment")]
        rows += _rows([entry.schema[name] for name in entry.partition_by])
    if extended and len(entry.name) == 3:
        details = dict(zip(("Catalog", "Database", "Table"), entry.name, strict=True))
        details |= {"Type": table_type(entry), "Comment": entry.comment or ""}
        if isinstance(entry, Table):
            properties = ", ".join(f"{key}={value}" for key, value in sorted(entry.properties.items()))
            details |= {"Provider": entry.format, "Location": qualified(entry.location)}
            details["Table Properties"] = properties and f"[{properties}]"
        else:
            details["View Text"] = entry.text or ""
        rows += [("", "", ""), ("# Detailed Table Information", "", "")]
        rows += [(key, value, "") for key, value in details.items() if value]
        _note_omissions(session, "DESCRIBE EXTENDED leaves out times, owners and statistics.")
    return answer(_COLUMNS, rows)


def _note_omissions(session: Session, message: str) -> None:
    session.recorder.notice(Notice("model", f"cachelab's {message}"))


def schema_details(session: Session, parts: Name | None) -> tuple[str, str, str, str]:
    """Its catalog, name, comment and location."""
    catalog, name = schemas.existing(session, parts)
    comment = session.app.catalog.schema_comments.get(
        (catalog, name), "default database" * (name == "default")
    )
    return catalog, name, comment, qualified(f"{WAREHOUSE}/{catalog}/{name}")


def schema(session: Session, parts: Name, extended: bool) -> LogicalPlan:
    labels = ("Catalog Name", "Namespace Name", "Comment", "Location")
    rows = list(zip(labels, schema_details(session, parts), strict=True)) + [("Properties", "")] * extended
    _note_omissions(session, "DESCRIBE SCHEMA leaves out the owner.")
    return answer("info_name STRING NOT NULL, info_value STRING", rows)


def history(session: Session, parts: Name, limit: int | None) -> LogicalPlan:
    commits = log_of(session.catalog.table(parts), "DESCRIBE HISTORY").history()[::-1][:limit]
    rows = [(c.version, datetime.fromtimestamp(c.timestamp_ms / 1000, UTC), c.operation) for c in commits]
    _note_omissions(session, "DESCRIBE HISTORY has only the version, the timestamp and the operation.")
    return answer("version BIGINT, timestamp TIMESTAMP, operation STRING", rows)
