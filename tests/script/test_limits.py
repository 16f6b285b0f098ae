"""Work that would exhaust the machine is refused before it starts, by the name of a limit."""

import pytest

from simulator.trace import outcome

SMALL = {"bytes": 1_000_000, "collected_rows": 1000, "plan_nodes": 500}
DOUBLED = "x = {}\nfor _ in range(40): x = {}\n"


@pytest.mark.parametrize(
    ("source", "limit", "limits"),
    [
        ("spark.range(10**12).collect()", "rows", {}),
        ("spark.range(10).repartition(10**8).count()", "partitions", {}),
        ("spark.range(10**5).crossJoin(spark.range(10**5)).collect()", "rows", {}),
        ("x = spark.range(10**5).selectExpr('id % 1 k')\nx.join(x.alias('y'), 'k').collect()", "rows", {}),
        ("spark.sql('select explode(sequence(1, 1000000000))').count()", "rows", {}),
        ("spark.range(1000).selectExpr('lpad(id, 1000000000, 0)').collect()", "bytes", {}),
        ("spark.range(100).selectExpr('repeat(0, int(id + 100000))').collect()", "bytes", SMALL),
        (DOUBLED.format("spark.range(2)", "x.union(x)") + "x.count()", "plan_nodes", SMALL),
        (
            DOUBLED.format("F.col('id')", "x + x") + "spark.range(1).select(x).collect()",
            "expression_nodes",
            {},
        ),
        ("spark.createDataFrame(((i,) for i in range(10**12)), 'a long')", "collected_rows", SMALL),
        ("while True: print('again')", "printed_bytes", {"printed_bytes": 1000}),
        ("spark.range(1001).collect()", "collected_rows", SMALL),
        ("spark.table('main.sales.orders').collect()", "file_bytes", {"file_bytes": 10}),
    ],
)
@pytest.mark.parametrize("mode", ["classic", "serverless"])
def test_the_refusal_names_the_limit_and_how_to_raise_it(simulate, source, limit, limits, mode):
    [error] = outcome.own_errors(
        simulate(f"import pyspark.sql.functions as F\n{source}", mode, limits=limits)
    )
    assert error.condition == "NOT_SIMULATED"
    assert f"`{limit}`" in error.message
    assert f"--limit {limit}=" in error.hint


def test_a_few_rows_of_a_huge_range_are_within_the_limits(simulate):
    assert simulate("print(spark.range(10**12).first().id)").steps[-1].stdout == "0\n"


def test_a_script_cannot_catch_a_refusal_by_accident(simulate):
    run = simulate("try: spark.range(10**12).collect()\nexcept Exception: print('Spark failed')")
    assert [error.condition for error in outcome.own_errors(run)] == ["NOT_SIMULATED"]
