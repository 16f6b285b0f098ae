"""The frames of an RDD of Python objects. As in Spark's JVM, they are only pickled batches.

A batch sits in the row of its first element, and the rows of the others hold null. So a frame has a row for
each element, and everything that counts rows works as it does for a DataFrame.
"""

import _imp
import datetime
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import Any

import polars as pl

from simulator.cluster.python import dumps
from simulator.cluster.sizes import LZ4_FRAME, BlockSize, compressed_size, mean_widths
from simulator.cluster.tasks import rows_by_partition
from simulator.options import Limits
from simulator.plan.rows import PARTITION

BATCH, _SIZE, _REDUCER = "batch", "size", "reducer"
_FULL_BATCH = 64 << 10


def _dumps(batch: list[Any]) -> bytes:
    """cloudpickle calls Python for every Row or date. Only the script's own classes and functions need it."""
    with suppress(Exception):
        if b"__main__" not in (pickled := pickle.dumps(batch)):
            return pickled
    return dumps(batch)


class FrameBuilder:
    """With no size given, batches double from one element until they are large enough, as PySpark's do."""

    def __init__(self, limits: Limits, batch_size: int | None = None) -> None:
        self.limits, self.batch_size, self.total = limits, batch_size, 0
        self.rows: list[tuple[int, bytes, int]] = []

    def add(self, partition: int, elements: Iterable[Any]) -> None:
        remaining, size = iter(elements), self.batch_size or 1
        while batch := list(islice(remaining, size)):
            if self.add_batch(partition, batch) < _FULL_BATCH and not self.batch_size:
                size *= 2

    def add_batch(self, partition: int, batch: list[Any]) -> int:
        self.total += len(batch)
        self.limits.check("collected_rows", self.total)
        self.rows.append((partition, pickled := _dumps(batch), len(batch)))
        return len(pickled)

    def packed(self) -> pl.DataFrame:
        """One row for each batch, which is how they are shuffled."""
        return pl.DataFrame(
            self.rows, {PARTITION: pl.UInt32, BATCH: pl.Binary, _SIZE: pl.UInt32}, orient="row"
        )

    def frame(self) -> pl.DataFrame:
        return unpacked(self.packed())


class PackedBuilder(FrameBuilder):
    frame = FrameBuilder.packed


class BucketBuilder(FrameBuilder):
    """Takes (reduce partition, element), and sends each a batch whenever enough are waiting."""

    def __init__(self, limits: Limits, reducers: int) -> None:
        super().__init__(limits)
        self.first_flush = min(10 * reducers, 1000)
        self.reducers: list[int] = []

    def add(self, partition: int, elements: Iterable[Any]) -> None:
        remaining, flush_above = iter(elements), float(self.first_flush)
        while waiting := list(islice(remaining, int(flush_above) + 1)):
            buckets: dict[int, list[Any]] = {}
            for reducer, element in waiting:
                buckets.setdefault(reducer, []).append(element)
            self.reducers += buckets
            if sum(self.add_batch(partition, batch) for batch in buckets.values()) < len(buckets) << 20:
                flush_above *= 1.5

    def frame(self) -> pl.DataFrame:
        return self.packed().with_columns(pl.Series(_REDUCER, self.reducers, pl.UInt32))

    @staticmethod
    def place(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
        return frame.drop(_REDUCER), frame[_REDUCER]


def unpacked(packed: pl.DataFrame) -> pl.DataFrame:
    """From a row for each batch to a row for each element."""
    partitions: list[int] = []
    batches: list[bytes | None] = []
    for partition, batch, size in packed.iter_rows():
        partitions += [partition] * size
        batches += [batch, *[None] * (size - 1)]
    return pl.DataFrame({PARTITION: partitions, BATCH: batches}, {PARTITION: pl.UInt32, BATCH: pl.Binary})


def only_batches(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.filter(frame[BATCH].is_not_null())


def batches_by_partition(frame: pl.DataFrame) -> dict[int, list[bytes]]:
    found: dict[int, list[bytes]] = {}
    for partition, batch in only_batches(frame).iter_rows():
        found.setdefault(partition, []).append(batch)
    return found


def elements_of(batches: Iterable[bytes]) -> Iterator[Any]:
    return chain.from_iterable(map(pickle.loads, batches))


def pickled_batches(frame: pl.DataFrame) -> Callable[[int, int], BlockSize]:
    """The sizer of a persisted RDD."""
    batches = only_batches(frame)
    counts, width = rows_by_partition(batches), mean_widths(batches, 0, pl.col(BATCH).bin.size())
    sample = b"".join(batches[BATCH].head(16))[: 2 * _FULL_BATCH]
    ratio = cache(lambda: compressed_size(sample) / max(len(sample), 1))

    def size_of(partition: int, rows: int) -> BlockSize:
        n = counts.get(partition, 0)
        raw = n * width(partition)
        return BlockSize(rows, n, raw, 16 + 24 * n + raw, lambda: LZ4_FRAME + 24 + 10 * n + raw * ratio())

    return size_of


def portable_hash(key: Any) -> int:
    """Python's `hash` as on an executor, where PYTHONHASHSEED is 0. It decides a key's partition."""
    if isinstance(key, str):
        if key.isascii():
            return _bytes_hash(key.encode())
        # Python hashes a string as it stores it: with one, two or four bytes for every character.
        widest = ord(max(key))
        encoding = "latin-1" if widest < 1 << 8 else "utf-16-le" if widest < 1 << 16 else "utf-32-le"
        return _bytes_hash(key.encode(encoding, "surrogatepass"))
    if isinstance(key, tuple):
        mixed = 0x345678
        for item in key:
            mixed = (mixed ^ portable_hash(item)) * 1_000_003 % (1 << 63)
        return mixed ^ len(key)
    if isinstance(key, bytes):
        return _bytes_hash(key)
    if isinstance(key, datetime.date) and getattr(key, "tzinfo", None) is None:
        return portable_hash(key.__reduce__()[1][0])
    return 0 if key is None else hash(key)


def _bytes_hash(key: bytes) -> int:
    return int.from_bytes(_imp.source_hash(0, key), "little", signed=True) if key else 0
