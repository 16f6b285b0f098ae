"""From paths or a table to a relation: list the files, then settle the schema. Spark: DataSource."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from simulator.catalog.catalog import Table
from simulator.catalog.delta import DataFile, DeltaLog
from simulator.catalog.formats import format_class
from simulator.catalog.listing import has_wildcards, list_files, matching_paths, partition_type
from simulator.catalog.relation import CatalogFileIndex, DeltaFileIndex, FileIndex, FileRelation
from simulator.catalog.store import resolve
from simulator.errors import AnalysisException, IllegalArgumentException, NotSimulated
from simulator.plan.relations import LogicalRelation, output_of
from simulator.plan.types import StructField, StructType
from simulator.trace.model import PlanNode, Query

if TYPE_CHECKING:
    from simulator.execution.session import Session


def as_plan(relation: FileRelation) -> LogicalRelation:
    return LogicalRelation(output_of(relation.schema), relation)


def check_distinct_names(names: Sequence[str]) -> None:
    seen = set()
    for name in map(str.lower, names):
        if name in seen:
            message = f"Two columns are called `{name}`. Rename or drop one of them."
            raise AnalysisException("COLUMN_ALREADY_EXISTS", message, sqlstate="42711")
        seen.add(name)


def relation_of_paths(
    session: Session,
    format: str,
    paths: Sequence[str],
    schema: StructType | None,
    options: Mapping[str, str],
    *,
    watching: bool = False,
) -> FileRelation:
    """What `spark.read` does. Without a schema, this runs the jobs that infer one.

    A stream is `watching`: it matches its wildcards anew each time, and nothing need match yet.
    """
    store = session.app.files
    file_format = format_class(format)(options, session.conf.settings)
    file_format.check_options(writing=False)
    for path in paths:
        session.compute.check_path(path)
    watching = watching and any(map(has_wildcards, paths))

    def find_roots() -> list[str]:
        return [root for path in paths for root in matching_paths(store, path, required=not watching)]

    roots = find_roots()
    if format == "delta":
        return _delta_relation(session, roots, schema, options)
    _refuse_time_travel(options)

    partition_columns, files = list_files(store, roots, options)
    if schema is None:
        schema = file_format.infer_schema(session, files)
    if schema is None:
        message = f"There is no {file_format.label} file to take a schema from. Give one with .schema(...)."
        raise AnalysisException("UNABLE_TO_INFER_SCHEMA", message, sqlstate="42KD9")
    check_distinct_names(schema.names)
    data = {field.name.lower(): field for field in schema.fields}
    partitions = [
        data.pop(name.lower(), StructField(name, partition_type({file.partition[i] for file in files})))
        for i, name in enumerate(partition_columns)
    ]
    file_format.check_types(list(data.values()))
    return FileRelation(
        FileIndex(lambda: list_files(store, find_roots() if watching else roots, options)[1], files),
        list(map(resolve, paths)) if watching else roots,
        format,
        StructType([*data.values(), *partitions]).toNullable(),
        [field.name for field in partitions],
        options,
    )


@contextmanager
def inferring_for(session: Session, command: str) -> Iterator[None]:
    """The jobs that infer a schema for a SQL command belong to that command's own query."""
    recorder, outer = session.recorder, session.recorder.query
    query = Query(
        next(session.app.query_ids), PlanNode(f"Execute {command}"), action=recorder.step.action or ""
    )
    position, recorder.query = len(recorder.step.queries), query
    try:
        yield
    finally:
        recorder.query = outer
        if query.job_ids:
            recorder.step.queries.insert(position, query)


def relation_of_table(session: Session, table: Table, options: Mapping[str, str]) -> FileRelation:
    options = {**table.options, **options}
    if table.log:
        format_class("delta")(options, session.conf.settings).check_options(writing=False)
        return relation_of_log(session, table.log, table.full_name, options)
    _refuse_time_travel(options)

    def files() -> list[DataFile]:
        found = list_files(session.app.files, [table.location], options)[1]
        if table.partition_by:
            return [file for file in found if file.partition in table.partitions]
        return [file for file in found if not file.partition]

    index = CatalogFileIndex(files) if table.partition_by else FileIndex(files)
    schema = table.schema.toNullable()
    return FileRelation(
        index,
        [table.location],
        table.format,
        schema,
        table.partition_by,
        options,
        table.full_name,
        buckets=table.buckets,
    )


def recover_partitions(session: Session, table: Table) -> None:
    """MSCK REPAIR TABLE: tell the catalog of the partition folders that are there now."""
    table.partitions = {
        file.partition for file in list_files(session.app.files, [resolve(table.location)], {})[1]
    }


def _refuse_time_travel(options: Mapping[str, str]) -> None:
    if "versionasof" in options or "timestampasof" in options:
        message = "Only a Delta table keeps its earlier versions."
        raise AnalysisException("UNSUPPORTED_FEATURE.TIME_TRAVEL", message, sqlstate="0A000")


def version_wanted(session: Session, log: DeltaLog, version: str | None, timestamp: str | None) -> int | None:
    try:
        if timestamp is None:
            return None if version is None else int(version)
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        raise IllegalArgumentException(
            None, f"{timestamp or version!r} names no version of a table."
        ) from None
    return log.version_at(moment.replace(tzinfo=moment.tzinfo or ZoneInfo(session.conf.settings.time_zone)))


def relation_of_log(
    session: Session, log: DeltaLog, name: str | None, options: Mapping[str, str]
) -> FileRelation:
    version = version_wanted(session, log, options.get("versionasof"), options.get("timestampasof"))
    commit = log.at(version)
    index = DeltaFileIndex(lambda: log.at(version).files if log.exists else commit.files)
    return FileRelation(index, [log.location], "delta", commit.schema, commit.partition_by, {}, name, version)


def _delta_relation(
    session: Session, roots: Sequence[str], schema: StructType | None, options: Mapping[str, str]
) -> FileRelation:
    if len(roots) != 1:
        raise AnalysisException("DELTA_MULTIPLE_LOAD_PATH", "A Delta read takes one path.", sqlstate="42KD3")
    if schema is not None:
        raise NotSimulated("a schema given to a Delta read, which has the table's own")
    return relation_of_log(session, session.app.catalog.delta_log(roots[0]), None, options)
