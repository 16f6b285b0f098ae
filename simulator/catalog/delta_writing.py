"""Writes to Delta tables. Each adds files and then commits a version, so none is ever half done."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import polars as pl

from simulator.catalog import assignment
from simulator.catalog.catalog import Table
from simulator.catalog.delta import PHYSICAL_NAME, DataFile, DeltaLog, physical_name
from simulator.catalog.metadata import file_path_of, with_metadata
from simulator.catalog.reading import as_plan, relation_of_table
from simulator.catalog.relation import FileRelation
from simulator.catalog.store import resolve
from simulator.catalog.write_job import Destination, Write, overwrites_dynamically
from simulator.errors import AnalysisException, UnsupportedOperationException
from simulator.execution.query_execution import QueryExecution
from simulator.functions.evaluate import matching
from simulator.plan.analyzer import resolve_expression
from simulator.plan.conditions import predicate
from simulator.plan.expressions import TRUE, Alias, Expression
from simulator.plan.logical import Filter, LogicalPlan, Project, SubqueryAlias
from simulator.plan.types import StructField, StructType
from simulator.plan.unresolved import AnalysisBarrier

if TYPE_CHECKING:
    from simulator.execution.session import Session


def write(
    session: Session,
    query: LogicalPlan,
    to: Destination,
    *,
    overwrite: bool,
    within: Sequence[str | None] = (),
    replace_where: Expression | None = None,
    operation: str = "WRITE",
) -> None:
    """Append or overwrite, matching columns by name. `replace_where`, unresolved, narrows an overwrite."""
    log = session.app.catalog.delta_log(to.location)
    if overwrite and "replacewhere" in to.options:
        from simulator.sql.parser import parse_expression

        replace_where = parse_expression(to.options["replacewhere"])
    schema, partition_by = _layout_after(session, log, query.schema, to, overwrite)
    _check_names(schema, to.table)
    query = assignment.project_onto(session, schema, assignment.by_name(query), query)
    files = log.latest().files if log.exists and overwrite else ()
    removed = [file for file in files if file.partition[: len(within)] == tuple(within)]
    job = Write(
        session, query, to.partitioned_by(partition_by), "overwrite" if overwrite else "append", schema
    )
    job.run()
    kept: list[DataFile] = []
    if replace_where:
        if not matching(job.rows, resolve_expression(replace_where, job.query, session)).all():
            message = "Some of the rows to be written do not meet the replaceWhere condition."
            raise AnalysisException("DELTA_REPLACE_WHERE_MISMATCH", message, sqlstate="44000")
        if files:
            removed, kept = _cut_out(
                session, to.table or Table((), "delta", log.location, schema, log=log), replace_where
            )
    elif partition_by and overwrites_dynamically(session, to):
        written = job.partitions()
        removed = [file for file in removed if file.partition in written]
    added, now = kept + job.save_files(), session.app.clock.wall_time()
    log.commit(operation, now, added=added, removed=removed, schema=schema, partition_by=partition_by)
    job.finish()


def _check_names(schema: StructType, table: Table | None) -> None:
    if table and (table.kind != "table" or "delta.columnMapping.mode" in table.properties):
        return
    for name in map(physical_name, schema.fields):
        if not set(name).isdisjoint(" ,;{}()\n\t="):
            message = f"A Delta table cannot have a column called `{name}`. Give it a plain name with alias."
            raise AnalysisException("DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES", message, sqlstate="42K05")


def _layout_after(
    session: Session, log: DeltaLog, data: StructType, to: Destination, overwrite: bool
) -> tuple[StructType, tuple[str, ...]]:
    """Schema enforcement: a write changes the table's columns only if it says that it may."""
    if not log.exists or (overwrite and to.flag("overwriteschema")):
        return data.toNullable(), to.partition_by
    current = log.latest()
    if to.partition_by and to.partition_by != current.partition_by:
        message = f"The table is partitioned by {list(current.partition_by)}, not by {list(to.partition_by)}."
        raise AnalysisException("DELTA_METADATA_MISMATCH", message, sqlstate="42KDG")
    merged = assignment.merge_schemas(current.schema, data)
    may_merge = to.flag("mergeschema") or session.conf.flag("spark.databricks.delta.schema.autoMerge.enabled")
    if merged != current.schema and not may_merge:
        raise AnalysisException(
            "DELTA_METADATA_MISMATCH",
            f"The table is {current.schema.simpleString()}, and the data is {data.simpleString()}.",
            hint='Add columns with .option("mergeSchema", "true"), or replace them with "overwriteSchema".',
            sqlstate="42KDG",
        )
    return _with_physical_names(log, merged, current.schema.names), current.partition_by


def _with_physical_names(log: DeltaLog, schema: StructType, known: Sequence[str]) -> StructType:
    """A new column must not find the values of a dropped or renamed one in the old files."""
    used = {physical_name(field).lower() for commit in log.history() for field in commit.schema.fields}
    return StructType(
        [
            field
            if field.name in known or PHYSICAL_NAME in field.metadata or field.name.lower() not in used
            else StructField(
                field.name, field.dataType, field.nullable, {PHYSICAL_NAME: f"col-{log.store.new_id()}"}
            )
            for field in schema.fields
        ]
    )


