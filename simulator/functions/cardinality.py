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
        runs = self._runs(words).sort("row")
        lengths = pl.zeros(self.height, pl.UInt32, eager=True)
        counts = runs.group_by("row").len()
        entries = nested.regroup(
            runs["register"] * 64 + runs["run"], lengths.scatter(counts["row"], counts["len"])
        )
        return [Reduce(nested.elements_of, entries)]

    def _runs(self, words: Sequence[pl.Series]) -> pl.DataFrame:
        """The registers that are not empty, with the row that each is in."""
        bits, height = pl.concat(words), len(words[0])
        places = (bits != 0).arg_true()
        filled = pl.LazyFrame({"place": places, "bits": bits[places]})
        fields = pl.LazyFrame({"field": range(10), "unit": [1 << 6 * field for field in range(10)]})
        runs = filled.join(fields, how="cross").select(
            row=pl.col("place") % height,
            register=pl.col("place") // height * 10 + pl.col("field"),
            run=pl.col("bits") // pl.col("unit") % 64,
        )
        return runs.filter(pl.col("run") > 0).collect()

    def settle(self, *reduced: pl.Series) -> Sequence[pl.Series]:
        """From each group's entries, which are a register times 64 plus a run."""
        groups, entry, register = len(reduced[0]), pl.col("entry"), pl.col("register")
        rows, entries = nested.origins(reduced[0].list.len()), nested.elements_of(reduced[0]).cast(pl.Int64)
        longest = (
            pl.LazyFrame({"row": rows, "entry": entries})
            .group_by("row", register=entry // 64)
            .agg(entry.max())
        )
        shifted = entry % 64 * pl.lit(64, pl.Int64).pow(register % 10)
        place = register // 10 * groups + pl.col("row")
        words = longest.select(place=place, bits=shifted).group_by("place").sum().collect()
        bits = pl.zeros(groups * len(self.buffer), pl.Int64, eager=True).scatter(
            words["place"], words["bits"]
        )
        return [bits.slice(word * groups, groups) for word in range(len(self.buffer))]

    def result(self, *buffer: pl.Series) -> pl.Series:
        sums = self._runs(buffer).group_by("row").agg(pl.len(), pl.lit(0.5).pow("run").sum())
        estimates = [0] * len(buffer[0])
        for row, filled, total in sums.iter_rows():
            empty = self.registers - filled
            estimates[row] = math.floor(self._estimate(empty, total + empty) + 0.5)
        return pl.Series(estimates, dtype=pl.Int64)

    def _estimate(self, empty: int, total: float) -> float:
        """`total` adds up a half to the power of each register's run."""
        m = self.registers
        raw = _ALPHAS.get(self.bits, 0.7213 / (1 + 1.079 / m)) * m * m / total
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
