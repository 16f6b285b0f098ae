"""What every file format does. Spark: FileFormat."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

import polars as pl
from msgspec import Struct

from simulator.catalog.delta import DataFile
from simulator.catalog.packing import Piece
from simulator.catalog.store import FileStore, qualified
from simulator.cluster.rdd import Batch
from simulator.errors import (
    AnalysisException,
    NotSimulated,
    Py4JJavaError,
    SparkException,
)
from simulator.functions.evaluate import evaluate
from simulator.plan.expressions import Attribute, Expression, Settings
from simulator.plan.rows import PARTITION
from simulator.plan.types import AnsiIntervalType, CalendarIntervalType, DataType, StructField, StructType

if TYPE_CHECKING:
    from simulator.execution.session import Session

PIECE = "piece"  # UInt32: which of the pieces that were asked for a row came from.

_ANY_READ = "basepath pathglobfilter recursivefilelookup ignoremissingfiles versionasof timestampasof"
_ANY_WRITE = "maxrecordsperfile partitionoverwritemode replacewhere"
# People pass these to every format, and Spark ignores them where they mean nothing.
_HARMLESS = (
    "header inferschema sep delimiter multiline quote escape mode nullvalue encoding dateformat"
    " timestampformat compression mergeschema overwriteschema"
)
# These are simulated only with the value that they have anyway.
_DEFAULTS = {
    "enforceschema": "true", "samplingratio": "1.0", "maxcharspercolumn": "-1", "ignorecorruptfiles": "false",
    "unescapedquotehandling": "stop_at_delimiter", "locale": "en-us", "dropfieldifallnull": "false",
}  # fmt: skip


def flag(options: Mapping[str, str], name: str, default: bool = False) -> bool:
    text = options.get(name, str(default)).lower()
    if text not in ("true", "false"):
        message = f"The option `{name}` is true or false, not {options[name]!r}."
        raise Py4JJavaError(SparkException("_LEGACY_ERROR_TEMP_2147", message))
    return text == "true"


def read_failure(path: str, kind: str, problem: str, hint: str | None = None) -> Py4JJavaError:
    message = f"Could not read {qualified(path)}: {problem}"
    return Py4JJavaError(SparkException(f"FAILED_READ_FILE.{kind}", message, hint=hint, sqlstate="KD001"))


def computed(
    values: pl.Series, data_type: DataType, expression_of: Callable[[Attribute], Expression]
) -> pl.Series:
    """One of Spark's expressions, over a column that is not part of any plan."""
    column = Attribute("value", data_type, True, -1)
    frame = values.alias(column.key).to_frame().with_columns(pl.lit(0, pl.UInt32).alias(PARTITION))
    return evaluate(frame, [expression_of(column)])[0]


def numbered(pieces: pl.Series, columns: Sequence[pl.Series]) -> pl.DataFrame:
    """Rows as `FileFormat.read` gives them."""
    return pl.DataFrame([pieces, *(column.alias(f"_{at}") for at, column in enumerate(columns))])


class ReadRequest(Struct, frozen=True):
    """What the tasks of one stage want of their files."""

    store: FileStore
    pieces: Sequence[Piece]
    fields: Sequence[StructField]  # All that the files hold.
    wanted: Sequence[StructField]
    limit: int | None  # This many rows of each piece are enough.

    @property
    def paths(self) -> list[str]:
        return [piece.file.path for piece in self.pieces]


class FileFormat(ABC):
    label: ClassVar[str]
    read_options: ClassVar[str]
    write_options: ClassVar[str]
    columnar: ClassVar[bool] = False
    filters_rows: ClassVar[bool] = False

    def __init__(self, options: Mapping[str, str], settings: Settings) -> None:
        self.options, self.settings = options, settings

    def flag(self, name: str, default: bool = False) -> bool:
        return flag(self.options, name, default)

    def check_options(self, *, writing: bool) -> None:
        own = f"{self.write_options} {_ANY_WRITE}" if writing else f"{self.read_options} {_ANY_READ}"
        for name, value in self.options.items():
            if name not in f"{own} {_HARMLESS}".split() and _DEFAULTS.get(name) != value.lower():
                raise NotSimulated(
                    f"the option `{name}` for {'writing' if writing else 'reading'} {self.label}",
                    f"It simulates {', '.join(sorted(own.split()))}.",
                )

    def supports(self, data_type: DataType) -> bool:
        if isinstance(data_type, AnsiIntervalType | CalendarIntervalType):
            raise NotSimulated(f"{data_type.sql} in a {self.label} file")
        return all(self.supports(part) for _, part, _ in data_type.parts())

    def check_types(self, fields: Sequence[StructField]) -> None:
        for field in fields:
            if not self.supports(field.dataType):
                message = (
                    f"{self.label} cannot hold the column `{field.name}`, which is {field.dataType.sql}."
                )
                raise AnalysisException("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", message, sqlstate="0A000")

    def is_splittable(self, path: str) -> bool:
        return True

    @abstractmethod
    def infer_schema(self, session: Session, files: Sequence[DataFile]) -> StructType | None:
        """Run the jobs that Spark runs to find the columns. None if there is nothing to look at."""

    @abstractmethod
    def schema_of(self, store: FileStore, pieces: Sequence[Piece]) -> StructType:
        """What those jobs find."""

    @abstractmethod
    def read(self, request: ReadRequest) -> list[Batch]:
        """The rows in order, as batches that any thread may read: `PIECE`, then the wanted fields."""

    @property
    @abstractmethod
    def extension(self) -> str: ...

    @abstractmethod
    def encode(self, columns: Sequence[pl.Series], schema: StructType) -> pl.DataFrame:
        """All the rows of a write, ready to be cut into files."""

    @abstractmethod
    def to_bytes(self, rows: pl.DataFrame, schema: StructType) -> bytes:
        """One file, from a slice of what `encode` gave."""
