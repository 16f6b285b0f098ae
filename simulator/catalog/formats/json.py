"""JSON files: one document on each line, or with `multiLine` one in each file. Spark: JsonFileFormat."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from simulator.catalog.delta import DataFile
from simulator.catalog.formats.base import PIECE, ReadRequest, numbered
from simulator.catalog.formats.blocks import Block
from simulator.catalog.formats.json_blocks import standard_columns
from simulator.catalog.formats.lines import LINE, SLICE_RECORDS, LineFormat
from simulator.catalog.packing import Piece
from simulator.catalog.store import FileStore
from simulator.cluster.rdd import RDD, Flow, Scope
from simulator.cluster.tasks import TaskSet
from simulator.errors import Py4JJavaError, SparkException
from simulator.functions.json_schema import canonical_type, infer_json, merged_type
from simulator.functions.json_values import JsonOptions, json_text, parse_json
from simulator.functions.nested import elements_of, keep_where
from simulator.plan.relations import LogicalRDD, output_of
from simulator.plan.rows import PARTITION
from simulator.plan.slices import map_slices
from simulator.plan.types import ArrayType, NullType, StringType, StructField, StructType, field_keys

if TYPE_CHECKING:
    from simulator.execution.session import Session

_OF_VALUES = [name.lower() for name in JsonOptions.__struct_fields__]


class JSON(LineFormat):
    label, suffix = "JSON", ".json"
    filters_rows = True
    read_options = " ".join([*_OF_VALUES, "multiline encoding charset linesep"])
    write_options = " ".join([*_OF_VALUES, "compression encoding linesep"])

    @cached_property
    def _values(self) -> JsonOptions:
        chosen = {key: value for key, value in self.options.items() if key in _OF_VALUES}
        return JsonOptions.of(chosen, self.settings.time_zone)

    def text_of(self, store: FileStore, piece: Piece) -> bytes:
        """Spark parses each line apart, so in joined files any may start with a byte order mark."""
        text = super().text_of(store, piece)
        if self.reads_whole_files or "encoding" in self.options or BOM_UTF8[:1] not in text:
            return text
        return text.removeprefix(BOM_UTF8).replace(b"\n" + BOM_UTF8, b"\n")

    def infer_schema(self, session: Session, files: Sequence[DataFile]) -> StructType | None:
        return self.scan_for_schema(session, files) if files else None

    @property
    def has_data(self) -> pl.Expr:
        return pl.col(LINE).str.contains(r"\S")

    def schema_of_records(self, records: pl.DataFrame) -> StructType:
        documents, broken = infer_json(records.filter(self.has_data)[LINE], self._values)
        rows = [found.elementType if isinstance(found, ArrayType) else found for found in documents]
        structs = [found for found in rows if isinstance(found, StructType)]
        if broken or any(not isinstance(found, StructType | NullType) for found in rows):
            if self.mode == "FAILFAST":
                message = "A record is not a JSON object, and the mode is FAILFAST."
                raise Py4JJavaError(SparkException("_LEGACY_ERROR_TEMP_2165", message))
            if self.mode != "DROPMALFORMED":
                structs.append(StructType([StructField(self.corrupt_column, StringType())]))
        schema = canonical_type(merged_type(structs))
        return schema if isinstance(schema, StructType) else StructType([])

    def rows_of_block(self, request: ReadRequest, block: Block, owners: pl.Series) -> pl.DataFrame:
        fields = [field for field in request.wanted if field.name != self.corrupt_column]
        if (columns := standard_columns(block, fields, self._values)) is None:
            return super().rows_of_block(request, block, owners)
        values = {field.name: column for field, column in zip(fields, columns, strict=True)}
        values[self.corrupt_column] = pl.Series(dtype=pl.String).clear(len(owners))
        return numbered(owners, [values[field.name] for field in request.wanted])

    def rows_of(self, request: ReadRequest, records: pl.DataFrame) -> pl.DataFrame:
        return self._rows(request.paths, records, request.wanted)

    def plan_of_rdd(self, session: Session, texts: RDD, schema: StructType | None) -> LogicalRDD:
        """Documents from an RDD of one string column. Inferring their schema computes it one more time."""
        self.check_options(writing=False)
        if schema is None:
            rows = session.cluster.materialize(texts, purpose="schema inference")
            schema = self.schema_of_records(rows.rename({"_0": LINE}))
        fields, names = schema.toNullable().fields, ["an RDD"] * texts.num_partitions

        def parse(rows: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
            records = rows.rename({PARTITION: PIECE, "_0": LINE}).filter(self.has_data)
            parts = map_slices(lambda part: self._rows(names, part, fields), records, SLICE_RECORDS)
            return pl.concat(parts).rename({PIECE: PARTITION})

        return LogicalRDD(
            output_of(StructType(fields)), texts.map_partitions(Scope("json"), parse, Flow.STREAMING)
        )

    def _rows(
        self, paths: Sequence[str], records: pl.DataFrame, wanted: Sequence[StructField]
    ) -> pl.DataFrame:
        struct = StructType([field for field in wanted if field.name != self.corrupt_column])
        if records[LINE].str.contains(r"^\s*\[").any():
            # An array gives a row for each object in it. A document that cannot be read gives one row.
            arrays, malformed = parse_json(records[LINE], ArrayType(struct), self._values, from_file=True)
            numbers = pl.int_range(len(arrays), eager=True)
            owners = numbers.repeat_by(arrays.list.len().fill_null(1)).explode().drop_nulls()
            parsed = arrays.is_not_null().gather(owners)
            rows = elements_of(arrays).gather(keep_where(parsed.cum_sum().cast(pl.Int64) - 1, parsed))
            records, malformed = records[owners], malformed.gather(owners)
        else:
            rows, malformed = parse_json(records[LINE], struct, self._values, from_file=True)
        values = dict(zip(struct.names, rows.struct.unnest(), strict=True))
        return self.settle(paths, records, wanted, values, lambda: malformed)

    def encode(self, columns: Sequence[pl.Series], schema: StructType) -> pl.DataFrame:
        rows = pl.DataFrame(dict(zip(field_keys(schema), columns, strict=True))).to_struct()
        return json_text(rows, schema, self._values).to_frame()
