"""CREATE TABLE, INSERT and TRUNCATE, on top of the writers that the DataFrame API uses."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from simulator.catalog import writing
from simulator.catalog.catalog import Table
from simulator.catalog.reading import check_distinct_names, recover_partitions
from simulator.catalog.relation import versions_of
from simulator.errors import AnalysisException, NotSimulated, ParseException, TempTableAlreadyExistsException
from simulator.execution.query_execution import QueryExecution
from simulator.functions.literals import literal
from simulator.plan import types as t
from simulator.plan.expressions import Alias, Expression
from simulator.plan.logical import Aggregate, LogicalPlan
from simulator.plan.relations import relations_in
from simulator.plan.unresolved import UnresolvedFunction, UnresolvedRelation
from simulator.sql.commands import views
from simulator.sql.names import Name, quoted

if TYPE_CHECKING:
    from simulator.execution.session import Session

type CreateMode = Literal["error", "ignore", "overwrite", "replace"]  # "replace" needs the table to exist.

CLUSTERING = "clusteringColumns"
# Table properties that would change what a later statement does.
_NOT_SIMULATED = ("delta.appendonly", "delta.constraints.", "delta.enabletypewidening")


class TableSpec(Struct):
    columns: list[t.StructField] = []
    format: str | None = None
    partition_by: list[str] = []
    cluster_by: list[str] = []
    options: dict[str, str] = {}  # By lower-case name. LOCATION is `path`.
    comment: str | None = None
    properties: dict[str, str] = {}

    def check(self, columns: Sequence[str]) -> None:
        check_properties(self.properties)
        if self.cluster_by and self.partition_by:
            condition = "SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED"
            raise ParseException(
                condition, "A table is clustered or partitioned, not both.", sqlstate="42908"
            )
        for name in self.cluster_by:
            if columns and name.lower() not in map(str.lower, columns):
                raise AnalysisException(
                    "COLUMN_NOT_FOUND", f"There is no `{name}` to cluster by.", sqlstate="42703"
                )

    def describe(self, table: Table) -> None:
        """Clustering is only noted: it moves rows between files at OPTIMIZE, and changes no result."""
        table.comment, table.properties = self.comment, dict(self.properties)
        if self.cluster_by:
            table.properties[CLUSTERING] = json.dumps(
                [[name] for name in self.cluster_by], separators=(",", ":")
            )


def check_properties(properties: Mapping[str, str]) -> None:
    for key, value in properties.items():
        if key.lower().startswith(_NOT_SIMULATED) and value.lower() != "false":
            raise NotSimulated(f"the table property {key}")


def stored_column(column: t.StructField) -> t.StructField:
    """VARCHAR(n) reads as STRING."""
    if isinstance(column.dataType, t.CharType):
        raise NotSimulated(f"the padding of the CHAR column `{column.name}`", "Use STRING or VARCHAR.")
    if isinstance(column.dataType, t.VarcharType):
        metadata = column.metadata | {"__CHAR_VARCHAR_TYPE_STRING": column.dataType.simpleString()}
        return t.StructField(column.name, t.STRING, column.nullable, metadata)
    return column


def unsupported(name: Name, operation: str) -> AnalysisException:
    return AnalysisException(
        "UNSUPPORTED_FEATURE.TABLE_OPERATION",
        f"{operation} needs a Delta table, and {quoted(name)} is not one.",
        hint="Create the table with USING delta.",
        sqlstate="0A000",
    )


def create(
    session: Session, parts: Name, spec: TableSpec, query: LogicalPlan | None, mode: CreateMode
) -> None:
    if len(parts) == 2 and parts[0].lower() == "delta" and "/" in parts[1]:
        raise NotSimulated("CREATE TABLE delta.`path`", "Give the table a name and a LOCATION.")
    name = session.catalog.qualify(parts)
    is_delta = (spec.format or session.catalog.default_format(name)) == "delta"
    if mode in ("overwrite", "replace") and not is_delta:
        raise unsupported(name, "REPLACE TABLE")
    if mode == "replace":
        session.catalog.get(name)
    _create(session, name, spec, query, mode)


def create_temporary(
    session: Session, parts: Name, spec: TableSpec, query: LogicalPlan | None, mode: CreateMode
) -> None:
    session.compute.require("temporary table")
    views.check_temporary_name(parts)
    if spec.format or spec.options:
        session.compute.require("temporary table format")
    name = (parts[0].lower(),)
    old = session.catalog.find(name) if name[0] in session.catalog.temporary else None
    if old and (mode == "error" or not isinstance(old, Table)):
        message = f"There is a temporary table or view {quoted(name)} already."
        raise TempTableAlreadyExistsException("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", message, sqlstate="42P07")
    if not (old and mode == "ignore"):
        sources = relations_in(session.analyze(query)) if query else []
        _create(session, name, spec, query, mode)
        session.app.stored_tables.note_filled(session, session.catalog.table(name), versions_of(sources))


def _create(
    session: Session, name: Name, spec: TableSpec, query: LogicalPlan | None, mode: CreateMode
) -> None:
    analyzed = session.analyze(query) if query else None
    spec.check(analyzed.schema.names if analyzed else [column.name for column in spec.columns])
    exists = name[0] in session.catalog.temporary if len(name) == 1 else session.catalog.find(name)
    if exists and mode == "ignore":
        return
    if exists and mode == "error":
        raise writing.table_exists_error(name)
    if analyzed:
        options = spec.options | ({"overwriteschema": "true"} if exists else {})
        save_mode: writing.SaveMode = "overwrite" if exists else "error"
        table = writing.save_table(
            session, analyzed, name, save_mode, spec.format, options, spec.partition_by, spec.properties
        )
    else:
        if not spec.columns and "path" not in spec.options:
            message = "A table needs a list of columns, a query, or a LOCATION that has files."
            raise AnalysisException("UNABLE_TO_INFER_SCHEMA", message, sqlstate="42KD9")
        check_distinct_names([column.name for column in spec.columns])
        schema = t.StructType(list(map(stored_column, spec.columns))) if spec.columns else None
        table = writing.create_table(session, name, schema, spec.format, spec.partition_by, spec.options)
    spec.describe(table)


def writable(session: Session, parts: Name) -> Table:
    table = session.catalog.table(parts)
    writing.check_writable(table)
    return table


def column_named(table: Table, name: str) -> t.StructField:
    for column in table.schema.fields:
        if column.name.lower() == name.lower():
            return column
    message = f"{quoted(table.name)} has no column `{name}`; its columns are {', '.join(table.schema.names)}."
    raise AnalysisException("UNRESOLVED_COLUMN.WITH_SUGGESTION", message, sqlstate="42703")


def insert(
    session: Session,
    parts: Name,
    query: LogicalPlan,
    overwrite: bool,
    partition: Mapping[str, Expression | None],
    columns: Sequence[str] | None,
    by_name: bool,
) -> None:
    table, analyzed = writable(session, parts), session.analyze(query)
    for name in partition:
        if name.lower() not in map(str.lower, table.partition_by):
            message = f"{quoted(table.name)} is not partitioned by `{name}`."
            raise AnalysisException("PARTITIONS_NOT_FOUND", message, sqlstate="428FT")
    names = analyzed.schema.names if by_name else columns and [column_named(table, c).name for c in columns]
    check_distinct_names(names or ())
    static = {name: value for name, value in partition.items() if value}
    writing.insert_into(session, analyzed, table, overwrite=overwrite, columns=names, partition=static)


def truncate(session: Session, parts: Name) -> None:
    table, app = writable(session, parts), session.app
    if table.log:
        table.log.commit("TRUNCATE", app.clock.wall_time(), removed=table.log.latest().files)
    elif not table.managed:
        message = f"{quoted(table.name)} is an external table, whose files are not Spark's to delete."
        raise AnalysisException("_LEGACY_ERROR_TEMP_1266", message)
    else:
        app.files.delete(table.location)
        app.files.make_folder(table.location)
    session.catalog.refresh_table(table)
    session.compute.on_write(table.location)


def count_rows(session: Session, parts: Name) -> None:
    count = Alias.new(UnresolvedFunction("count", (literal(1),)), "count")
    QueryExecution(session, session.analyze(Aggregate((), (count,), UnresolvedRelation(parts)))).collect(
        record=False
    )


def analyze(session: Session, parts: Name, scan: bool) -> None:
    """No plan changes: only the cost-based optimizer, which is off, would use the row count."""
    session.catalog.table(parts)
    if scan:
        count_rows(session, parts)


def partitioned(session: Session, parts: Name) -> Table:
    table = session.catalog.table(parts)
    if not table.partition_by:
        condition = "INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY"
        raise AnalysisException(condition, f"{quoted(table.name)} is not partitioned.", sqlstate="42601")
    return table


def repair(session: Session, parts: Name) -> None:
    table = partitioned(session, parts)
    recover_partitions(session, table)
    session.compute.on_write(table.location)
