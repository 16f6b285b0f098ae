"""ALTER TABLE. No file is rewritten: old files simply lack a new column."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from simulator.catalog.catalog import Table
from simulator.catalog.delta_writing import change_schema, renamed
from simulator.catalog.listing import partition_folder
from simulator.catalog.reading import check_distinct_names
from simulator.catalog.writing import table_exists_error
from simulator.errors import AnalysisException
from simulator.functions.evaluate import fold
from simulator.pipelines.refusals import invalid_alter
from simulator.plan.analyzer import resolve_expression
from simulator.plan.expressions import Cast, Expression
from simulator.plan.relations import OneRowRelation
from simulator.plan.types import STRING, StructField, StructType
from simulator.plan.unresolved import UnresolvedRelation
from simulator.sql.commands.caching import cache_table
from simulator.sql.commands.tables import check_properties, column_named, stored_column, unsupported
from simulator.sql.names import Name

if TYPE_CHECKING:
    from simulator.execution.session import Session


def _alterable(session: Session, parts: Name, needs_delta: str | None = None) -> Table:
    table = session.catalog.table(parts)
    if table.kind in ("materialized view", "streaming table"):
        raise invalid_alter(table.kind)
    if needs_delta and not table.log:
        raise unsupported(table.name, needs_delta)
    return table


def _uncache(session: Session, table: Table) -> None:
    session.compute.on_drop(session.catalog.lookup_relation(table.name), is_view=False)


def _set_columns(session: Session, table: Table, columns: list[StructField], operation: str) -> None:
    check_distinct_names([column.name for column in columns])
    _uncache(session, table)
    change_schema(session, table, StructType(columns), operation)


def add_columns(session: Session, parts: Name, columns: Sequence[StructField]) -> None:
    table = _alterable(session, parts)
    if not all(column.nullable for column in columns):
        raise AnalysisException(
            None, "A new column cannot be NOT NULL: the rows that exist have no value for it."
        )
    _set_columns(session, table, [*table.schema.fields, *map(stored_column, columns)], "ADD COLUMNS")


def drop_columns(session: Session, parts: Name, columns: Sequence[str], if_exists: bool) -> None:
    table = _alterable(session, parts, "DROP COLUMN")
    dropped = {(name if if_exists else column_named(table, name).name).lower() for name in columns}
    kept = [column for column in table.schema.fields if column.name.lower() not in dropped]
    if dropped & {name.lower() for name in table.partition_by} or not kept:
        message = "Neither a partition column nor a table's last column can be dropped."
        raise AnalysisException("DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN", message, sqlstate="0AKDC")
    _set_columns(session, table, kept, "DROP COLUMNS")


def rename_column(session: Session, parts: Name, old: str, new: str) -> None:
    table = _alterable(session, parts, "RENAME COLUMN")
    target = column_named(table, old)
    columns = [renamed(column, new) if column == target else column for column in table.schema.fields]
    _set_columns(session, table, columns, "RENAME COLUMN")


def comment_column(session: Session, parts: Name, name: str, text: str) -> None:
    table = _alterable(session, parts)
    old = column_named(table, name)
    new = StructField(old.name, old.dataType, old.nullable, old.metadata | {"comment": text})
    columns = [new if column == old else column for column in table.schema.fields]
    change_schema(session, table, StructType(columns), "CHANGE COLUMN")


def rename(session: Session, parts: Name, to: Name) -> None:
    table, catalog = _alterable(session, parts), session.app.catalog
    if len(table.name) < 3:
        raise unsupported(table.name, "RENAME TO")
    name = session.catalog.qualify(to) if len(to) > 1 else (*table.name[:-1], to[0].lower())
    catalog.check_schema(name[:-1])
    if session.catalog.find(name):
        raise table_exists_error(name)
    level = session.compute.storage_level(session.dataset(UnresolvedRelation(parts), "table"))
    _uncache(session, table)
    session.catalog.rename(table, name)
    if level.stores_anything:  # The cache follows the table, but starts empty.
        cache_table(session, name, level)


def set_properties(session: Session, parts: Name, properties: Mapping[str, str]) -> None:
    check_properties(properties)
    table = _alterable(session, parts)
    _commit_properties(session, table, table.properties | dict(properties), "SET TBLPROPERTIES")


def unset_properties(session: Session, parts: Name, keys: Sequence[str]) -> None:
    table = _alterable(session, parts)
    kept = {key: value for key, value in table.properties.items() if key not in keys}
    _commit_properties(session, table, kept, "UNSET TBLPROPERTIES")


def comment(session: Session, parts: Name, text: str | None) -> None:
    table = session.catalog.table(parts)
    table.comment = text
    _commit_properties(session, table, table.properties, "SET TBLPROPERTIES")


def _commit_properties(session: Session, table: Table, properties: dict[str, str], operation: str) -> None:
    table.properties = properties
    if table.log:  # It changes no row, but it is a version.
        table.log.commit(operation, session.app.clock.wall_time())


def drop_partition(session: Session, parts: Name, values: Mapping[str, Expression], if_exists: bool) -> None:
    """An external table keeps the files."""
    table = _alterable(session, parts)
    names = [name.lower() for name in table.partition_by]
    if table.log or not values.keys() <= set(names):
        message = f"{table.full_name} has no partitions by {', '.join(values)} that can be dropped."
        condition = (
            "INVALID_PARTITION_OPERATION.PARTITION_MANAGEMENT_IS_UNSUPPORTED"
            if table.log
            else "PARTITIONS_NOT_FOUND"
        )
        raise AnalysisException(condition, message, sqlstate="42601" if table.log else "428FT")
    wanted = {
        names.index(name): fold(resolve_expression(Cast(value, STRING), OneRowRelation(()), session)).value
        for name, value in values.items()
    }
    dropped = {
        folder for folder in table.partitions if all(folder[at] == text for at, text in wanted.items())
    }
    if not (dropped or if_exists):
        raise AnalysisException(
            "PARTITIONS_NOT_FOUND", f"{table.full_name} has no such partition.", sqlstate="428FT"
        )
    table.partitions -= dropped
    for folder in dropped if table.managed else ():
        session.app.files.delete(table.location + partition_folder(table.partition_by, folder))
    session.catalog.refresh_table(table)
    session.compute.on_write(table.location)
