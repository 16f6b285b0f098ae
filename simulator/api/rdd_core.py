"""What every Python RDD is made of: one of the cluster's RDDs, and the functions still to be applied to it.

PySpark runs a chain such as map, filter, map as one function in one pass, so the whole chain is one RDD to
the scheduler. Persisting or checkpointing an RDD ends the chain there.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import polars as pl
from msgspec import Struct

from simulator.cluster import rdd as engine
from simulator.cluster.checkpoints import LocalCheckpoint, ReliableCheckpoint
from simulator.cluster.pickled import FrameBuilder, batches_by_partition, elements_of, pickled_batches
from simulator.cluster.python import ShippedFunction, python_worker
from simulator.cluster.storage_level import StorageLevel
from simulator.cluster.tasks import TaskSet
from simulator.errors import PySparkRuntimeError, UnsupportedOperationException
from simulator.options import Limits
from simulator.trace.events import StoreDropped, StoreKind

if TYPE_CHECKING:
    from simulator.api.context import SparkContext

type Step = Callable[[int, Iterator[Any]], Iterable[Any]]  # (partition, its elements) -> new elements


class KeyPartitioner(Struct, frozen=True):
    """An RDD that knows how its keys are placed is not shuffled again for the same placement."""

    numPartitions: int
    partitionFunc: Callable[[Any], int]

    def __call__(self, key: Any) -> int:
        return self.partitionFunc(key) % self.numPartitions


def guarded[T](function: Callable[[Any], T]) -> Callable[[Any], T]:
    """A StopIteration out of the script's function would end the partition early, with no error."""

    def call(element: Any) -> T:
        try:
            return function(element)
        except StopIteration:
            raise PySparkRuntimeError(
                "STOP_ITERATION_OCCURRED", "The function raised StopIteration."
            ) from None

    return call


