"""Spark's order, which polars shares: NaN is largest, -0.0 equals 0.0, and a nested null is smallest."""

from collections.abc import Sequence

import polars as pl

from simulator.functions.evaluate import evaluate
from simulator.functions.packed_keys import WORTH_PACKING, Key, close_together, packed
from simulator.plan.expressions import SortOrder
from simulator.plan.rows import PARTITION


def sort_key(values: pl.Series) -> pl.Series:
    """A flat column that compares as these values do."""
    return values.rank("dense") if values.dtype.is_nested() else values


def sort_keys(frame: pl.DataFrame, order: Sequence[SortOrder]) -> list[Key]:
    columns = evaluate(frame, order)
    return [Key(sort_key(c), not o.ascending, not o.nulls_first) for c, o in zip(columns, order, strict=True)]


def sort_rows(frame: pl.DataFrame, order: Sequence[SortOrder], by_partition: bool = True) -> pl.DataFrame:
    """Rows that tie keep their order."""
    keys = sort_keys(frame, order)
    if by_partition and frame[PARTITION].min() != frame[PARTITION].max():
        keys.insert(0, Key(frame[PARTITION]))
    if frame.height < 2 or not keys:
        return frame
    return frame[stable_order(keys)]


def stable_order(keys: Sequence[Key]) -> pl.Series:
    """The positions of the rows, once sorted."""
    if (rows := len(keys[0].values)) >= WORTH_PACKING:
        if len(keys) == 1 and (counted := _by_counting(keys[0])) is not None:
            return counted
        # With the row's position as the last digit, it is enough to sort the numbers.
        numbers = packed([*keys, Key(pl.int_range(rows, dtype=pl.UInt32, eager=True))])
        if numbers is not None:
            return (numbers.sort() % pl.Series([rows], dtype=numbers.dtype)).cast(pl.UInt32)
    by, descending, nulls_last = zip(*keys, strict=True)
    columns = pl.DataFrame({str(i): column for i, column in enumerate(by)})
    order = pl.arg_sort_by(columns.columns, descending=descending, nulls_last=nulls_last, maintain_order=True)
    return columns.select(order).to_series()


def _by_counting(key: Key) -> pl.Series | None:
    """With few different numbers, it is quicker to list the rows of each than to compare rows."""
    if not (key.values.dtype.is_integer() and close_together(key.values, len(key.values) // 500)):
        return None
    groups = key.values.to_frame("key").with_row_index().group_by("key").agg("index")
    return groups.sort("key", descending=key.descending, nulls_last=key.nulls_last)["index"].explode()
