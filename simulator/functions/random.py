"""Functions whose value depends on where a row is. They change if the partitions or the rows' order do."""

from random import Random
from typing import Any

import polars as pl

from simulator.errors import AnalysisException
from simulator.functions import xorshift
from simulator.functions.casts import cast
from simulator.functions.coercion import common_type
from simulator.functions.evaluate import fold
from simulator.functions.parameters import INTEGRAL, NUMERIC, Constant
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import call_of
from simulator.functions.scope import Scope
from simulator.plan.expressions import Call, Expression
from simulator.plan.rows import PARTITION, ROW_IN_PARTITION
from simulator.plan.types import DOUBLE, INT, LONG, STRING


def _with_seed(call: Call) -> Call:
    """A missing seed is picked once, at analysis. So every action on one DataFrame sees the same numbers."""
    given = call.args[len(call.function.parameters) - 1 :]
    if given and not given[0].foldable:
        message = f"The seed of {call.name} must be a constant, and {given[0].sql} is not."
        raise AnalysisException("SEED_EXPRESSION_IS_UNFOLDABLE", message, sqlstate="42K08")
    return call.copy(detail=(fold(given[0]).value or 0) if given else xorshift.new_seed())


def _seed(call: Call) -> int:
    assert isinstance(call.detail, int)
    return call.detail


def _seeded_text(call: Call) -> str:
    return f"uuid(Some({call.detail}))" if call.name == "uuid" else f"{call.name}({call.detail})"


_PER_ROW: dict[str, Any] = {"deterministic": False, "null": False, "null_intolerant": False}
_SEEDED = {**_PER_ROW, "prepare": _with_seed, "shown": _seeded_text}


@spark_function(INTEGRAL, returns=DOUBLE, aliases=["random"], named="rand({args})", **_SEEDED)
def rand(seed: pl.Expr | None = None, *, scope: Scope) -> pl.Series:
    """Uniform in [0, 1). For a given seed, these are the very numbers that Spark draws."""
    return xorshift.uniform(scope.partition.to_frame(), _seed(scope.call))


@spark_function(INTEGRAL, returns=DOUBLE, **_SEEDED)
def randn(seed: pl.Expr | None = None, *, scope: Scope) -> pl.Series:
    """Normal, with mean 0 and deviation 1."""
    return xorshift.gaussian(scope.partition.to_frame(), _seed(scope.call))


_BOUND = Constant(NUMERIC, required=True)


@spark_rewrite(_BOUND, _BOUND, INTEGRAL, prepare=_with_seed, deterministic=False, null=False)
def uniform(low: Expression, high: Expression, seed: Expression | None = None, *, call: Call) -> Expression:
    """Uniform between two constants, and whole if both are."""
    start, end = cast(low, DOUBLE, call.settings), cast(high, DOUBLE, call.settings)
    scaled = call_of("*", call, call_of("-", call, end, start), call_of("rand", call, _seed(call)))
    return cast(call_of("+", call, start, scaled), common_type(call, [0, 1]), call.settings)


def _uuids(seed: int, count: int) -> pl.Series:
    """Spark draws them from a Mersenne Twister, as Python does, whose key is the two halves of the seed."""
    high, low = seed >> 32 & 0xFFFFFFFF, seed & 0xFFFFFFFF
    # Python would drop a last word of zero. The key is read in a cycle, and each word has its index added.
    key = [high, low] if low else [high, low, high - 2, low - 2]
    twister = Random(sum(word % (1 << 32) << 32 * i for i, word in enumerate(key)))
    words = pl.Series([twister.randbytes(16 * count)]).bin.reinterpret(dtype=pl.Array(pl.UInt8, 16 * count))
    # Python gives the bytes of each 32-bit word with the lowest first, and Java with the highest.
    octets = words.explode().reshape((4 * count, 4)).arr.reverse().explode().reshape((count, 16))
    digits = pl.lit(octets.arr.to_list().cast(pl.Binary).bin.encode("hex"))
    variant = digits.str.slice(16, 1).replace_strict(list("0123456789abcdef"), list("89ab" * 4))
    parts = [digits.str.slice(start, size) for start, size in [(0, 8), (8, 4), (13, 3), (17, 3), (20, 12)]]
    return pl.select(pl.format("{}-{}-4{}-{}{}-{}", *parts[:3], variant, *parts[3:])).to_series()


@spark_function(INTEGRAL, returns=STRING, named="uuid()", **_SEEDED)
def uuid(seed: pl.Expr | None = None, *, scope: Scope) -> pl.Series:
    """A random identifier."""

    def draw(partitions: list[int], counts: list[int]) -> list[pl.Series]:
        return [_uuids(_seed(scope.call) + p, count) for p, count in zip(partitions, counts, strict=True)]

    return xorshift.by_partition(scope.partition.to_frame(), draw, pl.String())


@spark_function(returns=LONG, **_PER_ROW)
def monotonically_increasing_id(*, scope: Scope) -> pl.Series:
    """The partition's index times 2³³, plus the row's position in the partition."""
    identifier = pl.col(PARTITION).cast(pl.Int64) * (1 << 33) + ROW_IN_PARTITION
    return scope.partition.to_frame().select(identifier).to_series()


@spark_function(returns=INT, shown="SPARK_PARTITION_ID()", **_PER_ROW)
def spark_partition_id(*, scope: Scope) -> pl.Series:
    """The index of the row's partition."""
    return scope.partition
