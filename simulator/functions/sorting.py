"""Spark's order, which polars shares: NaN is largest, -0.0 equals 0.0, and a nested null is smallest."""

from collections.abc import Sequence

import polars as pl

from simulator.functions.evaluate import evaluate
from simulator.plan.expressions import SortOrder
from simulator.plan.rows import PARTITION


def sort_key(values: pl.Series) -> pl.Series:
    """A flat column that compares as these values do."""
    return values.rank("dense") if values.dtype.is_nested() else values


def sort_rows(frame: pl.DataFrame, order: Sequence[SortOrder], by_partition: bool = True) -> pl.DataFrame:
    """Rows that tie keep their order."""
    columns = evaluate(frame, order)
    keys = [(sort_key(c), not o.ascending, not o.nulls_first) for c, o in zip(columns, order, strict=True)]
    if by_partition and frame[PARTITION].min() != frame[PARTITION].max():
        keys.insert(0, (frame[PARTITION], False, False))
    if frame.height < 2 or not keys:
        return frame
    by, descending, nulls_last = zip(*keys, strict=True)
    named = [pl.lit(column.alias(f"key {i}")) for i, column in enumerate(by)]
    return frame.sort(named, descending=descending, nulls_last=nulls_last, maintain_order=True)
