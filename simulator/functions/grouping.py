"""Aggregates rows by their keys, a batch at a time where it can, so that they need not all be held."""

from collections.abc import Callable, Sequence
from itertools import batched
from typing import NamedTuple

import polars as pl

from simulator.functions.aggregation import (
    Aggregate,
    Reduce,
    finish,
    for_no_rows,
    function_of,
    group_rows,
    start,
    with_doubles_added,
)
from simulator.functions.nested import listed
from simulator.plan.compound import AggregateExpression
from simulator.plan.rows import PARTITION, concat
from simulator.plan.slices import SLICE_ROWS, in_parallel

PROBED_ROWS = 8_000
_BATCHES_HELD = 8


class _Reduced(NamedTuple):
    functions: list[tuple[Aggregate, int]]  # With how many of the reductions are each one's.
    reductions: list[Reduce]
    groups: pl.DataFrame
    columns: list[pl.Series]


def aggregate(
    batches: Sequence[Callable[[], pl.DataFrame]],
    keys: list[str],
    aggregates: Sequence[AggregateExpression],
    every_partition: Sequence[int] | None = None,
) -> pl.DataFrame:
    """The keys, then each aggregate's buffer or result. `every_partition` get a row even if empty."""
    functions, reductions, groups, reduced = _reduce_batches(batches, keys, aggregates)
    reduced = with_doubles_added(reductions, reduced)
    if every_partition is not None and len(every_partition) > groups.height:
        places = {partition: place for place, partition in enumerate(groups[PARTITION])}
        rows = pl.Series([places.get(partition) for partition in every_partition], dtype=pl.UInt32)
        groups = pl.DataFrame({PARTITION: pl.Series(every_partition, dtype=pl.UInt32)})
        reduced = [for_no_rows(r, column.gather(rows)) for r, column in zip(reductions, reduced, strict=True)]
    columns, remaining = {column.name: column for column in groups.get_columns()}, iter(reduced)
    for expression, (function, count) in zip(aggregates, functions, strict=True):
        final = expression.mode in ("Final", "Complete")
        names = [expression.result.key] if final else [slot.key for slot in expression.buffer]
        own = [next(remaining) for _ in range(count)]
        columns.update(zip(names, finish(function, own, final), strict=True))
    return pl.DataFrame(columns)


def _reduce_batches(
    batches: Sequence[Callable[[], pl.DataFrame]], keys: list[str], aggregates: Sequence[AggregateExpression]
) -> _Reduced:
    divisible = len(batches) > 1 and all(a.deterministic and function_of(a).in_batches for a in aggregates)
    worthwhile = False

    def reduce(frame: pl.DataFrame, has_all_rows: bool) -> _Reduced:
        started = [start(frame, expression, has_all_rows) for expression in aggregates]
        reductions = [reduction for _, wanted in started for reduction in wanted]
        groups, columns = group_rows(pl.DataFrame([frame[key] for key in keys]), reductions)
        functions = [(function, len(wanted)) for function, wanted in started]
        return _Reduced(functions, [r.without_rows() for r in reductions], groups, columns)

    def shrunk(batch: Callable[[], pl.DataFrame]) -> pl.DataFrame | _Reduced:
        nonlocal worthwhile
        frame = batch()
        if divisible and not worthwhile and _keys_repeat(frame, keys):
            worthwhile = True
        return reduce(frame, False) if worthwhile else frame

    def merged(parts: Sequence[pl.DataFrame | _Reduced]) -> _Reduced:
        return _merged([reduce(part, False) if isinstance(part, pl.DataFrame) else part for part in parts])

    parts: list[pl.DataFrame | _Reduced] = []
    for some in batched(batches, _BATCHES_HELD, strict=False):
        # With many groups so far, going through them all each time would cost more than it saves.
        if parts and isinstance(parts[0], _Reduced) and parts[0].groups.height < SLICE_ROWS:
            parts = [merged(parts)]
        parts += in_parallel(shrunk, some)
    frames = [part for part in parts if isinstance(part, pl.DataFrame)]
    return merged(parts) if worthwhile else reduce(concat(frames), True)


def _merged(parts: Sequence[_Reduced]) -> _Reduced:
    reductions = parts[0].reductions
    merges = [r.of_parts([part.columns[i] for part in parts]) for i, r in enumerate(reductions)]
    groups, columns = group_rows(concat([part.groups for part in parts]), merges)
    # A total so far stands for the doubles in it. Later ones are added to it, so the order holds.
    totals = zip(reductions, with_doubles_added(reductions, columns), strict=True)
    return parts[0]._replace(groups=groups, columns=[listed(c) if r.adds_doubles else c for r, c in totals])


def _keys_repeat(frame: pl.DataFrame, keys: list[str]) -> bool:
    """If they seldom do, grouping each batch only adds to the work."""
    probe = frame[keys].gather_every(max(frame.height // PROBED_ROWS, 1))
    return len(keys) == 1 or probe.height < PROBED_ROWS or probe.hash_rows().n_unique() < 0.9 * probe.height
