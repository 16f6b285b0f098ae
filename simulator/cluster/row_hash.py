"""The hash of each row in Spark's binary format, without building the rows. Round robin sorts by it."""

from collections.abc import Sequence

import polars as pl

from simulator.cluster.unsafe_row import encode_values, fixed_width, is_wide_decimal
from simulator.functions.hashing import murmur3

_UNSIGNED = {1: pl.UInt8, 2: pl.UInt16, 4: pl.UInt32, 8: pl.UInt64}
_ZEROS = pl.Series([bytes(n) for n in range(17)], dtype=pl.Binary)


def row_hashes(columns: Sequence[pl.Series]) -> pl.Series:
    rows = len(columns[0])
    words = [pl.repeat(0, rows, dtype=pl.UInt64, eager=True)] * -(-len(columns) // 64)  # The null bits.
    fixed, tail = 8 * (len(words) + len(columns)), pl.repeat(b"", rows, dtype=pl.Binary, eager=True)
    for position, column in enumerate(columns):
        if column.has_nulls():
            words[position // 64] += column.is_null().cast(pl.UInt64) * pl.Series(
                [1 << position % 64], dtype=pl.UInt64
            )
        if width := fixed_width(column.dtype):
            unsigned = _UNSIGNED[width]
            bits = column.reinterpret(dtype=unsigned) if column.dtype.is_float() else column.to_physical()
            words.append(bits.cast(unsigned, wrap_numerical=True).cast(pl.UInt64).fill_null(0))
            continue
        is_text = column.dtype in (pl.String, pl.Binary)
        data = column.cast(pl.Binary) if is_text else pl.Series(encode_values(column), dtype=pl.Binary)
        size = data.bin.size().cast(pl.UInt64)
        if is_wide_decimal(column.dtype):
            size = size.fill_null(0)
        words.append(((tail.bin.size().cast(pl.UInt64) + fixed) * (1 << 32) + size).fill_null(0))
        padding = 16 - size if is_wide_decimal(column.dtype) else (8 - size.fill_null(0) % 8) % 8
        tail += data.fill_null(b"") + _ZEROS.gather(padding)

    # Rows of one length all take the same steps, so each length is hashed as one column.
    parts = pl.DataFrame([word.alias(str(i)) for i, word in enumerate(words)])
    parts = parts.with_columns(tail=tail, length=tail.bin.size() + fixed).with_row_index("row")
    hashes = pl.repeat(0, rows, dtype=pl.UInt32, eager=True)
    for group in parts.partition_by("length"):
        hashes.scatter(group["row"], _hash_equally_long(group, fixed))
    return hashes.reinterpret(signed=True)


def _hash_equally_long(rows: pl.DataFrame, fixed: int) -> pl.Series:
    def read(offset: int, size: int) -> pl.Series:
        if offset >= fixed:
            return rows["tail"].bin.slice(offset - fixed, size).bin.reinterpret(dtype=pl.UInt32)
        word = rows[str(offset // 8)]
        return (word // (1 << 32) if offset % 8 else word).cast(pl.UInt32, wrap_numerical=True)

    hashes: pl.Series = murmur3.of_bytes(read, rows["length"][0], 42)
    return hashes
