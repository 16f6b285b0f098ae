"""`SparkContext`, the classic way in to the cluster. Serverless has none."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from simulator.api import active
from simulator.api.conf import SparkConf
from simulator.api.modules import SPARK_VERSION
from simulator.api.shared_variables import Accumulator, AccumulatorParam, AddingAccumulatorParam, Broadcast
from simulator.cluster import rdd as engine
from simulator.cluster.clock import START
from simulator.cluster.python import TaskContext
from simulator.cluster.slicing import batch_starts
from simulator.cluster.tasks import TaskSet, only
from simulator.errors import IllegalArgumentException, NotSimulated, PySparkTypeError, refuse_arguments
from simulator.options import Limits

if TYPE_CHECKING:
    from simulator.api.rdd import RDD
    from simulator.api.session import SparkSession
    from simulator.cluster.cluster import Cluster

_NOT_SIMULATED = (
    "addArchive addFile addJobTag binaryFiles binaryRecords cancelAllJobs cancelJobGroup cancelJobsWithTag "
    "clearJobTags getJobTags getSystemProperty removeJobTag setInterruptOnCancel "
    "dump_profiles hadoopFile hadoopRDD listArchives listFiles newAPIHadoopFile newAPIHadoopRDD "
    "pickleFile resources sequenceFile setSystemProperty show_profiles sparkUser statusTracker "
    "_gateway _jsc _jvm"
)


class SparkContext:
    """The cluster is there already, as in a notebook, so `SparkContext()` gives its one context."""

    version = SPARK_VERSION
    uiWebUrl = None
    startTime = int(START.timestamp()) * 1000

    _spark: SparkSession
    _cluster: Cluster
    _shared: list[object]  # Its accumulators and broadcasts.
    _properties: dict[str, str | None]

    def __new__(
        cls,
        master: str | None = None,
        appName: str | None = None,
        *,
        conf: SparkConf | None = None,
        **others: Any,
    ) -> SparkContext:
        active.current().spark._session.compute.require("new context")
        refuse_arguments("SparkContext", **others)
        given = SparkConf().setAll(conf.getAll() if conf else ())
        given.setAll(pair for pair in [("spark.master", master), ("spark.app.name", appName)] if pair[1])
        return active.current().spark.builder.config(conf=given).getOrCreate().sparkContext

    @classmethod
    def getOrCreate(cls, conf: SparkConf | None = None) -> SparkContext:
        return cls(conf=conf)

    @classmethod
    def of(cls, spark: SparkSession) -> SparkContext:
        cluster = spark._session.cluster
        if not isinstance(context := cluster.context, SparkContext):
            context = cluster.context = object.__new__(cls)
            context._spark, context._cluster, context._shared, context._properties = spark, cluster, [], {}
        if context._spark._session.stopped:
            context._spark = spark
        return context

    def __reduce__(self) -> Any:
        return self._cluster.__reduce__()

    def __getattr__(self, name: str) -> Any:
        if name in _NOT_SIMULATED.split():
            raise NotSimulated(f"SparkContext.{name}")
        raise AttributeError(f"'SparkContext' object has no attribute {name!r}")

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def stop(self) -> None:
        self._spark.stop()

    # Settings

    def getConf(self) -> SparkConf:
        slots = self._cluster.options.executors * self._cluster.options.cores
        conf = SparkConf().setMaster(f"local[{slots}]").setAppName("pyspark-shell")
        return conf.setAll(self._spark._session.conf.values.items())

    _conf = property(getConf)

    @property
    def master(self) -> str | None:
        return self.getConf().get("spark.master")

    @property
    def appName(self) -> str | None:
        return self.getConf().get("spark.app.name")

    @property
    def applicationId(self) -> str:
        return f"local-{self.startTime}"

    @property
    def defaultParallelism(self) -> int:
        return self._cluster.default_parallelism

    @property
    def defaultMinPartitions(self) -> int:
        return min(self.defaultParallelism, 2)

    def setLogLevel(self, logLevel: str) -> None:
        """The simulated cluster writes no log, so any valid level is as good as another."""
        if logLevel.upper() not in ("ALL", "DEBUG", "ERROR", "FATAL", "INFO", "OFF", "TRACE", "WARN"):
            raise IllegalArgumentException(None, f"{logLevel} is not a log level.")

    def setLocalProperty(self, key: str, value: str | None) -> None:
        self._properties[key] = value
        self._cluster.scheduler.description = self._properties.get("spark.job.description")

    def getLocalProperty(self, key: str) -> str | None:
        return self._properties.get(key)

    def setJobDescription(self, value: str | None) -> None:
        self.setLocalProperty("spark.job.description", value)

    def setJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
        self.setLocalProperty("spark.jobGroup.id", groupId)
        self.setJobDescription(description)

    def addPyFile(self, path: str) -> None:
        """The simulated executors import from the same places as the driver."""
        if not os.path.isfile(path):
            raise NotSimulated(f"addPyFile of {path}, which is not a file on this machine")
        full = os.path.abspath(path)
        sys.path.insert(1, os.path.dirname(full) if full.endswith(".py") else full)

    def setCheckpointDir(self, dirName: str) -> None:
        self._cluster.set_checkpoint_dir(dirName)

    def getCheckpointDir(self) -> str | None:
        return self._cluster.checkpoint_dir

    # Shared variables

    def accumulator[T](self, value: T, accum_param: AccumulatorParam[T] | None = None) -> Accumulator[T]:
        if accum_param is None and not isinstance(value, int | float | complex):
            raise PySparkTypeError(
                "INVALID_TYPE", f"An accumulator of {type(value).__name__} needs an AccumulatorParam."
            )
        number = sum(isinstance(variable, Accumulator) for variable in self._shared)
        self._shared.append(
            accumulator := Accumulator(number, value, accum_param or AddingAccumulatorParam())
        )
        return accumulator

    def broadcast[T](self, value: T) -> Broadcast[T]:
        self._shared.append(variable := Broadcast(value))
        return variable

    # RDDs

    def _new_rdd(self, make: Callable[[], engine.RDD]) -> RDD:
        """It is made on first use, which is when Spark would look for its files."""
        from simulator.api.rdd import RDD

        return RDD(self, cache(make))

    def parallelize(self, c: Iterable[Any], numSlices: int | None = None) -> RDD:
        from simulator.cluster.pickled import FrameBuilder

        n = self.defaultParallelism if numSlices is None else int(numSlices)
        limits = self._cluster.options.limits
        if n < 1:
            raise IllegalArgumentException(None, "The number of slices must be positive.")
        limits.check("partitions", n)
        if isinstance(c, range) and c:
            return self.parallelize([], n)._then("range", _range_slices(c, n, limits))
        elements = list(islice(c, limits.collected_rows + 1))
        builder = FrameBuilder(limits, max(1, min(len(elements) // n, 1024)))
        for partition, (start, end) in enumerate(pairwise([*batch_starts(len(elements), n), len(elements)])):
            builder.add(partition, elements[start:end])
        return self._in_memory(builder.frame(), n)

    def _in_memory(self, frame: pl.DataFrame, n: int) -> RDD:
        def compute(tasks: TaskSet) -> pl.DataFrame:
            wanted = frame if len(tasks.logs) == n else only(frame, tasks.logs)
            tasks.count_input(wanted, records=False)
            return wanted

        source = engine.source_rdd(self._cluster, engine.Scope("parallelize"), n, compute)
        return self._new_rdd(lambda: source.named("ParallelCollectionRDD" if n else "EmptyRDD"))

    def emptyRDD(self) -> RDD:
        from simulator.cluster.pickled import FrameBuilder

        return self._in_memory(FrameBuilder(self._cluster.options.limits).frame(), 0)

    def range(self, start: int, end: int | None = None, step: int = 1, numSlices: int | None = None) -> RDD:
        return self.parallelize(range(0, start, step) if end is None else range(start, end, step), numSlices)

    def textFile(self, name: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD:
        from simulator.api.rdd_files import text_file

        return self._new_rdd(
            lambda: text_file(self, name, minPartitions or self.defaultMinPartitions, use_unicode)
        )

    def wholeTextFiles(self, path: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD:
        from simulator.api.rdd_files import whole_text_files

        at_least = minPartitions or self.defaultMinPartitions
        return self._new_rdd(lambda: whole_text_files(self, path, at_least, use_unicode))

    def union(self, rdds: Sequence[RDD]) -> RDD:
        return rdds[0]._union(rdds)

    def runJob(
        self,
        rdd: RDD,
        partitionFunc: Callable[[Iterator[Any]], Iterable[Any]],
        partitions: Sequence[int] | None = None,
    ) -> list[Any]:
        if missing := set(partitions or ()) - set(range(rdd.getNumPartitions())):
            raise IllegalArgumentException(None, f"The RDD has no partition {min(missing)}.")
        return rdd.mapPartitions(partitionFunc)._collect("runJob", partitions)


def _range_slices(values: range, n: int, limits: Limits) -> Callable[[int, Iterator[Any]], Iterable[int]]:
    """A range is never sent: each task counts out its own part, and only as far as it is read."""

    def count_out(partition: int, _: Iterator[Any]) -> Iterator[int]:
        own = values[partition * len(values) // n : (partition + 1) * len(values) // n]
        for start in range(0, len(own), 1024):
            if start * n > limits.collected_rows:
                limits.check("collected_rows", len(values))
            if task := TaskContext.running:
                task.count_source(len(own[start : start + 1024]))
            yield from own[start : start + 1024]

    return count_out
