"""What the text formats share: lines, compression, and what becomes of a malformed record."""

import codecs
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from importlib import import_module
from io import BytesIO
from typing import TYPE_CHECKING

import polars as pl

from simulator.catalog.delta import DataFile
from simulator.catalog.formats.base import PIECE, FileFormat, read_failure
from simulator.catalog.packing import Piece, pack
from simulator.catalog.store import FileStore
from simulator.cluster.rdd import Scope, source_rdd
from simulator.cluster.tasks import TaskSet
from simulator.errors import AnalysisException, IllegalArgumentException, NotSimulated
from simulator.plan.rows import PARTITION, no_rows
from simulator.plan.types import StringType, StructField, StructType

if TYPE_CHECKING:
    from simulator.execution.session import Session

LINE = "line"
SLICE_RECORDS = 50_000  # Parsed at a time.
_CODECS = {
    "gzip": (".gz", "gzip"),
    "bzip2": (".bz2", "bz2"),
    "deflate": (".deflate", "zlib"),
}  # Suffix, module.
_MOST_TEXT = 2 << 30  # Of one compressed file. A few kilobytes can unpack to more than any machine holds.


class LineFormat(FileFormat):
    suffix: str
    whole_file_option = "multiline"

    @property
    def reads_whole_files(self) -> bool:
        return self.flag(self.whole_file_option)

    @property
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

    def text_of(self, store: FileStore, piece: Piece) -> str:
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
        return data.decode(self.encoding, "replace").removeprefix("\ufeff")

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

    def split_records(self, text: str, limit: int | None) -> pl.Series:
        if self.reads_whole_files:
            return pl.Series([text])
        if ending := self.options.get("linesep"):
            return pl.Series(text.removesuffix(ending).split(ending) if text else [], dtype=pl.String)
        text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        # The line in front keeps polars from taking the first bytes for those of a compressed file.
        return pl.read_lines(b"\n" + text.encode(), n_rows=limit and limit + 1).to_series().slice(1)

    def records(self, store: FileStore, pieces: Sequence[Piece], limit: int | None = None) -> pl.DataFrame:
        """`PIECE` and `LINE`."""
        parts = [self.split_records(self.text_of(store, piece), limit).alias(LINE) for piece in pieces]
        numbers = [pl.repeat(i, len(part), dtype=pl.UInt32, eager=True) for i, part in enumerate(parts)]
        return pl.DataFrame({PIECE: pl.concat(numbers), LINE: pl.concat(parts)})

    def first(self, records: pl.DataFrame, limit: int | None) -> pl.DataFrame:
        """A task that wants only a few rows never parses the rest."""
        if limit is None or self.mode == "DROPMALFORMED":
            return records
        return records.filter(pl.int_range(pl.len()).over(PIECE) < limit)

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
        rows = pl.DataFrame([records[PIECE], *(values[f.name].alias(f"_{i}") for i, f in enumerate(wanted))])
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
