"""Where a partition would like to be computed, and how that shapes `coalesce`."""

from collections.abc import Callable, Iterable

from simulator.cluster.rdd import RDD, NarrowDependency
from simulator.cluster.shuffle import ShuffledRDD

type Locate[T] = Callable[[RDD, int], T | None]


def _nearest[T](rdd: RDD, partitions: Iterable[int], locate: Locate[T]) -> dict[int, T]:
    """For each partition, the first answer on the way up its lineage within the stage."""
    found: dict[int, T] = {}
    stack = [(rdd, [(partition, partition) for partition in partitions])]
    while stack:
        current, pairs = stack.pop()  # A partition that was asked about, and one of `current` behind it.
        if current.store or isinstance(current, ShuffledRDD):
            for asked, own in pairs:
                if asked not in found and (answer := locate(current, own)):
                    found[asked] = answer
            pairs = [pair for pair in pairs if pair[0] not in found]
        for dependency in reversed(current.dependencies if pairs else []):
            if isinstance(dependency, NarrowDependency):
                behind = dependency.parents_of
                parents = [(asked, p) for asked, own in pairs for p in behind(own)] if behind else pairs
                stack.append((dependency.rdd, parents))
    return found


def preferred_executors(rdd: RDD, partitions: Iterable[int]) -> dict[int, list[int]]:
    """The executors that hold the nearest stored block that each partition is made from."""

    def holders(current: RDD, partition: int) -> list[int] | None:
        block = current.store.blocks.get(partition) if current.store else None
        return [executor.id for executor in block.holders] if block else None

    is_any_stored = any(behind.store and behind.store.blocks for behind in rdd.same_stage())
    return _nearest(rdd, partitions, holders) if is_any_stored else {}


def _has_location(rdd: RDD, partition: int) -> bool:
    if rdd.store and partition in rdd.cluster.scheduler.cache_locations.get(rdd.id, rdd.store.blocks):
        return True
    return isinstance(rdd, ShuffledRDD) and rdd.has_input(partition)


def group_partitions(rdd: RDD, at_most: int) -> list[list[int]]:
    """The parent partitions of each coalesced one. Spark: DefaultPartitionCoalescer, on a single host."""
    total = rdd.num_partitions
    n = min(total, at_most)
    located = sorted(_nearest(rdd, range(total), _has_location)) if total > 1 else []
    if not located:
        return [list(range(i * total // n, (i + 1) * total // n)) for i in range(n)]

    # Once data has a location, neighbours no longer stay together. Each group starts from one partition,
    random, groups = _JavaRandom(7919), list[list[int]]()
    waiting = dict.fromkeys([*located, *range(total)])
    for first in [located[0], *(located[random.next_int(len(located))] for _ in range(n - 1))]:
        groups.append([first] if first in waiting else [])
        waiting.pop(first, None)
    for group in groups:
        if not group:
            group.append(next(iter(waiting)))
            del waiting[group[0]]
    # and the rest go to the smallest group, or to the smaller of two random ones if that is nearly as good.
    slack, has_location = int(0.1 * total), set(located)
    for partition in sorted(waiting):
        one, other = groups[random.next_int(n)], groups[random.next_int(n)]
        chosen = one if len(one) < len(other) else other
        if partition in has_location and len(chosen) + slack > len(smallest := min(groups, key=len)):
            chosen = smallest
        chosen.append(partition)
    return groups


class _JavaRandom:
    def __init__(self, seed: int) -> None:
        self.state = seed ^ 0x5DEECE66D

    def next_int(self, bound: int) -> int:
        self.state = (self.state * 0x5DEECE66D + 11) % (1 << 48)
        draw = self.state >> 17
        return bound * draw >> 31 if bound.bit_count() == 1 else draw % bound
