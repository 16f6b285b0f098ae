"""Which rows of two frames a join pairs up. The join operators differ in where the rows are, not in this."""

from collections.abc import Sequence

import polars as pl

from simulator.functions.evaluate import evaluate, matching
from simulator.functions.nested import keep_where
from simulator.functions.packed_keys import WORTH_PACKING, Key, packed
from simulator.options import current_limits
from simulator.plan.expressions import Expression
from simulator.plan.rows import PARTITION, values_of

OUTER, INNER = "outer row", "inner row"  # Positions in the side that is streamed, and in the other.


def key_frame(frame: pl.DataFrame, keys: Sequence[Expression], by_partition: bool) -> pl.DataFrame:
    columns = [values.alias(f"key {i}") for i, values in enumerate(evaluate(frame, keys))]
    return pl.DataFrame(
        [frame[PARTITION], *columns] if by_partition else columns or None, height=frame.height
    )


def candidate_pairs(outer: pl.DataFrame, inner: pl.DataFrame, newest_first: bool) -> pl.DataFrame:
    """The positions of rows whose keys are equal and not null, in the order of the outer side."""
    outer, inner = _with_one_key(outer, inner)
    names, limits = outer.columns, current_limits.get()
    if outer.height * inner.height > limits.rows:
        limits.check("rows", _pair_count(outer, inner, limits.rows))
    outer, inner = _numbered(outer, OUTER), _numbered(inner, INNER)
    if not names:
        return outer.join(inner, how="cross", maintain_order="left_right")
    pairs = outer.join(inner, on=names, maintain_order="left")[OUTER, INNER]
    if pairs.height and (pairs[OUTER][1:] == pairs[OUTER][:-1]).any():
        return pairs.sort(OUTER, INNER, descending=[False, newest_first])
    return pairs


def _with_one_key(outer: pl.DataFrame, inner: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Large sides meet sooner on one number. If both are sorted by it, polars merges them, as Spark does."""
    if min(outer.height, inner.height) < WORTH_PACKING or not outer.width or outer.schema != inner.schema:
        return outer, inner
    both = pl.concat([outer, inner])
    if (numbers := packed([Key(column) for column in both])) is None:
        return outer, inner
    for column in filter(pl.Series.has_nulls, both):
        numbers = keep_where(numbers, column.is_not_null())
    sides = numbers.head(outer.height).rechunk(), numbers.tail(inner.height).rechunk()
    first, second = (
        (side.set_sorted() if not side.has_nulls() and side.is_sorted() else side).to_frame("key")
        for side in sides
    )
    return first, second


def _numbered(keys: pl.DataFrame, name: str) -> pl.DataFrame:
    return keys.with_columns(pl.int_range(keys.height, dtype=pl.UInt32, eager=True).alias(name))


def _pair_count(outer: pl.DataFrame, inner: pl.DataFrame, enough: int) -> int:
    """Counted before any is built. An upper bound will do, if it is within `enough`."""
    if not outer.columns:
        return outer.height * inner.height
    small, large = sorted([outer, inner], key=len)
    repeats = small.group_by(small.columns).len("repeats").cast({"repeats": pl.Int64})
    bound: int = repeats.select(pl.max("repeats")).item() * large.height
    return bound if bound <= enough else int(large.join(repeats, on=small.columns)["repeats"].sum())


def side_by_side(outer: pl.DataFrame, inner: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """A null position gives a row of nulls."""
    if pairs.height > max(outer.height, inner.height):
        width = sum(side.estimated_size() / max(side.height, 1) for side in (outer, inner))
        current_limits.get().check("bytes", int(pairs.height * width))
    left = outer if is_every_row(pairs[OUTER], outer) else outer[pairs[OUTER]]
    return left.hstack([column[pairs[INNER]] for column in values_of(inner)])


def is_every_row(positions: pl.Series, frame: pl.DataFrame) -> bool:
    return len(positions) == frame.height and positions.equals(
        pl.int_range(frame.height, dtype=pl.UInt32, eager=True)
    )


def satisfying(
    outer: pl.DataFrame, inner: pl.DataFrame, pairs: pl.DataFrame, condition: Expression
) -> pl.DataFrame:
    needed = {PARTITION, *map(str, condition.references)}
    sides = (side[[name for name in side.columns if name in needed]] for side in (outer, inner))
    return pairs.filter(matching(side_by_side(next(sides), next(sides), pairs), condition))


def has_match(frame: pl.DataFrame, matched: pl.Series) -> pl.Series:
    return (
        pl.Series([False]).new_from_index(0, frame.height).scatter(matched, True)
        if frame.height
        else matched > 0
    )


def with_unmatched(outer: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Adds each outer row that has no pair, in its place, beside a null."""
    alone = (~has_match(outer, pairs[OUTER])).arg_true().alias(OUTER).to_frame()
    if alone.is_empty():
        return pairs
    return pairs.merge_sorted(alone.with_columns(pl.lit(None, pl.UInt32).alias(INNER)), OUTER)
