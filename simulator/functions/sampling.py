"""The rows that `sample` and `randomSplit` keep. Spark: SampleExec, with the same rows for the same seed."""

import itertools
import math
from collections.abc import Iterator

import polars as pl

from simulator.errors import NotSimulated
from simulator.functions.xorshift import by_partition, uniform

_INT = 0xFFFFFFFF


def sample(
    frame: pl.DataFrame, lower: float, upper: float, with_replacement: bool, seed: int
) -> pl.DataFrame:
    if not with_replacement:
        # The parts of a randomSplit share a seed, and each keeps its own range of the same numbers.
        return frame.filter(uniform(frame, seed).is_between(lower, upper, closed="left"))
    if upper - lower >= 40:
        raise NotSimulated("sampling with replacement at a fraction of 40 or more")

    def draw(partitions: list[int], counts: list[int]) -> list[pl.Series]:
        seeds = list(itertools.islice(_java_longs(seed), max(partitions) + 1))
        return [
            pl.Series(list(itertools.islice(_poisson(upper - lower, seeds[p]), count)), dtype=pl.UInt32)
            for p, count in zip(partitions, counts, strict=True)
        ]

    copies = by_partition(frame, draw, pl.UInt32())
    return frame[pl.select(pl.int_range(frame.height).repeat_by(copies).explode()).to_series()]


def _signed(word: int) -> int:
    return (word ^ 1 << 31) - (1 << 31)


def _java_longs(seed: int) -> Iterator[int]:
    """java.util.Random.nextLong, which gives each partition its seed."""
    state = seed ^ 0x5DEECE66D
    while True:
        high = (state * 0x5DEECE66D + 11) % (1 << 48)
        state = (high * 0x5DEECE66D + 11) % (1 << 48)
        yield (_signed(high >> 16) << 32) + _signed(state >> 16)


def _poisson(mean: float, seed: int) -> Iterator[int]:
    """How many copies of each row: the number of uniform factors that keep a product above e^-mean."""
    words, floor = _well19937c(seed), math.exp(-mean)
    while True:
        copies, product = 0, 1.0
        while copies < 1000 * mean:
            product *= (next(words) >> 6 << 26 | next(words) >> 6) / (1 << 52)
            if product < floor:
                break
            copies += 1
        yield copies


def _well19937c(seed: int) -> Iterator[int]:
    """The generator behind Commons Math's distributions. Each word needs the one before it."""
    pool = [seed >> 32 & _INT, seed & _INT]
    for position in range(2, 624):
        earlier = _signed(pool[position - 2])
        pool.append(1812433253 * (earlier ^ earlier >> 30) + position & _INT)
    at = 0
    while True:
        here, near, middle, far = pool[at], pool[at - 554], pool[at - 445], pool[at - 175]
        joined = pool[at - 1] & 0x80000000 | pool[at - 2] & 0x7FFFFFFF
        left = (here ^ here << 25 ^ near ^ near >> 27) & _INT
        right = middle >> 9 ^ far ^ far >> 1
        both = pool[at] = left ^ right
        word = pool[at - 1] = (joined ^ left ^ left << 9 ^ right ^ right << 21 ^ both ^ both >> 21) & _INT
        pool[at - 2] &= 0x80000000
        at = (at - 1) % 624
        word ^= word << 7 & 0xE46E1700
        yield word ^ word << 15 & 0x9B868000
