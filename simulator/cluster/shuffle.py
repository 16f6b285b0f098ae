"""A shuffle: map tasks write a block for each reduce partition, and later tasks fetch theirs.

The files outlive the job. They belong to the `ShuffleDependency`, so any job that reaches the same object
skips the map stage, and they are freed when nothing can reach it.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import polars as pl
from msgspec import Struct

from simulator.cluster.partitioners import Partitioner
from simulator.cluster.rdd import RDD, Scope
from simulator.cluster.sizes import LZ4_FRAME, compressed_row_bytes
from simulator.cluster.tasks import Attempt, TaskSet, count_values, only, rows_by_partition
from simulator.cluster.unsafe_row import row_bytes
from simulator.functions.packed_keys import Key
from simulator.functions.sorting import stable_order
from simulator.plan.expressions import Attribute, Settings
from simulator.plan.rows import PARTITION, concat, values_of
from simulator.trace.model import Notice, Shuffle

_REDUCER = "reduce partition"
_BLOCK = "block"  # map partition * reduce partitions + reduce partition
_TINY = 128 << 10  # Bytes below which a shuffle is not worth compressing: no decision hangs on its size.
_FLOWS, _SAMPLED_PARTITIONS, _SAMPLED_ROWS = 400, 8, 3  # What the trace keeps.


class CoalescedPartitionSpec(Struct, frozen=True):
    start: int  # Reduce partitions.
    end: int


class PartialReducerPartitionSpec(Struct, frozen=True):
    reducer: int
    start_map: int
    end_map: int


class PartialMapperPartitionSpec(Struct, frozen=True):
    map: int
    start: int
    end: int


class CoalescedMapperPartitionSpec(Struct, frozen=True):
    start_map: int
    end_map: int


type PartitionSpec = (
    CoalescedPartitionSpec
    | PartialReducerPartitionSpec
    | PartialMapperPartitionSpec
    | CoalescedMapperPartitionSpec
)


class FetchFailed(Exception):
    """A task needs map output that was lost. The scheduler runs those map tasks again, and then this one."""

    def __init__(self, dependency: ShuffleDependency) -> None:
        self.dependency = dependency


class MapOutputStatistics:
    """All that the map tasks wrote. Adaptive execution plans the next stage from its sizes."""

    def __init__(self, written: pl.DataFrame, num_mappers: int, num_reducers: int) -> None:
        self.num_mappers, self.num_reducers, self.rows = num_mappers, num_reducers, written.height
        self.written = written
        self._places = pl.DataFrame([written[PARTITION], written[_REDUCER]])
        self.blocks = self._count_blocks().sort(_BLOCK)  # Those with rows, and how many.
        self.rows_by_partition = self._by_partition(self.blocks["count"])
        self.row_size = self._compressed_row_size()
        self.mean_row_size = self.row_size + LZ4_FRAME * self.blocks.height / max(self.rows, 1)

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The rows as they were written, each in its reduce partition."""
        values = (column for column in values_of(self.written) if column.name != _REDUCER)
        return pl.DataFrame([self.written[_REDUCER].alias(PARTITION), *values])

    @property
    def _block(self) -> pl.Expr:
        dtype = pl.UInt32 if self.num_mappers * self.num_reducers < 1 << 32 else pl.UInt64
        return (pl.col(PARTITION).cast(dtype) * self.num_reducers + pl.col(_REDUCER)).alias(_BLOCK)

    def _count_blocks(self) -> pl.DataFrame:
        mappers, n = self.written[PARTITION], self.num_reducers
        if n > 12 or self.rows < 100_000 * self.num_mappers or not (self.rows and mappers.is_sorted()):
            return count_values(self._places, self._block)
        # For a few large blocks, comparing every row with each reduce partition beats a hash table.
        edges = mappers.search_sorted(pl.Series(range(self.num_mappers + 1), dtype=pl.UInt32))
        parts = [self.written[_REDUCER][start:end] for start, end in pairwise(edges)]
        counts = pl.Series("count", [(part == reducer).sum() for part in parts for reducer in range(n)])
        return counts.to_frame().with_row_index(_BLOCK).filter(counts > 0)

    def _by_partition(self, values: pl.Series) -> list[int]:
        """Adds up a value of each block for each reduce partition."""
        reducers, totals = self.blocks[_BLOCK] % self.num_reducers, [0] * self.num_reducers
        if len(values) > 5_000:
            reducers, values = pl.DataFrame([reducers, values]).group_by(_BLOCK).sum().get_columns()
        for reducer, value in zip(reducers.to_list(), values.to_list(), strict=True):
            totals[reducer] += value
        return totals

    def _compressed_row_size(self) -> float:
        columns = self.frame.width - 1
        estimate = 12 + 8 * columns + self.frame.estimated_size() / max(self.rows, 1) - 4 - 4 * columns
        if estimate * self.rows < _TINY:
            return 0.4 * estimate
        start = self._places.head(500_000).select(self._block).to_series()
        return compressed_row_bytes(self.frame.head(len(start)).filter(start == start[len(start) // 2]))

    @cached_property
    def data_size(self) -> int:
        """Before compression."""
        fixed, varying = row_bytes({column.name: column.dtype for column in values_of(self.frame)})
        return fixed * self.rows + (0 if varying is None else int(self.frame.select(varying.sum()).item()))

    def _reported_size(self, rows: int) -> int:
        """A map task reports each block's size in one byte, as a power of 1.1."""
        return int(1.1 ** math.ceil(math.log(LZ4_FRAME + rows * self.row_size, 1.1)))

    @cached_property
    def bytes_by_partition(self) -> list[int]:
        counts = self.blocks["count"]
        sizes = {rows: self._reported_size(rows) for rows in counts.unique()}
        return self._by_partition(counts.replace_strict(sizes, return_dtype=pl.Int64))

    def bytes_by_map(self, reducer: int) -> list[int]:
        sizes = [0] * self.num_mappers
        for block, rows in self.blocks.filter(pl.col(_BLOCK) % self.num_reducers == reducer).iter_rows():
            sizes[block // self.num_reducers] = self._reported_size(rows)
        return sizes

    @cached_property
    def fetch_order(self) -> pl.Series:
        """The rows by map partition, then by reduce partition, then as they were written."""
        self.written = self.written.rechunk()  # Or polars would do it for each fetch.
        del self.frame
        return stable_order([Key(self._places.select(self._block).to_series())])

    @cached_property
    def whole(self) -> pl.DataFrame:
        """Every reduce partition. If the map partitions came in order, no row has to move."""
        if self.written[PARTITION].is_sorted():
            return self.frame
        order = self.fetch_order
        return self.frame[order]

    def fetch(self, wanted: dict[int, tuple[range, range]]) -> pl.DataFrame:
        """For each task's partition, the blocks of these map partitions for these reduce partitions."""
        offsets = self._offsets
        spans = [
            (partition, offsets[first], offsets[last])
            for partition, (maps, reducers) in wanted.items()
            for first, last in self._runs_of_blocks(maps, reducers)
        ]
        ranges = pl.DataFrame(spans, dict.fromkeys([PARTITION, "start", "end"], pl.UInt32), orient="row")
        row = pl.int_ranges("start", "end", dtype=pl.UInt32)
        rows = ranges.select(PARTITION, row=row).explode("row").drop_nulls()
        order = self.fetch_order[rows["row"]]
        return self.frame[order].with_columns(rows[PARTITION])

    def _runs_of_blocks(self, maps: range, reducers: range) -> list[tuple[int, int]]:
        """Where they are in `blocks`. It goes by the shorter range, since most pairs may have no block."""
        ids, n = self._ids, self.num_reducers
        if len(maps) <= len(reducers):
            return [
                (bisect_left(ids, m * n + reducers.start), bisect_left(ids, m * n + reducers.stop))
                for m in maps
            ]
        found = sorted(at for reducer in reducers for at in self._by_reducer[reducer])
        return [(at, at + 1) for at in found if ids[at] // n in maps]

    @cached_property
    def _ids(self) -> list[int]:
        return self.blocks[_BLOCK].to_list()

    @cached_property
    def _offsets(self) -> list[int]:
        return [0, *self.blocks["count"].cum_sum().to_list()]

    @cached_property
    def _by_reducer(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in range(self.num_reducers)]
        for at, block in enumerate(self._ids):
            found[block % self.num_reducers].append(at)
        return found


class ShuffleDependency:
    def __init__(
        self,
        rdd: RDD,
        partitioner: Partitioner,
        output: Sequence[Attribute] | None,
        description: str,
        settings: Settings = Settings(),
    ) -> None:
        rdd.cluster.options.limits.check("partitions", partitioner.num_partitions)
        self.rdd, self.partitioner, self.output, self.description = rdd, partitioner, output, description
        self.settings = settings  # For the text of sample rows.
        self.id = next(rdd.cluster.ids.shuffles)
        self.locations: dict[int, int] = {}  # The executor that has each map partition's files.
        self.written_by: int | None = None  # The last job that ran any of its map tasks.
        self._written: MapOutputStatistics | None = None
        rdd.cluster.map_locations.append(self.locations)

    @property
    def is_available(self) -> bool:
        return len(self.locations) == self.rdd.num_partitions

    @property
    def statistics(self) -> MapOutputStatistics:
        if self._written is None:  # With no map task, only the columns are known.
            tasks = Attempt([]).tasks()
            self._written = self._gather(self.write(self.rdd.rows(tasks), tasks))
        return self._written

    def _gather(self, written: pl.DataFrame) -> MapOutputStatistics:
        return MapOutputStatistics(written, self.rdd.num_partitions, self.partitioner.num_partitions)

    def write(self, frame: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
        """The end of each map task: every row is given its reduce partition."""
        for partition, rows in tasks.counts(frame).items():
            tasks.logs[partition].task.shuffle_write_records = rows
        if (most := self.partitioner.exact_rows) and frame.height > most:
            message = (
                f"Past {most:,} rows, repartition(n) gives Spark's row counts but not its choice of rows."
            )
            self.rdd.cluster.recorder.notice(Notice("model", message))
        frame, reducers = self.partitioner.place(frame)
        return frame.hstack([reducers.alias(_REDUCER)])

    def register(self, written: pl.DataFrame, locations: dict[int, int], job: int) -> MapOutputStatistics:
        """These map tasks have succeeded. Their files take the place of any that were lost."""
        if self._written and self.locations:
            written = concat([only(self._written.written, self.locations), written])
        self.rdd.cluster.retain(written)
        self.locations |= locations
        self._written, self.written_by = self._gather(written), job
        return self._written

    def describe(self) -> Shuffle:
        written, n = self.statistics, self.partitioner.num_partitions
        blocks = written.blocks
        if blocks.height > _FLOWS:
            blocks = blocks.top_k(_FLOWS, by=["count", _BLOCK], reverse=[False, True]).sort(_BLOCK)
        flows = [(block // n, block % n, rows) for block, rows in blocks.iter_rows()]
        columns = [column.name for column in self.output or ()]
        return Shuffle(
            self.id, self.description, n, flows, written.rows_by_partition, columns, self._samples()
        )

    def _samples(self) -> dict[int, list[list[str]]]:
        from simulator.functions.casts import display_text

        frame = self.statistics.frame
        if not self.output or frame.is_empty():
            return {}
        found: dict[int, list[int]] = {}
        for row, partition in enumerate(frame[PARTITION].head(500)):
            found.setdefault(partition, []).append(row)
        sample = frame[[row for p in sorted(found)[:_SAMPLED_PARTITIONS] for row in found[p][:_SAMPLED_ROWS]]]
        texts = [display_text(sample[c.key], c.data_type, self.settings).to_list() for c in self.output]
        samples: dict[int, list[list[str]]] = {}
        for partition, *cells in zip(sample[PARTITION], *texts, strict=True):
            samples.setdefault(partition, []).append([cell[:40] for cell in cells])
        return samples


class ShuffledRDD(RDD):
    """The reading side. Without `specs`, each task reads one reduce partition. Spark: ShuffledRowRDD."""

    def __init__(
        self, scope: Scope, shuffle: ShuffleDependency, specs: Sequence[PartitionSpec] | None
    ) -> None:
        n = shuffle.partitioner.num_partitions if specs is None else len(specs)
        super().__init__(shuffle.rdd.cluster, scope, n, [shuffle], lambda tasks: _read(shuffle, specs, tasks))
        self.specs, self.class_name = specs, "ShuffledRowRDD"
        if specs is not None and shuffle.locations:
            self.expected_rows = shuffle.statistics.rows

    def has_input(self, partition: int) -> bool:
        """Whether any of the files that it reads exist already."""
        shuffle = self.dependencies[0]
        if not (isinstance(shuffle, ShuffleDependency) and shuffle.locations and shuffle.is_available):
            return False
        reducers = _blocks_of(shuffle, self.specs, partition)[1]
        return any(shuffle.statistics.rows_by_partition[reducers.start : reducers.stop])


def shuffled_rdd(
    scope: Scope, dependency: ShuffleDependency, specs: Sequence[PartitionSpec] | None = None
) -> RDD:
    return ShuffledRDD(scope, dependency, specs)


def _blocks_of(
    shuffle: ShuffleDependency, specs: Sequence[PartitionSpec] | None, partition: int
) -> tuple[range, range]:
    """The map partitions and the reduce partitions that a task reads."""
    match CoalescedPartitionSpec(partition, partition + 1) if specs is None else specs[partition]:
        case CoalescedPartitionSpec(start, end):
            return range(shuffle.rdd.num_partitions), range(start, end)
        case PartialReducerPartitionSpec(reducer, start_map, end_map):
            return range(start_map, end_map), range(reducer, reducer + 1)
        case PartialMapperPartitionSpec(mapper, start, end):
            return range(mapper, mapper + 1), range(start, end)
        case CoalescedMapperPartitionSpec(start_map, end_map):
            return range(start_map, end_map), range(shuffle.partitioner.num_partitions)


def _read(shuffle: ShuffleDependency, specs: Sequence[PartitionSpec] | None, tasks: TaskSet) -> pl.DataFrame:
    if tasks.logs and not shuffle.is_available:
        raise FetchFailed(shuffle)
    written = shuffle.statistics
    if specs is None and len(tasks.logs) == written.num_reducers:
        frame, counts = written.whole, {p: rows for p, rows in enumerate(written.rows_by_partition) if rows}
    else:
        frame = written.fetch({p: _blocks_of(shuffle, specs, p) for p in tasks.partitions})
        counts = rows_by_partition(frame)
    tasks.attempt.last_counted = frame, counts
    for partition, rows in counts.items():
        log = tasks.logs[partition]
        log.rows_in += rows
        log.task.shuffle_read_records += rows
        log.task.shuffle_read_bytes += round(rows * written.mean_row_size)
        if tasks.open_reads is not None:
            tasks.open_reads.append((log, rows))
    return frame
