"""How many bytes a partition takes in Spark. All of it is modelled, from a sample of the rows.

The constants are fitted to what Spark's Storage tab shows: see docs/cluster.md.
"""

from collections.abc import Callable, Sequence
from functools import cache

import polars as pl

from simulator.cluster.unsafe_row import encode_rows, encode_values, fixed_width, row_bytes
from simulator.plan.expressions import Attribute
from simulator.plan.rows import PARTITION, values_of

BATCH_ROWS = 10_000  # A DataFrame's cache holds column batches of this many rows.
LZ4_CHUNK = 32 << 10
LZ4_FRAME = 42  # The header and the end mark of each compressed stream.
_MEASURED_ROWS = 50_000  # Past this, widths come from a sample.
_COMPRESSED_VALUES = 4_000


class BlockSize:
    __slots__ = ("_serialized", "deserialized", "elements", "raw", "rows")

    def __init__(
        self, rows: int, elements: int, raw: float, deserialized: float, serialized: Callable[[], float]
    ) -> None:
        self.rows = rows
        self.elements = elements  # What the block is a list of: batches for a cache, otherwise rows.
        self.raw = raw  # The values alone, which is what the optimizer is told.
        self.deserialized = round(deserialized)
        self._serialized = serialized  # Most blocks never need it, and it takes a compression.

    @property
    def serialized(self) -> int:
        return round(self._serialized())


type Sizer = Callable[[pl.DataFrame], Callable[[int, int], BlockSize]]  # frame -> (partition, rows) -> size


def compressed_size(data: bytes) -> int:
    from cramjam import lz4

    chunks = [data[start : start + LZ4_CHUNK] for start in range(0, len(data), LZ4_CHUNK)]
    return sum(min(len(chunk), len(lz4.compress_block(chunk, store_size=False))) for chunk in chunks)


