"""Spark's binary row format, in which rows are shuffled and checkpointed. Spark: UnsafeRow.

A row is its null bits, then 8 bytes for each column, then whatever did not fit in those, padded to 8 bytes.
This encoder runs in Python, so it is for samples and small inputs.
"""

import struct
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

type Encoder = Callable[[Any], bytes]

_PACKED: dict[Any, str] = {
    pl.Boolean: "?", pl.Int8: "b", pl.Int16: "h", pl.Int32: "i", pl.Date: "i",
    pl.Float32: "f", pl.Float64: "d",
}  # fmt: skip


def is_wide_decimal(dtype: Any) -> bool:
    return isinstance(dtype, pl.Decimal) and (dtype.precision or 38) > 18


def fixed_width(dtype: Any) -> int | None:
    """The bytes of one value, or None if it is stored apart from its slot."""
    if dtype.is_nested() or dtype in (pl.String, pl.Binary) or is_wide_decimal(dtype):
        return None
    return struct.calcsize(_PACKED.get(dtype.base_type(), "q"))


def encode_values(column: pl.Series) -> list[bytes | None]:
    encode = _encoder(column.dtype)
    return [None if value is None else encode(value) for value in column.to_physical().to_list()]


def encode_rows(columns: Sequence[pl.Series], rows: int) -> list[bytes]:
    dtypes = [column.dtype for column in columns]
    layout = _row_layout(dtypes)
    return [layout(values) for values in zip(*map(encode_values, columns), strict=True)] or [b""] * rows


def _encoder(dtype: Any) -> Encoder:
    if isinstance(dtype, pl.Struct):
        fields = [_encoder(field.dtype) for field in dtype.fields]
        layout = _row_layout([field.dtype for field in dtype.fields])
        return lambda value: layout(
            [
                None if item is None else encode(item)
                for encode, item in zip(fields, value.values(), strict=True)
            ]
        )
    if isinstance(dtype, pl.List):
        return _array_encoder(dtype.inner)
    if is_wide_decimal(dtype):
        return lambda value: value.to_bytes(max(value, ~value).bit_length() // 8 + 1, signed=True)
    if dtype in (pl.String, pl.Binary):
        return str.encode if dtype == pl.String else bytes
    return struct.Struct("<" + _PACKED.get(dtype.base_type(), "q")).pack


def _row_layout(dtypes: Sequence[Any]) -> Callable[[Sequence[bytes | None]], bytes]:
    # A wide decimal always takes 16 bytes, so that it can be updated in place.
    reserved = [16 if is_wide_decimal(d) else None if fixed_width(d) else 0 for d in dtypes]
    return lambda values: _lay_out(b"", values, reserved, 8)


def _array_encoder(inner: Any) -> Encoder:
    encode, width = _encoder(inner), fixed_width(inner)

    def encode_array(items: list[Any]) -> bytes:
        values = [None if item is None else encode(item) for item in items]
        return _lay_out(
            len(items).to_bytes(8, "little"), values, [None if width else 0] * len(items), width or 8
        )

    return encode_array


def _lay_out(
    header: bytes, values: Sequence[bytes | None], reserved: Sequence[int | None], slot: int
) -> bytes:
    """`reserved` is None for a value that sits in its slot, and otherwise the least room that it takes."""
    null_bytes = -(-len(values) // 64) * 8
    tail_start = len(header) + null_bytes + -(-len(values) * slot // 8) * 8
    nulls, slots, tail = 0, bytearray(), bytearray()
    for position, (value, room) in enumerate(zip(values, reserved, strict=True)):
        if value is None:
            nulls |= 1 << position
        if room is None or (value is None and not room):
            slots += (value or b"").ljust(slot, b"\0")
        else:
            slots += struct.pack("<II", len(value or b""), tail_start + len(tail))
            tail += _padded((value or b"").ljust(room, b"\0"))
    return header + nulls.to_bytes(null_bytes, "little") + _padded(bytes(slots)) + bytes(tail)


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def row_bytes(schema: dict[str, Any]) -> tuple[int, pl.Expr | None]:
    """The size of a row without encoding it: a constant, plus an expression if rows differ."""
    fixed, varying = _struct_bytes([(pl.col(name), dtype) for name, dtype in schema.items()])
    return fixed, pl.sum_horizontal(varying) if varying else None


def _struct_bytes(fields: Sequence[tuple[pl.Expr, Any]]) -> tuple[int, list[pl.Expr]]:
    fixed = -(-len(fields) // 64) * 8 + sum(8 + 16 * is_wide_decimal(dtype) for _, dtype in fields)
    apart = [
        (value, dtype) for value, dtype in fields if not fixed_width(dtype) and not is_wide_decimal(dtype)
    ]
    return fixed, [_bytes_apart(value, dtype).fill_null(0) for value, dtype in apart]


def _bytes_apart(value: pl.Expr, dtype: Any) -> pl.Expr:
    if isinstance(dtype, pl.Struct):
        fixed, varying = _struct_bytes([(value.struct.field(f.name), f.dtype) for f in dtype.fields])
        return pl.when(value.is_not_null()).then(pl.sum_horizontal(pl.lit(fixed, pl.Int64), *varying))
    if isinstance(dtype, pl.List):
        n, width = value.list.len().cast(pl.Int64), fixed_width(dtype.inner)
        size = 8 + (n + 63) // 64 * 8 + (n * (width or 8) + 7) // 8 * 8
        return size if width else size + value.list.eval(_bytes_apart(pl.element(), dtype.inner)).list.sum()
    if is_wide_decimal(dtype):
        return pl.when(value.is_not_null()).then(pl.lit(8, pl.Int64))
    return (value.cast(pl.Binary).bin.size().cast(pl.Int64) + 7) // 8 * 8
