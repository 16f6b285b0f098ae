"""Facts about stored data, in the past tense. A view folds them, so rewinding is slicing.

An event records its cause, because a view cannot ask the simulator. A store is anything that saves work:
its `rdd` is the id of its row in the Storage tab.
"""

from typing import Literal

from msgspec import Struct

type BlockId = tuple[int, int]  # (rdd, partition), which Spark writes as rdd_4_0.
type Place = Literal["memory", "disk"]
type StoreKind = Literal[
    "cache", "rdd cache", "local checkpoint", "checkpoint", "snapshot", "temporary table",
    "materialized view", "streaming table",
]  # fmt: skip
type DropCause = Literal[
    "unpersist", "clear cache", "view dropped", "table dropped", "write", "refresh", "replanned", "expired",
    "session ended",
]  # fmt: skip


class BaseEvent(Struct, frozen=True, tag=True, kw_only=True, omit_defaults=True):
    at_ms: float = 0
    line: int = 0
    stage: int | None = None  # Set if a task caused it.


class StoreCreated(BaseEvent, frozen=True):
    rdd: int
    kind: StoreKind
    frame: int | None = None  # The DataFrame that was stored: an id in `Run.frames`.


class StoreDropped(BaseEvent, frozen=True):
    rdd: int
    cause: DropCause
    successor: int | None = None  # After a write or a refresh, the empty store that takes its place.


class StoreRead(BaseEvent, frozen=True):
    """A read of a store that has no blocks, such as a snapshot or a reliable checkpoint."""

    rdd: int
    stale: bool = False  # Its sources have changed since it was filled. Also recorded for a stale cache.


class LineageCut(BaseEvent, frozen=True):
    """A checkpoint is complete, and its RDD has forgotten its parents."""

    rdd: int
    reliable: bool


class BlockStored(BaseEvent, frozen=True):
    block: BlockId
    executor: int
    place: Place
    size: int
    rows: int


class BlockHit(BaseEvent, frozen=True):
    block: BlockId
    executor: int
    place: Place


class BlockMissed(BaseEvent, frozen=True):
    """A task had to compute the block. The events before this one say why it was not there."""

    block: BlockId
    executor: int


class BlockEvicted(BaseEvent, frozen=True):
    block: BlockId
    executor: int
    to_disk: bool
    size_on_disk: int
    to_make_room_for: BlockId | None  # None: for a stage's task code.


class BlockRejected(BaseEvent, frozen=True):
    """It did not fit in memory. A `BlockStored` follows if its level allows disk."""

    block: BlockId
    executor: int
    size: int


class BlockRemoved(BaseEvent, frozen=True):
    block: BlockId
    executor: int
    cause: Literal["unpersisted", "executor lost"]


class ExecutorLost(BaseEvent, frozen=True):
    """An empty executor takes its place, under the same number."""

    executor: int
    map_outputs: int = 0


class DataWritten(BaseEvent, frozen=True):
    target: str  # A table's full name, or a path.
    is_table: bool
    mode: str
    rows: int


type Event = (
    StoreCreated | StoreDropped | StoreRead | LineageCut | BlockStored | BlockHit | BlockMissed
    | BlockEvicted | BlockRejected | BlockRemoved | ExecutorLost | DataWritten
)  # fmt: skip
