"""A run's steps, folded into what there is to remember: each store's life, and each piece of work.

Reasons read it after each step, and findings read it at the end.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from simulator.trace import events
from simulator.trace.events import BlockId, Event, StoreKind
from simulator.trace.model import Piece, PlanNode, Query, Run, Stage, Step, StorageEntry, StoreScan
from simulator.trace.wording import on

CACHES = ("cache", "rdd cache", "snapshot")
CHECKPOINTS = ("checkpoint", "local checkpoint")
TABLES = ("temporary table", "materialized view", "streaming table")


class Loss(Struct, frozen=True):
    """Why a block that was computed is not there."""

    cause: Literal["evicted", "did not fit", "lost", "unpersisted"]
    line: int
    by: int | None = None  # The store that needed the room, or the executor that was lost.


class Use(Struct, eq=False):
    """What one step did with one store. Blocks are given by their partitions."""

    step: Step
    index: int
    hits: dict[int, events.Place] = {}  # Only those that an earlier step had stored.
    misses: dict[int, Loss | None] = {}  # None: it had never been computed.
    evicted_for: dict[Loss, BlockId | None] = {}  # The first block that took the room.
    read: bool = False  # A store that has no blocks was read.
    stale: bool = False
    scans: list[StoreScan] = []
    entry: StorageEntry | None = None  # After the step.


class Store:
    def __init__(self, rdd: int, kind: StoreKind, frame: int | None, line: int, index: int) -> None:
        self.id, self.kind, self.frame, self.line, self.index = rdd, kind, frame, line, index
        self.entry: StorageEntry | None = None  # As it was last seen.
        self.uses: list[Use] = []
        self.holders: dict[int, set[int]] = defaultdict(set)  # Executors, by partition.
        self.losses: dict[int, Loss] = {}
        self.displaced_by: dict[int, BlockId | None] = {}  # By partition. None: task code.
        self.filled_on: dict[int, int] = {}  # The line, by partition.
        self.cut: events.LineageCut | None = None
        self.dropped: events.StoreDropped | None = None
        self.dropped_at: int | None = None  # The step's index.
        self.predecessor: Store | None = None  # The one that a write or a refresh emptied.

    @property
    def partitions(self) -> int:
        return max(self.entry.partitions if self.entry else 0, len(self.filled_on))


class Computation(Struct, eq=False):
    piece: Piece
    step: Step
    query: Query


class Ledger:
    def __init__(self, run: Run) -> None:
        self.run, self.index = run, -1
        self.stores: dict[int, Store] = {}
        self.store_of_frame: dict[int, Store] = {}  # The latest.
        self.stores_of_work: dict[int, dict[Store, None]] = defaultdict(dict)
        self.computations: dict[int, list[Computation]] = defaultdict(list)  # By `Piece.work`.
        self.counts: Counter[int] = Counter()  # By `Piece.work`.
        self._frame_counts: Counter[int] = Counter()
        self.job_lines: dict[int, int] = {}
        self.uses: dict[Store, Use] = {}  # Of the latest step.
        self.executor_lost: events.ExecutorLost | None = None  # The latest.
        self.first_reads: dict[int, Step] = {}  # By the RDD of a source.
        self.shuffles: dict[int, Stage] = {}  # The stage that first wrote each.
        self.reused_shuffles: set[int] = set()  # The DataFrames that have found their shuffle files.
        # A checkpoint is read through the new DataFrame that it returns.
        self._checkpointed = {
            (frame.parents[0], frame.line): frame.id
            for frame in run.frames
            if frame.operation in ("checkpoint", "localCheckpoint") and frame.parents
        }
        # One variable may hold several stored DataFrames in turn. Their lines tell them apart.
        self._lines_of_name: dict[str | None, set[int]] = defaultdict(set)
        for event in (event for step in run.steps for event in step.events):
            if isinstance(event, events.StoreCreated) and event.frame is not None:
                holder = run.frames[self._checkpointed.get((event.frame, event.line), event.frame)]
                self._lines_of_name[holder.name].add(holder.line)

    def advance(self, step: Step) -> None:
        self.index += 1
        self.step, self.uses = step, {}
        for event in step.events:
            self._note(event)
        for query in step.queries:
            self._note_query(query)
        self.job_lines |= {job.id: step.line for job in step.jobs}
        for stage in stages_run(step):
            if stage.shuffle:
                self.shuffles.setdefault(stage.shuffle.id, stage)
            if (source := source_of(stage)) is not None:
                self.first_reads.setdefault(source, step)
        for entry in step.storage if step.events or step.jobs else ():
            if store := self.stores.get(entry.rdd):
                refilled = store.kind in TABLES and store.entry and store.entry.created_ms != entry.created_ms
                if refilled and store in self.uses and self.uses[store].stale:
                    store.uses.remove(self.uses.pop(store))  # It was read only to be brought up to date.
                store.entry = entry
        for store, use in self.uses.items():
            use.entry = store.entry

    def _use(self, store: Store) -> Use:
        if store not in self.uses:
            self.uses[store] = Use(self.step, self.index)
            store.uses.append(self.uses[store])
        return self.uses[store]

    def _note_query(self, query: Query) -> None:
        for scan in query.scans:
            store = self.stores.get(scan.store)
            if store and (not store.dropped or store.dropped_at == self.index):
                use = self._use(store)
                use.scans.append(scan)
                use.read |= store.kind == "checkpoint" and store.cut is not None and not self._cut_now(store)
        for piece in query.pieces:
            self.computations[piece.work].append(Computation(piece, self.step, query))
            self.counts[piece.work] += piece.times
            for frame in piece.frames:
                self._frame_counts[frame] += piece.times
            if piece.cached and piece.fills in self.stores:
                self.stores_of_work[piece.work][self.stores[piece.fills]] = None
        self.reused_shuffles.update(use.frame for use in query.frames if use.how == "shuffle files")

    def _cut_now(self, store: Store) -> bool:
        return any(event is store.cut for event in self.step.events)

    def _note(self, event: Event) -> None:
        match event:
            case events.ExecutorLost():
                self.executor_lost = event
            case events.StoreCreated(rdd=rdd, kind=kind, frame=frame):
                # An RDD that is persisted and then checkpointed is one store.
                if (store := self.stores.get(rdd)) and not store.dropped:
                    store.kind = kind
                else:
                    store = self.stores[rdd] = Store(rdd, kind, frame, event.line, self.index)
                if frame is not None:
                    self.store_of_frame[frame] = store
            case events.StoreDropped(rdd=rdd) | events.StoreRead(rdd=rdd) | events.LineageCut(rdd=rdd):
                if rdd in self.stores:
                    self._note_store(self.stores[rdd], event)
            case events.DataWritten():
                pass
            case _ if event.block[0] in self.stores:
                self._note_block(self.stores[event.block[0]], event.block[1], event)

    def _note_store(self, store: Store, event: Event) -> None:
        match event:
            case events.LineageCut():
                store.cut = event
            case events.StoreRead() if store.kind != "cache" or store in self.uses:
                use = self._use(store)
                use.read, use.stale = store.kind != "cache", use.stale or event.stale
            case events.StoreDropped():
                store.dropped, store.dropped_at = event, self.index
                if event.successor in self.stores:
                    successor = self.stores[event.successor]
                    successor.predecessor, successor.line = store, store.line

    def _note_block(self, store: Store, partition: int, event: Event) -> None:
        match event:
            case events.BlockHit():
                if partition not in (use := self._use(store)).misses:
                    use.hits.setdefault(partition, event.place)
            case events.BlockMissed():
                use, loss = self._use(store), store.losses.get(partition)
                use.misses.setdefault(partition, loss)
                if loss and loss.cause == "evicted":
                    use.evicted_for.setdefault(loss, store.displaced_by[partition])
                store.filled_on[partition] = event.line
            case events.BlockStored():
                store.holders[partition].add(event.executor)
                store.losses.pop(partition, None)
            case events.BlockRejected() if not store.holders[partition]:
                store.losses[partition] = Loss("did not fit", event.line)
            case events.BlockEvicted(to_disk=False, to_make_room_for=newcomer):
                store.displaced_by[partition] = newcomer
                loss = Loss("evicted", event.line, newcomer[0] if newcomer else None)
                _lose(store, partition, event.executor, loss)
            case events.BlockRemoved(cause="executor lost"):
                _lose(store, partition, event.executor, Loss("lost", event.line, event.executor))
            case events.BlockRemoved():
                _lose(store, partition, event.executor, Loss("unpersisted", event.line))

    def times(self, piece: Piece) -> int:
        """How often this very DataFrame has been computed, not counting others with the same plan."""
        return max(map(self._frame_counts.__getitem__, piece.frames), default=self.counts[piece.work])

    # Names

    def variable(self, *frames: int | None) -> str | None:
        return next(
            filter(None, (self.run.frames[frame].name for frame in frames if frame is not None)), None
        )

    def frame_name(self, *frames: int) -> str:
        name = self.variable(*frames)
        return f"`{name}`" if name else f"the DataFrame from line {self.run.frames[frames[0]].line}"

    def is_named(self, piece: Piece) -> bool:
        return bool(piece.view or self.variable(*piece.frames))

    def piece_name(self, piece: Piece) -> str:
        if piece.view and not self.variable(*piece.frames):
            return f"the view `{piece.view}`"
        return self.frame_name(*piece.frames) if piece.frames else "the cached plan"

    def holder(self, store: Store) -> int | None:
        """The DataFrame through which the script reads it."""
        if store.kind in CHECKPOINTS and store.frame is not None:
            return self._checkpointed.get((store.frame, store.line))
        return store.frame

    def store_name(self, store: Store) -> str:
        label = store.entry.name if store.entry else ""
        if store.kind in TABLES:
            return f"the {store.kind} `{label.rpartition('.')[2]}`" if label else f"the {store.kind}"
        name = self.variable(self.holder(store))
        if label.startswith("In-memory table "):
            name = label.removeprefix("In-memory table ")
        kind = "RDD cache" if store.kind == "rdd cache" else store.kind
        if name:
            which = f" from line {store.line}" * (len(self._lines_of_name[name]) > 1)
            return f"the {kind}{' of' * (store.kind not in CHECKPOINTS)} `{name}`{which}"
        return f"the {kind} from line {store.line}" if store.line else f"the {kind} (RDD {store.id})"

    def rival_name(self, store: Store, rival: int | None) -> str:
        """What took its room."""
        if rival is None or rival not in self.stores:
            return "a stage's task code"
        name = self.store_name(self.stores[rival])
        return f"another cache from line {store.line}" if name == self.store_name(store) else name

    def made_on(self, store: Store) -> str:
        """The line that made it, unless its name tells that."""
        return "" if " from line " in self.store_name(store) else on(store.line)

    def store_of(self, piece: Piece) -> Store | None:
        """The latest store that held, or was asked to hold, the same rows."""
        found = [
            next(reversed(self.stores_of_work[piece.work]), None),
            *map(self.store_of_frame.get, piece.frames),
        ]
        return max(filter(None, found), key=lambda store: store.id, default=None)


def _lose(store: Store, partition: int, executor: int, loss: Loss) -> None:
    store.holders[partition].discard(executor)
    if not store.holders[partition]:
        store.losses[partition] = loss


def stages_run(step: Step) -> Iterator[Stage]:
    return (stage for job in step.jobs for stage in job.stages if not stage.skipped)


def source_rows(*stages: Stage) -> int:
    return sum(task.source_rows for stage in stages for task in stage.tasks)


def source_of(stage: Stage) -> int | None:
    """Its first RDD, if it read a source."""
    return stage.rdds[0].id if stage.rdds and any(task.source_rows for task in stage.tasks) else None


def plan_nodes(plan: PlanNode, *, under_caches: bool = False) -> Iterator[PlanNode]:
    waiting = [plan]
    while waiting:
        yield (node := waiting.pop())
        if under_caches or node.store is None:
            waiting += node.children


def costly(piece: Piece) -> list[str]:
    """Its operations that shuffle rows or hand them to Python."""
    return [word for word in piece.operations if word != "row by row" and not word.endswith(" scan")]
