"""RDD actions. Each folds every partition where it is, and then folds the partial answers on the driver."""

import heapq
import operator
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import reduce, wraps
from itertools import islice, pairwise
from typing import Any, Concatenate

from simulator.api.local_iterator import one_at_a_time
from simulator.api.rdd_core import RDDCore
from simulator.api.stat_counter import StatCounter
from simulator.execution.results import record_value

type Combine = Callable[[Any, Any], Any]


def recorded[R: RDDCore, **P, T](action: Callable[Concatenate[R, P], T]) -> Callable[Concatenate[R, P], T]:
    """Its answer goes into the trace, unless another action asked for it."""

    @wraps(action)
    def recording(self: R, /, *args: P.args, **kwargs: P.kwargs) -> T:
        answer, recorder = action(self, *args, **kwargs), self.ctx._cluster.recorder
        if not recorder.in_action:
            record_value(recorder, recorder.step.action or action.__name__, answer)
        return answer

    return recording


def _statistic(name: str) -> Callable[[RDDActions], float]:
    @recorded
    def action(self: RDDActions) -> float:
        with self._action(name):
            return float(getattr(self.stats(), name)())

    return action


def _bucket_finder(edges: Sequence[Any], *, made_even: bool) -> Callable[[Any], int]:
    """PySpark divides where the edges are evenly spaced, so 0.3 can fall short of an edge at 0.3."""
    last = len(edges) - 2  # This bucket includes its upper edge.
    with suppress(TypeError):  # Strings cannot be subtracted.
        widths = [high - low for low, high in pairwise(edges)]
        if last and (made_even or max(widths) - min(widths) < 1e-10):
            width = (edges[-1] - edges[0]) / len(widths)
            return lambda value: min(int((value - edges[0]) / width), last)
    return lambda value: min(bisect_right(edges, value) - 1, last)


class RDDActions(RDDCore):
    @recorded
    def collect(self) -> list[Any]:
        return self._collect("collect")

    @recorded
    def collectAsMap(self) -> dict[Any, Any]:
        return dict(self._collect("collectAsMap"))

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Any]:
        def fetch(partition: int) -> list[Any]:
            return self._collect("toLocalIterator", [partition])

        return one_at_a_time(fetch, self.getNumPartitions(), prefetch=prefetchPartitions)

    @recorded
    def take(self, num: int) -> list[Any]:
        """Tries one partition, then guesses from what it found how many more it needs."""
        found: list[Any] = []
        scanned, total = 0, self.getNumPartitions()
        with self._action("take"):
            while len(found) < num and scanned < total:
                guess = int(1.5 * num * scanned / len(found)) - scanned if found else 4 * scanned
                batch = range(scanned, min(scanned + max(min(guess, 4 * scanned), 1), total))
                wanted = num - len(found)
                found += self._then("take", lambda _, xs: islice(xs, wanted))._collect("take", batch)  # noqa: B023
                scanned = batch.stop
        return found[:num]

    @recorded
    def first(self) -> Any:
        with self._action("first"):
            if found := self.take(1):
                return found[0]
        raise ValueError("RDD is empty")

    @recorded
    def isEmpty(self) -> bool:
        with self._action("isEmpty"):
            return not self.take(1)

    def foreach(self, f: Callable[[Any], object]) -> None:
        with self._action("foreach"):
            self.foreachPartition(lambda elements: (f(element) for element in elements))

    def foreachPartition(self, f: Callable[[Iterator[Any]], object]) -> None:
        def run(elements: Iterator[Any]) -> None:
            if isinstance(result := f(elements), Iterator):
                for _ in result:  # A generator function does its work only as it is read.
                    pass

        self._each_partition("foreachPartition", run)

    @recorded
    def count(self) -> int:
        return sum(self._each_partition("count", lambda elements: sum(1 for _ in elements)))

    @recorded
    def sum(self) -> Any:
        return reduce(operator.add, self._each_partition("sum", sum), 0)

    @recorded
    def reduce(self, f: Combine) -> Any:
        def of_partition(elements: Iterator[Any]) -> list[Any]:
            return [reduce(f, elements, first) for first in islice(elements, 1)]

        if partial := [value for values in self._each_partition("reduce", of_partition) for value in values]:
            return reduce(f, partial)
        raise ValueError("Can not reduce() empty RDD")

    @recorded
    def aggregate(self, zeroValue: Any, seqOp: Combine, combOp: Combine) -> Any:
        return reduce(
            combOp, self._each_partition("aggregate", lambda xs: reduce(seqOp, xs, zeroValue)), zeroValue
        )

    @recorded
    def fold(self, zeroValue: Any, op: Combine) -> Any:
        with self._action("fold"):
            return self.aggregate(zeroValue, op, op)

    @recorded
    def min(self, key: Callable[[Any], Any] | None = None) -> Any:
        with self._action("min"):
            return self.reduce(lambda a, b: min(a, b, key=key))

    @recorded
    def max(self, key: Callable[[Any], Any] | None = None) -> Any:
        with self._action("max"):
            return self.reduce(lambda a, b: max(a, b, key=key))

    @recorded
    def top(self, num: int, key: Callable[[Any], Any] | None = None) -> list[Any]:
        return self._best("top", lambda elements: heapq.nlargest(num, elements, key))

    @recorded
    def takeOrdered(self, num: int, key: Callable[[Any], Any] | None = None) -> list[Any]:
        if num < 0:
            raise ValueError("takeOrdered needs a number that is not negative.")
        return self._best("takeOrdered", lambda elements: heapq.nsmallest(num, elements, key)) if num else []

    def _best(self, action: str, choose: Callable[[Iterator[Any]], list[Any]]) -> list[Any]:
        return choose(element for best in self._each_partition(action, choose) for element in best)

    @recorded
    def countByValue(self) -> dict[Any, int]:
        totals: Counter[Any] = Counter()
        for counts in self._each_partition("countByValue", Counter):
            totals.update(counts)
        return defaultdict(int, totals)

    @recorded
    def stats(self) -> StatCounter:
        return reduce(
            StatCounter.mergeStats, self._each_partition("stats", StatCounter), StatCounter(iter(()))
        )

    mean, variance, stdev = _statistic("mean"), _statistic("variance"), _statistic("stdev")
    sampleVariance, sampleStdev = _statistic("sampleVariance"), _statistic("sampleStdev")

    @recorded
    def histogram(self, buckets: int | Sequence[Any]) -> tuple[Sequence[Any], list[int]]:
        values = self.filter(lambda value: value is not None and value == value)
        with self._action("histogram"):
            edges = values._even_edges(buckets) if isinstance(buckets, int) else list(buckets)
            if len(edges) < 2 or (not isinstance(buckets, int) and any(a >= b for a, b in pairwise(edges))):
                raise ValueError("A histogram needs two edges or more, in rising order.")
            inside = values.filter(lambda value: edges[0] <= value <= edges[-1])
            counts = inside.map(_bucket_finder(edges, made_even=isinstance(buckets, int))).countByValue()
        return edges, [counts[bucket] for bucket in range(len(edges) - 1)]

    def _even_edges(self, buckets: int) -> list[Any]:
        if buckets < 1:
            raise ValueError("A histogram needs one bucket or more.")
        low, high = self.map(lambda x: (x, x)).reduce(lambda a, b: (min(a[0], b[0]), max(a[1], b[1])))
        if low == high or buckets == 1:
            return [low, high]
        step = (high - low) / buckets
        step = int(step) if int(step) * buckets == high - low else step
        return [*(low + step * bucket for bucket in range(buckets)), high]
