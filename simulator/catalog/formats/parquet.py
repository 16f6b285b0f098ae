"""Parquet files. Like Spark's, ours carry their Spark schema in the footer."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from io import BytesIO
from itertools import batched, groupby
from math import ceil
from typing import TYPE_CHECKING, Any

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from simulator.catalog.delta import DataFile, physical_name
from simulator.catalog.formats.base import PIECE, FileFormat, ReadRequest, read_failure
from simulator.catalog.packing import Piece, in_runs
from simulator.catalog.polars_types import conform, spark_type
from simulator.catalog.store import FileStore
from simulator.cluster.rdd import Batch, Scope, source_rdd
from simulator.errors import NotSimulated, Py4JJavaError, SparkException
from simulator.plan import types as t
from simulator.plan.rows import no_rows
from simulator.plan.slices import SLICE_ROWS

if TYPE_CHECKING:
    from simulator.execution.session import Session

SPARK_SCHEMA = "org.apache.spark.sql.parquet.row.metadata"
ROW_GROUP_BYTES = 128 << 20
_RUN_BYTES = 1 << 20  # Smaller files share a batch, and a larger one gives several.
_MOST_SLICES = 4  # Of one file. Part of a row group costs much of what all of it does.
_TAIL_BYTES = 1 << 14  # Nearly always enough for a footer.
_MOST_FILES = 25  # In one query. The time to plan it grows with their square.
_EXTENSIONS = {"snappy": ".snappy", "gzip": ".gz", "zstd": ".zstd", "uncompressed": "", "none": ""}
# The reader widens these, and converts nothing else.
_WIDENINGS: dict[type, tuple[type, ...]] = {
    t.ByteType: (t.IntegralType, t.DoubleType),
    t.ShortType: (t.IntegralType, t.DoubleType),
    t.IntegerType: (t.IntegralType, t.DoubleType),
    t.FloatType: (t.DoubleType,),
    t.TimestampType: (t.TimestampNTZType,),
    t.TimestampNTZType: (t.TimestampType,),
    t.BinaryType: (t.StringType,),
    t.StringType: (t.BinaryType,),
    t.NullType: (t.DataType,),
}


@contextmanager
def _decoding(path: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        problem = f"it is not a sound Parquet file ({str(error).splitlines()[0]})."
        raise read_failure(path, "CANNOT_READ_FILE_FOOTER", problem) from None


def _scan(store: FileStore, path: str) -> tuple[pl.LazyFrame, t.StructType, pl.Schema]:
    """A query on the file, and its columns as Spark and as polars see them."""
    with _decoding(path):
        own = pl.read_parquet_metadata(BytesIO(_footer(store, path))).get(SPARK_SCHEMA)
        scan = pl.scan_parquet(store.source(path), glob=False, hive_partitioning=False)
        dtypes = scan.collect_schema()
    return scan, _parsed(own) if own else _converted(tuple(dtypes.items())), dtypes


@lru_cache  # The files of one table nearly always have the same.
def _parsed(schema: str) -> t.StructType:
    return t.StructType.fromJson(json.loads(schema))


@lru_cache
def _converted(dtypes: tuple[tuple[str, pl.DataType], ...]) -> t.StructType:
    return t.StructType([t.StructField(name, spark_type(dtype)) for name, dtype in dtypes])


def _footer(store: FileStore, path: str) -> bytes:
    """A Parquet file ends with its footer, the footer's length and four magic bytes."""
    tail = store.read(path, -_TAIL_BYTES)
    length = int.from_bytes(tail[-8:-4], "little") + 8
    return b"PAR1" + (tail[-length:] if length <= len(tail) else store.read(path, -length))


class Parquet(FileFormat):
    label, read_options, write_options = "Parquet", "mergeschema", "compression"
    columnar = True

    def infer_schema(self, session: Session, files: Sequence[DataFile]) -> t.StructType | None:
        """A job reads one footer, or all of them if the schemas are to be merged."""
        whole = [
            Piece(file, 0, file.status.size)
            for file in sorted(files, key=lambda f: f.path)
            if file.status.size
        ]
        if not self.flag("mergeschema", session.conf.flag("spark.sql.parquet.mergeSchema")):
            whole = whole[:1]
        found = []

        def read_footers(_: object) -> pl.DataFrame:
            found.append(self.schema_of(session.app.files, whole))
            return no_rows(())

        tasks = min(len(whole) or 1, session.cluster.default_parallelism)
        rdd = source_rdd(session.cluster, Scope("parallelize", None), tasks, read_footers)
        session.cluster.run_job(rdd, purpose="schema inference")
        return found[-1] if whole else None

    def schema_of(self, store: FileStore, pieces: Sequence[Piece]) -> t.StructType:
        fields: dict[str, t.StructField] = {}
        for path in (piece.file.path for piece in pieces):
            for field in _scan(store, path)[1].toNullable():
                known = fields.setdefault(field.name.lower(), field).dataType
                if known != field.dataType and known.parts():
                    raise NotSimulated(
                        f"merging the fields inside the column `{field.name}` of Parquet files"
                    )
                if known != field.dataType:
                    message = f"`{field.name}` is {known.sql} in one file and {field.dataType.sql} in {path}."
                    raise Py4JJavaError(SparkException("CANNOT_MERGE_SCHEMAS", message, sqlstate="42KD9"))
        return t.StructType([t.StructField(field.name, field.dataType) for field in fields.values()])

    def read(self, request: ReadRequest) -> list[Batch]:
        batches: list[Batch] = []
        for run in in_runs(enumerate(request.pieces), _RUN_BYTES):
            # Opening is mostly Python's work, which threads would only slow.
            files = [_open(request, number, piece) for number, piece in run]
            parts = [files] if run[0][1].length <= _RUN_BYTES else [[part] for part in _slices(files[0])]
            batches += [partial(_read, part, request.wanted) for part in parts]
        return batches

    @property
    def compression(self) -> Any:
        name = self.options.get("compression", "snappy").lower()
        if name not in _EXTENSIONS:
            raise NotSimulated(f"writing Parquet with the compression `{name}`")
        return name if _EXTENSIONS[name] else "uncompressed"

    @property
    def extension(self) -> str:
        return f"{_EXTENSIONS[self.compression]}.parquet"

    def encode(self, columns: Sequence[pl.Series], schema: t.StructType) -> pl.DataFrame:
        return pl.DataFrame(
            {
                field.name: column.dt.replace_time_zone("UTC")
                if field.dataType == t.TimestampType()
                else column
                for column, field in zip(columns, schema, strict=True)
            }
        )

    def to_bytes(self, rows: pl.DataFrame, schema: t.StructType) -> bytes:
        buffer = BytesIO()
        rows.write_parquet(buffer, compression=self.compression, metadata={SPARK_SCHEMA: schema.json()})
        return buffer.getvalue()


