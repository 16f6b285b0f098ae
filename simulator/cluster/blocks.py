"""Executors and the blocks that they hold. Spark: BlockManager and MemoryStore.

A block is one partition of a persisted RDD. Memory is a budget, and the least recently used block goes first.
"""

from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING, Literal

import polars as pl
from msgspec import Struct

from simulator.cluster import costs
from simulator.cluster.sizes import BlockSize
from simulator.trace.events import (
    BlockEvicted,
    BlockHit,
    BlockMissed,
    BlockRejected,
    BlockRemoved,
    BlockStored,
    Place,
)
from simulator.trace.recorder import Recorder

if TYPE_CHECKING:
    from simulator.cluster.stores import Store


class Computed(Struct, eq=False):
    """Partitions that were computed together. Their blocks share this frame, so storing copies no row."""

    frame: pl.DataFrame
    partitions: int


class Block:
    __slots__ = ("holders", "id", "partition", "rows", "size", "store")

    def __init__(self, store: Store, partition: int, rows: Computed, size: BlockSize) -> None:
        self.store, self.partition, self.rows, self.size = store, partition, rows, size
        self.id = store.rdd.id, partition
        self.holders: list[Executor] = []

    def bytes_in(self, place: Place) -> int:
        as_objects = place == "memory" and self.store.level.deserialized
        return self.size.deserialized if as_objects else self.size.serialized


