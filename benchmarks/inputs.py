"""Writes the files that the workloads read: inputs.py FOLDER ROWS FORMAT"""

import sys
from pathlib import Path

import polars as pl

FILES = 10
folder, rows, kind = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
number = pl.int_range(rows)
sales = pl.select(
    id=number,
    customer=pl.format("customer-{}", number * 7919 % 1000),
    note=pl.format("paid, in {} parts" if kind == "quoted" else "paid in {} parts", number % 97),
    amount=number % 100_000 / 100,
)
write = {"parquet": pl.DataFrame.write_parquet, "json": pl.DataFrame.write_ndjson}
folder.mkdir(parents=True)
for n, part in enumerate(sales.iter_slices(rows // FILES)):
    write.get(kind, pl.DataFrame.write_csv)(part, folder / f"part-{n}.{kind.replace('quoted', 'csv')}")
