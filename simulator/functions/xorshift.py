"""Spark's random number generator. A task seeds it with the expression's seed plus its partition's index.

So a seed gives the same numbers on every recomputation, but only while rows keep their partition and order.
"""

import math
import random
from collections.abc import Callable
from functools import reduce
from operator import xor

import polars as pl

from simulator.functions import strict_math
from simulator.functions.hashing import Word, murmur3
from simulator.plan.rows import PARTITION, ROW_IN_PARTITION

_seeds = random.Random(0)
_picked: set[int] = set()


def new_seed() -> int:
    """The seed that Spark picks when it is given none."""
    seed = _seeds.getrandbits(64) - (1 << 63)
    _picked.add(seed)
    return seed


def was_picked(seed: object) -> bool:
    """Whether the script gave no seed, so that real Spark would pick another in every run."""
    return seed in _picked


def restart_seeds() -> None:
    """Each run picks the same seeds, so that the same script gives the same trace."""
    _seeds.seed(0)
    _picked.clear()


def _first_state(seed: int) -> int:
    data = (seed % (1 << 64)).to_bytes(8)
    low = murmur3.of_value(data, 0x3C074A61)
    return murmur3.of_value(data, low) << 32 | low


def _step(state: Word) -> Word:
    state = (state ^ state * (1 << 21)) & (1 << 64) - 1
    state ^= state // (1 << 35)
    return (state ^ state * (1 << 4)) & (1 << 64) - 1


def _next_double(state: Word) -> tuple[Word, Word]:
    """The new state, and a number in [0, 1)."""
    first = _step(state)
    second = _step(first)
    return second, ((first & (1 << 26) - 1) * (1 << 27) + (second & (1 << 27) - 1)) / float(1 << 53)


class XORShiftRandom:
    """The methods of java.util.Random that Spark calls."""

    def __init__(self, seed: int) -> None:
        self.state = _first_state(seed)

    def next_bits(self, bits: int) -> int:
        self.state = _step(self.state)
        return int(self.state % (1 << bits))

    def next_int(self, bound: int) -> int:
        draw = self.next_bits(31)
        if bound.bit_count() == 1:
            return bound * draw >> 31
        while draw - draw % bound + bound > 1 << 31:  # The last, incomplete round would favour small results.
            draw = self.next_bits(31)
        return draw % bound

    def next_double(self) -> float:
        self.state, value = _next_double(self.state)
        return float(value)


def _jump(doubles: int) -> Callable[[int], int]:
    """Skips this many numbers at once. A step only shifts and XORs, so each bit of the state acts alone."""
    images = [1 << bit for bit in range(64)]
    for _ in range(2 * doubles):
        images = [_step(image) for image in images]
    return lambda state: reduce(xor, [image for bit, image in enumerate(images) if state >> bit & 1], 0)


def _streams(seeds: list[int], counts: list[int]) -> list[pl.Series]:
    """The first `count` numbers from each seed. Streams are cut into lanes, which all advance together."""
    lane = max(1, math.isqrt(sum(counts) // 64))
    jump = _jump(lane)
    starts: list[int] = []
    offsets = []
    for seed, count in zip(seeds, counts, strict=True):
        offsets.append(len(starts) * lane)
        starts.append(_first_state(seed))
        for _ in range((count - 1) // lane):
            starts.append(jump(starts[-1]))
    state, steps = pl.Series(starts, dtype=pl.UInt64), []
    for step in range(lane):
        state, values = _next_double(state)
        steps.append(values.alias(str(step)))
    numbers = pl.DataFrame(steps).select(pl.concat_arr(pl.all()).explode()).to_series()
    return [numbers.slice(offset, count) for offset, count in zip(offsets, counts, strict=True)]


def by_partition(
    frame: pl.DataFrame, draw: Callable[[list[int], list[int]], list[pl.Series]], dtype: pl.DataType
) -> pl.Series:
    """Deals out values in row order. `draw(partitions, row_counts)` makes those of each partition."""
    if frame.is_empty():
        return pl.Series(dtype=dtype)
    partitions = frame[PARTITION]
    in_order = partitions.is_sorted()
    sizes = partitions.rle().struct.unnest()[:, ::-1] if in_order else partitions.value_counts()
    indexes, counts = sizes.get_columns()
    values = pl.concat(draw(indexes.to_list(), counts.to_list()))
    if in_order:
        return values
    first = pl.col(PARTITION).replace_strict(indexes, counts.cum_sum() - counts)
    return values.gather(frame.select(first + ROW_IN_PARTITION).to_series())


def uniform(frame: pl.DataFrame, seed: int) -> pl.Series:
    """rand(seed) for every row."""
    return by_partition(
        frame, lambda parts, counts: _streams([seed + p for p in parts], counts), pl.Float64()
    )


def gaussian(frame: pl.DataFrame, seed: int) -> pl.Series:
    """randn(seed) for every row, by Java's polar method: each point inside the unit circle gives two."""
    x, y, square = pl.col("x"), pl.col("y"), pl.col("x") * pl.col("x") + pl.col("y") * pl.col("y")

    def normal(numbers: pl.Series, count: int) -> pl.Series:
        points = pl.DataFrame({"x": numbers.gather_every(2), "y": numbers.gather_every(2, 1)}) * 2 - 1
        inside = points.filter(square < 1, square > 0)
        squares = inside.select(square).to_series()
        factor = (-2 * strict_math.log(squares) / squares).sqrt()
        return inside.select(pl.concat_arr(x * factor, y * factor).explode()).to_series().head(count)

    def draw(partitions: list[int], counts: list[int]) -> list[pl.Series]:
        # 79% of the points are inside. The margin is more than twenty standard deviations at any size.
        streams = _streams([seed + p for p in partitions], [2 * (count * 3 // 4 + 300) for count in counts])
        return list(map(normal, streams, counts, strict=True))

    return by_partition(frame, draw, pl.Float64())
