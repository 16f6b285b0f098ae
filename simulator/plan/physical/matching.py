"""Which rows of two frames a join pairs up. The join operators differ in where the rows are, not in this."""

from collections.abc import Sequence

import polars as pl

from simulator.functions.evaluate import evaluate, matching
from simulator.functions.nested import keep_where
from simulator.functions.packed_keys import WORTH_PACKING, Key, close_together, packed
from simulator.options import current_limits
from simulator.plan.expressions import Expression
from simulator.plan.rows import PARTITION, values_of

OUTER, INNER = "outer row", "inner row"  # Positions in the side that is streamed, and in the other.
_ARRAY_KEYS = [[pl.Int32], [pl.Int64], [pl.UInt32], [pl.UInt64]]


def key_frame(frame: pl.DataFrame, keys: Sequence[Expression], by_partition: bool) -> pl.DataFrame:
    columns = [values.alias(f"key {i}") for i, values in enumerate(evaluate(frame, keys))]
    return pl.DataFrame(
        [frame[PARTITION], *columns] if by_partition else columns or None, height=frame.height
    )


def candidate_pairs(outer: pl.DataFrame, inner: pl.DataFrame, newest_first: bool) -> pl.DataFrame:
    """The positions of rows whose keys are equal and not null, in the order of the outer side."""
    outer, inner = _with_one_key(outer, inner)
    if (pairs := _looked_up_in_an_array(outer, inner)) is not None:
        return pairs
    names, limits = outer.columns, current_limits.get()
    if outer.height * inner.height > limits.rows:
        limits.check("rows", _pair_count(outer, inner, limits.rows))
    outer, inner = _numbered(outer, OUTER), _numbered(inner, INNER)
    if not names:
        return outer.join(inner, how="cross", maintain_order="left_right")
    pairs = _joined(outer, inner, names)
    if pairs.height and (pairs[OUTER][1:] == pairs[OUTER][:-1]).any():
        return pairs.sort(OUTER, INNER, descending=[False, newest_first])
    return pairs


def _joined(outer: pl.DataFrame, inner: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Only polars' streaming engine merges sorted sides, and it is slower to start."""
    query = outer.lazy().join(inner.lazy(), on=names, maintain_order="left").select(OUTER, INNER)
    return query.collect(engine="in-memory" if outer.height < WORTH_PACKING else "streaming")


def _with_one_key(outer: pl.DataFrame, inner: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Large sides meet sooner on one column. If both are sorted by it, polars merges them, as Spark does."""
    if min(outer.height, inner.height) < WORTH_PACKING or not outer.width or outer.schema != inner.schema:
        return outer, inner
    both = pl.concat([outer, inner])
    if both.width > 1 and PARTITION in both and both[PARTITION].min() == both[PARTITION].max():
        both = both.drop(PARTITION)
    if both.width == 1 and (both.dtypes[0] == pl.String or both.dtypes[0].is_integer()):
        key = both.to_series()
    elif (numbers := packed([Key(column) for column in both])) is None:
        return outer, inner
    else:
        key = numbers
        for column in filter(pl.Series.has_nulls, both):
            key = keep_where(key, column.is_not_null())
    sides = key.head(outer.height).rechunk(), key.tail(inner.height).rechunk()
    first, second = (
        (side.set_sorted() if not side.has_nulls() and side.is_sorted() else side).to_frame("key")
        for side in sides
    )
    return first, second


def _looked_up_in_an_array(outer: pl.DataFrame, inner: pl.DataFrame) -> pl.DataFrame | None:
    """Distinct whole numbers that lie close together need no hash table. Spark: LongHashedRelation."""
    if outer.height < WORTH_PACKING or outer.dtypes != inner.dtypes or inner.dtypes not in _ARRAY_KEYS:
        return None
    wanted, present = outer.to_series(), inner.to_series()
    if present.has_nulls() or (span := close_together(present, outer.height)) is None:
        return None
    table = pl.Series(INNER, dtype=pl.UInt32).clear(len(span))
    table = table.scatter(present - span.start, pl.int_range(len(present), dtype=pl.UInt32, eager=True))
    if table.count() < len(present):
        return None
    inside = (wanted >= span.start) & (wanted <= span[-1])
    rows = pl.int_range(outer.height, dtype=pl.UInt32, eager=True).alias(OUTER).filter(inside)
    found = table[(wanted.filter(inside) - span.start).cast(pl.UInt32)]
    pairs = pl.DataFrame([rows, found])
    return pairs.drop_nulls() if found.has_nulls() else pairs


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
