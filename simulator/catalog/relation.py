"""What a plan knows about some files. Spark: HadoopFsRelation and its FileIndex."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from simulator.catalog.delta import DataFile, physical_name
from simulator.catalog.formats import format_class
from simulator.catalog.store import qualified
from simulator.plan.types import StructField, StructType

if TYPE_CHECKING:
    from simulator.catalog.buckets import BucketSpec
    from simulator.catalog.formats.base import FileFormat
    from simulator.plan.expressions import Settings


class FileIndex:
    """The files as they were when the index was made. Only `refresh` lists them again."""

    name = "InMemoryFileIndex"

    def __init__(
        self, list_files: Callable[[], Sequence[DataFile]], files: Sequence[DataFile] | None = None
    ) -> None:
        self.list_files = list_files
        self.listed = tuple(list_files() if files is None else files)

    def files(self) -> tuple[DataFile, ...]:
        return self.listed

    def refresh(self) -> None:
        self.listed = tuple(self.list_files())


class CatalogFileIndex(FileIndex):
    """A partitioned table is listed each time that a query on it is planned."""

    name = "CatalogFileIndex"

    def files(self) -> tuple[DataFile, ...]:
        return tuple(self.list_files())


class DeltaFileIndex(CatalogFileIndex):
    """Each query asks the log for the newest version, so even an old DataFrame sees new rows."""

    name = "PreparedDeltaFileIndex"


class FileRelation:
    """Two are equal if they name the same paths and read them alike, whichever files each one found there.

    That is why a new read of a path is answered from a cache that is out of date.
    """

    def __init__(
        self,
        index: FileIndex,
        root_paths: Sequence[str],
        format_name: str,
        schema: StructType,
        partition_columns: Sequence[str] = (),
        options: Mapping[str, str] | None = None,
        table_name: str | None = None,
        version: Hashable = None,  # Set if it reads one version, or one batch of a stream.
        buckets: BucketSpec | None = None,
    ) -> None:
        self.buckets = buckets
        self.index, self.root_paths, self.format_name = index, tuple(root_paths), format_name
        self.schema, self.partition_columns = schema, tuple(partition_columns)
        self.options, self.table_name, self.version = dict(options or {}), table_name, version
        self.rows_read = 0  # A stream reports this.
        columns = tuple((field.name, physical_name(field), field.dataType) for field in schema.fields)
        self._key = (
            frozenset(root_paths),
            format_name,
            columns,
            frozenset(self.options.items()),
            table_name,
            version,
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FileRelation) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def data_fields(self) -> list[StructField]:
        """The columns that are inside the files."""
        return [field for field in self.schema.fields if field.name not in self.partition_columns]

    @property
    def size_in_bytes(self) -> int:
        return sum(file.status.size for file in self.index.files())

    def note_rows(self, count: int) -> None:
        self.rows_read += count

    def file_format(self, settings: Settings) -> FileFormat:
        return format_class(self.format_name)(self.options, settings)

    def input_files(self) -> list[str]:
        return [qualified(file.path).replace("file:/", "file:///", 1) for file in self.index.files()]

    def refresh(self) -> None:
        self.index.refresh()

    def source_version(self) -> Hashable:
        """Changes whenever the files that are there now change."""
        return tuple(self.index.list_files())

    def is_stale(self) -> bool:
        """Whether the files have changed since the relation was made or refreshed."""
        return self.source_version() != self.index.listed

    def only(self, files: Sequence[DataFile], version: Hashable) -> FileRelation:
        """The same source, cut down to these files."""
        return FileRelation(
            FileIndex(lambda: files),
            self.root_paths,
            self.format_name,
            self.schema,
            self.partition_columns,
            self.options,
            self.table_name,
            version,
        )


type Versions = dict[
    FileRelation, Hashable
]  # The sources of a cache, a snapshot or a view, when it was made.


def versions_of(relations: Iterable[FileRelation]) -> Versions:
    return {relation: relation.source_version() for relation in relations}


def changed(versions: Versions) -> bool:
    return any(relation.source_version() != version for relation, version in versions.items())