class RDDCore:
    def __init__(
        self,
        ctx: SparkContext,
        source: Callable[[], engine.RDD],
        steps: Sequence[tuple[str, Step]] = (),
        partitioner: KeyPartitioner | None = None,
    ) -> None:
        self.ctx, self._source, self._steps, self.partitioner = ctx, source, steps, partitioner
        self.is_cached = self.is_checkpointed = False

    @property
    def context(self) -> SparkContext:
        return self.ctx

    def __reduce__(self) -> Any:
        return self.ctx.__reduce__()

    # Between Python and the cluster

    def _then(self, name: str, step: Step, keeps_keys: bool = False) -> Self:
        source, steps = self._source, self._steps
        if self.is_cached or self.is_checkpointed:
            source, steps = lambda: self._rdd, ()
        return type(self)(self.ctx, source, (*steps, (name, step)), self.partitioner if keeps_keys else None)

    def _wrap(self, rdd: engine.RDD, partitioner: KeyPartitioner | None = None) -> Self:
        return type(self)(self.ctx, lambda: rdd, (), partitioner)

    @cached_property
    def _rdd(self) -> engine.RDD:
        """Made once, which is when the functions capture their outside variables."""
        return self._run_steps(FrameBuilder) if self._steps else self._source()

    def _run_steps(self, builder: Callable[[Limits], FrameBuilder]) -> engine.RDD:
        pickled, cluster = ShippedFunction([step for _, step in self._steps]).pickled(), self.ctx._cluster

        def compute(frame: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
            inputs = batches_by_partition(frame)
            counts = tasks.counts(frame)
            output = builder(cluster.options.limits)
            with python_worker(cluster, tasks) as worker:
                for partition in tasks.partitions:
                    worker.begin(partition, counts.get(partition, 0))
                    elements = elements_of(inputs.get(partition, ()))
                    for step in pickle.loads(pickled):
                        elements = iter(step(partition, elements))
                    output.add(partition, elements)
            return output.frame()

        names = list(dict.fromkeys(name for name, _ in self._steps))
        scope = engine.Scope(", ".join(names if len(names) <= 4 else [names[0], "…", *names[-2:]]))
        return self._source().map_partitions(scope, compute, engine.Flow.BLOCKING).named("PythonRDD")

    def _action(self, name: str) -> AbstractContextManager[None]:
        return self.ctx._cluster.recorder.action(name)

    def _collect(self, action: str, partitions: Sequence[int] | None = None) -> list[Any]:
        with self._action(action):
            frame = self.ctx._cluster.materialize(self._rdd, partitions)
        batches = batches_by_partition(frame)
        return [element for p in partitions or sorted(batches) for element in elements_of(batches.get(p, ()))]

    def _each_partition(self, action: str, summarize: Callable[[Iterator[Any]], Any]) -> list[Any]:
        """One job that gives one value for each partition."""
        return self._then(action, lambda _, elements: [summarize(elements)])._collect(action)

    # Narrow transformations

    def mapPartitionsWithIndex(self, f: Step, preservesPartitioning: bool = False) -> Self:
        return self._then("mapPartitionsWithIndex", f, preservesPartitioning)

    def mapPartitions(
        self, f: Callable[[Iterator[Any]], Iterable[Any]], preservesPartitioning: bool = False
    ) -> Self:
        return self._then("mapPartitions", lambda _, elements: f(elements), preservesPartitioning)

    def map(self, f: Callable[[Any], Any], preservesPartitioning: bool = False) -> Self:
        return self._then("map", lambda _, elements: map(guarded(f), elements), preservesPartitioning)

    def flatMap(self, f: Callable[[Any], Iterable[Any]], preservesPartitioning: bool = False) -> Self:
        return self._then("flatMap", lambda _, xs: (y for x in xs for y in f(x)), preservesPartitioning)

    def filter(self, f: Callable[[Any], object]) -> Self:
        return self._then("filter", lambda _, elements: filter(guarded(f), elements), keeps_keys=True)

    def glom(self) -> Self:
        return self._then("glom", lambda _, elements: [list(elements)])

    # What it is

    def getNumPartitions(self) -> int:
        return self._source().num_partitions

    def id(self) -> int:
        return self._rdd.id

    def name(self) -> str | None:
        return self._rdd.name

    def setName(self, name: str) -> Self:
        self._rdd.name = name
        if self._rdd.store:
            self._rdd.store.name = name
            self._rdd.store.changed()
        return self

    # Keeping it

    def cache(self) -> Self:
        return self.persist(StorageLevel.MEMORY_ONLY)

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> Self:
        level = storageLevel.with_disk() if self.isLocallyCheckpointed() else storageLevel
        if self.getStorageLevel() == StorageLevel.NONE:
            self._rdd.persist(level, pickled_batches)
            self._describe("rdd cache")
        elif level != self.getStorageLevel() and not self.isLocallyCheckpointed():
            message = "The storage level of an RDD cannot be changed. Call unpersist() first."
            raise UnsupportedOperationException("_LEGACY_ERROR_TEMP_3012", message)
        self.is_cached = True
        return self

    def unpersist(self, blocking: bool = False) -> Self:
        self.is_cached = False
        if self.getStorageLevel() != StorageLevel.NONE:
            self._rdd.unpersist()
            self.ctx._cluster.recorder.emit(StoreDropped(self._rdd.id, "unpersist"))
        return self

    def getStorageLevel(self) -> StorageLevel:
        return self._rdd.store.level if self._rdd.store else StorageLevel.NONE

    def checkpoint(self) -> None:
        self.is_checkpointed = True
        self._rdd.checkpoint()
        self._describe("checkpoint")

    def localCheckpoint(self) -> None:
        """PySpark does not end the chain here, so only collect() on this very object uses it."""
        level = self.getStorageLevel()
        self._rdd.local_checkpoint(
            level if level.stores_anything else StorageLevel.MEMORY_AND_DISK_DESER, pickled_batches
        )
        self._describe("local checkpoint")

    def _describe(self, kind: StoreKind) -> None:
        self._rdd.describe_store(kind, self._rdd.name or f"{self._rdd.class_name}[{self._rdd.id}]")

    def isCheckpointed(self) -> bool:
        return bool(self._rdd.checkpoint_data and self._rdd.checkpoint_data.done)

    def isLocallyCheckpointed(self) -> bool:
        return isinstance(self._rdd.checkpoint_data, LocalCheckpoint)

    def getCheckpointFile(self) -> str | None:
        data = self._rdd.checkpoint_data
        return data.directory if isinstance(data, ReliableCheckpoint) and data.done else None
