"""`cachelab verify`: what it refuses before Spark starts and, with Java, what it finds."""

import json
import shutil
from pathlib import Path

import pytest

from simulator.real import record, verify
from simulator.trace.model import Run, Step

RECORDINGS = Path(__file__).parents[1] / "recordings"


@pytest.fixture
def refusal(cli, monkeypatch):
    monkeypatch.setattr(verify, "require_spark", lambda: None)
    monkeypatch.setattr(verify, "run_on_spark", lambda orders: pytest.fail("Spark was started"))

    def refusal(source, *options):
        Path("job.py").write_text(source)
        status, out, err = cli("verify", "job.py", *options)
        assert (status, out) == (2, "")
        return err

    return refusal


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("lab.kill_executor(0)", "uses `lab`"),
        ("dbutils.fs.ls('/')", "uses `dbutils`"),
        ("spark.table('main.sales.orders').count()", "the catalog `main`"),
        ("spark.sql('SELECT * FROM samples.wanderbricks.bookings')", "the catalog `samples`"),
        ("spark.range(1).write.format('delta').saveAsTable('t')", "uses Delta"),
        ("spark.sql('CREATE TABLE t (a INT) USING DELTA')", "uses Delta"),
    ],
)
def test_what_apache_spark_lacks_is_refused_even_with_permission(refusal, source, reason):
    assert reason in refusal(source, "--allow-side-effects")


@pytest.mark.parametrize(
    ("source", "risk"),
    [
        ("spark.range(1).write.mode('overwrite').parquet('out')", "/out"),
        ("spark.range(1).write.csv('s3a://bucket/daily')", "s3a://bucket/daily"),
        ("spark.range(1).write.option('path', 'ext').saveAsTable('t')", "/ext"),
        ("sc.setCheckpointDir('marks')\nspark.range(1).checkpoint()", "/marks"),
        ("sc.parallelize([1]).saveAsTextFile('lines')", "/lines"),
        ("open('note.txt', 'w').close()", "/note.txt"),
        ("import os\ntry: os.remove('job.py')\nexcept OSError: pass", "line 2 was held back"),
        ("import pyspark.ml\nspark.range(1).write.parquet('out')", "failed at line 1"),
    ],
)
def test_it_asks_before_anything_real_changes(refusal, source, risk):
    message = refusal(source)
    assert risk in message
    assert "--allow-side-effects" in message
    assert [path.name for path in Path().iterdir()] == ["job.py"]


def test_it_asks_before_it_uses_a_named_master(refusal):
    assert "would run on local[1]" in refusal("spark.range(1).count()", "--master", "local[1]")


def test_without_java(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    monkeypatch.setattr("simulator.real.apache_spark.find_spec", lambda name: True)
    status, _, err = cli("verify", "count-then-groupby")
    assert status == 2
    assert "Java 17 or later" in err


def test_verdict_gives_the_first_difference_and_forgives_rounding():
    def run(*printed):
        return Run("classic", [Step(line, text) for line, text in enumerate(printed, 1)])

    verdict = verify.verdict_of(run("0.30000000000000004\n", "2\n", "3\n"), run("0.3\n", "5\n", "6\n"))
    assert (verdict.outcome, verdict.exit_status) == ("differs from Spark", 1)
    assert [(item.line, item.rows) for item in verdict.items] == [(2, ["Spark:    5", "cachelab: 2"])]


@pytest.mark.java
def test_lesson_agrees_with_spark(cli):
    status, out, err = cli("verify", "count-then-groupby")
    assert status == 0, out + err
    assert "storage  agrees" in out
    assert list(Path().iterdir()) == []


@pytest.mark.java
def test_job_with_its_own_session_module_and_arguments(cli):
    Path("rates.py").write_text("def doubled(n): return n * 2")
    Path("job.py").write_text(
        "import sys, tempfile, pyspark, rates\n"
        "from pyspark.sql import SparkSession\n"
        "spark = SparkSession.builder.appName('job').getOrCreate()\n"
        "print(spark.sparkContext.parallelize([1, 2]).map(rates.doubled).collect(), sys.argv[1:])\n"
        "out = tempfile.mkdtemp() + '/out'\n"
        "spark.range(3).write.parquet(out)\n"
        "spark.range(3).write.saveAsTable('kept')\n"
        "print(out)\n"
        "print(type(spark).__module__)\n"
        "spark.stop()\n"
    )
    status, out, err = cli("verify", "job.py", "--json", "--", "today")
    assert status == 1, err
    trace = json.loads(out)
    assert trace["runs"][1]["steps"][3]["stdout"] == "[2, 4] ['today']\n"
    assert [item["line"] for item in trace["verdict"]["items"]] == [9]


@pytest.mark.java
def test_recording_comes_out_as_it_is_kept(tmp_path):
    kept = RECORDINGS / "classic" / "cache_count_then_groupby.py"
    script = Path(shutil.copy(kept, tmp_path))
    assert record.record(script, runs=2) == []
    fresh, old = (json.loads(path.with_suffix(".json").read_text()) for path in (script, kept))
    assert fresh | {"spark": ""} == old | {"spark": ""}
