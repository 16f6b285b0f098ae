"""CSV files. Spark: CSVFileFormat and CSVDataSource."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from simulator.catalog.delta import DataFile
from simulator.catalog.formats import csv_values, text
from simulator.catalog.formats.base import PIECE, ReadRequest
from simulator.catalog.formats.csv_syntax import Dialect
from simulator.catalog.formats.lines import LINE, SLICE_RECORDS, LineFormat
from simulator.catalog.reading import as_plan
from simulator.catalog.relation import FileIndex, FileRelation
from simulator.execution.query_execution import QueryExecution
from simulator.functions.literals import literal
from simulator.functions.resolve import resolve_call
from simulator.plan.expressions import predicate
from simulator.plan.logical import Filter, limit
from simulator.plan.slices import map_slices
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

    def split_records(self, text: str, limit: int | None) -> pl.Series:
        if self.reads_whole_files:
            return self.dialect.multiline_records(text)
        return super().split_records(text, limit)

    def _fields(self, lines: pl.Series, positions: Sequence[int]) -> pl.DataFrame:
        """Each line's number of fields, then the text of the fields at these positions."""
        fields, null = self.dialect.fields(lines, positions), self.options.get("nullvalue", "")
        return fields.with_columns(
            pl.when(pl.col(str(at)) != null).then(str(at)) for at in positions
        ).collect()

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
        lines = records.filter(self.dialect.has_data(pl.col(LINE)))[LINE]
        if lines.is_empty():
            return StructType([])
        positions = range(self._fields(lines.head(1), []).item())
        names = self._names(self._fields(lines.head(1), positions).row(0)[1:])
        lines = lines.filter(lines != lines[0]) if self.flag("header") else lines
        types: list[DataType] = [StringType()] * len(names)
        if self.flag("inferschema") and not lines.is_empty():
            types = [csv_values.infer_type(self, c) for c in self._fields(lines, positions).get_columns()[1:]]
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
        if not self.flag("header"):
            header = [None] * len(header)
        uses = Counter(name.lower() for name in header if name)
        return [
            f"_c{at}" if not name else f"{name}{at}" if uses[name.lower()] > 1 else name
            for at, name in enumerate(header)
        ]

    def read(self, request: ReadRequest) -> pl.DataFrame:
        records = (
            self.records(request.store, request.pieces)
            .lazy()
            .filter(self.dialect.has_data(pl.col(LINE)))
            .collect()
        )
        if self.flag("header"):
            starts = [number for number, piece in enumerate(request.pieces) if piece.start == 0]
            records = records.filter(
                pl.col(PIECE).eq_missing(pl.col(PIECE).shift()) | ~pl.col(PIECE).is_in(starts)
            )

        def rows_of(part: pl.DataFrame) -> pl.DataFrame:
            values, malformed = self.parse(part[LINE], request.fields, request.wanted)
            return self.settle(request.paths, part, request.wanted, values, malformed)

        return pl.concat(map_slices(rows_of, self.first(records, request.limit), SLICE_RECORDS))

    def parse(
        self, lines: pl.Series, fields: Sequence[StructField], wanted: Sequence[StructField]
    ) -> tuple[dict[str, pl.Series], Callable[[], pl.Series]]:
        """The wanted fields' values, and a way to tell which lines are malformed."""
        # Only the wanted fields are parsed, so a record that is malformed for one query is fine for another.
        in_file = [field for field in fields if field.name != self.corrupt_column]
        parsed = {at: f for at, f in enumerate(in_file) if f in wanted}
        widths, *texts = self._fields(lines, list(parsed)).get_columns()
        values = {
            f.name: csv_values.parse(self, t, f.dataType) for f, t in zip(parsed.values(), texts, strict=True)
        }

        def malformed() -> pl.Series:
            wrong = (widths != len(in_file)) & (len(parsed) == len(in_file))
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
        return self._lines(
            [csv_values.to_text(self, c, f.dataType) for c, f in zip(columns, schema, strict=True)]
        )

    def to_bytes(self, rows: pl.DataFrame, schema: StructType) -> bytes:
        if self.flag("header"):
            rows = self._lines([pl.Series([name]) for name in schema.names]).vstack(rows)
        return super().to_bytes(rows, schema)
