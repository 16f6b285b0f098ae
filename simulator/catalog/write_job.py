"""The job behind every write, and the part files that it leaves. Spark: V1Writes and FileFormatWriter."""

import posixpath
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from simulator.catalog.catalog import Table
from simulator.catalog.delta import DataFile, physical_name
from simulator.catalog.formats import format_class
from simulator.catalog.formats.base import flag
from simulator.catalog.listing import partition_folder
from simulator.catalog.store import FileStatus, FileStore, qualified
from simulator.errors import (
    AnalysisException,
    IllegalArgumentException,
    Py4JJavaError,
    SparkException,
    SparkRuntimeException,
)
from simulator.execution.chance import chances_of
from simulator.execution.outputs import Written
from simulator.execution.query_execution import QueryExecution
from simulator.execution.results import record_result
from simulator.functions.casts import cast
from simulator.functions.evaluate import evaluate
from simulator.functions.resolve import resolve_call
from simulator.plan.expressions import Alias, Expression, SortOrder
from simulator.plan.logical import LogicalPlan, Project, Sort
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.files import DataWritingCommandExec, WriteFilesExec
from simulator.plan.rows import PARTITION, bind, no_rows
from simulator.plan.slices import SLICE_ROWS, in_parallel, map_slices
from simulator.plan.types import StringType, StructField, StructType
from simulator.trace.events import DataWritten

if TYPE_CHECKING:
    from simulator.execution.session import Session


class Destination(Struct, frozen=True):
    location: str
    format: str
    partition_by: tuple[str, ...]
    options: Mapping[str, str]
    table: Table | None = None

    @classmethod
    def of(cls, table: Table, options: Mapping[str, str], partition_by: Sequence[str] = ()) -> Destination:
        own = {
            key: value
            for key, value in table.options.items()
            if key in format_class(table.format).write_options.split()
        }
        partition_by = partition_by if table.log else table.partition_by
        return cls(table.location, table.format, tuple(partition_by), {**own, **options}, table)

    def partitioned_by(self, columns: Sequence[str]) -> Destination:
        return replace(self, partition_by=tuple(columns))

    def flag(self, name: str) -> bool:
        return flag(self.options, name)


def overwrites_dynamically(session: Session, to: Destination) -> bool:
    """Whether an overwrite spares the partitions for which it has no rows."""
    default = session.conf.text("spark.sql.sources.partitionOverwriteMode")
    return to.options.get("partitionoverwritemode", default).lower() == "dynamic"


def run_into(session: Session, query: LogicalPlan, node: str) -> pl.DataFrame:
    """Run a query under a sink that writes no files."""
    execution = QueryExecution(session, query, wrap=lambda child: DataWritingCommandExec(node, "", child))
    with execution.running() as rdd:
        return session.cluster.run_job(rdd)


def discard(session: Session, query: LogicalPlan, mode: str) -> None:
    """The `noop` format: all the work of the query, and no file."""
    if mode not in ("append", "overwrite"):
        message = 'The noop format needs .mode("append") or .mode("overwrite").'
        raise AnalysisException("UNSUPPORTED_DATA_SOURCE_SAVE_MODE", message, sqlstate="0A000")
    run_into(session, query, f"{'AppendData' if mode == 'append' else 'OverwriteByExpression'} noop-table")


class _Run(NamedTuple):
    """Rows that follow each other and go to one file, unless maxRecordsPerFile cuts it."""

    task: int
    partition: tuple[str | None, ...]  # The folder's values.
    length: int
    bucket: int | None


class _PartFile(NamedTuple):
    path: str
    partition: tuple[str | None, ...]
    rows: slice


