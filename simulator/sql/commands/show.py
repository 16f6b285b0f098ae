"""SHOW: lists of what the catalog holds."""

from typing import TYPE_CHECKING

from simulator.catalog.catalog import StoredView, Table
from simulator.catalog.listing import partition_folder
from simulator.catalog.session_catalog import GLOBAL_TEMP
from simulator.plan.logical import LogicalPlan
from simulator.sql.commands import schemas as schema_commands
from simulator.sql.commands.base import answer
from simulator.sql.commands.tables import partitioned
from simulator.sql.commands.variables import KEY_VALUE
from simulator.sql.names import Name, matches_pattern

if TYPE_CHECKING:
    from simulator.execution.session import Session


def names(session: Session, within: Name | None, pattern: str | None) -> list[Name]:
    """A schema's tables and views, then the session's temporary ones."""
    catalog = session.app.catalog
    if within and [part.lower() for part in within] == [GLOBAL_TEMP]:
        found: list[Name] = [(GLOBAL_TEMP, name) for name in sorted(catalog.global_views)]
    else:
        found = catalog.names_in(schema_commands.existing(session, within))
    found += [(name,) for name in sorted(session.catalog.temporary)]
    return [name for name in found if matches_pattern(name[-1], pattern)]


def view_names(session: Session, within: Name | None, pattern: str | None) -> list[Name]:
    return [n for n in names(session, within, pattern) if isinstance(session.catalog.get(n), StoredView)]


def _listing(column: str, found: list[Name]) -> LogicalPlan:
    schema = f"namespace STRING NOT NULL, {column} STRING NOT NULL, isTemporary BOOLEAN NOT NULL"
    return answer(schema, [("".join(name[-2:-1]), name[-1], len(name) < 3) for name in found])


def tables(session: Session, within: Name | None, pattern: str | None) -> LogicalPlan:
    return _listing("tableName", names(session, within, pattern))


def views(session: Session, within: Name | None, pattern: str | None) -> LogicalPlan:
    return _listing("viewName", view_names(session, within, pattern))


def schema_names(session: Session, within: Name | None, pattern: str | None) -> list[str]:
    catalog = (within or session.catalog.namespace)[0].lower()
    if catalog not in schema_commands.catalogs(session):
        schema_commands.existing(session, within)  # It may name a schema, which holds no others.
    return sorted(
        s[-1] for s in session.app.catalog.schemas if s[0] == catalog and matches_pattern(s[-1], pattern)
    )


def _column(name: str, values: list[str]) -> LogicalPlan:
    return answer(f"{name} STRING NOT NULL", [(value,) for value in values])


def schemas(session: Session, within: Name | None, pattern: str | None) -> LogicalPlan:
    return _column("namespace", schema_names(session, within, pattern))


def catalogs(session: Session, pattern: str | None) -> LogicalPlan:
    return _column("catalog", [c for c in schema_commands.catalogs(session) if matches_pattern(c, pattern)])


def current_schema(session: Session) -> LogicalPlan:
    return answer("catalog STRING NOT NULL, namespace STRING NOT NULL", [session.catalog.namespace])


def columns(session: Session, parts: Name) -> LogicalPlan:
    return _column("col_name", session.catalog.lookup_relation(parts).schema.names)


def properties_of(session: Session, parts: Name) -> dict[str, str]:
    entry = session.catalog.get(parts)
    return dict(sorted(entry.properties.items())) if isinstance(entry, Table) else {}


def properties(session: Session, parts: Name, key: str | None) -> LogicalPlan:
    found = properties_of(session, parts)
    missing = f"Table {'.'.join(session.catalog.get(parts).name)} does not have property: {key}"
    return answer(KEY_VALUE, found.items() if key is None else [(key, found.get(key, missing))])


def partition_names(session: Session, parts: Name) -> list[str]:
    table = partitioned(session, parts)
    values = {file.partition for file in table.log.latest().files} if table.log else table.partitions
    return sorted(partition_folder(table.partition_by, each).lstrip("/") for each in values)


def partitions(session: Session, parts: Name) -> LogicalPlan:
    return _column("partition", partition_names(session, parts))