def first_rows_of_a_partition(frame: pl.DataFrame, rows: int) -> pl.DataFrame:
    """Neighbours in one partition, because how well rows compress depends on their neighbours."""
    start = frame.head(20 * _MEASURED_ROWS)
    partitions = start[PARTITION]
    if partitions.is_empty():
        return start
    return start.filter(partitions == partitions[len(partitions) // 2]).head(rows)


def compressed_row_bytes(sample: pl.DataFrame) -> float:
    """What a row adds to a compressed stream, in which each comes after its length."""
    stream, rows = bytearray(), 0
    for part in sample.iter_slices(200):  # One chunk is enough: each is compressed alone.
        stream += b"".join([len(row).to_bytes(4) + row for row in encode_rows(values_of(part), part.height)])
        rows += part.height
        if len(stream) > 0.9 * LZ4_CHUNK:
            break
    return compressed_size(bytes(stream)) / max(rows, 1)


def mean_widths(frame: pl.DataFrame, fixed: float, varying: pl.Expr | None) -> Callable[[int], float]:
    """The mean of `fixed + varying` over the rows of a partition."""
    if varying is None or frame.is_empty():
        return lambda _: fixed
    if frame.height > _MEASURED_ROWS:
        frame = frame[pl.int_range(_MEASURED_ROWS, eager=True) * 2_654_435_761 % frame.height]
    widths = frame.select(PARTITION, width=varying).group_by(PARTITION).mean()
    means: dict[int, float] = dict(widths.iter_rows())
    overall = sum(sorted(means.values())) / len(means)
    return lambda partition: fixed + means.get(partition, overall)


def unsafe_row_widths(frame: pl.DataFrame) -> Callable[[int], float]:
    return mean_widths(frame, *row_bytes({column.name: column.dtype for column in values_of(frame)}))


def unsafe_rows(output: Sequence[Attribute] = ()) -> Sizer:
    """A checkpoint keeps each row as an object, which is several times the size of a cache."""

    def measure(frame: pl.DataFrame) -> Callable[[int, int], BlockSize]:
        width, sample = unsafe_row_widths(frame), frame.head(20 * _MEASURED_ROWS)
        compressed = cache(lambda: compressed_row_bytes(first_rows_of_a_partition(sample, BATCH_ROWS)))

        def size_of(partition: int, rows: int) -> BlockSize:
            raw = rows * width(partition)
            return BlockSize(
                rows, rows, raw, 16 + 60 * rows + raw, lambda: _stream(rows, 100, rows * compressed())
            )

        return size_of

    return measure


def cached_batches(output: Sequence[Attribute] = ()) -> Sizer:
    """A cache keeps batches of columns, each under the cheapest of a few simple encodings."""

    def measure(frame: pl.DataFrame) -> Callable[[int, int], BlockSize]:
        columns = [
            _CachedColumn(column) for column in values_of(first_rows_of_a_partition(frame, BATCH_ROWS))
        ]
        widths = [_raw_width(column) for column in values_of(frame)]
        varying = [width for width in widths if isinstance(width, pl.Expr)]
        fixed = sum(width for width in widths if isinstance(width, float))
        width = mean_widths(frame, fixed, pl.sum_horizontal(varying) if varying else None)
        overhead = 96 + sum(272 if column.values.dtype == pl.String else 128 for column in columns)
        sample_raw = sum(column.raw + 4 * column.nulls for column in columns) or 1
        encoded = sum(column.encoded + 4 * column.nulls for column in columns) / sample_raw
        compressed = cache(lambda: sum(column.compressed() for column in columns) / sample_raw)

        def size_of(partition: int, rows: int) -> BlockSize:
            batches, raw = -(-rows // BATCH_ROWS), rows * width(partition)
            in_memory = 16 + batches * overhead + raw * encoded
            headers = 380 + batches * (20 + 30 * len(columns))
            return BlockSize(
                rows, batches, raw, in_memory, lambda: _stream(rows, headers, raw * compressed())
            )

        return size_of

    return measure


def _stream(rows: int, headers: int, data: float) -> float:
    return LZ4_FRAME + 4 + (headers + data if rows else 0)


def _raw_width(column: pl.Series) -> float | pl.Expr:
    """The mean bytes of a value in a batch, a null counting 4."""
    if width := fixed_width(column.dtype):
        return width + (4 - width) * column.null_count() / max(len(column), 1)
    if column.dtype in (pl.String, pl.Binary):
        return 4 + pl.col(column.name).cast(pl.Binary).bin.size().cast(pl.Int64).fill_null(0)
    fixed, varying = row_bytes({column.name: column.dtype})
    return fixed - 20.0 if varying is None else varying + 4


class _CachedColumn:
    """One column of one batch. Spark: CompressibleColumnBuilder."""

    def __init__(self, column: pl.Series) -> None:
        self.nulls, self.values = column.null_count(), column.drop_nulls()
        self.raw = self._bytes_of(self.values)
        candidates = [candidate for candidate in self._encodings() if candidate[0] < 0.8 * self.raw]
        self.encoded, self._content = min(
            candidates, key=lambda c: c[0], default=(self.raw, lambda: self.values)
        )

    def _bytes_of(self, values: pl.Series) -> float:
        if width := fixed_width(values.dtype):
            return width * len(values)
        if values.dtype == pl.String:
            return 4 * len(values) + float(values.str.len_bytes().sum())
        sample = encode_values(values.head(100))
        return sum(4 + len(value or b"") for value in sample) * len(values) / max(len(sample), 1)

    def _encodings(self) -> list[tuple[float, Callable[[], pl.Series]]]:
        """The size of each encoding that suits the type, and roughly what it would hold."""
        values, dtype, n = self.values, self.values.dtype, len(self.values)
        is_whole = dtype.is_integer() or dtype.is_temporal()
        if not n or not (is_whole or dtype in (pl.String, pl.Boolean)):
            return []
        mean, runs = self.raw / n, int(values.rle_id()[-1]) + 1
        found = [(runs * (mean + 4), lambda: values.rle().struct.field("value"))]
        if dtype == pl.Boolean:
            found.append((4 + 8 * -(-n // 64), lambda: values.gather_every(8)))
        elif mean >= 4:
            found.append((4 + values.n_unique() * mean + 2 * n, lambda: values.rank("dense").cast(pl.Int16)))
        if is_whole and mean >= 4:
            steps = values.to_physical().diff().cast(pl.Int8, strict=False)
            found.append((n + mean * steps.null_count(), steps.drop_nulls))
        return found

    def compressed(self) -> float:
        prefix = fixed_width(self.values.dtype) is None
        content = [value or b"" for value in encode_values(self._content().head(_COMPRESSED_VALUES))]
        data = b"".join(
            [len(value).to_bytes(4 * prefix, "little") + value for value in content] if prefix else content
        )
        return 4 * self.nulls + self.encoded * compressed_size(data) / max(len(data), 1)
