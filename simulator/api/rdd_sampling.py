"""Sampling an RDD, with the same draws as PySpark's, so a seed picks the same elements."""

import math
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

from simulator.api.rdd_core import Step


def any_seed(seed: int | None) -> int:
    return random.randint(0, sys.maxsize) if seed is None else seed


def drawing(seed: int, copies: Callable[[random.Random, Any], int]) -> Step:
    """Gives each element as many times as `copies` says."""

    def step(partition: int, elements: Iterator[Any]) -> Iterator[Any]:
        generator = random.Random(seed ^ partition)
        for _ in range(10):  # The partitions' seeds are close, so their first draws are thrown away.
            generator.randint(0, 1)
        for element in elements:
            yield from [element] * copies(generator, element)

    return step


def copies_at(fraction: float, with_replacement: bool, generator: random.Random) -> int:
    if not with_replacement:
        return generator.random() < fraction
    copies = 0
    if fraction < 20:  # A Poisson count: by multiplying while that cannot underflow, and otherwise by adding.
        product = generator.random()
        while product > math.exp(-fraction):
            copies, product = copies + 1, product * generator.random()
    else:
        waited = generator.expovariate(fraction)
        while waited < 1:
            copies, waited = copies + 1, waited + generator.expovariate(fraction)
    return copies


def sampler(with_replacement: bool, fraction: float, seed: int | None) -> Step:
    if not fraction >= 0:
        raise ValueError("The fraction to sample cannot be negative.")
    return drawing(any_seed(seed), lambda generator, _: copies_at(fraction, with_replacement, generator))


def fraction_for(wanted: int, total: int, with_replacement: bool) -> float:
    """A fraction that almost always gives at least this many."""
    share = wanted / total
    if with_replacement:
        return share + (9 if wanted < 12 else 5) * math.sqrt(share / total)
    margin = -math.log(5e-5) / total
    return min(1, share + margin + math.sqrt(margin * margin + 2 * margin * share))