class _Opened(Struct):
    path: str
    stored: t.StructType
    dtypes: pl.Schema
    scan: pl.LazyFrame  # The piece's rows, with its number in a last column.


def _open(request: ReadRequest, number: int, piece: Piece) -> _Opened:
    path = piece.file.path
    scan, stored, dtypes = _scan(request.store, path)
    if not piece.is_whole:
        with _decoding(path):
            scan = scan.slice(*_rows_of(piece, scan.select(pl.len()).collect().item()))
    scan = scan if request.limit is None else scan.head(request.limit)
    return _Opened(path, stored, dtypes, scan.with_columns(pl.lit(number, pl.UInt32).alias(f"\0{PIECE}")))


def _slices(file: _Opened) -> list[_Opened]:
    with _decoding(file.path):
        rows = file.scan.select(pl.len()).collect().item()
    step = max(SLICE_ROWS, ceil(rows / _MOST_SLICES))
    return [replace(file, scan=file.scan.slice(start, step)) for start in range(0, rows or 1, step)]


def _read(files: Sequence[_Opened], wanted: Sequence[t.StructField]) -> pl.DataFrame:
    groups = (alike for _, alike in groupby(files, lambda file: (file.stored, file.dtypes)))
    queries = (some for alike in groups for some in batched(alike, _MOST_FILES, strict=False))
    return pl.concat([_read_alike(some, wanted) for some in queries])


def _read_alike(files: Sequence[_Opened], wanted: Sequence[t.StructField]) -> pl.DataFrame:
    """Files that have the same columns are read by one query."""
    first, columns = files[0], list[pl.Expr]()
    stored = {field.name.lower(): field for field in first.stored}
    positions = {name: at for at, name in enumerate(first.dtypes)}
    for field in wanted:
        found = stored.get(physical_name(field).lower())
        if found and not _can_read(found.dataType, field.dataType):
            problem = f"`{field.name}` is {found.dataType.sql} there, and not {field.dataType.sql}."
            raise read_failure(first.path, "PARQUET_COLUMN_DATA_TYPE_MISMATCH", problem)
        # By position: polars would take a name such as `*` for a pattern.
        column = pl.nth(positions[found.name]) if found else pl.lit(None)
        dtype = first.dtypes[found.name] if found else pl.Null()
        columns.append(conform(column, dtype, field.dataType).alias(f"_{len(columns)}"))
    try:
        with _decoding(first.path):
            return pl.concat([file.scan for file in files]).select(pl.last().alias(PIECE), *columns).collect()
    except Py4JJavaError:
        if len(files) == 1:
            raise
        return pl.concat([_read_alike([file], wanted) for file in files])  # To name the one at fault.


def _rows_of(piece: Piece, rows: int) -> tuple[int, int]:
    """A row group belongs to the piece that holds its middle. Groups are taken to be as Spark writes them."""
    size = piece.file.status.size
    groups = [(start, min(start + ROW_GROUP_BYTES, size)) for start in range(0, size, ROW_GROUP_BYTES)]
    own = [group for group in groups if piece.start <= sum(group) // 2 < piece.start + piece.length]
    first, last = (own[0][0] * rows // size, own[-1][1] * rows // size) if own else (0, 0)
    return first, last - first


def _can_read(stored: t.DataType, wanted: t.DataType) -> bool:
    match stored, wanted:
        case t.StructType(), t.StructType():
            given = {field.name.lower(): field.dataType for field in stored}
            return all(
                _can_read(given.get(field.name.lower(), t.NullType()), field.dataType) for field in wanted
            )
        case t.DecimalType(), t.DecimalType():
            return 0 <= wanted.scale - stored.scale <= wanted.precision - stored.precision
    if type(stored) is type(wanted):
        return all(
            _can_read(one[1], other[1]) for one, other in zip(stored.parts(), wanted.parts(), strict=True)
        )
    return isinstance(wanted, _WIDENINGS.get(type(stored), ()))
