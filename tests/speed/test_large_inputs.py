"""Large inputs take quicker ways through the engine. Each must give just what the plain way gives."""

import math
import random
import sys
from functools import reduce
from operator import add

import polars as pl
import pytest

from simulator.catalog.formats.csv_syntax import Dialect
from simulator.functions import numbers, packed_keys
from simulator.functions.aggregation import Reduce, reduce_groups
from simulator.functions.packed_keys import Key
from simulator.functions.sorting import stable_order
from simulator.options import Limits
from simulator.plan.physical.matching import candidate_pairs

ROWS = packed_keys.WORTH_PACKING
VALUES = [
    pl.Series([None, -5, 0, 7]),
    pl.Series([-(2**63), 2**63 - 1, None, 0]),
    pl.Series([-128, 127, 0], dtype=pl.Int8),
    pl.Series([None, True, False]),
    pl.Series([None, math.nan, -math.nan, math.inf, -math.inf, 0.0, -0.0, 1.5, -1.5, -2.5, 5e-324]),
    pl.Series([None, 0.0, -0.0, -1.5, math.nan], dtype=pl.Float32),
    pl.Series([None, "", "\0", "a", "a\0", "ab", "é", "abcde", "abcd", "台北"]),
    pl.Series(["", None]),
    pl.Series([b"\xff", b"", b"\x00\x01"]),
    pl.Series(["-1.25", "0", "99.5", None]).cast(pl.Decimal(10, 2)),
    pl.Series([-1, 0, 20_000]).cast(pl.Date),
    pl.Series([None]),
]


@pytest.mark.parametrize("values", VALUES, ids=lambda values: str(values.dtype))
@pytest.mark.parametrize(("descending", "nulls_last"), [(False, False), (True, False), (True, True)])
def test_packed_keys_order_rows_as_their_columns_do(values, descending, nulls_last):
    first = VALUES[0].sample(ROWS, with_replacement=True, seed=1)
    second = values.sample(ROWS, with_replacement=True, seed=2)
    keys = [Key(first), Key(second, descending, nulls_last)]
    rows = pl.DataFrame({"a": first, "b": second}).with_row_index()
    expected = rows.sort(
        "a", "b", descending=[False, descending], nulls_last=[False, nulls_last], maintain_order=True
    )
    assert packed_keys.packed(keys).n_unique() == rows.n_unique(["a", "b"])
    assert stable_order(keys).equals(expected["index"])


@pytest.mark.parametrize(("descending", "nulls_last"), [(False, False), (True, True)])
def test_rows_with_few_different_keys_keep_their_order(descending, nulls_last):
    values = VALUES[0].sample(ROWS, with_replacement=True, seed=1).alias("a")
    rows = values.to_frame().with_row_index()
    expected = rows.sort("a", descending=descending, nulls_last=nulls_last, maintain_order=True)
    assert stable_order([Key(values, descending, nulls_last)]).equals(expected["index"])


@pytest.mark.parametrize("present", [[3, -2, 0], [3, 3, 1], [1, None], [2**31 - 1, 2**31 - 2], [-(2**31), 5]])
def test_many_rows_find_the_same_matches_as_a_few(present):
    few = pl.Series("key", [None, -(2**31), -3, -2, 0, 1, 3, 4, 2**31 - 1], pl.Int32).to_frame()
    inner, copies = pl.Series("key", present, pl.Int32).to_frame(), ROWS // 8
    expected = candidate_pairs(few, inner, newest_first=True).rows()
    found = candidate_pairs(pl.concat([few] * copies), inner, newest_first=True).rows()
    assert found == [(row + n * few.height, match) for n in range(copies) for row, match in expected]


@pytest.mark.parametrize("count", [3, 17, 200, 100_000])
def test_a_long_run_of_doubles_is_added_from_first_to_last(count):
    draw = random.Random(count)
    values = [draw.uniform(-1, 1) * 10 ** draw.randint(0, 9) for _ in range(count)]
    _, [totals] = reduce_groups(
        pl.DataFrame({"key": [0] * count + [1]}), [Reduce("sum", pl.Series([*values, -0.0]))]
    )
    assert list(map(repr, totals)) == [repr(reduce(add, values)), "0.0"]


def test_the_remainder_of_doubles_is_exact():
    draw = random.Random(1)
    pairs = [(draw.uniform(-1, 1) * 10 ** draw.randint(-5, 12), draw.uniform(-9, 9)) for _ in range(5000)]
    pairs += [(n * step, step) for n in range(-500, 500) for step in (0.1, 0.3, 7.5)] + [(-0.0, 2.0)]
    found = numbers.double_remainder(*map(pl.Series, zip(*pairs, strict=True)))
    assert list(map(repr, found)) == [repr(math.fmod(x, y)) for x, y in pairs]


@pytest.mark.parametrize(
    "odd", ['"a,b",,""', '" a ", b ,"é"', '"a\\"b",c,d', '"a""b",c,d', 'a"b,c,d', "a,b", ",,"]
)
def test_many_csv_lines_are_cut_as_a_few_are(odd):
    lines, dialect = pl.Series(['1,"two",3', odd] * 3000), Dialect({})
    many, few = (dialect.fields(some, [0, 1, 2]) for some in (lines, lines.head(2)))
    assert many.rows() == few.rows() * 3000


