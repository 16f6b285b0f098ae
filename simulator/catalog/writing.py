"""The save modes, for paths and for tables. The DataFrame writer, SQL and streams all come here.

Every `query` is an analyzed plan, and every option's name is in lower case.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from simulator.catalog import assignment, delta_writing
from simulator.catalog.catalog import WAREHOUSE, Table
from simulator.catalog.formats import format_class
from simulator.catalog.listing import partition_folder
from simulator.catalog.reading import check_distinct_names, inferring_for, relation_of_paths
from simulator.catalog.store import qualified, resolve
from simulator.catalog.write_job import Destination, Write, overwrites_dynamically
from simulator.errors import AnalysisException
from simulator.functions.casts import cast
from simulator.functions.evaluate import fold
from simulator.plan.expressions import Expression
from simulator.plan.logical import LogicalPlan
from simulator.plan.relations import LogicalRelation
from simulator.plan.types import StringType, StructType
from simulator.sql.names import Name, quoted

if TYPE_CHECKING:
    from simulator.catalog.buckets import BucketSpec
    from simulator.execution.session import Session

type SaveMode = Literal["append", "overwrite", "error", "ignore"]


def write_files(
    session: Session,
    query: LogicalPlan,
    path: str,
    format: str,
    mode: SaveMode,
    options: Mapping[str, str],
    partition_by: Sequence[str] = (),
) -> None:
    """`df.write.save(path)`"""
    session.compute.check_path(path)
    if partition_by or format != "csv":  # Only a CSV file may repeat a name.
        partition_by = partition_columns(query.schema, partition_by)
    to = Destination(resolve(path), format, tuple(partition_by), options)
    is_delta = format == "delta"
    exists = session.app.catalog.delta_log(to.location).exists if is_delta else session.app.files.exists(path)
    if exists and mode == "error":
        raise AnalysisException(
            "DELTA_PATH_EXISTS" if is_delta else "PATH_ALREADY_EXISTS",
            f"{qualified(to.location)} already exists.",
            hint='Write with .mode("overwrite") or .mode("append").',
            sqlstate="42K04",
        )
    if not (exists and mode == "ignore"):
        _write(session, query, to, overwrite=mode == "overwrite")


def partition_columns(schema: StructType, wanted: Sequence[str]) -> tuple[str, ...]:
    """As the schema spells them."""
    check_distinct_names(schema.names)
    check_distinct_names(wanted)
    names = {name.lower(): name for name in schema.names}
    for name in wanted:
        if name.lower() not in names:
            message = f"The partition column `{name}` is not one of {', '.join(schema.names)}."
            raise AnalysisException("_LEGACY_ERROR_TEMP_1155", message)
        if (data_type := schema[names[name.lower()]].dataType).parts():
            message = f"A folder cannot be named after `{name}`, which is {data_type.sql}."
            raise AnalysisException("INVALID_PARTITION_COLUMN_DATA_TYPE", message, sqlstate="0A000")
    if wanted and len(wanted) == len(names):
        message = "If every column is a partition column, nothing is left for the files."
        raise AnalysisException("ALL_PARTITION_COLUMNS_NOT_ALLOWED", message, sqlstate="KD005")
    return tuple(names[name.lower()] for name in wanted)


def _write(
    session: Session,
    query: LogicalPlan,
    to: Destination,
    *,
    overwrite: bool,
    within: Sequence[str | None] = (),
) -> None:
    """`within` is the values of the first partition columns, if only that folder is to be overwritten."""
    if to.format == "delta":
        delta_writing.write(session, query, to, overwrite=overwrite)
        return
    # A new table's partition columns are last, and its query's need not be.
    schema = StructType([to.table.schema[name] for name in query.schema.names]) if to.table else None
    store, write = (
        session.app.files,
        Write(session, query, to, "overwrite" if overwrite else "append", schema),
    )
    dynamic = bool(to.partition_by) and overwrites_dynamically(session, to)
    replaced: set[tuple[str | None, ...]] = {tuple(within)} if overwrite and not dynamic else set()

    def clear() -> None:
        for values in replaced:
            store.delete(to.location + partition_folder(to.partition_by[: len(values)], values))

    # Spark deletes before it runs the query. A query that reads the same folder fails, and the data is gone.
    clear()
    write.run()
    if overwrite and dynamic:
        replaced = write.partitions()
        clear()
    write.save_files()
    write.save_file(f"{to.location}/_SUCCESS", b"")
    write.finish()


def new_table(
    session: Session,
    name: Name,
    schema: StructType,
    format: str | None = None,
    partition_by: Sequence[str] = (),
    options: Mapping[str, str] | None = None,
) -> Table:
    """A table that is not yet in the catalog. A name of one part makes it temporary, and `path` external."""
    app, options = session.app, dict(options or {})
    if len(name) > 1:
        app.catalog.check_schema(name[:-1])
    format = format or session.catalog.default_format(name)
    format_class(format)
    partition_by = partition_columns(schema, partition_by)
    if path := options.pop("path", None):
        session.compute.check_path(path)
    folder = name if len(name) > 1 else (app.files.new_id(), *name)
    location = resolve(path or "/".join([WAREHOUSE, *folder]))
    if format == "delta":
        table = Table(name, format, location, schema, log=app.catalog.delta_log(location))
    else:
        fields = [field for field in schema.fields if field.name not in partition_by]
        schema = StructType([*fields, *(schema[column] for column in partition_by)])
        table = Table(name, format, location, schema.toNullable(), partition_by, options)
    if len(name) == 1:
        table.kind = "temporary table"
    return table


def create_table(
    session: Session,
    name: Name,
    schema: StructType | None,
    format: str | None = None,
    partition_by: Sequence[str] = (),
    options: Mapping[str, str] | None = None,
) -> Table:
    """CREATE TABLE with no query, replacing any table of that name. With no schema, the files give one."""
    if schema is None:
        read_options = {key: value for key, value in (options or {}).items() if key != "path"}
        paths = [options["path"]] if options and "path" in options else []
        with inferring_for(session, "CreateDataSourceTableCommand"):
            found = relation_of_paths(
                session, format or session.compute.default_format, paths, None, read_options
            )
        schema, format, partition_by = found.schema, found.format_name, found.partition_columns
    table = new_table(session, name, schema, format, partition_by, options)
    old = _existing(session, name)
    if old and not (old.log and old.location == table.location):
        session.catalog.drop(old)
    if table.log and (old or not table.log.exists):
        removed = table.log.latest().files if table.log.exists else ()
        operation, columns = (
            "CREATE OR REPLACE TABLE" if old else "CREATE TABLE",
            partition_columns(schema, partition_by),
        )
        table.log.commit(
            operation, session.app.clock.wall_time(), removed=removed, schema=schema, partition_by=columns
        )
        session.compute.on_write(table.location)
    session.app.files.make_folder(table.location)
    session.catalog.put(table)
    return table


def _existing(session: Session, name: Name) -> Table | None:
    return session.catalog.table(name) if _is_taken(session, name) else None


def _is_taken(session: Session, name: Name) -> bool:
    """A temporary table hides a permanent one of the same name, and never replaces it."""
    return name[0] in session.catalog.temporary if len(name) == 1 else session.catalog.find(name) is not None


def check_writable(table: Table) -> None:
    if table.kind == "materialized view":
        message = f"{quoted(table.name)} is a materialized view, which only a refresh can change."
        raise AnalysisException("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", message, sqlstate="42809")


def table_exists_error(name: Name) -> AnalysisException:
    return AnalysisException(
        "TABLE_OR_VIEW_ALREADY_EXISTS",
        f"{quoted(name)} already exists.",
        hint='Drop it first, replace it, or write with .mode("overwrite") or .mode("append").',
        sqlstate="42P07",
    )


def save_table(
    session: Session,
    query: LogicalPlan,
    name: Name,
    mode: SaveMode,
    format: str | None = None,
    options: Mapping[str, str] | None = None,
    partition_by: Sequence[str] = (),
    properties: Mapping[str, str] | None = None,
    buckets: BucketSpec | None = None,
) -> Table:
    """`saveAsTable` and CREATE TABLE AS SELECT. The name is a full one, or of one part for a temporary table.

    To replace a Delta table's schema too, as CREATE OR REPLACE does, pass the option `overwriteschema`.
    """
    options = dict(options or {})
    if mode == "error" and _is_taken(session, name):
        raise table_exists_error(name)
    old = _existing(session, name)
    if old and mode == "ignore":
        return old
    if buckets:
        buckets = buckets.checked(query.schema.names, partition_columns(query.schema, partition_by))
        if (old and old.log) or (format or session.catalog.default_format(name)) == "delta":
            message, hint = "A Delta table cannot be bucketed.", "Leave out bucketBy."
            raise AnalysisException("DELTA_OPERATION_NOT_ALLOWED", message, hint=hint, sqlstate="0AKDC")
    if old and (old.log or mode == "append"):
        check_writable(old)
        old.properties |= properties or {}
        _check_same_layout(old, format, buckets)
        if not old.log:
            query = _align_for_append(session, query, old, partition_by)
        to = Destination.of(old, options, partition_columns(query.schema, partition_by))
        _write(session, query, to, overwrite=mode == "overwrite")
        return old

    table = new_table(session, name, query.schema, format, partition_by, options)
    table.properties |= properties or {}
    table.buckets = buckets
    if old:
        _refuse_overwriting_input(query, old)
        # The table's caches outlive this: they are emptied, and fill again from the new files.
        session.catalog.drop(old, uncache=False)
    elif mode == "error" and not table.managed and _has_files(session, table.location):
        message = f"A table cannot be created from a query in {table.location}, which has files."
        raise AnalysisException("_LEGACY_ERROR_TEMP_1241", message)
    to = Destination(
        table.location, table.format, partition_columns(query.schema, partition_by), options, table
    )
    _write(session, query, to, overwrite=mode != "append")
    session.catalog.put(table)
    return table


def _has_files(session: Session, location: str) -> bool:
    found = session.app.files.status(location)
    return found is not None and (not found.is_dir or bool(session.app.files.list_folder(location)))


def _align_for_append(
    session: Session, query: LogicalPlan, table: Table, partition_by: Sequence[str]
) -> LogicalPlan:
    values, names = assignment.by_name(query), table.schema.names
    if len(query.output) != len(names):
        message = f"{table.full_name} has {len(names)} columns, and the data has {len(query.output)}."
        raise AnalysisException("_LEGACY_ERROR_TEMP_1161", message)
    for name in names:
        if name.lower() not in values:
            raise AnalysisException(
                "_LEGACY_ERROR_TEMP_1162", f"The data lacks `{name}` of {table.full_name}."
            )
    if [name.lower() for name in partition_by] != [name.lower() for name in table.partition_by]:
        message = f"The table is partitioned by {list(table.partition_by)}, not by {list(partition_by)}."
        raise AnalysisException("_LEGACY_ERROR_TEMP_1163", message, hint="Repeat the table's partitionBy.")
    return assignment.assign(session, table, values, query)


def _refuse_overwriting_input(query: LogicalPlan, table: Table) -> None:
    if any(table.location in scan.relation.root_paths for scan in query.collect(LogicalRelation)):
        raise AnalysisException(
            "UNSUPPORTED_OVERWRITE.TABLE",
            f"{quoted(table.name)} cannot be overwritten by a query that reads it.",
            hint="Cut the lineage with a checkpoint first, or write to another table. A cache is not enough.",
            sqlstate="42902",
        )


def insert_into(
    session: Session,
    query: LogicalPlan,
    table: Table,
    *,
    overwrite: bool = False,
    columns: Sequence[str] | None = None,
    partition: Mapping[str, Expression] | None = None,
    options: Mapping[str, str] | None = None,
) -> None:
    """INSERT, by position. `columns` is its column list (for BY NAME, the query's own names).

    `partition` has the resolved constants of `PARTITION (day = '2026-01-01')`.
    """
    check_writable(table)
    static = {name.lower(): value for name, value in (partition or {}).items()}
    names = (
        [name for name in table.schema.names if name.lower() not in static] if columns is None else columns
    )
    values = assignment.by_position(table, query.output, names) | static
    settings, to = session.conf.settings, Destination.of(table, options or {})
    for field in table.schema.fields:
        if field.name.lower() in static:
            values[field.name.lower()] = fold(cast(static[field.name.lower()], field.dataType, settings))
    query = assignment.assign(session, table, values, query)
    within = [
        fold(cast(values[name.lower()], StringType(), settings)).value
        for name in table.partition_by
        if name.lower() in static
    ]
    if table.log:
        delta_writing.write(session, query, to, overwrite=overwrite, within=within)
        return
    if overwrite and not (table.partition_by and overwrites_dynamically(session, to)):
        _refuse_overwriting_input(query, table)
    _write(session, query, to, overwrite=overwrite, within=within)


def _check_same_layout(table: Table, format: str | None, buckets: BucketSpec | None) -> None:
    if format and format != table.format:
        message = f"{table.full_name} is a {table.format} table, and the write asks for {format}."
        raise AnalysisException("_LEGACY_ERROR_TEMP_1159", message)
    if buckets != table.buckets:
        message = f"{table.full_name} is not bucketed as the write asks."
        raise AnalysisException("_LEGACY_ERROR_TEMP_1164", message, hint="Repeat the table's bucketBy.")
