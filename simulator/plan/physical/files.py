"""Reading and writing files. Spark: FileSourceStrategy, FileSourceScanExec and WriteFilesExec."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property, partial
from operator import call
from threading import Lock
from typing import TYPE_CHECKING

import polars as pl

from simulator.catalog.buckets import BucketSpec, bucket_in_name
from simulator.catalog.delta import DataFile
from simulator.catalog.formats import format_class
from simulator.catalog.formats.base import FileFormat, ReadRequest, computed, flag, read_failure
from simulator.catalog.listing import partition_folder
from simulator.catalog.metadata import METADATA, metadata_of
from simulator.catalog.packing import Piece, pack
from simulator.catalog.relation import CatalogFileIndex, FileIndex, FileRelation
from simulator.catalog.source_filters import source_filter
from simulator.catalog.store import qualified
from simulator.cluster.rdd import RDD, Batch, Flow, Transform, source_rdd, then
from simulator.cluster.tasks import Attempt, TaskSet
from simulator.errors import AnalysisException
from simulator.functions.casts import cast
from simulator.functions.evaluate import matching
from simulator.functions.values import from_python
from simulator.options import current_limits
from simulator.plan.compound import PythonUDF
from simulator.plan.conditions import conjoin, implied
from simulator.plan.expressions import TRUE, Attribute, Expression, Settings, references_of
from simulator.plan.partitioning import HashPartitioning, Partitioning, UnknownPartitioning
from simulator.plan.physical.base import ScalarSubquery, SparkPlan, UnaryExec, listed
from simulator.plan.relations import LogicalRelation
from simulator.plan.rows import PARTITION, no_rows
from simulator.plan.slices import in_parallel
from simulator.plan.types import StringType, StructField, StructType
from simulator.trace.model import Notice

if TYPE_CHECKING:
    from simulator.execution.session import Session

_COUNTING = Lock()  # The batches of one task are read on several threads.


def plan_file_scan(
    relation: LogicalRelation, columns: Sequence[Attribute], filters: Sequence[Expression], session: Session
) -> tuple[SparkPlan, list[Expression]]:
    """The scan, and the filters that must run above it: all but those that whole folders can answer."""
    source = relation.relation
    in_folders = [column for column in relation.output if column.name in source.partition_columns]
    folder_ids = references_of(in_folders)
    simple = [f for f in filters if f.deterministic and f.references and not f.contains(PythonUDF)]
    partition_filters = tuple(filter(None, (implied(f, folder_ids) for f in simple)))
    remaining = [f for f in filters if f not in partition_filters]
    needed = references_of([*columns, *remaining]) - folder_ids
    in_files = [column for column in relation.output if column.expr_id in needed]
    if source.format_name in ("csv", "json") and [column.name for column in in_files] == [
        source.options.get("columnnameofcorruptrecord", "_corrupt_record")
    ]:
        raise AnalysisException(
            "UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN",
            "A query that reads no other column parses nothing, so it would find no corrupt record.",
            hint="Cache or save the parsed rows, and query those.",
            sqlstate="0A000",
        )
    data_filters = tuple(filter(None, (implied(f, references_of(in_files)) for f in simple)))
    types = {c.expr_id: c.data_type for c in columns if format_class(source.format_name).columnar}
    stored = {field.name for field in source.data_fields}
    fields = tuple(
        StructField(c.name, types.get(c.expr_id, c.data_type)) for c in in_files if c.name in stored
    )
    scan = FileSourceScanExec(
        (*in_files, *in_folders), source, partition_filters, data_filters, session.conf.settings, fields
    )
    return scan, remaining


def scan_now(relation: LogicalRelation, session: Session) -> pl.DataFrame:
    """All its rows, read for cachelab's own purposes: no job shows."""
    rdd = plan_file_scan(relation, relation.output, [], session)[0].execute(session)
    return rdd.rows(Attempt(range(rdd.num_partitions)).tasks())