class Write:
    """Making one checks it. Then `run`, `save_files` and `finish`, with the save mode's own steps between."""

    def __init__(
        self,
        session: Session,
        query: LogicalPlan,
        to: Destination,
        mode: str,
        schema: StructType | None = None,
    ) -> None:
        self.session, self.query, self.to, self.mode = session, query, to, mode
        self.schema = query.schema.toNullable() if schema is None else schema
        self.rows, self.buckets = no_rows(query.output), to.table.buckets if to.table else None
        self.saved: dict[str, pl.DataFrame] = {}  # The rows in each file.
        options = {key: value for key, value in to.options.items() if key != "path"}
        if format_class(to.format).columnar:
            options.setdefault("compression", session.conf.text("spark.sql.parquet.compression.codec"))
        self.format = format_class(to.format)(options, session.conf.settings)
        self.format.check_options(writing=True)
        self.extension = self.format.extension
        self.stored = [at for at, field in enumerate(self.schema) if field.name not in to.partition_by]
        if not self.stored:
            message = "There are no columns to write."
            raise AnalysisException("EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", message, sqlstate="0A000")
        self.format.check_types([self.schema[at] for at in self.stored])
        most = options.get("maxrecordsperfile", session.conf.text("spark.sql.files.maxRecordsPerFile"))
        if not most.removeprefix("-").isdecimal():
            raise IllegalArgumentException(None, f"maxRecordsPerFile is a whole number, not {most!r}.")
        self.rows_per_file = max(int(most), 0)
        # Planning comes first, so that a query which cannot be planned deletes nothing.
        self.execution = QueryExecution(session, self._sorted_query(), wrap=self._command)
        self.execution.executed_plan  # noqa: B018

    def _sorted_query(self) -> LogicalPlan:
        """A task keeps one file open at a time, so its rows are sorted by their folder."""
        query, names, buckets = self.query, self.to.partition_by, self.buckets
        wanted = [column.expr_id for name in names for column in query.output if column.name == name]
        top = query
        while isinstance(top, Project):
            top = top.child
        order = [key.child.references for key in top.order] if isinstance(top, Sort) else []
        if not buckets and order[: len(wanted)] == [{column} for column in wanted]:
            return query
        columns = tuple(
            Alias.new(resolve_call("empty2null", [column], self.session.conf.settings), column.name)
            if column.expr_id in wanted and column.data_type == StringType()
            else column
            for column in query.output
        )
        query = query if columns == query.output else Project(columns, query)
        by_name = {column.name: column for column in query.output}
        keys: list[Expression] = [by_name[name] for name in names]
        if buckets:
            keys += [
                buckets.bucket_of(buckets.key_columns(query.output)),
                *(by_name[name] for name in buckets.sorted_by),
            ]
        return Sort(tuple(map(SortOrder, keys)), False, query)

    def _command(self, child: SparkPlan) -> SparkPlan:
        if self.mode == "stream":  # A file sink hands the query straight to the writer.
            return child
        command = (
            "WriteIntoDeltaCommand" if self.to.format == "delta" else "InsertIntoHadoopFsRelationCommand"
        )
        columns = ", ".join(self.schema.names)
        description = f"{qualified(self.to.location)}, {self.format.label}, {self.mode.title()}, [{columns}]"
        return DataWritingCommandExec(f"Execute {command}", description, WriteFilesExec(child))

    @contextmanager
    def _on_disk(self) -> Iterator[FileStore]:
        try:
            yield self.session.app.files
        except OSError as error:
            message = f"Could not write to {qualified(self.to.location)}: {error.strerror}."
            raise Py4JJavaError(SparkException("TASK_WRITE_FAILED", message, sqlstate="58030")) from None

    def run(self) -> None:
        with self._on_disk() as store:
            store.make_folder(self.to.location)  # A write that fails leaves it behind, empty.
        with self.execution.running() as rdd:
            self.rows = bind(self.session.cluster.run_job(rdd), self.query.output)
        for field, column in zip(self.schema, self.query.output, strict=True):
            self._check_constraints(field, self.rows[column.key])

    def _check_constraints(self, field: StructField, values: pl.Series) -> None:
        if not field.nullable and values.has_nulls():
            message = f"`{field.name}` is NOT NULL, and a row has no value for it."
            raise SparkRuntimeException("DELTA_NOT_NULL_CONSTRAINT_VIOLATED", message, sqlstate="23502")
        declared = re.fullmatch(
            r"(?:var)?char\((\d+)\)", field.metadata.get("__CHAR_VARCHAR_TYPE_STRING", "")
        )
        if declared and (values.str.strip_chars_end(" ").str.len_chars() > int(declared[1])).any():
            condition = (
                "DELTA_EXCEED_CHAR_VARCHAR_LIMIT" if self.to.format == "delta" else "EXCEED_LIMIT_LENGTH"
            )
            raise SparkRuntimeException(
                condition,
                f"A value is too long for `{field.name}`, which is {declared[0]}.",
                sqlstate="54006",
            )

    def _runs(self) -> Iterator[_Run]:
        columns = [
            column for name in self.to.partition_by for column in self.query.output if column.name == name
        ]
        rows, keys = self.rows, [PARTITION, *(column.key for column in columns)]
        if self.buckets:
            (bucket,) = evaluate(
                self.rows, [self.buckets.bucket_of(self.buckets.key_columns(self.query.output))]
            )
            rows, keys = rows.with_columns(bucket=bucket), [*keys, "bucket"]
        runs = rows.group_by(keys, maintain_order=True).len()
        texts = evaluate(runs, [cast(column, StringType(), self.session.conf.settings) for column in columns])
        numbers = runs["bucket"].to_list() if self.buckets else [None] * runs.height
        for task, length, number, *values in zip(runs[PARTITION], runs["len"], numbers, *texts, strict=True):
            yield _Run(task, tuple(value or None for value in values), length, number)

    def partitions(self) -> set[tuple[str | None, ...]]:
        return {run.partition for run in self._runs()}

    def save_files(self) -> list[DataFile]:
        fields = [StructField(physical_name(self.schema[at]), self.schema[at].dataType) for at in self.stored]
        schema, to = StructType(fields), self.to
        keys = [self.query.output[at].key for at in self.stored]

        def encode(rows: pl.DataFrame) -> pl.DataFrame:
            return self.format.encode([rows[key] for key in keys], schema)

        encoded = encode(self.rows) if self.format.columnar else pl.concat(map_slices(encode, self.rows))
        runs = list(self._runs())
        if not (to.partition_by or self.buckets or to.format == "delta" or (runs and runs[0].task == 0)):
            runs.insert(0, _Run(0, (), 0, None))  # The first task writes a file even if it has no rows.
        count = sum(-(-run.length // self.rows_per_file) for run in runs) if self.rows_per_file else len(runs)
        self.session.app.options.limits.check("partitions", count)

        parts = list(self._part_files(runs))

        def content_of(part: _PartFile) -> bytes:
            return self.format.to_bytes(encoded[part.rows], schema)

        contents = in_parallel(content_of, parts) if encoded.height > SLICE_ROWS else map(content_of, parts)
        files = [
            DataFile(self.save_file(part.path, content), part.partition)
            for part, content in zip(parts, contents, strict=True)
        ]
        self.saved |= {file.path: self.rows[part.rows] for file, part in zip(files, parts, strict=True)}
        if to.table:
            to.table.partitions |= {file.partition for file in files}
        return files

    def _part_files(self, runs: Sequence[_Run]) -> Iterator[_PartFile]:
        job, start = self.session.app.files.new_id(), 0
        for task, values, length, bucket in runs:
            folder = self.to.location + partition_folder(self.to.partition_by, values)
            infix = f"_{bucket:05}." if self.buckets else "." if values else "-"
            step = self.rows_per_file or length or 1
            for number, offset in enumerate(range(0, length or 1, step)):
                path = f"{folder}/part-{task:05}-{job}{infix}c{number:03}{self.extension}"
                yield _PartFile(path, values, slice(start + offset, start + min(offset + step, length)))
            start += length

    def save_file(self, path: str, content: bytes) -> FileStatus:
        with self._on_disk() as store:
            # On a local disk, Hadoop puts a checksum of each 512 bytes beside the file.
            if store.is_real(path):
                view, (folder, name) = memoryview(content), posixpath.split(path)
                sums = b"".join(
                    [zlib.crc32(view[at : at + 512]).to_bytes(4) for at in range(0, len(view), 512)]
                )
                store.write(f"{folder}/.{name}.crc", b"crc\0" + (512).to_bytes(4) + sums)
            return store.write(path, content)

    def finish(self) -> None:
        """Tell the trace, and this compute's caches. Another cluster's caches never hear of it."""
        session, table = self.session, self.to.table
        target = table.full_name if table else self.to.location
        session.recorder.emit(DataWritten(target, table is not None, self.mode, self.rows.height))
        short = target.removeprefix(f"{session.compute.default_catalog}.default.")
        positional = (self.rows[column.key].alias(f"_{i}") for i, column in enumerate(self.query.output))
        rows = self.rows.select(PARTITION, *positional)  # One column may be written twice.
        result = record_result(session, f"table {short}" if table else f"path {target}", rows, self.query)
        chances = chances_of(self.query, self.rows.height)
        session.app.outputs.note(Written(self.to, self.query.output, self.saved, result, chances))
        if table:
            session.catalog.refresh_table(table)
        session.compute.on_write(self.to.location)
