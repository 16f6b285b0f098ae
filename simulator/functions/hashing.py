"""The two hashes that Spark applies to rows. Murmur3 decides the partition of every shuffled row.

Each algorithm is written once, for a `Word` that is either one Python int or a whole column of them.
Polars has no shifts, so these multiply and divide by powers of two.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import polars as pl

from simulator.errors import NotSimulated
from simulator.functions.numbers import physical
from simulator.plan import types as T

type Word = Any  # An int, or an unsigned pl.Series, which wraps around by itself.
type Reader = Callable[[int, int], Word]  # (offset, bytes) -> the little-endian word there

_UNSIGNED = {1: pl.UInt8, 4: pl.UInt32, 8: pl.UInt64}
_WORTH_A_COLUMN = 48  # Fewer values than this are hashed sooner one by one.


class Hash:
    """How Spark feeds values of each type to a hash. Spark: HashExpression."""

    bits: int

    def of_bytes(self, read: Reader, length: int, seed: Word) -> Word:
        raise NotImplementedError

    def wrap(self, word: Word) -> Word:
        return word % (1 << self.bits) if isinstance(word, int) else word

    def rotate(self, word: Word, by: int) -> Word:
        word = self.wrap(word)
        return self.wrap(word * (1 << by)) | word // (1 << self.bits - by)

    def fold(self, word: Word, by: int) -> Word:
        word = self.wrap(word)
        return word ^ word // (1 << by)

    def of_value(self, data: bytes, seed: int) -> int:
        return int(self.of_bytes(lambda at, n: int.from_bytes(data[at : at + n], "little"), len(data), seed))

    def __call__(
        self, columns: Sequence[pl.Series], types: Sequence[T.DataType], seed: int = 42
    ) -> pl.Series:
        """The hash of each row. Each column's result is the seed of the next."""
        result: Word = self.wrap(seed)
        for column, data_type in zip(columns, types, strict=True):
            result = self._of_column(column, data_type, result)
        return self._spread(result, len(columns[0])).reinterpret(signed=True)

    @property
    def _dtype(self) -> type[pl.DataType]:
        return _UNSIGNED[self.bits // 8]

    def _spread(self, seed: Word, rows: int) -> pl.Series:
        return pl.Series([seed], dtype=self._dtype).new_from_index(0, rows) if isinstance(seed, int) else seed

    def _of_column(self, column: pl.Series, data_type: T.DataType, seed: Word) -> Word:
        if column.null_count() == len(column):
            return seed
        hashed = self._spread(self._of_present(column, data_type, seed), len(column))
        if column.has_nulls():  # A null leaves the hash as it was.
            return hashed.zip_with(column.is_not_null(), self._spread(seed, len(column)))
        return hashed

    def _of_present(self, column: pl.Series, data_type: T.DataType, seed: Word) -> Word:
        match data_type:
            case T.StringType() | T.BinaryType():
                return self._of_strings(column, seed)
            case T.BooleanType() | T.ByteType() | T.ShortType() | T.IntegerType() | T.DateType():
                return self._of_integers(column, 4, seed)
            case T.LongType() | T.TimestampType() | T.TimestampNTZType() | T.DayTimeIntervalType():
                return self._of_integers(column, 8, seed)
            case T.YearMonthIntervalType():
                return self._of_integers(column, 4, seed)
            case T.FloatType() | T.DoubleType():
                width = 4 if isinstance(data_type, T.FloatType) else 8
                one_zero_one_nan = column.set(column == 0, 0.0).fill_nan(float("nan"))
                return self._of_integers(one_zero_one_nan.reinterpret(dtype=_UNSIGNED[width]), width, seed)
            case T.DecimalType(precision=precision) if precision <= 18:
                return self._of_integers(column, 8, seed)
            case T.DecimalType():
                unscaled = [_big_integer_bytes(value or 0) for value in column.to_physical().to_list()]
                return self._of_binary(pl.Series(unscaled, dtype=pl.Binary), seed)
            case T.StructType():
                for field, values in zip(data_type.fields, column.struct.unnest(), strict=True):
                    seed = self._of_column(values, field.dataType, seed)
                return seed
            case T.ArrayType():
                for position in range(int(column.list.len().top_k(1).item())):
                    elements = column.list.get(position, null_on_oob=True)
                    seed = self._of_column(elements, data_type.elementType, seed)
                return seed
        raise NotSimulated(f"hashing a value of type {data_type.simpleString()}")

    def _of_integers(self, column: pl.Series, width: int, seed: Word) -> Word:
        whole = physical(column).cast(_UNSIGNED[width], wrap_numerical=True)
        if len(whole) < _WORTH_A_COLUMN:
            return self._of_one_by_one([(n or 0).to_bytes(width, "little") for n in whole.to_list()], seed)

        def read(offset: int, size: int) -> pl.Series:
            return (whole // (1 << 8 * offset) if offset else whole).cast(self._dtype, wrap_numerical=True)

        return self.of_bytes(read, width, seed)

    def _of_strings(self, column: pl.Series, seed: Word) -> pl.Series:
        """Keys usually repeat, and then only the distinct ones are hashed."""
        if isinstance(seed, int) and column.dtype == pl.String and len(column) > _WORTH_A_COLUMN:
            probe = column.slice(len(column) // 3, 50_000)
            if probe.n_unique() < 0.9 * len(probe):
                categories = pl.Categories.random()
                codes = column.cast(pl.Categorical(categories))
                return self._of_binary(categories.to_series().cast(pl.Binary), seed).gather(
                    codes.to_physical()
                )
        return self._of_binary(column.cast(pl.Binary), seed)

    def _of_binary(self, column: pl.Series, seed: Word) -> pl.Series:
        """Values of one length all take the same steps, so each length is hashed as one column."""
        if len(column) < _WORTH_A_COLUMN:
            return self._of_one_by_one(column.to_list(), seed)
        lengths = column.bin.size().to_frame("length").with_row_index().drop_nulls()
        groups = lengths.group_by("length").agg("index")
        result = self._spread(0, len(column))
        for length, rows in zip(groups["length"], groups["index"], strict=True):
            values, seeds = column[rows], seed if isinstance(seed, int) else seed[rows]
            few = len(rows) < _WORTH_A_COLUMN
            hashed = (
                self._of_one_by_one(values.to_list(), seeds)
                if few
                else self._of_length(values, length, seeds)
            )
            result = result.scatter(rows, hashed)
        return result

    def _of_one_by_one(self, values: list[bytes], seed: Word) -> pl.Series:
        pairs = zip(values, self._spread(seed, len(values)).to_list(), strict=True)
        return pl.Series([self.of_value(value or b"", start) for value, start in pairs], dtype=self._dtype)

    def _of_length(self, column: pl.Series, length: int, seed: Word) -> pl.Series:
        @cache
        def words(size: int) -> pl.Series:
            whole = column.bin.head(length - length % size) if length % size else column
            return whole.bin.reinterpret(dtype=pl.Array(_UNSIGNED[size], length // size))

        def read(offset: int, size: int) -> pl.Series:
            return words(size).arr.get(offset // size).cast(self._dtype)

        return self._spread(self.of_bytes(read, length, seed), len(column))


def _big_integer_bytes(value: int) -> bytes:
    """Java's BigInteger.toByteArray: the shortest two's complement."""
    return value.to_bytes(max(value, ~value).bit_length() // 8 + 1, signed=True)


class Murmur3(Hash):
    bits = 32

    def of_bytes(self, read: Reader, length: int, seed: Word) -> Word:
        whole = length - length % 4
        for offset in range(0, whole, 4):
            seed = self._mix(seed, read(offset, 4))
        # Unlike the standard Murmur3, Spark mixes each byte of the tail as a signed word of its own.
        for offset in range(whole, length):
            seed = self._mix(seed, (read(offset, 1) ^ 0x80) - 0x80)
        return self.fold(self.fold(self.fold(seed ^ length, 16) * 0x85EBCA6B, 13) * 0xC2B2AE35, 16)

    def _mix(self, state: Word, word: Word) -> Word:
        scrambled = self.wrap(self.rotate(word * 0xCC9E2D51, 15) * 0x1B873593)
        return self.wrap(self.rotate(scrambled ^ state, 13) * 5 + 0xE6546B64)


class XxHash64(Hash):
    bits = 64
    P1, P2, P3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
    P4, P5 = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5

    def of_bytes(self, read: Reader, length: int, seed: Word) -> Word:
        offset = length - length % 32
        state = self.wrap((self._stripes(read, offset, seed) if offset else seed + self.P5) + length)
        while offset < length:
            size = next(size for size in (8, 4, 1) if offset + size <= length)
            word = read(offset, size)
            if size == 8:
                state = self.rotate(self._round(0, word) ^ state, 27) * self.P1 + self.P4
            elif size == 4:
                state = self.rotate(word * self.P1 ^ state, 23) * self.P2 + self.P3
            else:
                state = self.rotate(word * self.P5 ^ state, 11) * self.P1
            state, offset = self.wrap(state), offset + size
        return self.fold(self.fold(self.fold(state, 33) * self.P2, 29) * self.P3, 32)

    def _round(self, state: Word, word: Word) -> Word:
        return self.wrap(self.rotate(word * self.P2 + state, 31) * self.P1)

    def _stripes(self, read: Reader, end: int, seed: Word) -> Word:
        lanes = [self.wrap(seed + self.wrap(start)) for start in (self.P1 + self.P2, self.P2, 0, -self.P1)]
        for offset in range(0, end, 32):
            lanes = [self._round(lane, read(offset + 8 * i, 8)) for i, lane in enumerate(lanes)]
        state: Word = sum(self.rotate(lane, by) for lane, by in zip(lanes, (1, 7, 12, 18), strict=True))
        for lane in lanes:
            state = self.wrap((state ^ self._round(0, lane)) * self.P1 + self.P4)
        return state


murmur3, xxhash64 = Murmur3(), XxHash64()
