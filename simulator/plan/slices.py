"""Work on many rows, a slice at a time and on every core. This is about cachelab's speed, not Spark's.

The temporary columns of a slice fit in the processor's cache, and the next slice uses their memory again.
"""

from collections.abc import Callable

import polars as pl
from msgspec.structs import replace

from simulator.errors import LimitExceeded
from simulator.options import current_limits

SLICE_ROWS = 250_000


def map_slices[T](
    compute: Callable[[pl.DataFrame], T], frame: pl.DataFrame, rows: int | None = None
) -> list[T]:
    """The results in the order of the slices. Polars computes without Python's lock, so threads help."""
    rows = rows or SLICE_ROWS
    if frame.height <= rows:
        return [compute(frame)]
    from concurrent.futures import ThreadPoolExecutor

    limits, slices = current_limits.get(), list(frame.iter_slices(rows))
    share = replace(limits, rows=limits.rows // len(slices), bytes=limits.bytes // len(slices))
    try:
        with ThreadPoolExecutor(pl.thread_pool_size(), initializer=lambda: current_limits.set(share)) as pool:
            return list(pool.map(compute, slices))
    except LimitExceeded:  # One slice wants more than its share. Only the whole can tell if that is too much.
        return [compute(frame)]