class Executor:
    def __init__(self, number: int, budget: int) -> None:
        self.id, self.budget = number, budget
        self.memory: dict[Block, int] = {}  # With their sizes, least recently used first.
        self.disk: dict[Block, int] = {}
        self.used = 0
        self.used_by: Counter[Store] = Counter()
        # Spark asks for 1 MiB before it stores anything. Less here lets a lesson evict with a small budget.
        self.first_request = min(1 << 20, budget // 10)

    def hold_in_memory(self, block: Block, size: int) -> None:
        self.memory[block] = size
        self.used += size
        self.used_by[block.store] += size

    def free_memory(self, block: Block) -> None:
        block.store.changed()
        size = self.memory.pop(block, 0)
        self.used -= size
        self.used_by[block.store] -= size
        if not self.used_by[block.store]:
            del self.used_by[block.store]

    def let_go(self, block: Block) -> None:
        self.free_memory(block)
        self.disk.pop(block, None)
        block.holders.remove(self)
        if not block.holders:
            del block.store.blocks[block.partition]


class BlockManager:
    """What one task does to the blocks. It keeps the task's time, since moving bytes takes some."""

    def __init__(self, recorder: Recorder, executors: list[Executor], stage: int) -> None:
        self.emit, self.executors, self.stage = recorder.emit, executors, stage
        self.now_ms = 0.0
        self.being_read: Collection[Block] = ()

    def receive_task_code(self, executor: Executor) -> None:
        """A stage's code is a broadcast block. It is tiny, but it asks for room like any other."""
        self._make_room(executor, executor.first_request, None)

    def read(self, executor: Executor, block: Block) -> None:
        holder = executor if executor in block.holders else block.holders[0]
        place: Place = "memory" if block in holder.memory else "disk"
        self.emit(BlockHit(block.id, holder.id, place, at_ms=self.now_ms, stage=self.stage))
        per_byte = costs.READ_BYTE[place] + (0 if holder is executor else costs.NETWORK_BYTE)
        self.now_ms += block.bytes_in(place) * per_byte
        if place == "memory":
            holder.memory[block] = holder.memory.pop(block)  # Now it is the most recently used.
        elif holder is executor and block.store.level.useMemory and self._unroll(holder, block):
            self._put(holder, block, "memory")

    def miss(self, executor: Executor, block: Block) -> None:
        self.emit(BlockMissed(block.id, executor.id, at_ms=self.now_ms, stage=self.stage))

    def write(self, executor: Executor, block: Block) -> None:
        """Store a block that the task has computed, with replicas on the next executors."""
        block.store.sizes[block.partition] = block.size
        if self._write_copy(executor, block):
            for offset in range(1, min(block.store.level.replication, len(self.executors))):
                self.now_ms += block.bytes_in("disk") * costs.NETWORK_BYTE
                self._write_copy(self.executors[(executor.id + offset) % len(self.executors)], block)

    def _write_copy(self, executor: Executor, block: Block) -> bool:
        level = block.store.level
        if level.useMemory:
            if self._unroll(executor, block):
                self._put(executor, block, "memory")
                return True
            size = block.bytes_in("memory")
            self.emit(BlockRejected(block.id, executor.id, size, at_ms=self.now_ms, stage=self.stage))
            block.store.note_gone(block.partition, "evicted")
        if level.useDisk:
            self._put(executor, block, "disk")
        return level.useDisk

    def _put(self, executor: Executor, block: Block, place: Place) -> None:
        size = block.bytes_in(place)
        if place == "memory":
            executor.hold_in_memory(block, size)
        else:
            executor.disk[block] = size
        if executor not in block.holders:
            block.holders.append(executor)
        block.store.blocks[block.partition] = block
        block.store.changed()
        self.now_ms += size * costs.WRITE_BYTE[place]
        rows = block.size.rows
        self.emit(BlockStored(block.id, executor.id, place, size, rows, at_ms=self.now_ms, stage=self.stage))

    def _unroll(self, executor: Executor, block: Block) -> bool:
        """Spark learns a block's size only as it builds it, so it asks for memory in growing steps.

        Each step may evict, and those victims stay evicted if a later step fails.
        """
        if block.store.level.useOffHeap:  # Executors have no off-heap memory unless it is configured.
            return False
        size, elements, reserved = block.bytes_in("memory"), block.size.elements, executor.first_request
        while self._make_room(executor, reserved, block):
            # The size is looked at after elements 1, 17, 33, ...: find the first look that is over.
            over_at = max(1, -(-reserved * elements // max(size, 1)))
            seen = over_at + (1 - over_at) % 16
            if seen > elements:
                return self._make_room(executor, size, block)
            reserved = max(reserved + 1, size * seen // elements * 3 // 2)
        return False

    def _make_room(self, executor: Executor, wanted: int, newcomer: Block | None) -> bool:
        """Evict until `wanted` bytes are free. If that cannot be done, evict nothing."""
        short = wanted - (executor.budget - executor.used)
        if short <= 0:
            return True
        victims = self._victims(executor, short, newcomer.store if newcomer else None)
        for victim in victims:
            self._evict(executor, victim, newcomer)
        return bool(victims)

    def _victims(self, executor: Executor, short: int, spared: Store | None) -> list[Block]:
        """The least recently used blocks that free `short` bytes, or none if all of them would not.

        Blocks of the newcomer's own RDD are spared, or a large RDD would chase its own tail.
        """
        if short > executor.used - (executor.used_by[spared] if spared else 0):
            return []
        victims = []
        for block, size in executor.memory.items():
            if block.store is not spared and block not in self.being_read:
                victims.append(block)
                short -= size
                if short <= 0:
                    return victims
        return []

    def _evict(self, executor: Executor, block: Block, newcomer: Block | None) -> None:
        to_disk = block.store.level.useDisk
        if to_disk:
            executor.free_memory(block)
            if block not in executor.disk:
                executor.disk[block] = block.bytes_in("disk")
                self.now_ms += executor.disk[block] * costs.WRITE_BYTE["disk"]
        else:
            executor.let_go(block)
            block.store.note_gone(block.partition, "evicted")
        on_disk, cause = executor.disk.get(block, 0), newcomer.id if newcomer else None
        self.emit(
            BlockEvicted(block.id, executor.id, to_disk, on_disk, cause, at_ms=self.now_ms, stage=self.stage)
        )


def remove(
    recorder: Recorder, executor: Executor, block: Block, cause: Literal["unpersisted", "executor lost"]
) -> None:
    executor.let_go(block)
    recorder.emit(BlockRemoved(block.id, executor.id, cause))
