"""Plans that loops make: very deep, very wide, or doubling in each round."""

import pytest

MODES = ["classic", "serverless"]


def printed(run):
    assert [step.error for step in run.steps if step.error] == []
    return "".join(step.stdout for step in run.steps).split()


@pytest.mark.parametrize("mode", MODES)
def test_a_deep_chain_is_analyzed(simulate, mode):
    script = """
        base = df = spark.range(1).selectExpr("id", "id AS n")
        for _ in range(2000):
            df = df.withColumn("n", df.n + base.id)
        print(*df.columns)
    """
    assert printed(simulate(script, mode)) == ["id", "n"]


@pytest.mark.parametrize("fixture", ["spark", "serverless"])
@pytest.mark.parametrize(
    "double",
    [
        lambda df: df.union(df.filter("id > 0")),
        lambda df: df.join(df.groupBy("id").count(), "id").drop("count"),
    ],
)
def test_a_doubling_plan_shares_its_halves(request, fixture, double):
    df = request.getfixturevalue(fixture).range(3)
    for _ in range(12):
        df = double(df).filter("id < 9")
    assert len(list(df._dataset.analyzed().walk())) < 1000
