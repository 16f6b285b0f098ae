"""The answers of `spark_jobs.py`, as a polars user would get them: polars_jobs.py NAME SIZE DATA_FOLDER"""

import sys
import tempfile
from decimal import Decimal
from pathlib import Path

import polars as pl

name, size, data = sys.argv[1], int(sys.argv[2]), sys.argv[3]
SALES = {"id": pl.Int64, "customer": pl.String, "note": pl.String, "amount": pl.Float64}
number = pl.col("id")


def ids(rows):
    return pl.LazyFrame().select(id=pl.int_range(rows))


def orders(rows=size):
    region = pl.when(number % 3 == 0).then(pl.lit("TW")).when(number % 3 == 1).then(pl.lit("JP"))
    return ids(rows).select(
        customer_id=number % 24,
        region=region.otherwise(pl.lit("US")),
        amount=number * 10 * 1.05,
    )


def events():
    return ids(size).with_columns(user=number % 1000, score=number * 7919 % 1000003)


def by_region(frame):
    return frame.group_by("region").agg(pl.sum("amount")).collect()["amount"].sum()


def by_customer(sales):
    totals = sales.group_by("customer").agg(pl.sum("amount"), pl.col("note").str.len_chars().sum()).collect()
    return totals["amount"].sum() + totals["note"].sum()


def blog():
    answer = 0
    for in_memory in (False, True, True):
        kept = orders().collect().lazy() if in_memory else orders()
        answer += kept.select(pl.len()).collect().item() + by_region(kept)
    return answer


def join():
    keys = size // 5
    left = ids(size).with_columns(key=pl.format("user-{}", number * 7919 % keys))
    right = ids(keys).select(key=pl.format("user-{}", number), tier=number % 10)
    totals = left.join(right, "key").group_by("tier").agg(number.sum()).collect()
    return sum(tier * total for tier, total in totals.rows())


def window():
    n, last = pl.int_range(1, pl.len() + 1).over("user"), pl.col("score").shift().over("user")
    return events().sort("score", "id").select((n * last).sum()).collect().item()


def sort():
    with tempfile.TemporaryDirectory() as folder:
        events().sort("score", "id").sink_parquet(f"{folder}/sorted.parquet", compression="snappy")
        return pl.scan_parquet(f"{folder}/sorted.parquet").select(pl.sum("score")).collect().item()


def top():
    return events().sort("score", "id", descending=[True, False]).head(10).collect()["id"].sum()


def distinct():
    return events().select(pl.n_unique("score")).collect().item()


def arithmetic():
    amount = pl.col("amount")
    terms = orders().select(
        rounded=(amount * 1.07).round(1, "half_away_from_zero"),
        logarithm=(amount + 1).log().floor(),
        remainder=amount % 7.5,
        exact=pl.col("customer_id").cast(pl.Decimal(12, 2)) * Decimal("1.25"),
    )
    return sum(map(float, terms.sum().collect().row(0)))


def udf():
    digits = pl.col("score").map_elements(lambda number: len(str(number)), pl.Int64)
    return events().select(digits.sum()).collect().item()


def sql():
    users = ids(1000).select(user=number, team=number % 7)
    teams = events().filter(pl.col("score") > 1000).join(users, "user").group_by("team")
    totals = teams.agg(pl.sum("score"), pl.len()).filter(pl.col("len") > 1).sort("score", descending=True)
    return sum(team * total + n for team, total, n in totals.collect().rows())


def parquet():
    return by_customer(pl.scan_parquet(f"{data}/parquet"))


def csv():
    return by_customer(pl.scan_csv(f"{data}/csv", schema=SALES))


def quoted():
    return by_customer(pl.scan_csv(f"{data}/quoted", schema=SALES))


def json():
    return by_customer(pl.scan_ndjson(f"{data}/json", schema=SALES))


def stream():
    return sum(by_customer(pl.scan_parquet(file)) for file in Path(data, "parquet").iterdir())


def loop():
    frame, answer = orders(10_000).collect(), 0
    for turn in range(1, size + 1):
        frame = frame.with_columns(pl.col("amount") * 0.99 + turn)
        answer += frame["amount"].sum()
    return answer


def partitions():
    return by_region(orders(1_000_000))


def columns():
    wide = ids(100_000).select((number % (n + 2)).alias(f"c{n}") for n in range(size))
    return sum(wide.sum().collect().row(0))


def churn():
    frames = [orders(size + n).collect().lazy() for n in range(4)]
    return sum(by_region(frame) for frame in frames * 3)


print(f"answer={float(globals()[name]()):.9e}")