class FileSourceScanExec(SparkPlan, frozen=True):
    output: tuple[Attribute, ...]
    relation: FileRelation
    partition_filters: tuple[Expression, ...]
    data_filters: tuple[Expression, ...]
    settings: Settings
    read_fields: tuple[StructField, ...]  # As Spark reads them, with only the nested fields that are used.
    ignores_buckets: bool = False

    def meaning(self) -> tuple[Hashable, ...]:
        return *super().meaning(), tuple(column.name for column in self.output)

    @property
    def reads_partitioned_files(self) -> bool:
        return bool(self.relation.partition_columns)

    @property
    def _bucket_keys(self) -> tuple[Attribute, ...]:
        """None are of use unless all are read."""
        buckets = self.relation.buckets
        keys = buckets.key_columns(self.output) if buckets else ()
        return keys if buckets and len(keys) == len(buckets.keys) else ()

    @property
    def is_bucketed(self) -> bool:
        return bool(self._bucket_keys) and not self.ignores_buckets

    @cached_property
    def partitioning(self) -> Partitioning:
        if self.relation.buckets and self.is_bucketed:
            return HashPartitioning(self._bucket_keys, self.relation.buckets.count)
        return UnknownPartitioning(0)

    def _selected_buckets(self, buckets: BucketSpec) -> set[int]:
        return buckets.matching(conjoin(self.data_filters) or TRUE)

    def _partitions(self, session: Session, file_format: FileFormat) -> list[list[Piece]]:
        if not (buckets := self.relation.buckets):
            return pack(session, self.selected_files, file_format)
        selected = self._selected_buckets(buckets)
        files = [file for file in self.selected_files if bucket_in_name(file.path) in selected]
        if not self.is_bucketed:
            return pack(session, files, file_format)
        partitions: list[list[Piece]] = [[] for _ in range(buckets.count)]
        for file in files:
            partitions[bucket_in_name(file.path)].append(Piece(file, 0, file.status.size))
        return partitions

    @property
    def columnar(self) -> bool:
        return format_class(self.relation.format_name).columnar and len(self.output) <= 100

    @cached_property
    def _data_columns(self) -> list[Attribute]:
        names = {field.name for field in self.relation.data_fields}
        return [column for column in self.output if column.name in names]

    def _partition_values(self, files: Sequence[DataFile]) -> dict[str, pl.Series]:
        """One row for each file."""
        values = {}
        for column in self.output:
            if column.name in self.relation.partition_columns:
                at = self.relation.partition_columns.index(column.name)
                texts = pl.Series([file.partition[at] for file in files], dtype=pl.String)
                as_declared = partial(cast, data_type=column.data_type, settings=self.settings)
                values[column.key] = computed(texts, StringType(), as_declared)
        return values

    @cached_property
    def selected_files(self) -> Sequence[DataFile]:
        """Fixed from here on: a task fails if one of them has gone by the time that it runs."""
        files = self.relation.index.files()
        # One that waits for a subquery prunes only the copy of this scan that runs.
        for condition in (each for each in self.partition_filters if not each.contains(ScalarSubquery)):
            numbers = pl.zeros(len(files), pl.UInt32, eager=True)
            kept = matching(pl.DataFrame({PARTITION: numbers, **self._partition_values(files)}), condition)
            files = tuple(file for file, keep in zip(files, kept, strict=True) if keep)
        return files

    def make_rdd(self, session: Session) -> RDD:
        store, fields = session.app.files, self.relation.data_fields
        file_format = self.relation.file_format(self.settings)
        partitions = self._partitions(session, file_format)
        if file_format.columnar and not all(piece.is_whole for pieces in partitions for piece in pieces):
            message = (
                "A Parquet file is split between tasks as if its row groups were 128 MiB, as Spark's are."
            )
            session.recorder.notice(Notice("model", message))
        wanted = [self.relation.schema[column.name] for column in self._data_columns]
        pushed = conjoin(f for f in self.data_filters if file_format.filters_rows and source_filter(f))
        lenient = session.conf.flag("spark.sql.files.ignoreMissingFiles")
        lenient = flag(self.relation.options, "ignoremissingfiles", lenient)

        def is_there(piece: Piece) -> bool:
            if (exists := store.exists(piece.file.path)) or lenient:
                return exists
            hint = "The list of files was made earlier. Read the path again, or run REFRESH TABLE."
            raise read_failure(piece.file.path, "FILE_NOT_EXIST", "the file is no longer there.", hint)

        def read(tasks: TaskSet) -> tuple[list[Batch], Transform]:
            """Batches from the files, and what makes rows of one."""
            owned = [(n, piece) for n in tasks.partitions for piece in partitions[n] if is_there(piece)]
            if not owned:
                return [partial(no_rows, self.output)], lambda rows, _: rows
            owners, pieces = zip(*owned, strict=True)
            current_limits.get().check("file_bytes", sum(piece.length for piece in pieces))
            batches = file_format.read(ReadRequest(store, pieces, fields, wanted, tasks.limit))
            return batches, partial(self._rows, self._piece_values(owners, pieces), pushed)

        def compute(tasks: TaskSet) -> pl.DataFrame:
            batches, to_rows = read(tasks)
            return to_rows(pl.concat(in_parallel(call, batches)), tasks)

        def split(tasks: TaskSet) -> list[Batch]:
            batches, to_rows = read(tasks)
            return [then(batch, to_rows, tasks) for batch in batches]

        size = sum(piece.length for pieces in partitions for piece in pieces)
        limits = session.app.options.limits
        # With too many bytes the tasks must start together, to be refused before any file is read.
        guess = min(size // (2 if file_format.columnar else 20), limits.rows)
        expected_rows = guess if size <= limits.file_bytes else 0
        return source_rdd(session.cluster, self.scope, len(partitions), compute, expected_rows, split)

    def _piece_values(self, owners: Sequence[int], pieces: Sequence[Piece]) -> dict[str, pl.Series]:
        """What is not in the files: each piece's task, its folders' values, and `_metadata`."""
        values = {PARTITION: pl.Series(owners, dtype=pl.UInt32)}
        values |= self._partition_values([piece.file for piece in pieces])
        known = {*values, *(column.key for column in self._data_columns)}
        for column in self.output:
            if column.key not in known:
                metadata = list(map(metadata_of, pieces))
                values[column.key] = from_python(metadata, METADATA.dataType, self.settings)
        return values

    def _rows(
        self, by_piece: Mapping[str, pl.Series], pushed: Expression | None, read: pl.DataFrame, tasks: TaskSet
    ) -> pl.DataFrame:
        pieces, *columns = read.get_columns()
        in_files = {column.key: values for column, values in zip(self._data_columns, columns, strict=True)}
        rows = pl.DataFrame({key: values[pieces] for key, values in by_piece.items()} | in_files)
        parsed = tasks.counts(rows)
        rows = rows.filter(matching(rows, pushed)) if pushed else rows
        kept, note_rows = tasks.counts(rows) if pushed else parsed, self.relation.note_rows
        with _COUNTING:
            # A CSV or JSON parser drops rows by the pushed filters. The Spark UI counts only the others.
            tasks.add_input(parsed, records=pushed is None)
            for partition, count in kept.items():
                log = tasks.logs[partition]
                log.task.input_records += count if pushed else 0
                log.accumulated[note_rows] = log.accumulated.get(note_rows, 0) + count
        return rows

    @property
    def name(self) -> str:
        format_name = self.relation.format_name.replace("delta", "parquet")
        return f"Scan {format_name} {self.relation.table_name or ''}"

    def _facts(self) -> dict[str, str]:
        relation, file_format = self.relation, format_class(self.relation.format_name)
        index, roots = relation.index.name, list(relation.root_paths)
        if index == CatalogFileIndex.name and self.partition_filters:  # The catalog has pruned the folders.
            folders = {
                partition_folder(relation.partition_columns, file.partition) for file in self.selected_files
            }
            index, roots = FileIndex.name, [roots[0] + folder for folder in sorted(folders)]
        pushed = [
            text
            for condition in self.data_filters
            if (text := source_filter(condition, file_format.columnar))
        ]
        facts = {
            "Batched": str(self.columnar).lower(),
            "DataFilters": _list(self.data_filters),
            "Format": file_format.label,
            "Location": f"{index}({len(roots)} paths){_list([qualified(root) for root in roots])}",
            "PartitionFilters": _list(self.partition_filters),
            "PushedFilters": _list(pushed),
            "ReadSchema": StructType(list(self.read_fields)).simpleString(),
        }
        if relation.buckets and self.is_bucketed:
            selected = len(self._selected_buckets(relation.buckets))
            facts |= {
                "Bucketed": "true",
                "SelectedBucketsCount": f"{selected} out of {relation.buckets.count}",
            }
        elif relation.buckets:
            why = "disabled by query planner" if self.ignores_buckets else "bucket column(s) not read"
            facts["Bucketed"] = f"false ({why})"
        return dict(sorted(facts.items()))

    def argument_text(self) -> str:
        facts = [
            f"{key}: {text if len(text) <= 100 else text[:97] + '...'}" for key, text in self._facts().items()
        ]
        return f"[{','.join(map(str, self.output))}] {', '.join(facts)}"

    def __str__(self) -> str:
        return f"File{self.name}{self.argument_text()}"

    def details(self) -> list[str]:
        facts = self._facts()
        index, _, paths = facts["Location"].partition("(")
        facts["Location"] = f"{index} {paths.partition(')')[2]}"
        shown = [key for key, text in facts.items() if key not in ("DataFilters", "Format") and text != "[]"]
        return [listed("Output", self.output), *(f"{key}: {facts[key]}" for key in shown)]


def _list(items: Sequence[object]) -> str:
    return f"[{', '.join(map(str, items))}]"


class WriteFilesExec(UnaryExec, frozen=True):
    """Each task writes its own rows, to one file in each partition folder that it meets."""

    child: SparkPlan

    def make_rdd(self, session: Session) -> RDD:
        def compute(rows: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
            tasks.count_output(rows)
            return rows

        if self.child.execute(session).num_partitions == 0:  # One task must still write the schema.
            return source_rdd(session.cluster, self.scope, 1, lambda _: no_rows(self.output))
        return self.map_child(session, compute, Flow.BLOCKING)


class DataWritingCommandExec(UnaryExec, frozen=True):
    """The driver's part of a write: it prepares the folder, and commits what the tasks wrote."""

    command: str
    description: str
    child: SparkPlan

    @property
    def name(self) -> str:
        return self.command

    def arguments(self) -> Sequence[object]:
        return [self.description]

    def make_rdd(self, session: Session) -> RDD:
        return self.child.execute(session)
