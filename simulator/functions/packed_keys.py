"""Several key columns as one whole number, which is far quicker to sort, group and join by.

Each column gives some digits of the number, and each digit has only as many values as its rows need.
Spark's sorter does the like with an eight-byte prefix of the first key.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from simulator.plan.slices import map_slices

WORTH_PACKING = 50_000  # Rows.
_LONGEST_TEXT = 40  # Bytes.


class Key(NamedTuple):
    values: pl.Series
    descending: bool = False
    nulls_last: bool = False


class _Digit(NamedTuple):
    values: pl.Series
    low: int
    base: int
    descending: bool


def packed(keys: Sequence[Key]) -> pl.Series | None:
    """Numbers that compare as the rows do. None if the rows are few, or 128 bits cannot tell them apart."""
    if len(keys[0].values) < WORTH_PACKING:
        return None
    digits, size = [], 1
    for key in keys:
        for digit in _digits(key):
            if digit is None or (size := size * digit.base) >= 1 << 128:
                return None
            digits += [digit] * (digit.base > 1)
    dtype = pl.UInt32 if size < 1 << 32 else pl.UInt64 if size < 1 << 64 else pl.UInt128

    def constant(number: int) -> pl.Series:
        return pl.Series([number], dtype=pl.Int128).cast(dtype, wrap_numerical=True)

    def combine(part: pl.DataFrame) -> pl.Series:
        number = constant(0)
        for column, (_, low, base, descending) in zip(part.get_columns(), digits, strict=True):
            column = column.cast(dtype, wrap_numerical=True)
            place = constant(low + base - 1) - column if descending else column - constant(low)
            number = number * constant(base) + place
        return number

    if not digits:
        return constant(0).new_from_index(0, len(keys[0].values))
    return pl.concat(map_slices(combine, pl.DataFrame({str(i): d.values for i, d in enumerate(digits)})))


def close_together(numbers: pl.Series, most: int) -> range | None:
    """From the smallest to the largest, if an array of at most this length has a place for each."""
    low: Any = numbers.min()
    high: Any = numbers.max()
    return range(low, high + 1) if low is not None and high - low < most else None


def _digits(key: Key) -> Iterator[_Digit | None]:
    if key.values.has_nulls():
        yield _Digit(key.values.is_null(), 0, 2, not key.nulls_last)
    if key.values.null_count() == len(key.values):
        return
    for values in _as_integers(key.values):
        if values is None:
            yield None
            return
        low: Any = values.min()
        high: Any = values.max()
        values = values.fill_null(strategy="min") if values.has_nulls() else values
        yield _Digit(values, int(low), high - low + 1, key.descending) if high - low < 1 << 64 else None


def _as_integers(values: pl.Series) -> Sequence[pl.Series | None]:
    if values.dtype in (pl.String, pl.Binary):
        return _words(values.cast(pl.Binary))
    if values.dtype.is_nested():
        return [None]
    if not values.dtype.is_float():
        return [values.to_physical()]
    # The bits of a double order as it does, once those of a negative one are flipped.
    one_zero_one_nan = values.cast(pl.Float64).set(values == 0, 0.0).fill_nan(float("nan"))
    bits = one_zero_one_nan.reinterpret(dtype=pl.Int64)
    return [bits.zip_with(bits >= 0, bits ^ (1 << 63) - 1)]


def _words(texts: pl.Series) -> Sequence[pl.Series | None]:
    """Four bytes at a time, padded with zeros. The length comes last, to tell those from real zeros."""
    lengths = texts.bin.size()
    longest: Any = lengths.max()
    if longest > _LONGEST_TEXT:
        return [None]
    count = longest // 4 + 1

    def words_of(part: pl.DataFrame) -> pl.DataFrame:
        padded = (part.to_series() + pl.Series([bytes(4 * count)])).bin.slice(0, 4 * count)
        words = padded.bin.reinterpret(dtype=pl.Array(pl.UInt32, count), endianness="big")
        return pl.DataFrame({str(i): words.arr.get(i) for i in range(count)})

    *whole, last = pl.concat(map_slices(words_of, texts.to_frame())).get_columns()
    padding = 8 * (4 * count - longest)  # The bits of the last word that no text reaches.
    return [*whole, lengths] if padding == 32 else [*whole, last // (1 << padding), lengths]
