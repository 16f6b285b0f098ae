"""What the recorded tables cannot show: which rows may fail, large inputs, and refusals."""

import polars as pl
import pytest

from simulator.errors import ArithmeticException, NotSimulated
from simulator.functions import statistics
from simulator.functions.evaluate import evaluate, matching
from simulator.functions.literals import literal
from simulator.functions.resolve import resolve_call
from simulator.plan.expressions import Attribute, Settings
from simulator.plan.rows import PARTITION
from simulator.plan.types import LONG

N = Attribute.new("n", LONG)
ROWS = pl.DataFrame({PARTITION: pl.Series([0, 1, 0, 1, 0], dtype=pl.UInt32), N.key: [1, 2, -4, 5, 0]})
INVERSE = resolve_call("/", [literal(1), N], Settings())


def test_a_row_past_the_limit_of_its_partition_does_not_fail():
    assert evaluate(ROWS, [INVERSE], limit=2)[0].to_list()[:4] == [1, 0.5, -0.25, 0.2]
    with pytest.raises(ArithmeticException, match="DIVIDE_BY_ZERO"):
        evaluate(ROWS, [INVERSE], limit=3)


def test_a_filter_reads_on_until_it_has_enough_matches():
    positive = resolve_call(">", [INVERSE, literal(0)], Settings())
    assert matching(ROWS, positive, limit=1).to_list() == [True, True, False, True, False]
    with pytest.raises(ArithmeticException, match="DIVIDE_BY_ZERO"):
        matching(ROWS, positive, limit=2)


def test_a_branch_draws_random_numbers_only_for_the_rows_that_take_it(spark):
    draws = [row[0] for row in spark.sql("SELECT rand(7) FROM range(0, 3, 1, 1)").collect()]
    rows = spark.sql("SELECT CASE WHEN id % 2 = 1 THEN rand(7) END FROM range(0, 6, 1, 1)").collect()
    assert [row[0] for row in rows] == [None, draws[0], None, draws[1], None, draws[2]]


def test_statistics_of_large_inputs_agree_with_those_taken_row_by_row(spark, monkeypatch):
    query = "SELECT stddev(id), skewness(id * id), kurtosis(id), corr(id, nullif(id % 7, 3)) FROM range(99)"
    row_by_row = spark.sql(query).first()
    monkeypatch.setattr(statistics, "_ROW_BY_ROW", 0)
    assert tuple(spark.sql(query).first()) == pytest.approx(tuple(row_by_row))


@pytest.mark.parametrize(
    ("expression", "named"),
    [
        ("cast('today' AS date)", "today"),
        ("string(timestamp(id + 9e12))", "years"),
        ("timestamp(id + 1700000000000)", "years"),
        ("approx_count_distinct(id, 0.1)", "rsd"),
        ("percentile(id, 0.5, 1000000000)", "rows"),
    ],
)
def test_what_is_not_simulated_is_refused_by_name(spark, expression, named):
    with pytest.raises(NotSimulated, match=named):
        spark.sql(f"SELECT {expression} FROM range(450)").collect()


def test_nested_values_are_collected_with_their_nulls(spark):
    nested = "IF(id = 0, NULL, map(array(id), array(named_struct('a', id, 'b', array()), NULL)))"
    absent, present = (row[0] for row in spark.sql(f"SELECT {nested} FROM range(2)").collect())
    assert (absent, present) == (None, {(1,): [(1, []), None]})
    assert present[1,][0].asDict() == {"a": 1, "b": []}
