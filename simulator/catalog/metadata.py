"""The hidden `_metadata` column of a file scan, which says what file each row came from."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from simulator.catalog.packing import Piece
from simulator.catalog.store import qualified
from simulator.functions.literals import literal
from simulator.functions.resolve import extract_value
from simulator.plan.expressions import Attribute, Expression
from simulator.plan.relations import LogicalRelation
from simulator.plan.types import LongType, StringType, StructField, StructType, TimestampType

if TYPE_CHECKING:
    from simulator.execution.session import Session

METADATA = StructField(
    "_metadata",
    StructType(
        [
            *(StructField(name, StringType(), False) for name in ("file_path", "file_name")),
            *(
                StructField(name, LongType(), False)
                for name in ("file_size", "file_block_start", "file_block_length")
            ),
            StructField("file_modification_time", TimestampType(), False),
        ]
    ),
    False,
)


def metadata_of(piece: Piece) -> tuple[object, ...]:
    status = piece.file.status
    modified = datetime.fromtimestamp(status.modified_ns // 10**6 / 1000, UTC)
    return qualified(status.path), status.name, status.size, piece.start, piece.length, modified


def with_metadata(scan: LogicalRelation) -> LogicalRelation:
    return scan.copy(output=(*scan.output, Attribute.new(METADATA.name, METADATA.dataType, False)))


def file_path_of(session: Session, metadata: Expression) -> Expression:
    return extract_value(metadata, literal("file_path"), session.conf.settings)
