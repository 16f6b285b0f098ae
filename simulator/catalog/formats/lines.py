"""What the text formats share: lines, compression, and what becomes of a malformed record."""

import codecs
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from importlib import import_module
from io import BytesIO
from math import ceil
from operator import call
from typing import TYPE_CHECKING

import polars as pl
from msgspec.structs import replace

from simulator.catalog.delta import DataFile
from simulator.catalog.formats.base import PIECE, FileFormat, ReadRequest, numbered, read_failure
from simulator.catalog.formats.blocks import NEWLINE, Block, cuts
from simulator.catalog.packing import Piece, in_runs, pack
from simulator.catalog.store import FileStore
from simulator.cluster.rdd import Batch, Scope, source_rdd
from simulator.cluster.tasks import TaskSet
from simulator.errors import AnalysisException, IllegalArgumentException, NotSimulated
from simulator.plan.rows import PARTITION, no_rows, partition_ids
from simulator.plan.slices import in_parallel
from simulator.plan.types import StringType, StructField, StructType

if TYPE_CHECKING:
    from simulator.execution.session import Session

LINE = "line"
BLOCK_BYTES = 8 << 20  # Parsed at a time.
SLICE_RECORDS = 50_000  # Likewise, of records that are not plain lines.
HEAD_BYTES = 1 << 18  # Nearly always enough for the rows that `show` wants.
# Each codec's suffix, and its Python module.
_CODECS = {"gzip": (".gz", "gzip"), "bzip2": (".bz2", "bz2"), "deflate": (".deflate", "zlib")}
_MOST_TEXT = 2 << 30  # Of one compressed file. A few kilobytes can unpack to more than any machine holds.


