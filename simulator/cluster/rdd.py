"""An RDD is a recipe: how to compute some partitions from the partitions of its parents. Spark: RDD."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import polars as pl
from msgspec import Struct

from simulator.cluster.checkpoints import Checkpoint, LocalCheckpoint, ReliableCheckpoint
from simulator.cluster.sizes import Sizer
from simulator.cluster.storage_level import StorageLevel
from simulator.cluster.stores import Store
from simulator.cluster.tasks import TaskLog, TaskSet, relabel
from simulator.options import current_limits
from simulator.plan.rows import concat, in_partition_order
from simulator.plan.slices import SLICE_ROWS
from simulator.trace.events import StoreKind

if TYPE_CHECKING:
    from simulator.cluster.cluster import Cluster
    from simulator.cluster.shuffle import ShuffleDependency

type Batch = Callable[[], pl.DataFrame]  # Computes some of the rows, on any thread.
type Transform = Callable[[pl.DataFrame, TaskSet], pl.DataFrame]
type Combine = Callable[[pl.DataFrame, pl.DataFrame, TaskSet], pl.DataFrame]


class Scope(Struct, frozen=True):
    """The operator that made an RDD: its box in a stage's DAG."""

    name: str
    operator_id: int | None = None


class Flow(Enum):
    """How an operator pulls its input, which decides how much of it a `limit` can save."""

    ROW_FOR_ROW = "one row out for each row in"
    STREAMING = "rows out as rows come in"
    BLOCKING = "all rows in before one comes out"


class NarrowDependency(Struct, frozen=True):
    """Each partition needs a few known partitions of the parent, so one task can compute both."""

    rdd: RDD
    parents_of: Callable[[int], Sequence[int]] | None = None  # None: the partition with the same index.


