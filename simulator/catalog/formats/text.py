"""Text files: one row for each line."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from simulator.catalog.delta import DataFile
from simulator.catalog.formats.base import PIECE, ReadRequest
from simulator.catalog.formats.lines import LineFormat
from simulator.errors import AnalysisException
from simulator.plan.types import DataType, StringType, StructField, StructType

if TYPE_CHECKING:
    from simulator.execution.session import Session

SCHEMA = StructType([StructField("value", StringType())])


class Text(LineFormat):
    label, suffix, whole_file_option = "Text", ".txt", "wholetext"
    read_options, write_options = "wholetext linesep", "compression linesep"

    @cached_property
    def encoding(self) -> str:
        return "utf-8"  # Whatever the option says.

    @property
    def mode(self) -> str:
        return "PERMISSIVE"  # No line is malformed.

    def supports(self, data_type: DataType) -> bool:
        return data_type == StringType()

    def check_types(self, fields: Sequence[StructField]) -> None:
        super().check_types(fields)
        if len(fields) != 1:
            raise AnalysisException(
                "_LEGACY_ERROR_TEMP_1290", f"A text file has one column, not {len(fields)}."
            )

    def infer_schema(self, session: Session, files: Sequence[DataFile]) -> StructType:
        return SCHEMA

    def schema_of_records(self, records: pl.DataFrame) -> StructType:
        return SCHEMA

    def rows_of(self, request: ReadRequest, records: pl.DataFrame) -> pl.DataFrame:
        return records if request.wanted else records.select(PIECE)

    def encode(self, columns: Sequence[pl.Series], schema: StructType) -> pl.DataFrame:
        return columns[0].fill_null("").to_frame()
