"""What is kept of one RDD: its row in the Storage tab."""

from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from simulator.cluster.blocks import Block, Computed, remove
from simulator.cluster.sizes import BlockSize, Sizer, unsafe_rows
from simulator.cluster.storage_level import StorageLevel
from simulator.cluster.tasks import TaskSet, only
from simulator.plan.rows import concat
from simulator.trace.events import StoreCreated, StoreKind
from simulator.trace.model import BlockState, StorageEntry

if TYPE_CHECKING:
    from simulator.cluster.rdd import RDD


class Store:
    def __init__(self, rdd: RDD) -> None:
        self.rdd, self.cluster = rdd, rdd.cluster
        self.level = StorageLevel.NONE
        self.sizer: Sizer = unsafe_rows(())
        self.blocks: dict[int, Block] = {}  # By partition, while any executor holds them.
        self.sizes: dict[int, BlockSize] = {}  # Of every partition that was ever computed.
        self._measured: dict[int, BlockSize] = {}  # Also by tasks that were not committed.
        self.gone: dict[int, BlockState] = {}  # Why a block that was computed is not there.
        self.file_bytes = 0  # Of a reliable checkpoint.
        self.kind: StoreKind = "rdd cache"
        self.name, self.line, self.created_ms = "", 0, 0.0
        self.frame: int | None = None

    @property
    def has_blocks(self) -> bool:
        """Whether its partitions go to the block store."""
        return self.level.stores_anything

    @property
    def is_complete(self) -> bool:
        return self.has_blocks and len(self.blocks) == self.rdd.num_partitions

    def describe(self, kind: StoreKind, name: str, frame: int | None) -> None:
        self.kind, self.name, self.frame = kind, name, frame
        self.line, self.created_ms = self.cluster.recorder.line(), self.cluster.clock.now_ms
        self.cluster.stores[self.rdd.id] = self
        self.changed()
        self.cluster.recorder.emit(StoreCreated(self.rdd.id, kind, frame))

    def persist(self, level: StorageLevel, sizer: Sizer) -> None:
        self.level, self.sizer = level, sizer
        self.cluster.stores[self.rdd.id] = self
        self.changed()
        self.cluster.scheduler.forget_lineage()

    def unpersist(self) -> None:
        for block in list(self.blocks.values()):
            for executor in list(block.holders):
                remove(self.cluster.recorder, executor, block, "unpersisted")
        self.gone.clear()
        self.persist(StorageLevel.NONE, self.sizer)
        if not self.file_bytes:
            del self.cluster.stores[self.rdd.id]

    def get_or_compute(self, tasks: TaskSet) -> pl.DataFrame:
        """A task that misses computes its whole partition, however few rows it wants. Spark: getOrCompute."""
        new_blocks = tasks.attempt.new_blocks
        found: dict[Computed, dict[int, int]] = {}
        missing = {}
        for partition, log in tasks.logs.items():
            if block := self.blocks.get(partition) or new_blocks.get((self.rdd.id, partition)):
                log.blocks.append((block, True))
                log.rows_in += block.size.rows
                log.task.input_records += block.size.elements
                found.setdefault(block.rows, {})[partition] = block.size.rows
            else:
                missing[partition] = log
        frames = [
            rows.frame if len(held) == rows.partitions else only(rows.frame, held)
            for rows, held in found.items()
        ]
        counts = {partition: n for held in found.values() for partition, n in held.items() if n}
        if missing or not found:
            frame = self.rdd.compute(tasks.blocking(missing))
            new_counts = tasks.counts(frame)
            frames.append(frame)
            counts |= new_counts
            computed = Computed(frame, len(missing))
            self._measure(frame, {partition: new_counts.get(partition, 0) for partition in missing})
            for partition, log in missing.items():
                block = Block(self, partition, computed, self._measured[partition])
                new_blocks[block.id] = block
                log.blocks.append((block, False))
        frame = concat(frames)
        tasks.attempt.last_counted = frame, counts
        return frame

    def _measure(self, frame: pl.DataFrame, counts: dict[int, int]) -> None:
        """A partition that is computed again, to as many rows, keeps its size."""
        known = self._measured
        if new := [(p, rows) for p, rows in counts.items() if p not in known or known[p].rows != rows]:
            size_of = self.sizer(frame)
            known.update({partition: size_of(partition, rows) for partition, rows in new})

    def note_gone(self, partition: int, why: BlockState) -> None:
        self.gone[partition] = why
        self.changed()

    def changed(self) -> None:
        """Forgets `entry`. Until then, every step of the trace shares one."""
        vars(self).pop("entry", None)

    @cached_property
    def entry(self) -> StorageEntry:
        states: list[BlockState] = ["empty"] * self.rdd.num_partitions if self.has_blocks else []
        memory, disk = 0, self.file_bytes
        for partition, state in self.gone.items():
            states[partition] = state
        for partition, block in self.blocks.items():
            states[partition] = (
                "memory" if any(block in holder.memory for holder in block.holders) else "disk"
            )
            for holder in block.holders:
                memory += holder.memory.get(block, 0)
                disk += holder.disk.get(block, 0)
        rows = self.rdd.stored_rows if self.file_bytes else sum(b.size.rows for b in self.blocks.values())
        return StorageEntry(
            self.rdd.id,
            self.kind,
            len(self.blocks),
            self.rdd.num_partitions,
            self.level.description() if self.has_blocks else "Files",
            self.name or self.rdd.scope.name,
            memory,
            disk,
            rows,
            states,
            self.frame,
            self.line,
            self.created_ms,
        )