def test_doubles_in_many_groups_are_added_in_order(spark):
    rows = spark.range(0, 40_000, 1, 1).selectExpr(
        "id % 6000 AS k", "if(id % 6000 = 5, NULL, id * 0.1D) AS x"
    )
    expected = {k: reduce(add, (n * 0.1 for n in range(k, 40_000, 6000))) for k in range(6000)}
    assert dict(rows.groupBy("k").sum("x").collect()) == expected | {5: None}


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("range(0, 4_000_000, 1, 8).selectExpr('explode(array(id, id))').count()", "rows"),
        ("range(600_000).selectExpr('max(size(sequence(0, 20 + id % 2)))').first()", "rows"),
        ("range(0, 4_000_000, 1, 8).selectExpr('id', '-id', 'id + 1', 'id + 2').localCheckpoint()", "bytes"),
    ],
)
def test_limits_count_all_slices_and_waves_together(simulate, source, limit):
    run = simulate(f"spark.{source}", limits=Limits(rows=6_000_000, bytes=100_000_000))
    assert f"{limit}=" in run.steps[-1].error.message + run.steps[-1].error.hint


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_split_file_gives_each_line_once(spark, tmp_path, ending):
    lines = ["a" * n for n in (5, 200_000, 49_990, 1, 65_535, 65_536, 7)]
    (tmp_path / "long.txt").write_text(ending.join(lines), newline="")
    spark.conf.set("spark.sql.files.maxPartitionBytes", 50_000)
    assert [row.value for row in spark.read.text(str(tmp_path / "long.txt")).collect()] == lines


SCRIPT = """
from pyspark.sql import functions as F

spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)
spark.conf.set("spark.sql.shuffle.partitions", 5)
rows = spark.range(0, 3000, 1, 6).selectExpr(
    "id", "nullif(id * 7919 % 13, 4) AS k", "'u' || nullif(id * 31 % 700, 9) AS s", "nullif(id, 7) / 7 AS x"
)
print(rows.groupBy("k").agg(F.sum("x"), F.avg("x"), F.count("x"), F.min("s"), F.max("x")).collect())
print(rows.groupBy("k").agg(F.sum("x"), F.count("x"), F.max("x")).collect(), rows.agg(F.sum("x")).collect())
print(rows.select("k", "s").distinct().collect())
print(rows.orderBy(F.desc("k"), "s").collect(), rows.orderBy("s", F.desc("k")).limit(25).collect())
for how in ("inner", "left", "full", "left_anti"):
    print(rows.join(rows.where("id % 3 = 0").selectExpr("s", "id AS other"), "s", how).collect())
print(rows.groupBy("k").agg(F.avg("id"), F.sum(F.col("id") * 10**9), F.first("s")).collect())
print(rows.groupBy("k").agg(F.avg(F.col("id") * 10**15), F.sum(F.col("x").cast("decimal(20,3)"))).collect())
print(rows.groupBy("id").sum("x").collect(), rows.where("id < 0").agg(F.sum("x"), F.count("k")).collect())
print(rows.repartition(4, "k").orderBy("k").limit(3).union(rows.orderBy(F.desc("x")).limit(2)).collect())
for how in ("inner", "left", "left_semi"):
    lookup = F.broadcast(spark.range(2, 9).selectExpr("id AS k", "id * 2 AS v"))
    print(rows.join(lookup, "k", how).groupBy("k").agg(F.sum("x"), F.count("*")).collect())
print(rows.selectExpr("id * 0.0D", "id * -0.0D", "k + 1", "k + 1", "rand(3)", "rand(3)").collect())
print(rows.where("rand(2) < 0.5").count(), rows.where("k > 3").count(), rows.count())
print(rows.cache().groupBy("s").count().collect())
print(rows.selectExpr("CASE WHEN k > 0 THEN 10 / k END", "rand(1) + id").collect())
rows.selectExpr("10 / (id - 2500)").collect()
"""


def test_batches_waves_and_packed_keys_change_no_row_and_no_count(simulate, monkeypatch):
    def facts():
        steps = simulate(SCRIPT).steps
        stages = [stage for step in steps[:-1] for job in step.jobs for stage in job.stages]
        tasks = [
            (t.partition, t.shuffle_read_records, t.shuffle_write_records) for s in stages for t in s.tasks
        ]
        return [step.stdout for step in steps], tasks, steps[-1].error.condition

    plain = facts()
    assert plain[-1] == "DIVIDE_BY_ZERO"
    for name, module in list(sys.modules.items()):
        for threshold, rows in {
            "WORTH_PACKING": 20,
            "SLICE_ROWS": 200,
            "_WAVE_ROWS": 1000,
            "PROBED_ROWS": 100,
        }.items():
            if name.startswith("simulator.") and threshold in vars(module):
                monkeypatch.setattr(module, threshold, rows)
    assert facts() == plain


def test_many_rows_keep_the_sign_of_a_zero(spark):
    rows = spark.range(200).selectExpr("expm1((1 - id % 2 * 2) * 0.0D)").collect()
    assert [repr(value) for (value,) in rows] == ["0.0", "-0.0"] * 100
