"""approx_count_distinct: HyperLogLog++, as in Heule, Nunkesser and Hall, "HyperLogLog in Practice" (2013).

A value's hash picks a register, which keeps the longest run of leading zeros that it has seen. Ten registers
of six bits fill a word of the buffer.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from simulator.errors import IllegalArgumentException, NotSimulated
from simulator.functions import nested
from simulator.functions.aggregates import NEVER_NULL
from simulator.functions.aggregation import Aggregate, Reduce
from simulator.functions.hashing import xxhash64
from simulator.functions.parameters import ANY, Constant
from simulator.functions.registry import spark_function
from simulator.plan.expressions import Call
from simulator.plan.types import DOUBLE, LONG, DataType

_DEFAULT_BITS = 9
_ALPHAS = {4: 0.673, 5: 0.697, 6: 0.709}


@spark_function(
    ANY,
    Constant(DOUBLE, required=True),
    name="approx_count_distinct",
    returns=LONG,
    shown="approx_count_distinct({args}, 0, 0)",
    named="approx_count_distinct({0})",
    **NEVER_NULL,
)
class HyperLogLog(Aggregate):
    """An estimate of the number of distinct values, with a relative standard deviation of `rsd`."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        if not 0 < (self.constant(1) or 0) <= 0.39:
            raise IllegalArgumentException(
                None, "The rsd of approx_count_distinct must be above 0 and at most 0.39."
            )
        self.bits = math.ceil(2 * math.log2(1.106 / self.constant(1)))
        self.registers = 1 << self.bits

    @property
    def buffer(self) -> list[tuple[str, DataType]]:
        return [(f"MS[{word}]", LONG) for word in range(self.registers // 10 + 1)]

    def update(self, value: pl.Series, rsd: float = 0.05) -> list[Reduce]:
        hashed, rest = xxhash64([value], [self.input_type]).reinterpret(signed=False), 1 << 64 - self.bits
        zeros = (hashed % rest).bitwise_leading_zeros().cast(pl.UInt64) - self.bits
        return [Reduce("list", nested.keep_where(hashed // rest * 64 + zeros + 1, value.is_not_null()))]

    def merge(self, *words: pl.Series) -> list[Reduce]:
        return [Reduce("list", pl.DataFrame(words).select(pl.concat_list(pl.all())).to_series())]

    def _unpacked(self, words: Sequence[int]) -> list[int]:
        return [word >> shift & 63 for word in words for shift in range(0, 60, 6)][: self.registers]

    def settle(self, *reduced: pl.Series) -> Sequence[pl.Series]:
        names, rows = [name for name, _ in self.buffer], []
        for group in (reduced[0] if self.merging else reduced[0].list.unique().list.sort()).to_list():
            if self.merging:
                longest = dict(enumerate(map(max, zip(*map(self._unpacked, group), strict=True))))
            else:
                longest = dict(divmod(entry, 64) for entry in group)
            rows.append(words := [0] * len(names))
            for register, run in longest.items():
                words[register // 10] |= run << register % 10 * 6
        return pl.DataFrame(rows, schema=dict.fromkeys(names, pl.Int64), orient="row").get_columns()

    def result(self, *buffer: pl.Series) -> pl.Series:
        rows = zip(*[word.to_list() for word in buffer], strict=True)
        return pl.Series(
            [math.floor(self._estimate(self._unpacked(words)) + 0.5) for words in rows], dtype=pl.Int64
        )

    def _estimate(self, runs: list[int]) -> float:
        m, empty = self.registers, runs.count(0)
        raw = _ALPHAS.get(self.bits, 0.7213 / (1 + 1.079 / m)) * m * m / sum(2.0**-run for run in runs)
        if empty and raw <= 2.5 * m:  # With few values, the empty registers tell more.
            return m * math.log(m / empty)
        if raw >= 5 * m:
            return raw
        nearest = sorted(self._biases, key=lambda measured: abs(measured[0] - raw))[:6]
        return raw - sum(bias for _, bias in nearest) / len(nearest)

    @cached_property
    def _biases(self) -> list[list[float]]:
        """How far off a raw estimate is: the measurements of Heule, Nunkesser and Hall (2013)."""
        if self.bits != _DEFAULT_BITS:
            size = f"{self.registers * 5 // 2:,} to {self.registers * 5:,} values"
            raise NotSimulated(f"approx_count_distinct with this rsd for {size}", "Leave rsd at its default.")
        table = Path(__file__).with_name("cardinality_bias.txt").read_text(encoding="utf-8")
        return [[float(number) for number in pair.split(":")] for pair in table.split()]
