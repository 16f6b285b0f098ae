"""Which reduce partition each row goes to, exactly as in Spark. Spark: Partitioner."""

import math
from collections.abc import Callable, Sequence

import polars as pl
from msgspec import Struct

from simulator.cluster.rdd import RDD, Flow, Scope
from simulator.cluster.row_hash import row_hashes
from simulator.cluster.tasks import TaskSet, by_partition, only, rows_by_partition
from simulator.functions.evaluate import evaluate
from simulator.functions.hashing import murmur3
from simulator.functions.packed_keys import close_together, packed
from simulator.functions.sorting import sort_keys, sort_rows
from simulator.plan.expressions import Attribute, Expression, SortOrder
from simulator.plan.rows import PARTITION, ROW_IN_PARTITION, values_of
from simulator.plan.slices import map_slices
from simulator.trace.model import Notice

type Placed = tuple[pl.DataFrame, pl.Series]  # The rows as they are written, and the partition of each.

SORTED_BEFORE_DEALING = 1_000_000  # Above this many rows, round robin skips the sort, which changes no count.


class Partitioner(Struct, frozen=True):
    num_partitions: int
    place: Callable[[pl.DataFrame], Placed]
    exact_rows: int | None = None  # With more rows, the counts are Spark's and the placement is not.


def single_partitioner() -> Partitioner:
    return Partitioner(1, lambda frame: (frame, frame[PARTITION] * 0))


