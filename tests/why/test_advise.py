import json
import textwrap
from pathlib import Path

import pytest

REUSED = """
    totals = (
        spark.range(0, 1000, 1, 4)
        .selectExpr("id % 10 AS `clé`")
        .groupBy("clé").count()  # By key.
    )
    totals.count()
    totals.orderBy("clé").show()
    totals.where("count > 5").count()
"""


@pytest.fixture
def advise(cli):
    def advise(source, *arguments):
        Path("job.py").write_text(textwrap.dedent(source).removeprefix("\n"), encoding="utf-8")
        status, out, err = cli("advise", "job.py", "--json", *arguments)
        assert (status, err) == (0, "")
        return json.loads(out)

    return advise


def pasted(suggestion):
    lines = Path("job.py").read_text("utf-8").split("\n")
    start = suggestion["line"] - 1
    end = start if suggestion["edit"] == "insert before" else suggestion["last_line"]
    return "\n".join([*lines[:start], suggestion["paste"], *lines[end:]])


def outcomes(suggestion):
    return [trial["outcome"] for trial in suggestion["trials"]]


def test_the_pasted_line_saves_what_was_promised(advise):
    checkpoint, best = advise(REUSED)["suggestions"]
    assert checkpoint["trials"][0]["saved_rows"] >= best["trials"][0]["saved_rows"]
    assert "far more tasks" in best["trials"][0]["note"]
    assert (best["title"], best["line"]) == ("Cache `totals`", 4)
    assert best["paste"] == '    .groupBy("clé").count().cache()  # By key.'
    assert [trial["work"]["source_rows"] for trial in best["trials"]] == [1000, 1000]
    assert all(trial["saved_rows"] > 1000 for trial in best["trials"])
    after = advise(pasted(best))
    assert [trial["work"] for trial in after["baseline"]] == [trial["work"] for trial in best["trials"]]
    assert [(each["kind"], each["trials"][0]["saved_rows"] < 0) for each in after["suggestions"]] == [
        ("remove", True)
    ]


@pytest.mark.parametrize(
    "source",
    [
        "rows = spark.range(100).cache()\nrows.count()",
        "rows = spark.range(100)\nrows.persist()\nrows.count()\nrows.unpersist()",
        "rows = (spark.range(100)\n    .localCheckpoint(\n        eager=True))\nrows.count()",
    ],
)
def test_a_store_that_does_not_pay_is_removed(advise, source):
    (only,) = advise(source)["suggestions"]
    assert (only["kind"], [trial["saved_rows"] for trial in only["trials"]]) == ("remove", [100, 100])
    assert advise(pasted(only))["suggestions"] == []


def test_it_says_when_a_change_alters_the_results(advise):
    advice = advise("""
        spark.range(10).write.saveAsTable("t")
        seen = spark.table("t").distinct().localCheckpoint()
        spark.range(10, 15).write.mode("append").saveAsTable("t")
        seen.collect()
    """)
    (only,) = advice["suggestions"]
    assert outcomes(only) == ["changes results", "changes results"]
    assert "15 rows" in only["trials"][0]["note"]


def test_a_script_that_is_random_anyway_is_not_said_to_change(advise):
    source = (
        "import os\nrows = spark.range(9).selectExpr(f\"'{os.urandom(8).hex()}'\").cache()\nrows.collect()"
    )
    assert outcomes(advise(source, "--mode", "classic")["suggestions"][0]) == ["cannot tell"]


def test_it_says_when_a_change_fails_on_serverless(advise):
    cache, checkpoint = advise("""
        rows = spark.range(100).selectExpr("id % 5 AS k").groupBy("k").sum()
        rows.count(), rows.count(), rows.count()
    """)["suggestions"][::-1]
    assert (checkpoint["kind"], outcomes(checkpoint)) == (
        "local checkpoint",
        ["same results", "same results"],
    )
    assert (cache["kind"], outcomes(cache)) == ("cache", ["same results", "fails"])


def test_a_plan_that_a_function_builds_twice_is_stored_there(advise):
    advice = advise("""
        def totals():
            return spark.range(500).groupBy("id").agg({"id": "max"}).toDF("a", "b").groupBy("a").count()
        totals().count()
        totals().count()
    """)
    cache = next(each for each in advice["suggestions"] if each["kind"] == "cache")
    assert cache["paste"].endswith('.groupBy("a").count().cache()')
    # Only classic finds a cache by its plan.
    assert [trial["work"]["source_rows"] for trial in cache["trials"]] == [500, 1000]


def test_a_view_from_sql_is_cached_by_name(advise):
    advice = advise("""
        spark.sql("CREATE TEMP VIEW v AS SELECT DISTINCT id % 5 AS k FROM range(500)")
        spark.sql("SELECT max(k) FROM v").show()
        spark.sql("SELECT min(k) FROM v").show()
    """)
    (only,) = advice["suggestions"]
    assert (only["paste"], outcomes(only)) == ("spark.catalog.cacheTable('v')", ["same results", "fails"])
    assert only["trials"][0]["saved_rows"] > 0


def test_a_plan_that_explodes_without_its_checkpoint_is_cut_short(advise):
    source = "rows = spark.range(4)\nfor _ in range(20):\n    rows = rows.union(rows).distinct().localCheckpoint()\nrows.count()"  # noqa: E501
    removal = next(
        each for each in advise(source, "--mode", "classic")["suggestions"] if each["kind"] == "remove"
    )
    assert outcomes(removal) == ["cannot tell"]
    assert "plan" in removal["trials"][0]["note"]


def test_the_report_gives_the_line_to_paste(cli):
    Path("job.py").write_text(textwrap.dedent(REUSED), encoding="utf-8")
    status, out, _ = cli("advise", "job.py")
    assert status == 0
    assert (
        '2. Cache `totals`\n   Replace line 5 with:\n         .groupBy("clé").count().cache()  # By key.\n'
        in out
    )


@pytest.mark.parametrize(
    ("source", "arguments", "status", "words"),
    [
        ("1 / 0", [], 1, "ZeroDivisionError"),
        ("spark.range(3).count()", [], 0, "No DataFrame is computed twice"),
        ("spark.range(3).count()", ["--allow-side-effects"], 2, "many times"),
    ],
)
def test_exit_status(cli, source, arguments, status, words):
    Path("job.py").write_text(source)
    answer = cli("advise", "job.py", *arguments)
    assert answer[0] == status
    assert words in answer[1] + answer[2]
