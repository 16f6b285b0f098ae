"""`pyspark.RDD`. The rest of its methods are in `rdd_core`, `rdd_actions` and `rdd_pairs`."""

import math
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import accumulate, pairwise, product
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from simulator.api.rdd_actions import Combine, recorded
from simulator.api.rdd_core import Step
from simulator.api.rdd_debug import debug_string, title_of
from simulator.api.rdd_files import save_text
from simulator.api.rdd_pairs import PairRDD
from simulator.api.rdd_sampling import any_seed, copies_at, drawing, fraction_for, sampler
from simulator.cluster import rdd as engine
from simulator.cluster.partitioners import round_robin_partitioner
from simulator.cluster.pickled import FrameBuilder, PackedBuilder, batches_by_partition, elements_of
from simulator.cluster.python import python_worker
from simulator.cluster.tasks import TaskSet
from simulator.errors import NotSimulated, refuse_arguments

if TYPE_CHECKING:
    from simulator.api.dataframe import DataFrame

_NOT_SIMULATED = (
    "barrier cleanShuffleDependencies collectWithJobGroup countApprox countApproxDistinct getResourceProfile "
    "mapPartitionsWithSplit meanApprox pipe saveAsHadoopDataset saveAsHadoopFile saveAsNewAPIHadoopDataset "
    "saveAsNewAPIHadoopFile saveAsPickleFile saveAsSequenceFile sumApprox withResources _jrdd"
)


