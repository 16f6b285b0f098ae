"""The Storage tab, rebuilt from an event log's block updates.

Spark logs no hits. A task hit a block if the block was there before its stage began.
"""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from simulator.real.log_events import BlockUpdate, Rdd, without_secrets
from simulator.trace import events
from simulator.trace.events import BlockId, Event, Place, StoreKind
from simulator.trace.model import BlockState, StorageEntry

RDD_BLOCK = re.compile(r"rdd_([0-9]{1,18})_([0-9]{1,18})")
# Over a whole log. Past it, a step shows a store's totals without the state of each partition.
BLOCK_STATE_BUDGET = 5_000_000


class Store:
    def __init__(self, entry: StorageEntry) -> None:
        self.entry, self.changed = entry, True
        self.copies: dict[int, dict[tuple[int, Place], int]] = {}  # Partition -> (executor, place) -> bytes.
        self.stored_at: dict[int, int] = {}  # Partition -> the tick at which it was last computed.
        self.gone: dict[int, BlockState] = {}

    def state(self, partition: int) -> BlockState:
        places = {place for _, place in self.copies.get(partition, ())}
        return "memory" if "memory" in places else "disk" if places else self.gone.get(partition, "empty")

    def snapshot(self, with_blocks: bool) -> StorageEntry:
        sizes = [(place, size) for copies in self.copies.values() for (_, place), size in copies.items()]
        return replace(
            self.entry,
            cached_partitions=len(self.copies),
            memory_bytes=sum(size for place, size in sizes if place == "memory"),
            disk_bytes=sum(size for place, size in sizes if place == "disk"),
            blocks=list(map(self.state, range(self.entry.partitions))) if with_blocks else [],
        )


class Storage:
    def __init__(self, emit: Callable[[Event], list[Event]]) -> None:
        self.emit = emit  # Gives the list that the event went to the end of.
        self.stores: dict[int, Store] = {}
        self.logged = False  # Whether the log has block updates at all.
        self.has_had_stores = False
        self.tick = 0
        self._evictions: dict[int, list[tuple[list[Event], int]]] = {}  # Not yet explained, by executor.
        self._budget = BLOCK_STATE_BUDGET

    def entries(self) -> list[StorageEntry]:
        for store in self.stores.values():
            if store.changed:
                self._budget -= store.entry.partitions
                store.entry, store.changed = store.snapshot(self.logged and self._budget > 0), False
        return [store.entry for store in self.stores.values()]

    def notice(self, rdd: Rdd, line: int, now_ms: float) -> None:
        if rdd.storage_level and rdd.rdd_id not in self.stores:
            # A DataFrame's cache is named by its plan or its table, and an RDD by its class or its file.
            is_plan = "\n" in rdd.name
            kind: StoreKind = "cache" if is_plan or rdd.name.startswith("In-memory table") else "rdd cache"
            name = "" if is_plan else without_secrets(rdd.name, 300)
            entry = StorageEntry(
                rdd.rdd_id, kind, 0, rdd.number_of_partitions,
                str(rdd.storage_level), name, line=line, created_ms=now_ms,
            )  # fmt: skip
            self.stores[rdd.rdd_id], self.has_had_stores = Store(entry), True
            self.emit(events.StoreCreated(rdd.rdd_id, entry.kind))

    def is_full(self, rdd: int) -> bool:
        return rdd in self.stores and len(self.stores[rdd].copies) == self.stores[rdd].entry.partitions

    def update(self, update: BlockUpdate, executor: int, stage: int | None) -> None:
        self.logged = True
        name = RDD_BLOCK.fullmatch(update.block_id)
        if not name or not (store := self.stores.get(int(name[1]))):
            return
        block, level = (int(name[1]), int(name[2])), update.storage_level
        self.tick += 1
        store.changed = True
        if block[1] not in store.copies and level:
            store.stored_at[block[1]] = self.tick
            self.emit(events.BlockMissed(block, executor, stage=stage))
        copies = store.copies.setdefault(block[1], {})
        if not level.use_memory and copies.pop((executor, "memory"), None) is not None:
            logged = self.emit(
                events.BlockEvicted(block, executor, level.use_disk, update.disk_size, None, stage=stage)
            )
            self._evictions.setdefault(executor, []).append((logged, len(logged) - 1))
            store.gone[block[1]] = "evicted"
            if level.use_disk:
                copies[executor, "disk"] = update.disk_size
        if not level.use_disk and copies.pop((executor, "disk"), None) is not None:
            self.emit(events.BlockRemoved(block, executor, "unpersisted"))
        held: list[tuple[Place, bool, int]] = [
            ("memory", level.use_memory, update.memory_size),
            ("disk", level.use_disk, update.disk_size),
        ]
        for place, is_there, size in held:
            if is_there and (executor, place) not in copies:
                copies[executor, place] = size
                self.emit(events.BlockStored(block, executor, place, size, 0, stage=stage))
                self.explain_evictions(executor, block)
        if not copies:
            del store.copies[block[1]]

    def explain_evictions(self, executor: int, newcomer: BlockId) -> None:
        for logged, at in self._evictions.pop(executor, ()):
            logged[at] = replace(logged[at], to_make_room_for=newcomer)

    def task_read(self, caches: list[int], partition: int, executor: int, stage: int, began: int) -> bool:
        """Whether a task found its partition in one of the caches on its way, nearest first."""
        for store in (self.stores[rdd] for rdd in caches if self.logged and rdd in self.stores):
            block = store.entry.rdd, partition
            if store.stored_at.get(partition, 0) > began:
                continue  # It computed the block, which was noted when the block was stored.
            if copies := store.copies.get(partition):
                holder, place = min(copies, key=lambda copy: (copy[0] != executor, copy[1] != "memory"))
                self.emit(events.BlockHit(block, holder, place, stage=stage))
                return True
            self.emit(events.BlockMissed(block, executor, stage=stage))
        return False

    def unpersist(self, rdd: int) -> None:
        store = self.stores.pop(rdd)
        for partition, executor in holders(store):
            self.emit(events.BlockRemoved((rdd, partition), executor, "unpersisted"))
        self.emit(events.StoreDropped(rdd, "unpersist"))

    def lose_executor(self, lost: int) -> None:
        for rdd, store in self.stores.items():
            for partition in [partition for partition, executor in holders(store) if executor == lost]:
                self.emit(events.BlockRemoved((rdd, partition), lost, "executor lost"))
                copies = store.copies.pop(partition)
                if rest := {copy: size for copy, size in copies.items() if copy[0] != lost}:
                    store.copies[partition] = rest
                store.gone[partition], store.changed = "lost", True


def holders(store: Store) -> Iterator[tuple[int, int]]:
    for partition, copies in store.copies.items():
        for executor in sorted({executor for executor, _ in copies}):
            yield partition, executor
