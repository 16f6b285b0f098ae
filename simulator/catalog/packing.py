"""Which task reads which part of which file. Spark: FilePartition."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from simulator.catalog.delta import DataFile

if TYPE_CHECKING:
    from simulator.catalog.formats.base import FileFormat
    from simulator.execution.session import Session


class Piece(Struct, frozen=True):
    """A range of a file's bytes. Spark: PartitionedFile."""

    file: DataFile
    start: int
    length: int

    @property
    def is_whole(self) -> bool:
        return self.length == self.file.status.size


def in_runs(pieces: Iterable[tuple[int, Piece]], most_bytes: int) -> list[list[tuple[int, Piece]]]:
    """Small pieces go together, as a call to polars costs more than reading one. Each keeps its number."""
    runs: list[list[tuple[int, Piece]]] = []
    room = 0
    for number, piece in pieces:
        if not runs or piece.length > room:
            runs.append([])
            room = most_bytes
        runs[-1].append((number, piece))
        room -= piece.length
    return runs


def pack(session: Session, files: Sequence[DataFile], file_format: FileFormat) -> list[list[Piece]]:
    """Opening a file is reckoned to cost 4 MiB, so tiny files are spread evenly over the cores."""
    open_cost = session.conf.size("spark.sql.files.openCostInBytes")
    files = [file for file in files if file.status.size]
    per_core = sum(file.status.size + open_cost for file in files) // session.cluster.default_parallelism
    limit = max(1, min(session.conf.size("spark.sql.files.maxPartitionBytes"), max(open_cost, per_core)))

    pieces: list[Piece] = []
    for file in files:
        size = file.status.size
        starts = range(0, size, limit if file_format.is_splittable(file.path) else size)
        session.app.options.limits.check("partitions", len(starts))
        pieces += [Piece(file, start, min(starts.step, size - start)) for start in starts]

    partitions: list[list[Piece]] = []
    filled = 0
    for piece in sorted(pieces, key=lambda piece: -piece.length):
        if not partitions or filled + piece.length > limit:
            partitions.append([])
            filled = 0
        partitions[-1].append(piece)
        filled += piece.length + open_cost
    return partitions
