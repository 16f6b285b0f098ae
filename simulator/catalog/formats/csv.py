"""CSV files. Spark: CSVFileFormat and CSVDataSource."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

import polars as pl

from simulator.catalog.delta import DataFile
from simulator.catalog.formats import csv_values, text
from simulator.catalog.formats.base import PIECE, ReadRequest, numbered
from simulator.catalog.formats.blocks import Block
from simulator.catalog.formats.csv_syntax import Dialect
from simulator.catalog.formats.lines import LINE, SLICE_RECORDS, LineFormat
from simulator.catalog.packing import Piece
from simulator.catalog.reading import as_plan
from simulator.catalog.relation import FileIndex, FileRelation
from simulator.catalog.store import FileStore
from simulator.execution.query_execution import QueryExecution
from simulator.functions.literals import literal
from simulator.functions.nested import keep_where
from simulator.functions.resolve import resolve_call
from simulator.plan.conditions import predicate
from simulator.plan.logical import Filter, limit
from simulator.plan.slices import in_parallel, map_slices
from simulator.plan.types import DataType, NullType, StringType, StructField, StructType

if TYPE_CHECKING:
    from simulator.execution.session import Session

_EITHER_WAY = (
    "header sep delimiter quote escape encoding charset linesep nullvalue emptyvalue dateformat"
    " timestampformat timestampntzformat timezone ignoreleadingwhitespace ignoretrailingwhitespace"
)


class CSV(LineFormat):
    label, suffix = "CSV", ".csv"
    filters_rows = True
    read_options = (
        f"{_EITHER_WAY} inferschema multiline comment mode columnnameofcorruptrecord nanvalue positiveinf"
        " negativeinf preferdate"
    )
    write_options = f"{_EITHER_WAY} quoteall escapequotes compression codec"

    @cached_property
    def dialect(self) -> Dialect:
        return Dialect(self.options)

    def check_options(self, *, writing: bool) -> None:
        super().check_options(writing=writing)
        for name in ("header", "inferschema"):
            self.flag(name)

    def supports(self, data_type: DataType) -> bool:
        return super().supports(data_type) and not data_type.parts() and data_type != NullType()

    def split_records(self, text: str) -> pl.Series:
        return self.dialect.multiline_records(text) if self.reads_whole_files else super().split_records(text)

    @property
    def has_data(self) -> pl.Expr:
        return ~pl.col(LINE).str.contains(rf"(?s)\A{self.dialect.ignored_line}\z")

    def data_records(self, store: FileStore, pieces: Sequence[Piece]) -> pl.DataFrame:
        records = super().data_records(store, pieces)
        starts = [number for number, piece in enumerate(pieces) if piece.start == 0]
        is_header = pl.col(PIECE).is_in(starts) & pl.col(PIECE).ne_missing(pl.col(PIECE).shift())
        return records.filter(~is_header) if self.has_header else records

    @cached_property
    def has_header(self) -> bool:
        return self.flag("header")

    def header_end(self, text: bytes) -> int:
        header = re.match(rf"(?:{self.dialect.ignored_line}\n)*+.*\n".encode(), text)
        return header.end() if header else 0

    def _with_nulls(self, fields: pl.DataFrame) -> list[pl.Series]:
        null = self.options.get("nullvalue", "")
        return [keep_where(texts, texts != null) if (texts == null).any() else texts for texts in fields]

    def infer_schema(self, session: Session, files: Sequence[DataFile]) -> StructType | None:
        if not files:
            return None
        # Even without a header, a job must fetch one record to count the columns.
        if self.reads_whole_files or self.encoding != "utf-8":
            schema = self.scan_for_schema(session, [max(files, key=lambda file: file.status.size)])
        else:
            schema = self.schema_of_records(self._first_line(session, files).to_frame(LINE))
        return self.scan_for_schema(session, files) if schema and self.flag("inferschema") else schema

    def schema_of_records(self, records: pl.DataFrame) -> StructType:
        lines = records.filter(self.has_data)[LINE]
        if lines.is_empty():
            return StructType([])
        positions = range(self.dialect.widths(lines.head(1)).item())
        first = self._with_nulls(self.dialect.fields(lines.head(1), positions))
        names = self._names([field.item() for field in first])
        lines = lines.filter(lines != lines[0]) if self.has_header else lines
        types: list[DataType] = [StringType()] * len(names)
        if self.flag("inferschema") and not lines.is_empty():
            parts = map_slices(
                lambda part: self.dialect.fields(part[LINE], positions), lines.to_frame(), SLICE_RECORDS
            )
            types = in_parallel(partial(csv_values.infer_type, self), self._with_nulls(pl.concat(parts)))
        return StructType(
            [StructField(name, data_type) for name, data_type in zip(names, types, strict=True)]
        )

    def _first_line(self, session: Session, files: Sequence[DataFile]) -> pl.Series:
        options = {key: value for key, value in self.options.items() if key == "linesep"}
        paths = [file.path for file in files]
        scan = as_plan(FileRelation(FileIndex(lambda: files), paths, "text", text.SCHEMA, (), options))
        length = resolve_call("length", [resolve_call("trim", scan.output, self.settings)], self.settings)
        condition = predicate(">", length, literal(0))
        if self.dialect.comment:
            is_comment = resolve_call(
                "startswith", [*scan.output, literal(self.dialect.comment)], self.settings
            )
            condition = predicate("and", condition, predicate("not", is_comment))
        return QueryExecution(session, limit(1, Filter(condition, scan))).collect(record=False)["_0"]

    def _names(self, header: Sequence[str | None]) -> list[str]:
        if not self.has_header:
            header = [None] * len(header)
        uses = Counter(name.lower() for name in header if name)
        return [
            f"_c{at}" if not name else f"{name}{at}" if uses[name.lower()] > 1 else name
            for at, name in enumerate(header)
        ]

    def rows_of_block(self, request: ReadRequest, block: Block, owners: pl.Series) -> pl.DataFrame:
        """Unless something asks which records are malformed, the text of the lines is not needed."""
        parsed = self._parsed(request.fields, request.wanted)
        wants_corrupt_column = len(parsed) < len(request.wanted)
        needs_lines = (
            self.mode != "PERMISSIVE" or wants_corrupt_column or self.dialect.may_ignore_a_line(block)
        )
        if needs_lines or (fields := self.dialect.standard_fields(block, list(parsed))) is None:
            return super().rows_of_block(request, block, owners)
        values = self._values(self._with_nulls(fields), parsed.values())
        return numbered(owners, [values[field.name] for field in request.wanted])

    def rows_of(self, request: ReadRequest, records: pl.DataFrame) -> pl.DataFrame:
        values, malformed = self.parse(records[LINE], request.fields, request.wanted)
        return self.settle(request.paths, records, request.wanted, values, malformed)

    def _parsed(self, fields: Sequence[StructField], wanted: Sequence[StructField]) -> dict[int, StructField]:
        """By position. The others are not parsed, so a record may be malformed for only some queries."""
        in_file = [field for field in fields if field.name != self.corrupt_column]
        names = {field.name for field in wanted}
        return {at: field for at, field in enumerate(in_file) if field.name in names}

    def _values(self, texts: Sequence[pl.Series], fields: Iterable[StructField]) -> dict[str, pl.Series]:
        pairs = zip(fields, texts, strict=True)
        return {field.name: csv_values.parse(self, given, field.dataType) for field, given in pairs}

    def parse(
        self, lines: pl.Series, fields: Sequence[StructField], wanted: Sequence[StructField]
    ) -> tuple[dict[str, pl.Series], Callable[[], pl.Series]]:
        """The wanted fields' values, and a way to tell which lines are malformed."""
        parsed, width = self._parsed(fields, wanted), len(self._parsed(fields, fields))
        texts = self._with_nulls(self.dialect.fields(lines, list(parsed)))
        values = self._values(texts, parsed.values())

        @cache
        def malformed() -> pl.Series:
            wrong = self.dialect.widths(lines) != width if len(parsed) == width else lines.is_null()
            for given, value in zip(texts, values.values(), strict=False):
                wrong |= given.is_not_null() & value.is_null()
            return wrong

        return values, malformed

    def _lines(self, texts: Sequence[pl.Series]) -> pl.DataFrame:
        dialect = Dialect(self.options, writing=True)
        frame = pl.DataFrame({str(at): column for at, column in enumerate(texts)}).lazy()
        return frame.select(
            pl.concat_str(dialect.field(pl.all()), separator=dialect.separator).alias(LINE)
        ).collect()

    def encode(self, columns: Sequence[pl.Series], schema: StructType) -> pl.DataFrame:
        pairs = zip(columns, schema, strict=True)
        return self._lines([csv_values.to_text(self, column, field.dataType) for column, field in pairs])

    def to_bytes(self, rows: pl.DataFrame, schema: StructType) -> bytes:
        if self.has_header:
            rows = self._lines([pl.Series([name]) for name in schema.names]).vstack(rows)
        return super().to_bytes(rows, schema)
