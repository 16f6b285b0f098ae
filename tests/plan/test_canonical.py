"""Which constants count as the same. The expectations are Apache Spark's answers."""

import pytest

from simulator.api import functions as F


def second_reads_cache_of_first(spark, first, second):
    one = spark.range(1, 2).selectExpr("CAST(id AS DOUBLE) AS x")
    one.select(first).cache()
    return bool(one.select(second).storageLevel.useMemory)


@pytest.mark.parametrize(
    ("build", "first", "second", "found"),
    [
        (lambda n: F.col("x") * n, 0.0, -0.0, False),
        (lambda n: F.col("x") * n, float("nan"), float("nan"), True),
        (lambda n: n - F.col("x"), 0.0, -0.0, True),
        (F.lit, 0.0, -0.0, True),
    ],
)
def test_cache_lookup_compares_doubles_as_spark_does(spark, build, first, second, found):
    assert second_reads_cache_of_first(spark, build(first), build(second)) == found


def test_aggregates_that_differ_in_the_sign_of_zero_are_both_computed(spark):
    row = spark.range(1, 2).agg(F.max(F.col("id") * 0.0), F.max(F.col("id") * -0.0)).first()
    assert list(map(str, row)) == ["0.0", "-0.0"]


def test_in_keeps_both_zeros(spark, capsys):
    spark.range(2).filter(F.col("id").cast("double").isin(0.0, -0.0)).explain()
    assert "IN (0.0,-0.0)" in capsys.readouterr().out
