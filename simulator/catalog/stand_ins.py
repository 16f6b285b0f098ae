"""A file given with --table. It is read as a spreadsheet saves it, which is not how Spark's defaults read."""

import csv
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import polars as pl

from simulator.catalog.formats import format_class
from simulator.catalog.listing import list_files
from simulator.catalog.packing import Piece
from simulator.catalog.reading import as_plan, relation_of_paths
from simulator.catalog.store import resolve
from simulator.errors import NotSimulated
from simulator.plan.physical.files import scan_now
from simulator.plan.rows import keys
from simulator.plan.types import StringType, StructField, StructType
from simulator.trace.model import Notice

if TYPE_CHECKING:
    from simulator.execution.session import Session

FORMATS = {
    ".csv": "csv", ".tsv": "csv", ".json": "json", ".jsonl": "json", ".ndjson": "json",
    ".parquet": "parquet", ".txt": "text",
}  # fmt: skip
SAMPLE_ROWS = 1000
NUMBER_OR_DATE = r"^\W*\d[\d\s.,/:'-]*(\w{1,3}[\d\s,-]*|\W)?$"


def read_stand_in(session: Session, path: Path) -> tuple[StructType, pl.DataFrame]:
    inside = [found for found in sorted(path.rglob("*")) if not found.name.startswith((".", "_"))]
    suffixes = [suffix for found in (path, *inside) for suffix in map(str.lower, found.suffixes)]
    suffix = next((suffix for suffix in suffixes if suffix in FORMATS), None)
    if suffix is None:
        _refuse(path, "its format is unknown", f"--table takes {', '.join(FORMATS)} files.")
    format = "delta" if (path / "_delta_log").is_dir() else FORMATS[suffix]
    options = {"header": "true", "inferschema": "true", "sep": "\t" if suffix == ".tsv" else ","}
    if path.is_file() and path.suffix.lower() == suffix and format in ("csv", "json"):
        session.app.options.limits.check("file_bytes", path.stat().st_size)
        text = _text(path)
        if format == "csv":
            _check_layout(path, text, options["sep"])
        if '"' in text if format == "csv" else text.lstrip().startswith("["):
            options |= {"multiline": "true", "escape": '"'}
    schema, store = None, session.app.files
    if format != "delta":
        files = list_files(store, [resolve(path)], {})[1]
        pieces = [Piece(found, 0, found.status.size) for found in files]
        schema = format_class(format)(options, session.conf.settings).schema_of(store, pieces)
    relation = as_plan(relation_of_paths(session, format, [str(path)], schema, options))
    if format == "json" and "_corrupt_record" in relation.schema.names:
        _refuse(path, "some of it is not JSON", "Write one object on each line, or one array of objects.")
    rows = scan_now(relation, session).select(keys(relation.output))
    if format != "csv":
        return relation.schema, rows
    schema, rows = _without_blanks(relation.schema, rows)
    _point_out_text(session, path, schema, rows)
    return schema, rows


def _refuse(path: Path, problem: str, hint: str) -> NoReturn:
    raise NotSimulated(f"a table from {path.name}: {problem}", hint)


def _text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        _refuse(path, f"line {line} is not UTF-8", 'Save it as UTF-8. In Excel, choose "CSV UTF-8".')


def _check_layout(path: Path, text: str, separator: str) -> None:
    """Spark would make one column of a line with other separators, and drop the cells past the header's."""
    lines = csv.reader(text[: csv.field_size_limit()].splitlines(keepends=True), delimiter=separator)
    header = next(filter(None, lines), None)
    if header is None:
        _refuse(path, "it is empty", "Its first line must name the columns.")
    if header[0].startswith("sep=") or (len(header) == 1 and set(header[0]) & set(",;\t|")):
        hint = "Save a .csv with commas or a .tsv with tabs, with the names of the columns on the first line."
        _refuse(path, f"its first line, {header[0][:60]!r}, is not split by {separator!r}", hint)
    named = max((number for number, name in enumerate(header, 1) if name.strip()), default=0)
    for cells in islice(lines, SAMPLE_ROWS):
        if any(cells[named:]):
            hint = "Remove any title above the names of the columns, and quote a value that has a comma."
            _refuse(path, f"line {lines.line_num} has {len(cells)} cells, and the header names {named}", hint)


def _without_blanks(schema: StructType, rows: pl.DataFrame) -> tuple[StructType, pl.DataFrame]:
    """A spreadsheet also saves the rows and columns that were only ever formatted."""
    kept = [
        (StructField(field.name.strip(), field.dataType), column)
        for number, (field, column) in enumerate(zip(schema, rows.get_columns(), strict=True))
        if field.name != f"_c{number}" or column.count()
    ]
    rows = pl.DataFrame([column for _, column in kept]).filter(pl.any_horizontal(pl.all().is_not_null()))
    return StructType([field for field, _ in kept]), rows


def _point_out_text(session: Session, path: Path, schema: StructType, rows: pl.DataFrame) -> None:
    """`1,234` and `01/02/2026` can each be read two ways, so they stay text, and the reader is told."""
    for field, column in zip(schema, rows.get_columns(), strict=True):
        if field.dataType == StringType():
            values = column.drop_nulls()
            sample = values.head(SAMPLE_ROWS)
            if sample.len() and sample.str.contains(NUMBER_OR_DATE).sum() * 2 >= sample.len():
                odd = values.filter(~values.str.contains(r"^(-?[0-9]+\.?[0-9]*|[0-9]{4}-[0-9]{2}-[0-9]{2})$"))
                message = (
                    f"`{field.name}` in {path.name} is a STRING column, because of values such as "
                    f"{(odd if odd.len() else values)[0]!r}. Write numbers as 1234.5 and dates as 2026-10-31."
                )
                session.recorder.notice(Notice("model", message))
