"""Materialized views, streaming tables and temporary tables: their refreshes and their trace."""

from datetime import UTC, timedelta

import pytest

from simulator.cluster.clock import START
from simulator.errors import AnalysisException
from simulator.pipelines.schedules import Cron
from simulator.trace.events import StoreCreated, StoreDropped, StoreRead

SETUP = """spark.sql("CREATE TABLE eggs AS SELECT * FROM VALUES ('hen', 2), ('duck', 1) t(bird, n)")
rows = lambda name: print(sorted(map(tuple, spark.table(name).collect())))
"""


@pytest.fixture
def run(simulate):
    def run(*lines):
        source = SETUP + "\n".join(
            f"spark.sql({line!r})" if line.split()[0].isupper() else line for line in lines
        )
        return simulate(source, "serverless", keep_going=True)

    return run


def printed(run):
    """Each line of output, and each error's condition in its place."""
    return [
        line
        for s in run.steps
        for line in [*s.stdout.splitlines(), *([s.error.condition] if s.error else [])]
    ]


def events(run, kind):
    return [event for step in run.steps for event in step.events if isinstance(event, kind)]


def test_a_view_is_a_store_that_goes_stale_and_refreshes_only_if_needed(run):
    result = run(
        "CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM eggs",
        "REFRESH MATERIALIZED VIEW total",
        "INSERT INTO eggs VALUES ('hen', 4)",
        "rows('total')",
        "REFRESH MATERIALIZED VIEW total",
        "rows('total')",
        "DROP MATERIALIZED VIEW total",
    )
    assert printed(result) == ["[(3,)]", "[(7,)]"]
    assert [bool(step.jobs) for step in result.steps if step.action == "REFRESH"] == [False, True]
    assert [event.stale for event in events(result, StoreRead)] == [True, False]
    assert [(e.kind, e.name, e.rows) for e in result.steps[-2].storage] == [
        ("materialized view", "main.default.total", 1)
    ]
    assert [e.rdd for e in events(result, StoreDropped)] == [e.rdd for e in events(result, StoreCreated)]
    assert result.steps[-1].storage == []


def test_a_streaming_table_reads_only_new_rows_and_stops_at_a_changed_one(run):
    result = run(
        "CREATE STREAMING TABLE log AS SELECT n FROM STREAM(eggs)",
        "INSERT INTO eggs VALUES ('hen', 4)",
        "REFRESH STREAMING TABLE log",
        "UPDATE eggs SET n = 0 WHERE n = 1",
        "REFRESH STREAMING TABLE log",
        "CREATE OR REFRESH STREAMING TABLE log AS SELECT n FROM STREAM eggs WITH (skipChangeCommits)",
        "rows('log')",
    )
    assert printed(result) == ["DELTA_SOURCE_TABLE_IGNORE_CHANGES", "[(1,), (2,), (4,)]"]
    refresh = next(step for step in result.steps if step.action == "REFRESH")
    assert sum(task.source_rows for job in refresh.jobs for stage in job.stages for task in stage.tasks) == 1


def test_schedules_follow_the_clock_through_a_chain(run):
    result = run(
        "CREATE MATERIALIZED VIEW total SCHEDULE EVERY 2 HOURS AS SELECT sum(n) AS n FROM eggs",
        "CREATE MATERIALIZED VIEW twice TRIGGER ON UPDATE AS SELECT n * 2 AS n FROM total",
        "CREATE MATERIALIZED VIEW today SCHEDULE EVERY 1 HOUR AS SELECT year(current_date()) AS y",
        "INSERT INTO eggs VALUES ('hen', 4)",
        "lab.advance(hours=1); rows('twice')",
        "lab.advance(hours=1); rows('twice')",
        "lab.advance(days=3650); rows('today')",
    )
    assert printed(result) == ["[(6,)]", "[(14,)]", "[(2036,)]"]


