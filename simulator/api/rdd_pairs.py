"""RDDs of (key, value) pairs. Everything here that shuffles is built on `partitionBy`."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import product
from typing import Any, Self

from simulator.api.rdd_actions import Combine, RDDActions, recorded
from simulator.api.rdd_core import KeyPartitioner
from simulator.api.rdd_sampling import sampler
from simulator.cluster import rdd as engine
from simulator.cluster.partitioners import Partitioner
from simulator.cluster.pickled import BucketBuilder, portable_hash, unpacked
from simulator.cluster.shuffle import ShuffleDependency, shuffled_rdd

type KeyHash = Callable[[Any], int]


def _same(value: Any) -> Any:
    return value


class ResultIterable:
    """The values of one key. As in PySpark it is not a list, so printing it does not show them."""

    def __init__(self, data: list[Any]) -> None:
        self.data = data

    def __iter__(self) -> Iterator[Any]:
        return iter(self.data)

    def __len__(self) -> int:
        return len(self.data)

    def __repr__(self) -> str:
        return "<pyspark.resultiterable.ResultIterable object>"


def _merged(pairs: Iterable[Any], start: Callable[[Any], Any], merge: Combine) -> Iterable[tuple[Any, Any]]:
    totals: dict[Any, Any] = {}
    for key, value in pairs:
        totals[key] = merge(totals[key], value) if key in totals else start(value)
    return totals.items()


def _appended(values: list[Any], value: Any) -> list[Any]:
    values.append(value)
    return values


def _by_side(tagged: ResultIterable, sides: int) -> list[list[Any]]:
    found: list[list[Any]] = [[] for _ in range(sides)]
    for side, value in tagged.data:
        found[side].append(value)
    return found


class PairRDD(RDDActions):
    def keys(self) -> Self:
        return self._then("keys", lambda _, pairs: (pair[0] for pair in pairs))

    def values(self) -> Self:
        return self._then("values", lambda _, pairs: (pair[1] for pair in pairs))

    def keyBy(self, f: Callable[[Any], Any]) -> Self:
        return self._then("keyBy", lambda _, elements: ((f(element), element) for element in elements))

    def mapValues(self, f: Callable[[Any], Any]) -> Self:
        return self._then("mapValues", lambda _, pairs: ((p[0], f(p[1])) for p in pairs), keeps_keys=True)

    def flatMapValues(self, f: Callable[[Any], Iterable[Any]]) -> Self:
        return self._then(
            "flatMapValues", lambda _, ps: ((p[0], v) for p in ps for v in f(p[1])), keeps_keys=True
        )

    @recorded
    def countByKey(self) -> dict[Any, int]:
        with self._action("countByKey"):
            return self.keys().countByValue()

    @recorded
    def reduceByKeyLocally(self, func: Combine) -> dict[Any, Any]:
        partial = self._each_partition("reduceByKeyLocally", lambda pairs: list(_merged(pairs, _same, func)))
        return dict(_merged((pair for pairs in partial for pair in pairs), _same, func))

    @recorded
    def lookup(self, key: Any) -> list[Any]:
        """With a partitioner, only one partition can have the key."""
        partitions = [self.partitioner(key)] if self.partitioner else None
        return self.filter(lambda pair: pair[0] == key).values()._collect("lookup", partitions)

    # Moving elements

    def union(self, other: PairRDD) -> Self:
        return self._union([self, other])

    __add__ = union

    def _union(self, rdds: Sequence[PairRDD]) -> Self:
        shared = self.partitioner if all(rdd.partitioner == self.partitioner for rdd in rdds) else None
        union = engine.union_rdd(engine.Scope("union"), [rdd._rdd for rdd in rdds], shared is not None)
        return self._wrap(union.named("PartitionerAwareUnionRDD" if shared else "UnionRDD"), shared)

    def _coalesced(self, n: int) -> Self:
        return self._wrap(self._rdd.coalesce(engine.Scope("coalesce"), n).named("CoalescedRDD"))

    def _reducers(self, wanted: int | None) -> int:
        if wanted is not None:
            return wanted
        is_set = self.ctx.getConf().contains("spark.default.parallelism")
        return self.ctx.defaultParallelism if is_set else self.getNumPartitions()

    def partitionBy(self, numPartitions: int | None, partitionFunc: KeyHash = portable_hash) -> Self:
        partitioner = KeyPartitioner(n := self._reducers(numPartitions), partitionFunc)
        if partitioner == self.partitioner:
            return self
        placed = self._then(
            "partitionBy", lambda _, pairs: ((partitionFunc(k) % n, (k, v)) for k, v in pairs)
        )
        buckets = placed._run_steps(lambda limits: BucketBuilder(limits, n))
        return self._shuffle("partitionBy", buckets, Partitioner(n, BucketBuilder.place), partitioner)

    def _shuffle(self, name: str, batches: engine.RDD, by: Partitioner, known: KeyPartitioner | None) -> Self:
        """What moves is pickled batches, so the Spark UI's record counts are of batches, not of elements."""
        scope = engine.Scope(name)
        keyed = batches.map_partitions(scope, lambda frame, _: frame, engine.Flow.ROW_FOR_ROW).named(
            "PairwiseRDD"
        )
        moved = shuffled_rdd(scope, ShuffleDependency(keyed, by, None, f"{name}({by.num_partitions})"))
        values = moved.named("ShuffledRDD").map_partitions(
            scope, lambda f, _: unpacked(f), engine.Flow.STREAMING
        )
        return self._wrap(values, known)

    # Combining by key

    def combineByKey(
        self,
        createCombiner: Callable[[Any], Any],
        mergeValue: Combine,
        mergeCombiners: Combine,
        numPartitions: int | None = None,
        partitionFunc: KeyHash = portable_hash,
    ) -> Self:
        return self._combine(
            "combineByKey", createCombiner, mergeValue, mergeCombiners, numPartitions, partitionFunc
        )

    def _combine(
        self,
        name: str,
        start: Callable[[Any], Any],
        add: Combine,
        merge: Combine,
        n: int | None,
        place: KeyHash,
    ) -> Self:
        """Each map task combines its own values first, so it sends at most one pair for each key."""
        combined = self._then(name, lambda _, pairs: _merged(pairs, start, add), keeps_keys=True)
        moved = combined.partitionBy(n, place)
        return moved._then(name, lambda _, pairs: _merged(pairs, _same, merge), keeps_keys=True)

    def reduceByKey(
        self, func: Combine, numPartitions: int | None = None, partitionFunc: KeyHash = portable_hash
    ) -> Self:
        return self._combine("reduceByKey", _same, func, func, numPartitions, partitionFunc)

    def aggregateByKey(
        self,
        zeroValue: Any,
        seqFunc: Combine,
        combFunc: Combine,
        numPartitions: int | None = None,
        partitionFunc: KeyHash = portable_hash,
    ) -> Self:
        def start(value: Any) -> Any:
            return seqFunc(deepcopy(zeroValue), value)

        return self._combine("aggregateByKey", start, seqFunc, combFunc, numPartitions, partitionFunc)

    def foldByKey(
        self,
        zeroValue: Any,
        func: Combine,
        numPartitions: int | None = None,
        partitionFunc: KeyHash = portable_hash,
    ) -> Self:
        return self.aggregateByKey(zeroValue, func, func, numPartitions, partitionFunc)

    def groupByKey(self, numPartitions: int | None = None, partitionFunc: KeyHash = portable_hash) -> Self:
        lists = self._combine(
            "groupByKey", lambda v: [v], _appended, list.__iadd__, numPartitions, partitionFunc
        )
        return lists.mapValues(ResultIterable)

    def groupBy(
        self,
        f: Callable[[Any], Any],
        numPartitions: int | None = None,
        partitionFunc: KeyHash = portable_hash,
    ) -> Self:
        return self.keyBy(f).groupByKey(numPartitions, partitionFunc)

    # Joining

    def cogroup(self, other: PairRDD, numPartitions: int | None = None) -> Self:
        return self._cogroup([self, other], numPartitions)

    def groupWith(self, other: PairRDD, *others: PairRDD) -> Self:
        return self._cogroup([self, other, *others], None)

    def _cogroup(self, rdds: Sequence[PairRDD], n: int | None) -> Self:
        sides = len(rdds)
        return self._grouped_with_sides(rdds, n).mapValues(
            lambda tagged: tuple(map(ResultIterable, _by_side(tagged, sides)))
        )

    def _grouped_with_sides(self, rdds: Sequence[PairRDD], n: int | None) -> Self:
        """Each value is tagged with its side, and the union of all sides is grouped."""

        def tagged(side: int, rdd: PairRDD) -> PairRDD:
            return rdd.mapValues(lambda value: (side, value))

        return self._union([tagged(side, rdd) for side, rdd in enumerate(rdds)]).groupByKey(n)

    def _join(self, other: PairRDD, n: int | None, *, all_left: bool, all_right: bool) -> Self:
        def matches(tagged: ResultIterable) -> Iterable[tuple[Any, Any]]:
            left, right = _by_side(tagged, 2)
            return product(left or [None] * all_right, right or [None] * all_left)

        return self._grouped_with_sides([self, other], n).flatMapValues(matches)

    def join(self, other: PairRDD, numPartitions: int | None = None) -> Self:
        return self._join(other, numPartitions, all_left=False, all_right=False)

    def leftOuterJoin(self, other: PairRDD, numPartitions: int | None = None) -> Self:
        return self._join(other, numPartitions, all_left=True, all_right=False)

    def rightOuterJoin(self, other: PairRDD, numPartitions: int | None = None) -> Self:
        return self._join(other, numPartitions, all_left=False, all_right=True)

    def fullOuterJoin(self, other: PairRDD, numPartitions: int | None = None) -> Self:
        return self._join(other, numPartitions, all_left=True, all_right=True)

    def subtractByKey(self, other: PairRDD, numPartitions: int | None = None) -> Self:
        return self.cogroup(other, numPartitions).flatMapValues(lambda sides: () if sides[1] else sides[0])

    # Sorting

    def repartitionAndSortWithinPartitions(
        self,
        numPartitions: int | None = None,
        partitionFunc: KeyHash = portable_hash,
        ascending: bool = True,
        keyfunc: Callable[[Any], Any] = _same,
    ) -> Self:
        return self.partitionBy(numPartitions, partitionFunc)._sort_partitions(ascending, keyfunc)

    def _sort_partitions(self, ascending: bool, keyfunc: Callable[[Any], Any]) -> Self:
        def sort(_: int, pairs: Iterator[Any]) -> list[Any]:
            return sorted(pairs, key=lambda pair: keyfunc(pair[0]), reverse=not ascending)

        return self._then("sort", sort, keeps_keys=True)

    def sortByKey(
        self, ascending: bool = True, numPartitions: int | None = None, keyfunc: Callable[[Any], Any] = _same
    ) -> Self:
        """A transformation that runs jobs at once: a count, then a sample to pick bounds from."""
        n = self._reducers(numPartitions)
        if n == 1:
            return (self._coalesced(1) if self.getNumPartitions() > 1 else self)._sort_partitions(
                ascending, keyfunc
            )
        with self._action("sortByKey"):
            if not (total := self.count()):
                return self
            sample = self._then("sample", sampler(False, min(20 * n / total, 1), 1)).keys().collect()
        sample.sort(key=keyfunc)
        bounds = [sample[len(sample) * cut // n] for cut in range(1, n)]

        def place(key: Any) -> int:
            below = bisect_left(bounds, keyfunc(key))
            return below if ascending else n - 1 - below

        return self.partitionBy(n, place)._sort_partitions(ascending, keyfunc)

    def sortBy(
        self, keyfunc: Callable[[Any], Any], ascending: bool = True, numPartitions: int | None = None
    ) -> Self:
        return self.keyBy(keyfunc).sortByKey(ascending, numPartitions).values()
