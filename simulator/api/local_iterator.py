"""`toLocalIterator`, of a DataFrame or an RDD: the driver holds only a partition at a time."""

from collections.abc import Callable, Iterator
from itertools import chain, pairwise


def one_at_a_time[T](fetch: Callable[[int], list[T]], partitions: int, *, prefetch: bool) -> Iterator[T]:
    """Fetches a partition when the loop gets to it, or with `prefetch` when it gets to the one before."""
    parts: Iterator[list[T]] = map(fetch, range(partitions))
    if prefetch:
        parts = (part for part, _ in pairwise(chain(parts, [[]])))
    return chain.from_iterable(parts)