def test_replace_where_keeps_the_rows_outside_its_range_until_a_full_refresh(run):
    define = (
        "CREATE OR REFRESH STREAMING TABLE laid FLOW REPLACE WHERE n >= {} BY NAME SELECT bird, n FROM eggs"
    )
    result = run(
        define.format(0),
        "UPDATE eggs SET n = n + 10",
        define.format(2),
        "rows('laid')",
        "REFRESH STREAMING TABLE laid FULL",
        "rows('laid')",
    )
    assert printed(result) == ["[('duck', 1), ('duck', 11), ('hen', 12)]", "[('duck', 11), ('hen', 12)]"]


def test_decorators_take_a_schema_and_settings_and_may_start_from_nothing(run):
    result = run(
        "CREATE TABLE ticks (at TIMESTAMP)",
        "from pyspark import pipelines as dp",
        "hours = lambda: spark.readStream.table('ticks').selectExpr('hour(at) AS h')",
        "tokyo = {'spark.sql.session.timeZone': 'Asia/Tokyo'}",
        "define = lambda: dp.table(name='hours', schema='h STRING', spark_conf=tokyo)(hours)",
        "define(); rows('hours')",
        "INSERT INTO ticks VALUES (TIMESTAMP '2026-01-01 01:00:00Z')",
        "define(); rows('hours')",
    )
    assert printed(result) == ["[]", "[('10',)]"]


def test_misuse(run):
    result = run(
        "CREATE MATERIALIZED VIEW birds (name) AS SELECT bird FROM eggs",
        "CREATE TEMP VIEW passing AS SELECT 1 AS n",
        "CREATE MATERIALIZED VIEW birds AS SELECT 1 AS n",
        "CREATE MATERIALIZED VIEW a AS SELECT * FROM passing",
        "CREATE MATERIALIZED VIEW a AS SELECT * FROM STREAM eggs",
        "CREATE STREAMING TABLE a AS SELECT * FROM eggs",
        "DELETE FROM birds",
        "ALTER TABLE birds ADD COLUMN n INT",
        "CREATE OR REPLACE MATERIALIZED VIEW birds AS SELECT 1 / (n - 1) AS n FROM eggs",
        "rows('birds')",
    )
    assert [line.split(".")[0] for line in printed(result)] == [
        "TABLE_OR_VIEW_ALREADY_EXISTS",
        "INVALID_TEMP_OBJ_REFERENCE",
        "INVALID_FLOW_QUERY_TYPE",
        "INVALID_FLOW_QUERY_TYPE",
        "EXPECT_TABLE_NOT_VIEW",
        "MATERIALIZED_VIEW_OPERATION_NOT_ALLOWED",
        "DIVIDE_BY_ZERO",
        "[('duck',), ('hen',)]",
    ]


def test_a_temporary_table_takes_changes_and_lasts_seven_days(run):
    result = run(
        "CREATE TEMP TABLE hens AS SELECT n FROM eggs WHERE bird = 'hen'",
        "INSERT INTO hens VALUES (5)",
        "UPDATE hens SET n = n + 1",
        "lab.advance(days=6); rows('hens')",
        "lab.advance(days=2); rows('hens')",
    )
    assert printed(result) == ["[(3,), (6,)]", "TABLE_OR_VIEW_NOT_FOUND"]
    assert [event.cause for event in events(result, StoreDropped)] == ["expired"]


@pytest.mark.parametrize(
    ("cron", "wait"),
    [  # The clock starts on Sunday 1 November 2026 at 09:00.
        ("0 30 4 * * ?", timedelta(hours=19, minutes=30)),
        ("0 0/20 * ? * MON-FRI", timedelta(hours=15)),
        ("0 0 9 1 JAN,DEC ?", timedelta(days=30)),
        ("0 0 0 30 2 ?", None),
    ],
)
def test_cron(cron, wait):
    assert START.isoweekday() == 7
    assert Cron.of(cron, UTC).next_after(0, 0) == (wait and wait.total_seconds() * 1000)


@pytest.mark.parametrize("cron", ["30 4 * * *", "0 60 * * * ?", "0 0 0 * * *", "0 0/0 * * * ?"])
def test_bad_cron(cron):
    with pytest.raises(AnalysisException, match="INVALID_SCHEDULE"):
        Cron.of(cron, UTC)