class RDD:
    def __init__(
        self,
        cluster: Cluster,
        scope: Scope,
        num_partitions: int,
        dependencies: Sequence[NarrowDependency | ShuffleDependency],
        compute: Callable[[TaskSet], pl.DataFrame],
    ) -> None:
        cluster.options.limits.check("partitions", num_partitions)
        self.cluster, self.scope, self.num_partitions = cluster, scope, num_partitions
        self.dependencies, self.compute = dependencies, compute
        self.split: Callable[[TaskSet], list[Batch]] | None = None  # The same rows as `compute`, in order.
        self.id = next(cluster.ids.rdds)
        self.class_name = "MapPartitionsRDD"  # What toDebugString calls it.
        self.name: str | None = None
        self.expected_rows = 0  # Roughly, of a source that can read some partitions without the others.
        self.line = cluster.recorder.step.line
        self.store: Store | None = None
        self.checkpoint_data: Checkpoint | None = None
        self.checkpoints_done = False  # A job has ended here, and has written the checkpoints above it.

    def rows(self, tasks: TaskSet) -> pl.DataFrame:
        """From stored blocks where there are any, and otherwise computed. Spark: iterator."""
        store = self.store
        frame = store.get_or_compute(tasks) if store and store.has_blocks else self.compute(tasks)
        return self._counted(frame, tasks)

    def batches(self, tasks: TaskSet) -> list[Batch]:
        """The same rows, for a consumer that need not hold them all. Spark pulls them one by one."""
        if not tasks.attempt.in_batches:
            return _as_batches([self.rows(tasks)])
        if self.split is None or (self.store and self.store.has_blocks):
            frame = self.rows(tasks)
            batches = _as_batches(frame.iter_slices(SLICE_ROWS) if frame.height > SLICE_ROWS else [frame])
        else:
            batches = [then(batch, self._counted, tasks) for batch in self.split(tasks)]
        tasks.attempt.was_split |= len(batches) > 1
        return batches

    def _counted(self, frame: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
        current_limits.get().check("rows", frame.height)
        if frame.height > 100_000:
            current_limits.get().check("bytes", size := int(frame.estimated_size()))
            tasks.attempt.most_bytes = max(tasks.attempt.most_bytes, size)
        tasks.attempt.computed.append((self.id, frame.height, tasks))
        return frame

    def same_stage(self, stop_at: Callable[[RDD], bool] | None = None) -> Iterator[RDD]:
        """This RDD and those behind it, up to the shuffles."""
        seen, stack = {self}, [self]
        while stack:
            rdd = stack.pop()
            yield rdd
            if not (stop_at and stop_at(rdd)):
                for dependency in reversed(rdd.dependencies):
                    if isinstance(dependency, NarrowDependency) and dependency.rdd not in seen:
                        seen.add(dependency.rdd)
                        stack.append(dependency.rdd)

    def named(self, class_name: str) -> RDD:
        self.class_name = class_name
        return self

    # Transformations

    def map_partitions(
        self,
        scope: Scope,
        compute: Transform,
        flow: Flow,
        limit: int | None = None,
    ) -> RDD:
        """With a `limit`, `compute` keeps at most that many rows of each partition."""

        def mapped(tasks: TaskSet) -> pl.DataFrame:
            if limit is not None and (tasks.limit is None or limit < tasks.limit):
                return compute(tasks.pull(self, limit), tasks)
            if flow is not Flow.ROW_FOR_ROW:
                return compute(
                    self.rows(tasks.blocking() if flow is Flow.BLOCKING else tasks.streaming()), tasks
                )
            frame = self.rows(tasks)
            counted, counts = tasks.attempt.last_counted
            result = compute(frame, tasks)
            if counted is frame and result.height == frame.height:
                tasks.attempt.last_counted = result, counts
            return result

        return RDD(self.cluster, scope, self.num_partitions, [NarrowDependency(self)], mapped)

    def map_rows(self, scope: Scope, compute: Transform, flow: Flow) -> RDD:
        """For an operator that looks at one row at a time and makes no more, so that any batch will do."""
        rdd = self.map_partitions(scope, compute, flow)
        rdd.split = lambda tasks: [then(batch, compute, tasks) for batch in self.batches(tasks)]
        return rdd

    def reduce_partitions(self, scope: Scope, compute: Callable[[list[Batch], TaskSet], pl.DataFrame]) -> RDD:
        """For an operator that reads all its input, and keeps little of it."""

        def reduced(tasks: TaskSet) -> pl.DataFrame:
            return compute(self.batches(tasks.blocking()), tasks)

        return RDD(self.cluster, scope, self.num_partitions, [NarrowDependency(self)], reduced)

    def zip_partitions(self, scope: Scope, other: RDD, compute: Combine) -> RDD:
        def zipped(tasks: TaskSet) -> pl.DataFrame:
            return compute(self.rows(tasks.blocking()), other.rows(tasks.blocking()), tasks)

        parents = [NarrowDependency(self), NarrowDependency(other)]
        return RDD(self.cluster, scope, self.num_partitions, parents, zipped)

    def coalesce(self, scope: Scope, n: int) -> RDD:
        """Fewer partitions with no shuffle, so the whole stage gets fewer tasks."""
        from simulator.cluster.locality import group_partitions

        groups = group_partitions(self, n)

        def merged(tasks: TaskSet) -> pl.DataFrame:
            new_ids = {parent: p for p in tasks.partitions for parent in groups[p]}
            frame = self.rows(tasks.streaming({parent: tasks.logs[p] for parent, p in new_ids.items()}))
            turns = relabel(frame, {parent: turn for turn, parent in enumerate(new_ids)})
            return relabel(in_partition_order(turns), dict(enumerate(new_ids.values())))

        return RDD(self.cluster, scope, len(groups), [NarrowDependency(self, groups.__getitem__)], merged)

    def cartesian(self, scope: Scope, other: RDD, compute: Combine) -> RDD:
        """A task for each pair of partitions, so each parent partition is computed many times."""
        width = other.num_partitions

        def side(rdd: RDD, tasks: TaskSet, index: int) -> pl.DataFrame:
            rounds: dict[int, dict[int, int]] = {}  # In one round, no parent partition is needed twice.
            for p in tasks.partitions:
                pair = divmod(p, width)
                rounds.setdefault(pair[1 - index], {})[pair[index]] = p
            frames = [_read_as(rdd, new_ids, tasks.blocking()) for new_ids in rounds.values() or [{}]]
            return concat(frames)

        def paired(tasks: TaskSet) -> pl.DataFrame:
            return compute(side(self, tasks, 0), side(other, tasks, 1), tasks)

        parents = [
            NarrowDependency(self, lambda p: [p // width]),
            NarrowDependency(other, lambda p: [p % width]),
        ]
        return RDD(self.cluster, scope, self.num_partitions * width, parents, paired)

    # Keeping its rows

    def persist(self, level: StorageLevel, sizer: Sizer) -> None:
        """Nothing runs: from now on, a task that computes a partition also stores it."""
        self.own_store().persist(level, sizer)

    def unpersist(self) -> None:
        if self.store:
            self.store.unpersist()

    def own_store(self) -> Store:
        self.store = self.store or Store(self)
        return self.store

    def describe_store(self, kind: StoreKind, name: str, frame: int | None = None) -> None:
        self.own_store().describe(kind, name, frame)

    def checkpoint(self) -> None:
        """After the next job that uses it, another job computes it again and writes it to files."""
        self.checkpoint_data = self.checkpoint_data or ReliableCheckpoint(self)

    def local_checkpoint(self, level: StorageLevel, sizer: Sizer) -> None:
        """After the next job that uses it, its blocks are all that there is of it."""
        self.persist(level.with_disk(), sizer)
        if not isinstance(self.checkpoint_data, LocalCheckpoint):
            self.checkpoint_data = LocalCheckpoint(self)

    def do_checkpoint(self) -> None:
        """Complete the nearest checkpoint on each path up the lineage. Those behind it must wait."""
        stack = [self]
        while stack:
            rdd = stack.pop()
            if not rdd.checkpoints_done:
                rdd.checkpoints_done = True
                if rdd.checkpoint_data:
                    rdd.checkpoint_data.complete()
                else:
                    stack.extend(dependency.rdd for dependency in reversed(rdd.dependencies))

    def attach(self, parent: RDD) -> None:
        """From now on its rows are this parent's. A cache has an id before the RDD that fills it is built."""
        self.num_partitions, self.compute, self.split = parent.num_partitions, parent.rows, None
        self.dependencies = [NarrowDependency(parent)]
        self.own_store().changed()
        self.cluster.scheduler.forget_lineage()

    def cut_lineage(self, name: str, read: Callable[[TaskSet], pl.DataFrame]) -> None:
        self.attach(source_rdd(self.cluster, Scope(name), self.num_partitions, read).named(name))

    @property
    def filled(self) -> bool:
        """Every partition has been computed once. An eviction does not undo that."""
        return self.store is not None and len(self.store.sizes) == self.num_partitions

    @property
    def stored_rows(self) -> int:
        return sum(size.rows for size in self.own_store().sizes.values())

    @property
    def stored_raw_bytes(self) -> int:
        return round(sum(size.raw for size in self.own_store().sizes.values()))


def _as_batches(frames: Iterable[pl.DataFrame]) -> list[Batch]:
    return [frame.clone for frame in frames]


def then(batch: Batch, compute: Transform, tasks: TaskSet) -> Batch:
    return lambda: compute(batch(), tasks)


def source_rdd(
    cluster: Cluster,
    scope: Scope,
    num_partitions: int,
    compute: Callable[[TaskSet], pl.DataFrame],
    expected_rows: int = 0,
    split: Callable[[TaskSet], list[Batch]] | None = None,
) -> RDD:
    rdd = RDD(cluster, scope, num_partitions, [], compute)
    rdd.expected_rows, rdd.split = expected_rows, split
    return rdd


def union_rdd(scope: Scope, rdds: Sequence[RDD], merge_partitions: bool = False) -> RDD:
    """The partitions of one after those of the other; or, if they are partitioned alike, index by index."""
    cluster = rdds[0].cluster
    if merge_partitions:
        return RDD(
            cluster,
            scope,
            rdds[0].num_partitions,
            [NarrowDependency(rdd) for rdd in rdds],
            lambda tasks: concat([rdd.rows(tasks.streaming()) for rdd in rdds]),
        )
    starts = [0, *accumulate(rdd.num_partitions for rdd in rdds)]
    ranges = [range(*ends) for ends in pairwise(starts)]

    def appended(tasks: TaskSet) -> pl.DataFrame:
        wanted = [{p - own.start: p for p in own if p in tasks.logs} for own in ranges]
        parts = [(rdd, new_ids) for rdd, new_ids in zip(rdds, wanted, strict=True) if new_ids]
        return concat([_read_as(rdd, new_ids, tasks) for rdd, new_ids in parts or [(rdds[0], {})]])

    def dependency(rdd: RDD, own: range) -> NarrowDependency:
        return NarrowDependency(rdd, lambda p: [p - own.start] if p in own else [])

    return RDD(cluster, scope, starts[-1], list(map(dependency, rdds, ranges, strict=True)), appended)


def _read_as(parent: RDD, new_ids: dict[int, int], tasks: TaskSet) -> pl.DataFrame:
    """Some partitions of a parent, under the numbers that they have in the child."""
    logs: dict[int, TaskLog] = {old: tasks.logs[new] for old, new in new_ids.items()}
    return relabel(parent.rows(TaskSet(tasks.attempt, logs, tasks.limit, tasks.open_reads)), new_ids)
