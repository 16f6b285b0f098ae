"""Work on many rows, in parts and on every core. This is about cachelab's speed, not Spark's.

The temporary columns of a slice fit in the processor's cache, and the next slice uses their memory again.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar, copy_context

import polars as pl
from msgspec.structs import replace

from simulator.errors import LimitExceeded
from simulator.options import current_limits

SLICE_ROWS = 250_000

_CORES = pl.thread_pool_size()
_cores = ContextVar("cores", default=_CORES)


def in_parallel[Part, T](compute: Callable[[Part], T], parts: Sequence[Part]) -> list[T]:
    """The results in order. Polars computes without Python's lock, so threads help.

    Each part gets an even share of the cores and of the limits.
    """
    if len(parts) <= 1:
        return list(map(compute, parts))
    from concurrent.futures import ThreadPoolExecutor

    limits, cores, n = current_limits.get(), _cores.get(), len(parts)
    shares = {name: getattr(limits, name) // n for name in ("rows", "bytes")}
    context = copy_context()
    context.run(current_limits.set, replace(limits, **shares))
    context.run(_cores.set, max(cores // n, 1))
    if cores == 1:
        return [context.run(compute, part) for part in parts]
    with ThreadPoolExecutor(cores) as pool:
        return list(pool.map(lambda part: context.copy().run(compute, part), parts))


def map_slices[T](
    compute: Callable[[pl.DataFrame], T], frame: pl.DataFrame, rows: int | None = None
) -> list[T]:
    rows = rows or SLICE_ROWS
    if frame.height <= rows:
        return [compute(frame)]
    try:
        return in_parallel(compute, list(frame.iter_slices(rows)))
    except LimitExceeded:  # One slice wants more than its share. Only the whole can tell if that is too much.
        return [compute(frame)]