def hash_partitioner(keys: Sequence[Expression], n: int) -> Partitioner:
    def hashed(columns: Sequence[pl.Series]) -> pl.Series:
        rows, types = (
            pl.DataFrame({str(i): column for i, column in enumerate(columns)}),
            [key.data_type for key in keys],
        )
        return pl.concat(
            map_slices(lambda part: (murmur3(part.get_columns(), types) % n).cast(pl.UInt32), rows)
        )

    def place(frame: pl.DataFrame) -> Placed:
        first, *others = columns = evaluate(frame, keys)
        is_id = not others and first.dtype in (pl.Int32, pl.Int64) and not first.has_nulls()
        # Ids are usually far fewer than the rows, and then each possible one is hashed only once.
        if is_id and frame.height > 10_000 and (ids := close_together(first, frame.height // 4)):
            reducers = hashed([(pl.int_range(len(ids), eager=True) + ids.start).cast(first.dtype)]).rechunk()

            def look_up(part: pl.DataFrame) -> pl.Series:
                return reducers[(part.to_series() - ids.start).cast(pl.UInt32, wrap_numerical=True)]

            return frame, pl.concat(map_slices(look_up, first.to_frame()))
        return frame, hashed(columns)

    return Partitioner(n, place)


def round_robin_partitioner(output: Sequence[Attribute], n: int) -> Partitioner:
    """Each task deals its rows out in turn, starting from a partition that its own index picks."""
    from simulator.functions.xorshift import XORShiftRandom

    def place(frame: pl.DataFrame) -> Placed:
        if 1 < frame.height <= SORTED_BEFORE_DEALING and output:
            # Sorted first, so that a task that runs again deals the same rows to the same partitions.
            frame = frame.sort(PARTITION, row_hashes([frame[c.key] for c in output]), maintain_order=True)
        starts = {p: XORShiftRandom(p).next_int(n) + 1 for p in rows_by_partition(frame)}
        first = by_partition(frame, starts, pl.UInt32()) if starts else frame[PARTITION]
        return frame, (first + frame.select(ROW_IN_PARTITION).to_series()) % n

    return Partitioner(n, place, SORTED_BEFORE_DEALING if output else None) if n > 1 else single_partitioner()


def range_partitioner(rdd: RDD, order: Sequence[SortOrder], n: int) -> Partitioner:
    """Finding the bounds takes a job of its own, so the stage before a sort runs twice."""
    if n <= 1:
        return single_partitioner()
    columns = [Attribute("key", key.data_type, True, -1 - i) for i, key in enumerate(order)]
    key_order = [key.copy(child=column) for key, column in zip(order, columns, strict=True)]

    def keys_of(frame: pl.DataFrame, _: TaskSet | None = None) -> pl.DataFrame:
        values = evaluate(frame, [key.child for key in order])
        return pl.DataFrame(
            [frame[PARTITION], *(v.alias(c.key) for v, c in zip(values, columns, strict=True))]
        )

    sample = _sample_keys(rdd.map_partitions(Scope("Exchange"), keys_of, Flow.ROW_FOR_ROW), n)
    bounds = _choose_bounds(sort_rows(sample, key_order, by_partition=False), n)
    return Partitioner(
        bounds.height + 1, lambda frame: (frame, _bounds_below(keys_of(frame), bounds, key_order))
    )


def _sample_keys(keys: RDD, n: int) -> pl.DataFrame:
    """Some keys of each partition, each with the number of rows that it stands for."""
    wanted = min(100 * n, 1_000_000)
    quota = math.ceil(3 * wanted / max(keys.num_partitions, 1))
    frame = keys.cluster.materialize(keys, purpose="sampling")
    counts = rows_by_partition(frame)
    overall = min(wanted / max(frame.height, 1), 1)
    weights = {partition: max(rows / quota, 1.0) for partition, rows in counts.items()}
    # A partition that is far larger than the others is sampled again, in one more job.
    if large := sorted(partition for partition, rows in counts.items() if rows * overall > quota):
        again = keys.cluster.materialize(keys, large, purpose="sampling")
        frame = pl.concat([only(frame, counts.keys() - large), again])
        weights |= dict.fromkeys(large, 1 / overall)
    if max(weights.values(), default=1) == 1:
        return frame.with_columns(weight=1.0)
    message = "Spark picks these range bounds from a random sample, so its partition sizes vary between runs."
    keys.cluster.recorder.notice(Notice("model", message))
    draw = (pl.int_range(pl.len(), dtype=pl.UInt32) * 2_654_435_761).cast(pl.Float64) / (1 << 32)
    return frame.with_columns(weight=by_partition(frame, weights, pl.Float64())).filter(
        draw * pl.col("weight") < 1
    )


def _choose_bounds(sample: pl.DataFrame, n: int) -> pl.DataFrame:
    """Keys that cut the sorted sample into equal weights. Equal keys cannot be cut, so there may be fewer."""
    keys, n = sample.drop("weight"), min(n, sample.height)
    if n <= 1:
        return keys.clear()
    ranks = pl.DataFrame(values_of(keys)).to_struct().rle_id()
    step = float(sample["weight"].sum()) / n
    chosen: list[int] = []
    so_far, target, last_rank = 0.0, step, -1
    for row, (rank, weight) in enumerate(zip(ranks.to_list(), sample["weight"].to_list(), strict=True)):
        so_far += weight
        if so_far >= target and rank > last_rank and len(chosen) < n - 1:
            chosen.append(row)
            target, last_rank = target + step, rank
    return keys[chosen]


def _bounds_below(keys: pl.DataFrame, bounds: pl.DataFrame, order: Sequence[SortOrder]) -> pl.Series:
    """For each row, how many bounds sort before its key."""
    (values, *others), first = values_of(keys), order[0]
    if not others and not values.dtype.is_nested() and values.dtype != pl.Null:
        limits = bounds[values.name].drop_nulls().sort()
        below = limits.search_sorted(values, "left" if first.ascending else "right")
        if not first.ascending:
            below = len(limits) - below
        if first.nulls_first:
            below += bounds.height - len(limits)
        return below.set(values.is_null(), 0 if first.nulls_first else len(limits)).cast(pl.UInt32)
    both = pl.concat([keys, bounds])
    if (numbers := packed(sort_keys(both, order))) is not None:
        return numbers.slice(keys.height).search_sorted(numbers.head(keys.height), "left")
    merged = sort_rows(both.with_row_index("row"), order, by_partition=False)["row"]
    below = (merged >= keys.height).cum_sum()
    return below.clone().scatter(merged, below).head(keys.height)