class RDD(PairRDD):
    def __class_getitem__(cls, _: object) -> type[Self]:
        return cls

    def __getattr__(self, name: str) -> Any:
        if name in _NOT_SIMULATED.split():
            raise NotSimulated(f"RDD.{name}")
        raise AttributeError(f"'{'Pipelined' * bool(self._steps)}RDD' object has no attribute {name!r}")

    def __repr__(self) -> str:
        return title_of(self._rdd)

    def toDebugString(self) -> bytes:
        return debug_string(self._rdd).encode()

    def toDF(self, schema: Any = None, sampleRatio: float | None = None) -> DataFrame:
        return self.ctx._spark.createDataFrame(self, schema, sampleRatio)

    def saveAsTextFile(self, path: str, compressionCodecClass: str | None = None) -> None:
        refuse_arguments("RDD.saveAsTextFile", compressionCodecClass=compressionCodecClass)
        with self._action("saveAsTextFile"):
            save_text(self, path)

    # Partitions

    def repartition(self, numPartitions: int) -> Self:
        return self.coalesce(numPartitions, shuffle=True)

    def coalesce(self, numPartitions: int, shuffle: bool = False) -> Self:
        if not numPartitions > 0:
            raise ValueError("The number of partitions must be positive.")
        if not shuffle:
            return self._coalesced(numPartitions)
        # Whole batches of ten are dealt out, so a small RDD comes out far from even.
        batches = self._then("repartition", lambda _, xs: xs)._run_steps(
            lambda limits: PackedBuilder(limits, 10)
        )
        return self._shuffle("repartition", batches, round_robin_partitioner((), numPartitions), None)

    # Two RDDs

    def distinct(self, numPartitions: int | None = None) -> Self:
        return self.map(lambda x: (x, None)).reduceByKey(lambda kept, _: kept, numPartitions).keys()

    def intersection(self, other: RDD) -> Self:
        sides = self.map(lambda x: (x, None)).cogroup(other.map(lambda x: (x, None)))
        return sides.filter(lambda pair: all(pair[1])).keys()

    def subtract(self, other: RDD, numPartitions: int | None = None) -> Self:
        return (
            self.map(lambda x: (x, True)).subtractByKey(other.map(lambda x: (x, True)), numPartitions).keys()
        )

    def cartesian(self, other: RDD) -> Self:
        pairs = self._rdd.cartesian(engine.Scope("cartesian"), other._rdd, self._pairing(product))
        return self._wrap(pairs.named("CartesianRDD"))

    def zip(self, other: RDD) -> Self:
        if self.getNumPartitions() != other.getNumPartitions():
            raise ValueError("Only RDDs with the same number of partitions can be zipped.")
        pair_up = self._pairing(lambda left, right: zip(left, right, strict=True))
        return self._wrap(
            self._rdd.zip_partitions(engine.Scope("zip"), other._rdd, pair_up).named("ZippedPartitionsRDD2")
        )

    def _pairing(self, pair_up: Callable[[Iterator[Any], Iterator[Any]], Iterable[Any]]) -> engine.Combine:
        cluster = self.ctx._cluster

        def compute(left: pl.DataFrame, right: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
            sides = list(map(batches_by_partition, (left, right)))
            output = FrameBuilder(cluster.options.limits)
            with python_worker(cluster, tasks):
                for partition in tasks.partitions:
                    output.add(partition, pair_up(*(elements_of(side.get(partition, ())) for side in sides)))
            return output.frame()

        return compute

    # Numbering

    def zipWithIndex(self) -> Self:
        """It must know how long the earlier partitions are, which takes a job."""
        many = self.getNumPartitions() > 1
        starts = [
            0,
            *accumulate(self._each_partition("zipWithIndex", lambda xs: sum(1 for _ in xs)) if many else ()),
        ]
        return self._then("zipWithIndex", lambda p, xs: ((x, index) for index, x in enumerate(xs, starts[p])))

    def zipWithUniqueId(self) -> Self:
        n = self.getNumPartitions()
        return self._then("zipWithUniqueId", lambda p, xs: ((x, index * n + p) for index, x in enumerate(xs)))

    # Sampling

    def sample(self, withReplacement: bool, fraction: float, seed: int | None = None) -> Self:
        return self._then("sample", sampler(withReplacement, fraction, seed), keeps_keys=True)

    def sampleByKey(
        self, withReplacement: bool, fractions: Mapping[Any, float], seed: int | None = None
    ) -> Self:
        step = drawing(
            any_seed(seed), lambda generator, pair: copies_at(fractions[pair[0]], withReplacement, generator)
        )
        return self._then("sampleByKey", step, keeps_keys=True)

    def randomSplit(self, weights: Sequence[float], seed: int | None = None) -> list[Self]:
        if min(weights) < 0 or not sum(weights) > 0:
            raise ValueError("The weights cannot be negative, and their sum must be positive.")
        chosen, total = any_seed(seed), sum(weights)

        def between(low: float, high: float) -> Step:
            return drawing(chosen, lambda generator, _: low <= generator.random() < high)

        edges = accumulate([weight / total for weight in weights], initial=0.0)
        return [self._then("randomSplit", between(*ends), keeps_keys=True) for ends in pairwise(edges)]

    def takeSample(self, withReplacement: bool, num: int, seed: int | None = None) -> list[Any]:
        if num < 0:
            raise ValueError("The size of a sample cannot be negative.")
        generator = random.Random(seed)
        with self._action("takeSample"):
            if not (num and self.getNumPartitions() and (total := self.count())):
                return []
            if not withReplacement and num >= total:
                found = self.collect()
            else:
                fraction = fraction_for(num, total, withReplacement)
                while len(found := self.sample(withReplacement, fraction, seed).collect()) < num:
                    seed = generator.randint(0, sys.maxsize)
        generator.shuffle(found)
        return found[:num]

    # Folding in a tree, so that the driver does not get an answer from every partition

    @recorded
    def treeAggregate(self, zeroValue: Any, seqOp: Combine, combOp: Combine, depth: int = 2) -> Any:
        if depth < 1:
            raise ValueError("The depth must be 1 or more.")
        width: float = self.getNumPartitions()
        if not width:
            return zeroValue

        def narrowed(level: Self, n: int) -> Self:
            return (
                level._then("treeAggregate", lambda p, xs: ((p % n, x) for x in xs))
                .reduceByKey(combOp, n)
                .values()
            )

        level = self._then("treeAggregate", lambda _, elements: [reduce(seqOp, elements, zeroValue)])
        fan_in = max(math.ceil(width ** (1 / depth)), 2)
        while width > fan_in + width / fan_in:
            width /= fan_in
            level = narrowed(level, int(width))
        with self._action("treeAggregate"):
            return level.reduce(combOp)

    @recorded
    def treeReduce(self, f: Combine, depth: int = 2) -> Any:
        def merge(left: list[Any], right: list[Any]) -> list[Any]:
            return [f(left[0], right[0])] if left and right else left or right

        with self._action("treeReduce"):
            if found := self.map(lambda element: [element]).treeAggregate([], merge, merge, depth):
                return found[0]
        raise ValueError("Cannot reduce empty RDD.")
