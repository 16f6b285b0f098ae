"""Long columns take quicker ways than short ones, to the same digits."""

import pytest

from simulator.functions import statistics

NUMBERS = "SELECT id, (id - 150) * power(10, id % 30 - 12) / 8 AS x FROM range(0, 300, 1, 1)"


def test_many_doubles_print_as_a_few_do(spark):
    numbers = spark.sql(NUMBERS).selectExpr("id", "string(x)", "string(float(x))")
    few = [
        row
        for start in range(0, 300, 50)
        for row in numbers.where(f"id - {start} BETWEEN 0 AND 49").collect()
    ]
    assert numbers.collect() == few


def test_negative_zero_keeps_its_sign_among_many_zeros(spark):
    zeros = spark.sql("SELECT (1 - id % 2 * 2) * 0.0D AS x FROM range(0, 200, 1, 1)")
    rows = zeros.selectExpr("format_number(x, 1)", "format_string('%.0e', x)").collect()
    assert rows == [("0.0", "0e+00"), ("-0.0", "-0e+00")] * 100


@pytest.mark.parametrize("aggregate", ["stddev(x)", "kurtosis(x)", "corr(x, id)"])
def test_groups_taken_side_by_side_give_the_digits_of_each_alone(spark, monkeypatch, aggregate):
    rows = "SELECT id, IF(id % 7 > 0 AND id % 13 > 0, sqrt(id), NULL) AS x FROM range(0, 9000, 1, 3)"
    query = f"SELECT id % 700 AS k, {aggregate} FROM ({rows}) GROUP BY k ORDER BY k"
    side_by_side = spark.sql(query).collect()
    monkeypatch.setattr(statistics, "_ROWS_PER_STEP", 10**9)
    assert spark.sql(query).collect() == side_by_side
