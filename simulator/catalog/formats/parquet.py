"""Parquet files. Like Spark's, ours carry their Spark schema in the footer."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from io import BytesIO
from typing import TYPE_CHECKING, Any

import polars as pl

from simulator.catalog.delta import DataFile, physical_name
from simulator.catalog.formats.base import PIECE, FileFormat, ReadRequest, read_failure
from simulator.catalog.packing import Piece
from simulator.catalog.polars_types import conform, spark_type
from simulator.catalog.store import FileStore
from simulator.cluster.rdd import Scope, source_rdd
from simulator.errors import NotSimulated, Py4JJavaError, SparkException
from simulator.plan import types as t
from simulator.plan.rows import no_rows

if TYPE_CHECKING:
    from simulator.execution.session import Session

SPARK_SCHEMA = "org.apache.spark.sql.parquet.row.metadata"
ROW_GROUP_BYTES = 128 << 20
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


def _scan(store: FileStore, path: str) -> pl.LazyFrame:
    return pl.scan_parquet(store.source(path), glob=False, hive_partitioning=False)


def _stored_schema(store: FileStore, path: str) -> t.StructType:
    with _decoding(path):
        if own := pl.read_parquet_metadata(BytesIO(_footer(store, path))).get(SPARK_SCHEMA):
            return _parsed(own)
        columns = _scan(store, path).collect_schema()
    return t.StructType([t.StructField(name, spark_type(dtype)) for name, dtype in columns.items()])


@lru_cache  # The files of one table nearly always have the same.
def _parsed(schema: str) -> t.StructType:
    return t.StructType.fromJson(json.loads(schema))


def _footer(store: FileStore, path: str) -> bytes:
    """A Parquet file ends with its footer, the footer's length and four magic bytes."""
    length = int.from_bytes(store.read(path, -8)[:4], "little")
    return b"PAR1" + store.read(path, -8 - length)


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
            for field in _stored_schema(store, path).toNullable():
                known = fields.setdefault(field.name.lower(), field).dataType
                if known != field.dataType and known.parts():
                    raise NotSimulated(
                        f"merging the fields inside the column `{field.name}` of Parquet files"
                    )
                if known != field.dataType:
                    message = f"`{field.name}` is {known.sql} in one file and {field.dataType.sql} in {path}."
                    raise Py4JJavaError(SparkException("CANNOT_MERGE_SCHEMAS", message, sqlstate="42KD9"))
        return t.StructType([t.StructField(field.name, field.dataType) for field in fields.values()])

    def read(self, request: ReadRequest) -> pl.DataFrame:
        parts = []
        for number, piece in enumerate(request.pieces):
            path = piece.file.path
            stored = {field.name.lower(): field for field in _stored_schema(request.store, path)}
            with _decoding(path):
                scan = _scan(request.store, path)
                dtypes, columns = scan.collect_schema(), list[pl.Expr]()
                for field in request.wanted:
                    found = stored.get(physical_name(field).lower())
                    if found and not _can_read(found.dataType, field.dataType):
                        problem = (
                            f"`{field.name}` is {found.dataType.sql} there, and not {field.dataType.sql}."
                        )
                        raise read_failure(path, "PARQUET_COLUMN_DATA_TYPE_MISMATCH", problem)
                    # By position: polars would take a name such as `*` for a pattern.
                    column = pl.nth(dtypes.names().index(found.name)) if found else pl.lit(None)
                    dtype = dtypes[found.name] if found else pl.Null()
                    columns.append(conform(column, dtype, field.dataType).alias(f"_{len(columns)}"))
                if not piece.is_whole:
                    scan = scan.slice(*_rows_of(piece, scan.select(pl.len()).collect().item()))
                scan = scan if request.limit is None else scan.head(request.limit)
                names = [f"_{at}" for at in range(len(columns))]
                numbered = scan.with_columns(*columns, pl.lit(number, pl.UInt32).alias(f"\0{PIECE}"))
                parts.append(numbered.select(pl.col(f"\0{PIECE}").alias(PIECE), *names).collect())
        return pl.concat(parts)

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