def log_of(table: Table, operation: str) -> DeltaLog:
    if table.log is None:
        raise UnsupportedOperationException(
            "UNSUPPORTED_FEATURE.TABLE_OPERATION",
            f"{operation} needs a Delta table, and {table.full_name} is {table.format}.",
            hint='Create the table with USING delta, or .format("delta").',
            sqlstate="0A000",
        )
    return table.log


def files_with(
    session: Session, table: Table, select: Callable[[LogicalPlan], LogicalPlan], also: Sequence[str] = ()
) -> tuple[FileRelation, pl.DataFrame]:
    """Delta's first pass: the table, cut down to the files that hold a row which `select` keeps.

    `select` gets a scan under the table's name, and may return an unresolved plan. The frame has a row for
    each that it kept: the file as `_0`, then the columns named in `also`.
    """
    relation = relation_of_table(session, table, {})
    scan = with_metadata(as_plan(relation))
    selected = session.analyze(select(AnalysisBarrier(SubqueryAlias(table.name, scan))))
    metadata = next(column for column in selected.output if column.expr_id == scan.output[-1].expr_id)
    others = [column for name in also for column in selected.output if column.name == name]
    paths = Project((Alias.new(file_path_of(session, metadata), "file"), *others), selected)
    found = QueryExecution(session, paths).collect(record=False)
    touched = set(map(resolve, found["_0"].drop_nulls().unique()))
    return relation.only([file for file in relation.index.files() if file.path in touched], object()), found


def rewrite(
    session: Session,
    table: Table,
    operation: str,
    touched: FileRelation,
    change: Callable[[LogicalPlan], LogicalPlan],
) -> None:
    """The second pass of UPDATE, DELETE and MERGE, and all of OPTIMIZE: replace whole files.

    `change` gets a scan of the touched files and gives the rows that replace theirs, in the table's columns.
    """
    log = log_of(table, operation)
    removed = touched.index.files()
    job = _rewritten(session, table, touched, operation, change)
    added = job.save_files()
    if added or removed:
        now = session.app.clock.wall_time()
        log.commit(operation, now, added=added, removed=removed, changes_data=operation != "OPTIMIZE")
    job.finish()


def _rewritten(
    session: Session,
    table: Table,
    touched: FileRelation,
    operation: str,
    change: Callable[[LogicalPlan], LogicalPlan],
) -> Write:
    query = session.analyze(change(AnalysisBarrier(SubqueryAlias(table.name, as_plan(touched)))))
    query = assignment.assign(
        session, table, assignment.by_position(table, query.output, table.schema.names), query
    )
    job = Write(
        session, query, Destination.of(table, {}, table.partition_by), operation.lower(), table.schema
    )
    job.run()
    return job


def _cut_out(session: Session, table: Table, condition: Expression) -> tuple[list[DataFile], list[DataFile]]:
    """The files with rows that meet the condition, and new files with their other rows."""
    touched, _ = files_with(session, table, lambda scan: Filter(condition, scan))

    def others(scan: LogicalPlan) -> LogicalPlan:
        met = predicate("<=>", resolve_expression(condition, session.analyze(scan), session), TRUE)
        return Filter(predicate("not", met), scan)

    removed = list(touched.index.files())
    return removed, _rewritten(session, table, touched, "DELETE", others).save_files() if removed else []


def change_schema(session: Session, table: Table, schema: StructType, operation: str) -> None:
    """ALTER TABLE. Make a renamed column with `renamed`, so that it keeps its values."""
    if table.log:
        old = table.schema
        names = {physical_name(field): field.name for field in schema.fields}
        partition_by = [names.get(physical_name(old[name]), name) for name in table.partition_by]
        schema = _with_physical_names(table.log, schema, old.names)
        table.log.commit(operation, session.app.clock.wall_time(), schema=schema, partition_by=partition_by)
    else:
        table.schema = StructType(sorted(schema.fields, key=lambda field: field.name in table.partition_by))
    session.catalog.refresh_table(table)
    session.compute.on_write(table.location)


def renamed(field: StructField, name: str) -> StructField:
    return StructField(
        name, field.dataType, field.nullable, {**field.metadata, PHYSICAL_NAME: physical_name(field)}
    )


def restore(session: Session, table: Table, version: int) -> None:
    """RESTORE TABLE: a new version with the files of an old one."""
    log = log_of(table, "RESTORE")
    old, current = log.at(version), log.latest()
    log.commit(
        "RESTORE",
        session.app.clock.wall_time(),
        added=[file for file in old.files if file not in current.files],
        removed=[file for file in current.files if file not in old.files],
        schema=old.schema,
        partition_by=old.partition_by,
    )
    session.compute.on_write(table.location)