class LineFormat(FileFormat):
    suffix: str
    whole_file_option = "multiline"

    @property
    def reads_whole_files(self) -> bool:
        return self.flag(self.whole_file_option)

    @cached_property
    def encoding(self) -> str:
        name = self.options.get("encoding", self.options.get("charset", "utf-8"))
        try:
            return codecs.lookup(name).name
        except LookupError:
            raise IllegalArgumentException(
                "INVALID_PARAMETER_VALUE.CHARSET", f"No encoding is called {name}.", sqlstate="22023"
            ) from None

    def is_splittable(self, path: str) -> bool:
        return not (self.reads_whole_files or path.endswith((".gz", ".bz2", ".deflate")))

    def text_of(self, store: FileStore, piece: Piece) -> bytes:
        """As UTF-8."""
        path = piece.file.path
        try:
            data = store.read(path) if piece.is_whole else self._lines_in(store, piece)
        except OSError as error:
            raise read_failure(path, "NO_HINT", f"{error.strerror}.") from None
        if path.endswith((".snappy", ".lz4", ".zst")):
            raise NotSimulated(f"the compression of {path}")
        for suffix, module in _CODECS.values():
            if path.endswith(suffix):
                data = _decompress(path, module, data)
        if self.encoding.startswith(("utf-16", "utf-32")) and not self.reads_whole_files:
            raise NotSimulated(f"reading {self.encoding} line by line", "Add the option multiLine.")
        if self.encoding != "utf-8" or not _is_utf8(data):
            data = data.decode(self.encoding, "replace").encode()
        return data if piece.start else data.removeprefix(codecs.BOM_UTF8)

    def _lines_in(self, store: FileStore, piece: Piece) -> bytes:
        """A piece skips the line that began before it, and finishes the one that it ends in."""
        ending = re.compile(
            re.escape(self.options["linesep"].encode()) if "linesep" in self.options else rb"\r\n?|\n"
        )

        def next_line(at: int, window: int = 1 << 16) -> int:
            data = store.read(piece.file.path, at, window)
            end = found.end() if (found := ending.search(data)) else len(data)
            return at + end if end < window else next_line(at, 4 * window)

        start = next_line(piece.start) if piece.start else 0
        return store.read(piece.file.path, start, max(next_line(piece.start + piece.length) - start, 0))

    @property
    def has_plain_lines(self) -> bool:
        return not (self.reads_whole_files or self.options.get("linesep"))

    def plain_lines(self, store: FileStore, piece: Piece) -> bytes:
        """Each ends in a newline, however it ends in the file."""
        text = self.text_of(store, piece)
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
        return text + b"\n" if text and not text.endswith(b"\n") else text

    def split_records(self, text: str) -> pl.Series:
        """For records that are not plain lines."""
        if self.reads_whole_files:
            return pl.Series([text])
        ending = self.options["linesep"]
        return pl.Series(text.removesuffix(ending).split(ending) if text else [], dtype=pl.String)

    def records(self, store: FileStore, pieces: Sequence[Piece]) -> pl.DataFrame:
        """`PIECE` and `LINE`."""
        if self.has_plain_lines:
            return pl.concat(
                in_parallel(call, self._in_blocks(store, pieces, _records_of, skips_header=False))
            )
        parts = [self.split_records(self.text_of(store, piece).decode()) for piece in pieces]
        return pl.DataFrame({PIECE: partition_ids(dict(enumerate(map(len, parts)))), LINE: pl.concat(parts)})

    @property
    def has_data(self) -> pl.Expr:
        """Whether a `LINE` gives a row."""
        return pl.lit(True)

    def data_records(self, store: FileStore, pieces: Sequence[Piece]) -> pl.DataFrame:
        return self.records(store, pieces).filter(self.has_data)

    def first_records(self, store: FileStore, pieces: Sequence[Piece], limit: int) -> pl.DataFrame:
        """A task that wants only a few rows never parses the rest."""
        heads = [
            replace(piece, length=min(piece.length, HEAD_BYTES))
            if self.is_splittable(piece.file.path)
            else piece
            for piece in pieces
        ]
        is_wanted = pl.int_range(pl.len()).over(PIECE) < limit
        records = self.data_records(store, heads).filter(is_wanted)
        is_enough = records.height == limit * len(pieces) or heads == list(pieces)
        return records if is_enough else self.data_records(store, pieces).filter(is_wanted)

    def read(self, request: ReadRequest) -> list[Batch]:
        store, pieces = request.store, request.pieces
        if request.limit is not None and self.mode != "DROPMALFORMED":
            records = self.first_records(store, pieces, request.limit)
        elif self.has_plain_lines:
            parse = partial(self.rows_of_block, request)
            return self._in_blocks(store, pieces, parse, skips_header=self.has_header)
        else:
            records = self.data_records(store, pieces)
        starts = range(0, records.height or 1, SLICE_RECORDS)
        return [partial(self.rows_of, request, records.slice(start, SLICE_RECORDS)) for start in starts]

    def _in_blocks(
        self,
        store: FileStore,
        pieces: Sequence[Piece],
        parse: Callable[[Block, pl.Series], pl.DataFrame],
        *,
        skips_header: bool,
    ) -> list[Batch]:
        """Large pieces are cut and small ones go together. `parse` also gets the `PIECE` of each line."""

        def parse_cut(cut: tuple[int, memoryview]) -> pl.DataFrame:
            block = Block(cut[1])
            return parse(block, partition_ids({cut[0]: len(block.initials)}).alias(PIECE))

        def body_of(piece: Piece) -> tuple[bytes, int]:
            """Its text, and where the data starts."""
            text = self.plain_lines(store, piece)
            return text, self.header_end(text) if skips_header and not piece.start else 0

        def parse_run(run: Sequence[tuple[int, Piece]]) -> pl.DataFrame:
            bodies = [(number, *body_of(piece)) for number, piece in run]
            if len(run) == 1 or sum(len(text) for _, text, _ in bodies) > 2 * BLOCK_BYTES:  # Once unpacked.
                parts = [(n, cut) for n, text, start in bodies for cut in cuts(text, start, BLOCK_BYTES)]
                return pl.concat(in_parallel(parse_cut, parts))
            owners = partition_ids({number: text.count(NEWLINE, start) for number, text, start in bodies})
            return parse(Block(*(text[start:] for _, text, start in bodies)), owners.alias(PIECE))

        parts = ((number, part) for number, piece in enumerate(pieces) for part in self._parts(store, piece))
        return [partial(parse_run, run) for run in in_runs(parts, BLOCK_BYTES)]

    def _parts(self, store: FileStore, piece: Piece) -> list[Piece]:
        """Smaller pieces that hold the same lines."""
        if piece.length <= BLOCK_BYTES or not self.is_splittable(piece.file.path) or self.encoding != "utf-8":
            return [piece]
        head = Piece(piece.file, 0, HEAD_BYTES)
        if self.has_header and not piece.start and not self.header_end(self.plain_lines(store, head)):
            return [piece]  # The header comes after a great many comments, perhaps in another part.
        count = ceil(piece.length / BLOCK_BYTES)
        step, end = ceil(piece.length / count), piece.start + piece.length
        return [Piece(piece.file, start, min(step, end - start)) for start in range(piece.start, end, step)]

    @property
    def has_header(self) -> bool:
        return False

    def header_end(self, text: bytes) -> int:
        """In a file's plain lines. 0 if it is not among them."""
        return 0

    def rows_of_block(self, request: ReadRequest, block: Block, owners: pl.Series) -> pl.DataFrame:
        """A format may have a quicker way for a block in which nothing is odd."""
        return self.rows_of(request, _records_of(block, owners).filter(self.has_data))

    @abstractmethod
    def rows_of(self, request: ReadRequest, records: pl.DataFrame) -> pl.DataFrame:
        """By Spark's rules, whatever the records hold."""

    @abstractmethod
    def schema_of_records(self, records: pl.DataFrame) -> StructType: ...

    def schema_of(self, store: FileStore, pieces: Sequence[Piece]) -> StructType:
        return self.schema_of_records(self.records(store, pieces))

    def scan_for_schema(self, session: Session, files: Sequence[DataFile]) -> StructType:
        """The job that reads every record, just to learn the types."""
        found = [StructType([])]
        partitions = pack(session, files, self)
        session.app.options.limits.check("file_bytes", sum(file.status.size for file in files))

        def compute(tasks: TaskSet) -> pl.DataFrame:
            owners = [number for number in tasks.partitions for _ in partitions[number]]
            if not owners:
                return no_rows(())
            records = self.records(
                session.app.files, [p for number in tasks.partitions for p in partitions[number]]
            )
            rows = pl.Series(PARTITION, owners, pl.UInt32).gather(records[PIECE]).to_frame()
            tasks.count_input(rows, source=True)
            found.append(self.schema_of_records(records))
            return rows.clear()

        rdd = source_rdd(session.cluster, Scope("Scan text"), len(partitions), compute)
        session.cluster.run_job(rdd, purpose="schema inference")
        return found[-1]

    # Malformed records

    @property
    def mode(self) -> str:
        return self.options.get("mode", "PERMISSIVE").upper()

    @property
    def corrupt_column(self) -> str:
        return self.options.get("columnnameofcorruptrecord", "_corrupt_record")

    def check_types(self, fields: Sequence[StructField]) -> None:
        super().check_types(fields)
        if any(field.name == self.corrupt_column and field.dataType != StringType() for field in fields):
            message = f"`{self.corrupt_column}` gets the text of malformed records, so it must be a string."
            raise AnalysisException("INVALID_CORRUPT_RECORD_TYPE", message, sqlstate="42804")

    def settle(
        self,
        paths: Sequence[str],
        records: pl.DataFrame,
        wanted: Sequence[StructField],
        values: dict[str, pl.Series],
        malformed: Callable[[], pl.Series],
    ) -> pl.DataFrame:
        """The rows, from the wanted fields' values, once the mode has dealt with the malformed ones."""
        if any(field.name == self.corrupt_column for field in wanted):
            values[self.corrupt_column] = records.select(pl.when(malformed()).then(LINE)).to_series()
        rows = numbered(records[PIECE], [values[field.name] for field in wanted])
        if self.mode == "DROPMALFORMED":
            return rows.filter(~malformed())
        if self.mode == "FAILFAST" and (at := malformed().index_of(True)) is not None:
            problem = (
                f"the record {records[LINE][at][:200]!r} does not fit the schema, and the mode is FAILFAST."
            )
            raise read_failure(paths[records[PIECE][at]], "NO_HINT", problem)
        return rows

    # Writing

    @property
    def codec(self) -> tuple[str, str] | None:
        name = self.options.get("compression", self.options.get("codec", "none")).lower()
        if name not in (*_CODECS, "none", "uncompressed"):
            raise NotSimulated(f"writing {self.label} with the compression `{name}`")
        return _CODECS.get(name)

    @property
    def extension(self) -> str:
        return self.suffix + (self.codec[0] if self.codec else "")

    def to_bytes(self, rows: pl.DataFrame, schema: StructType) -> bytes:
        buffer, ending = BytesIO(), self.options.get("linesep", "\n")
        rows.write_csv(buffer, include_header=False, quote_style="never", line_terminator=ending)
        data = buffer.getvalue()
        if self.encoding != "utf-8":
            data = data.decode().encode(self.encoding, "replace")
        return import_module(self.codec[1]).compress(data) if self.codec else data


def _records_of(block: Block, owners: pl.Series) -> pl.DataFrame:
    return pl.DataFrame([owners, block.lines().alias(LINE)])


def _is_utf8(data: bytes) -> bool:
    try:  # Polars checks it without making a Python string.
        return data.isascii() or not pl.Series([data]).cast(pl.String).has_nulls()
    except pl.exceptions.PolarsError:
        return False


def _decompress(path: str, module: str, data: bytes) -> bytes:
    import zlib

    try:
        if module == "zlib":
            text = zlib.decompressobj().decompress(data, _MOST_TEXT)
        else:
            text = import_module(module).open(BytesIO(data)).read(_MOST_TEXT)
    except (OSError, EOFError, zlib.error) as error:
        raise read_failure(path, "NO_HINT", f"it cannot be unpacked ({error}).") from None
    if len(text) == _MOST_TEXT:
        raise NotSimulated(f"a compressed file that unpacks to 2 GiB or more, as {path} does")
    return text
