"""Three descriptions of Spark's binary row, for bytes, for sizes and for hashes, must agree."""

from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest

from simulator.cluster.row_hash import row_hashes
from simulator.cluster.unsafe_row import encode_rows, row_bytes
from simulator.functions.hashing import murmur3

ROWS = pl.DataFrame(
    [
        pl.Series("byte", [-1, None, 7], pl.Int8),
        pl.Series("int", [-5, 2, None], pl.Int32),
        pl.Series("float", [1.5, None, -0.25], pl.Float32),
        pl.Series("double", [None, 1e300, -2.0]),
        pl.Series("flag", [True, False, None]),
        pl.Series("day", [date(1969, 1, 1), None, date(2026, 1, 1)]),
        pl.Series("time", [datetime(2026, 1, 1), datetime(1900, 1, 1), None]),
        pl.Series("price", [Decimal("-1.25"), None, Decimal("9.50")], pl.Decimal(10, 2)),
        pl.Series("wide", [Decimal("-1.25"), None, Decimal(10) ** 25], pl.Decimal(30, 2)),
        pl.Series("text", ["", None, "台灣 and a longer tail"]),
        pl.Series("words", [["a", None], [], None]),
        pl.Series("numbers", [None, [1, 2, 3], []], pl.List(pl.Int32)),
        pl.Series("struct", [{"a": 1, "b": "x"}, None, {"a": None, "b": None}]),
        pl.Series("nothing", [None] * 3),
    ]
)


@pytest.mark.parametrize("columns", [*([name] for name in ROWS.columns), ROWS.columns], ids="+".join)
def test_sizes_and_hashes_are_those_of_the_encoded_rows(columns):
    frame = ROWS.select(columns)
    encoded = encode_rows(frame.get_columns(), frame.height)
    fixed, varying = row_bytes(dict(frame.schema))
    sizes = frame.with_columns(size=pl.lit(fixed) + (0 if varying is None else varying))["size"]
    assert sizes.to_list() == list(map(len, encoded))
    hashes = row_hashes(frame.get_columns()).reinterpret(signed=False)
    assert hashes.to_list() == [murmur3.of_value(row, 42) for row in encoded]
