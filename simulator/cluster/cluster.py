"""The executors, and the ways to give them work. Spark: SparkContext."""

import gc
import itertools
import math
from collections.abc import Sequence
from typing import NoReturn

import polars as pl

from simulator.catalog.store import FileStore, qualified, resolve
from simulator.cluster.blocks import Executor, remove
from simulator.cluster.clock import Clock
from simulator.cluster.rdd import RDD
from simulator.cluster.scheduler import DAGScheduler
from simulator.cluster.shuffle import MapOutputStatistics, ShuffleDependency
from simulator.cluster.stores import Store
from simulator.cluster.tasks import Attempt
from simulator.cluster.worker_modules import WorkerModules
from simulator.conf import parse_bytes
from simulator.errors import PySparkRuntimeError
from simulator.options import Options
from simulator.plan.rows import concat, in_partition_order
from simulator.trace import model
from simulator.trace.events import ExecutorLost
from simulator.trace.recorder import Recorder

_RESERVED_HEAP = 300 << 20
_SCALE_UP = 4  # spark.sql.limit.scaleUpFactor
_SWEEP_BYTES = 128 << 20


class Ids:
    def __init__(self) -> None:
        self.rdds, self.shuffles, self.jobs, self.stages = (itertools.count() for _ in range(4))


class Cluster:
    def __init__(
        self,
        options: Options,
        recorder: Recorder,
        clock: Clock,
        files: FileStore,
        sibling: Cluster | None = None,
    ) -> None:
        self.options, self.recorder, self.clock, self.files = options, recorder, clock, files
        self.ids: Ids = sibling.ids if sibling else Ids()
        self.executors = [Executor(number, _storage_memory(options)) for number in range(options.executors)]
        self.scheduler = DAGScheduler(self)
        self.stores: dict[int, Store] = {}  # By RDD. As in Spark, a persisted RDD outlives its variable.
        self.map_locations: list[dict[int, int]] = []  # Of every shuffle.
        self.checkpoint_dir: str | None = None
        self.context: object = None  # The script's SparkContext, once it has asked for one.
        self.worker_modules = WorkerModules()
        self._bytes_since_sweep = 0

    @property
    def default_parallelism(self) -> int:
        slots = self.options.executors * self.options.cores
        return int(self.options.conf.get("spark.default.parallelism", slots))

    def __reduce__(self) -> NoReturn:
        """Whatever can start a job leads here: a context, a session, a DataFrame or an RDD."""
        raise PySparkRuntimeError(
            "CONTEXT_ONLY_VALID_ON_DRIVER",
            "A function for the executors refers to a SparkContext, a session, a DataFrame or an RDD. "
            "Those work only on the driver.",
        )

    # Jobs

    def materialize(
        self,
        rdd: RDD,
        partitions: Sequence[int] | None = None,
        *,
        purpose: str = "result",
        limit: int | None = None,
    ) -> pl.DataFrame:
        """One job, and then the jobs of any lazy checkpoints. Partitions may be interleaved in the result."""
        wanted = range(rdd.num_partitions) if partitions is None else partitions
        frame = self.scheduler.run_job(rdd, wanted, purpose, limit=limit)
        rdd.do_checkpoint()
        return frame

    def run_job(
        self, rdd: RDD, partitions: Sequence[int] | None = None, *, purpose: str = "result"
    ) -> pl.DataFrame:
        return in_partition_order(self.materialize(rdd, partitions, purpose=purpose))

    def take(self, rdd: RDD, n: int, from_end: bool = False) -> pl.DataFrame:
        """Try one partition, then more and more, until there are enough rows. Spark: executeTake."""
        order = range(rdd.num_partitions)[:: -1 if from_end else 1]
        frames: list[pl.DataFrame] = []
        scanned = found = 0
        while found < n and scanned < len(order):
            more = _SCALE_UP * scanned
            if found:  # Half as many again as the rows so far suggest.
                more = min(more, math.ceil(1.5 * (n - found) * scanned / found))
            batch = order[scanned : scanned + max(more, 1)]
            frames.append(self.materialize(rdd, batch, limit=None if from_end else n))
            scanned, found = scanned + len(batch), found + frames[-1].height
        frame = in_partition_order(concat(frames)) if frames else rdd.rows(Attempt([]).tasks())
        return frame.tail(n) if from_end else frame.head(n)

    def submit_map_stage(self, dependency: ShuffleDependency) -> MapOutputStatistics:
        if dependency.rdd.num_partitions:
            self.scheduler.submit_map_stage(dependency, "map stage")
        return dependency.statistics

    # Executors

    def kill_executor(self, number: int) -> None:
        """Its blocks and its shuffle files go with it. An empty one takes its place."""
        outputs = [(held, p) for held in self.map_locations for p, holder in held.items() if holder == number]
        for held, partition in outputs:
            del held[partition]
        self.recorder.emit(ExecutorLost(number, len(outputs)))
        executor = self.executors[number]
        for block in sorted(executor.memory.keys() | executor.disk.keys(), key=lambda block: block.id):
            remove(self.recorder, executor, block, "executor lost")
            block.store.note_gone(block.partition, "lost")

    def describe_executors(self) -> list[model.Executor]:
        return [
            model.Executor(executor.id, self.options.cores, executor.budget) for executor in self.executors
        ]

    # Storage

    def storage(self) -> list[model.StorageEntry]:
        return [store.entry for store in self.stores.values()]

    def retain(self, frame: pl.DataFrame) -> None:
        self._bytes_since_sweep += int(frame.estimated_size())

    def sweep(self) -> None:
        """Shuffle files go when no plan can reach them. Spark: ContextCleaner.

        Plans and their RDDs form cycles, and Python's collector cannot see how much memory hangs on those.
        """
        if self._bytes_since_sweep > _SWEEP_BYTES:
            self._bytes_since_sweep = 0
            gc.collect()

    def set_checkpoint_dir(self, path: str) -> None:
        """Each call makes a folder of its own under the path."""
        self.checkpoint_dir = qualified(f"{resolve(path)}/{self.files.new_id()}")
        self.files.make_folder(self.checkpoint_dir)


def _storage_memory(options: Options) -> int:
    """What an executor has for blocks: a share of its heap, after Spark's own reserve."""
    if options.storage_memory is not None:
        return options.storage_memory
    heap = options.conf.get("spark.executor.memory", "1g")
    fraction = float(options.conf.get("spark.memory.fraction", 0.6))
    heap_bytes = parse_bytes(f"{heap}m" if heap.isdigit() else heap)  # A bare number is mebibytes.
    return max(0, int((heap_bytes - _RESERVED_HEAP) * fraction))
