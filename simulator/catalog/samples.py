"""The tables that a run starts with: the samples, and the files given with --table.

They were there before the script began, so building one runs no job.
"""

from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from simulator.catalog.catalog import Table
from simulator.catalog.delta import DataFile
from simulator.catalog.formats import format_class
from simulator.catalog.polars_types import spark_type
from simulator.catalog.writing import new_table
from simulator.plan.types import StructField, StructType
from simulator.sql.names import Name

if TYPE_CHECKING:
    from simulator.execution.session import Session

_ID = pl.col("id")


def _scattered(salt: int, choices: int) -> pl.Expr:
    """A number below `choices` that looks random, and is the same on every machine."""
    mixed = (_ID * 7_919 + salt * 104_729) % 1_000_003
    return mixed * mixed % 999_983 % choices


def _one_of(salt: int, choices: str) -> pl.Expr:
    return _scattered(salt, len(choices.split())).replace_strict(dict(enumerate(choices.split())))


def _spread_over(first: date, days: int, rows: int) -> pl.Expr:
    return (pl.lit(first) + (_ID - 1) * days // rows * timedelta(days=1)).cast(pl.Date)


def _sample(name: str) -> list[pl.DataFrame]:
    """The table's files."""
    rows, files, columns = {
        "orders": (1_200, 4, {
            "order_id": _ID,
            "customer_id": _scattered(1, 60) + 1,
            "order_date": _spread_over(date(2026, 10, 1), 31, 1_200),
            "amount": (_scattered(2, 2_000) + 20) / 4,
            "status": _one_of(3, "completed completed completed shipped pending cancelled"),
        }),
        "customers": (60, 1, {
            "customer_id": _ID,
            "name": pl.format("Customer {}", _ID),
            "region": _one_of(4, "north south east west"),
        }),
        "bookings": (1_460, 2, {
            "booking_id": _ID,
            "property_id": _scattered(5, 40) + 1,
            "check_in": _spread_over(date(2025, 1, 1), 365, 1_460),
            "total_amount": (_scattered(6, 3_600) + 240) / 4,
        }),
    }[name]  # fmt: skip
    return list(pl.DataFrame({"id": range(1, rows + 1)}).select(**columns).iter_slices(rows // files))


def build_table(session: Session, name: Name, file: str | None) -> Table:
    if file:
        from simulator.catalog.stand_ins import read_stand_in

        schema, rows = read_stand_in(session, Path(file).absolute())
        parts = [rows]
    else:
        parts = _sample(name[-1])
        schema = StructType(
            [StructField(column, spark_type(dtype)) for column, dtype in parts[0].schema.items()]
        )
    table, store = new_table(session, name, schema), session.app.files
    parquet, files = format_class("parquet")({}, session.conf.settings), []
    for number, part in enumerate(parts):
        content = parquet.to_bytes(parquet.encode(part.get_columns(), schema), schema)
        files.append(DataFile(store.write(f"{table.location}/part-{number:05}{parquet.extension}", content)))
    if table.log:
        table.log.commit("WRITE", session.app.clock.wall_time(), added=files, schema=schema, partition_by=())
    return table
