"""How rows travel between operators.

An operator runs once for all the tasks of a stage, on one polars frame. Each column is named by its
expression id (`Attribute.key`), and a hidden column says which partition each row is in. Partitions may
be interleaved in the frame; only the order of rows within a partition means anything.
"""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from simulator.plan.expressions import Attribute, NamedExpression
from simulator.plan.types import polars_type

PARTITION = "partition"  # UInt32
ROW_IN_PARTITION = pl.int_range(pl.len(), dtype=pl.UInt32).over(PARTITION)


def keys(columns: Sequence[NamedExpression]) -> list[str]:
    """The frame's columns for this output. An output may list a column twice; a frame holds it once."""
    return list(dict.fromkeys(column.key for column in columns))


def values_of(frame: pl.DataFrame) -> list[pl.Series]:
    """All its columns but the hidden one."""
    return [column for column in frame.get_columns() if column.name != PARTITION]


def no_rows(output: Sequence[Attribute]) -> pl.DataFrame:
    return pl.DataFrame(schema={PARTITION: pl.UInt32} | {c.key: polars_type(c.data_type) for c in output})


def positional(frame: pl.DataFrame, output: Sequence[Attribute]) -> pl.DataFrame:
    """Names the columns by position, for rows that outlive a plan's ids: a cache, a shuffle, a result."""
    return pl.DataFrame([frame[PARTITION], *(frame[c.key].alias(f"_{i}") for i, c in enumerate(output))])


def bind(frame: pl.DataFrame, output: Sequence[Attribute]) -> pl.DataFrame:
    """The reverse: names the columns, taken in order, after this output."""
    return assemble(frame[PARTITION], output, values_of(frame))


def assemble(
    partition: pl.Series, output: Sequence[NamedExpression], values: Iterable[pl.Series]
) -> pl.DataFrame:
    named = {c.key: column.alias(c.key) for c, column in zip(output, values, strict=True)}
    return pl.DataFrame([partition, *named.values()])


def partition_ids(rows: Mapping[int, int]) -> pl.Series:
    """The hidden column, for partitions that follow each other and have this many rows each."""
    ids = pl.Series(PARTITION, list(rows), pl.UInt32)
    if 0 < len(rows) <= 32:
        return pl.concat([ids.new_from_index(i, n) for i, n in enumerate(rows.values())], rechunk=True)
    return ids.repeat_by(pl.Series(list(rows.values()), dtype=pl.UInt32)).explode().drop_nulls()


def concat(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    filled = [frame for frame in frames if frame.height] or frames[:1]
    return filled[0] if len(filled) == 1 else pl.concat(filled, how="vertical_relaxed")


def in_partition_order(frame: pl.DataFrame) -> pl.DataFrame:
    return frame if frame[PARTITION].is_sorted() else frame.sort(PARTITION, maintain_order=True)


def head_of_each_partition(frame: pl.DataFrame, rows: int | None) -> pl.DataFrame:
    return frame if rows is None or frame.height <= rows else frame.filter(rows > ROW_IN_PARTITION)
