"""Each finding fires on the line marked `# here`, and the scripts beside it get no finding at all."""

# ruff: noqa: E501

import re
from pathlib import Path

import pytest

from simulator.trace.findings import FINDERS

NO_AQE = {"conf": {"spark.sql.adaptive.enabled": "false", "spark.sql.shuffle.partitions": "3"}}
DEFAULT_PARTITIONS = {"conf": {"spark.sql.adaptive.enabled": "false"}}
TIGHT = {"executors": 1, "storage_memory": 20_000, **NO_AQE}
SERVERLESS = {"mode": "serverless"}
TABLE = "rows.selectExpr('*', 'id a', 'id b', 'id c', 'id d').write.saveAsTable('t')\n"
MEMORY = "persist(StorageLevel.MEMORY_ONLY)"
ROUND = "rows = rows.union(rows).distinct()"

FIRES = [
    ("repeated-work", {}, "t = rows.groupBy('key').count()  # here\nt.show()\nt.count()", "on lines 3 and 4, repeating its aggregation. That read 2,000 source rows, where 1,000 would do"),
    ("repeated-work", SERVERLESS, "t = rows.groupBy('key').count()  # here\nt.show()\nt.count()", "`t = t.cache()`"),
    ("repeated-work", {}, "t = rows.where('key > 1')  # here\nfor _ in range(3): t.count()", "`t` is computed 3 times"),
    ("repeated-work", {}, "t = rows.distinct().cache()  # here\nt.count()\nt.count()\nt.unpersist()\nt.count()", "Keep it until after line 6"),
    ("repeated-work", {}, "spark.sql('CREATE TEMP VIEW v AS SELECT DISTINCT id FROM range(50)')\nspark.sql('SELECT max(id) FROM v').show()  # here\nspark.sql('SELECT min(id) FROM v').show()", "`CACHE TABLE v` before line 3"),
    ("cache-never-read", {}, "rows.cache()  # here\nrows.unpersist()\nrows.count()", "before it was released on line 3"),
    ("cache-never-read", SERVERLESS, "rows.cache()  # here", "It stored 1,000 rows"),
    ("cache-never-read", {}, "rows.localCheckpoint()  # here\nrows.count()", "returns a new DataFrame"),
    ("cache-read-once", {}, "rows.cache()  # here\nrows.count()", "only the action on line 3"),
    ("cache-read-once", SERVERLESS, "rows.cache()  # here\nrows.count()", "Storing 1,000 rows saved nothing"),
    ("cache-of-bare-read", {}, TABLE + "t = spark.table('t').cache()  # here\nt.collect()\nt.show()", "1,000 rows"),
    ("cache-of-bare-read", SERVERLESS, TABLE + "t = spark.table('t').cache()  # here\nt.collect()\nt.show()", "1,000 rows"),
    ("cache-blocks-pushdown", {}, TABLE + "t = spark.table('t').cache()  # here\nt.count()\nt.where('key = 1').collect()\nt.where('key = 2').collect()", "kept 200 in all"),
    ("cache-blocks-pushdown", SERVERLESS, TABLE + "t = spark.table('t').cache()  # here\nt.select('a').collect()\nt.groupBy('key').count().show()", "6 columns, and only 2"),
    ("cache-partly-filled", NO_AQE, "rows.cache()\nrows.take(1)  # here\nrows.count()", "`take()` stored 1 of 4 partitions"),
    ("cache-partly-filled", NO_AQE, "rows.cache()\nrows.show(1)  # here\nrows.show(2)", "The rest never was"),
    ("cache-thrashing", TIGHT, f"a = rows.withColumn('r', F.rand(1)).{MEMORY}  # here\nb = rows.withColumn('r', F.rand(2)).{MEMORY}\nfor _ in range(3): a.count(), b.count()", "evicted for the cache of `b`"),
    ("cache-thrashing", {**TIGHT, "storage_memory": 8000}, f"a = rows.withColumn('r', F.rand(1)).{MEMORY}  # here\na.count()\na.count()", "does not fit in memory"),
    ("cache-never-released", {}, "for n in range(3):\n    t = rows.where(f'key = {n}').cache()  # here\n    t.count(), t.show()", "made 3 of them, with 300 rows"),
    ("cache-never-released", {}, "rows.cache()  # here\nrows.count()\nrows.show()\nfor n in range(3): spark.range(n + 1).count()", "Unpersist it after line 4"),
    ("stale-rows", {}, "p = tempfile.mkdtemp() + '/p'\nrows.write.json(p)\nt = spark.read.json(p).cache()\nt.count()\nshutil.rmtree(p)\nt.count()  # here", "1,000 rows stored on line 5"),
    ("stale-rows", SERVERLESS, TABLE + "t = spark.table('t').distinct().cache()\nt.count()\nspark.sql('DELETE FROM t')\nt.count()  # here", "never follows its source"),
    ("stale-rows", SERVERLESS, TABLE + "spark.sql('CREATE MATERIALIZED VIEW v AS SELECT * FROM t')\nspark.sql('DELETE FROM t')\nspark.table('v').count()  # here", "REFRESH MATERIALIZED VIEW"),
    ("stale-rows", SERVERLESS, TABLE + "spark.sql('CREATE STREAMING TABLE v AS SELECT * FROM STREAM t')\nspark.sql('INSERT INTO t VALUES (1, 1, 1, 1, 1, 1)')\nspark.table('v').count()  # here", "REFRESH STREAMING TABLE"),
    ("stale-rows", SERVERLESS, TABLE + "spark.sql('CREATE TEMPORARY TABLE v AS SELECT * FROM t')\nspark.sql('DELETE FROM t')\nspark.table('v').count()  # here", "The temporary table `v`"),
    ("nondeterministic-recomputed", {}, "t = rows.withColumn('u', F.expr('uuid()'))  # here\nt.collect()\nt.write.saveAsTable('t')", "`uuid()` in `t` was computed twice, on lines 3 and 4"),
    ("nondeterministic-recomputed", SERVERLESS, "t = rows.withColumn('u', F.expr('uuid()'))  # here\nt.collect()\nt.write.saveAsTable('t')", "The column `u`"),
    ("nondeterministic-recomputed", {}, "t = rows.withColumn('at', F.current_timestamp())  # here\nt.collect()\nt.write.saveAsTable('t')", "reads the clock anew"),
    ("nondeterministic-recomputed", {}, "t = rows.repartition(3).withColumn('r', F.rand(1))  # here\nt.collect()\nt.write.saveAsTable('t')", "partition and position"),
    ("growing-plan", NO_AQE, f"for _ in range(3):\n    {ROUND}.cache()  # here\n    rows.count()", "A cache does not shorten a plan"),
    ("growing-plan", NO_AQE, "for n in range(25):\n    rows = rows.withColumn(f'c{n}', F.lit(n))  # here\nrows.count()", "added to it 25 times"),
    ("checkpoint-computed-twice", NO_AQE, "sc.setCheckpointDir(tempfile.mkdtemp())\nt = rows.checkpoint(eager=False)  # here\nt.count()", "4 tasks over 1,000 source rows"),
    ("cache-of-tiny-blocks", DEFAULT_PARTITIONS, "t = rows.groupBy('key').count().cache()  # here\nt.count()\nt.count()", "200 blocks for 10 rows"),
    ("skewed-partitions", NO_AQE, "rows.repartition(4, F.expr('if(id < 900, 0, id)')).collect()  # here", "of 1,000 rows"),
    ("empty-partitions", DEFAULT_PARTITIONS, "rows.groupBy('key').count().collect()  # here", "190 of 200 tasks"),
]  # fmt: skip

QUIET = [
    ("repeated-work", NO_AQE, "t = rows.groupBy('key').count().cache()\nt.show()\nt.count()"),
    ("repeated-work", NO_AQE, "t = rows.groupBy('key').count()\nt.collect()\nt.collect()"),
    ("repeated-work", {}, "rows.show(1)\nrows.show(2)\nrows.count()"),
    ("repeated-work", {}, TABLE + "t = spark.table('t')\nt.count()\nt.collect()\nt.groupBy('key').count().show()"),
    ("repeated-work", {}, TABLE + "t = spark.table('t').distinct()\nt.count()\nspark.sql('INSERT INTO t VALUES (1, 1, 1, 1, 1, 1)')\nt.count()"),
    ("repeated-work", {}, "t = rows.withColumn('n', F.udf(str)('id'))\nt.count()\nt.collect()"),
    ("cache-never-read", {}, "rows.cache()\n1 / 0  # fails on classic: ZeroDivisionError"),
    ("cache-never-read", {}, "rows.localCheckpoint().count()"),
    ("cache-read-once", SERVERLESS, "rows.cache()\nrows.count()\nrows.show()"),
    ("cache-read-once", {}, "rows.cache()\nrows.where('key = 1').union(rows.where('key = 2')).count()"),
    ("cache-read-once", {}, "for _ in range(2):\n    rows = rows.where('id > 5').cache()\n    rows.count()"),
    ("cache-of-bare-read", NO_AQE, TABLE + "t = spark.table('t').distinct().cache()\nt.collect()\nt.show()"),
    ("cache-blocks-pushdown", {}, TABLE + "t = spark.table('t').where('key < 2').cache()\nt.where('key = 1').collect()\nt.collect()"),
    ("cache-partly-filled", NO_AQE, "rows.cache()\nrows.show(1)\nrows.count()"),
    ("cache-thrashing", TIGHT, "a = rows.withColumn('r', F.rand(1)).cache()\nb = rows.withColumn('r', F.rand(2)).cache()\nfor _ in range(3): a.count(), b.count()"),
    ("cache-never-released", {}, "for n in range(2):\n    t = rows.where(f'key = {n}').cache()\n    t.count(), t.show()\n    t.unpersist()"),
    ("stale-rows", SERVERLESS, TABLE + "spark.sql('CREATE MATERIALIZED VIEW v AS SELECT * FROM t')\nspark.sql('DELETE FROM t')\nspark.sql('REFRESH MATERIALIZED VIEW v')\nspark.table('v').count()"),
    ("stale-rows", SERVERLESS, TABLE + "from pyspark import pipelines as dp\nfor _ in range(2):\n    spark.sql('UPDATE t SET a = a + 1')\n    dp.table(name='v', replace_where=F.col('key') > 1)(lambda: spark.table('t'))"),
    ("nondeterministic-recomputed", {}, "t = rows.withColumn('r', F.rand(1))\nt.collect()\nt.write.saveAsTable('t')"),
    ("nondeterministic-recomputed", {}, "t = rows.withColumn('u', F.expr('uuid()')).withColumn('at', F.current_timestamp())\nt.count()\nt.write.saveAsTable('t')"),
    ("nondeterministic-recomputed", NO_AQE, "t = rows.withColumn('u', F.expr('uuid()')).cache()\nt.show(1)\nt.collect()"),
    ("growing-plan", NO_AQE, f"for _ in range(6):\n    {ROUND}.localCheckpoint()\n    rows.count()"),
    ("checkpoint-computed-twice", NO_AQE, "sc.setCheckpointDir(tempfile.mkdtemp())\nrows.checkpoint().count()"),
    ("checkpoint-computed-twice", NO_AQE, "sc.setCheckpointDir(tempfile.mkdtemp())\nrows.cache().checkpoint(eager=False).count()"),
    ("cache-of-tiny-blocks", {}, "t = rows.groupBy('key').count().coalesce(1).cache()\nt.count()\nt.count()"),
    ("skewed-partitions", NO_AQE, "rows.repartition(4, 'id').collect()"),
    ("empty-partitions", {}, "rows.groupBy('key').count().collect()"),
]  # fmt: skip


@pytest.mark.parametrize(("code", "options", "source", "words"), FIRES, ids=[case[0] for case in FIRES])
def test_it_fires(explained, code, options, source, words):
    run = explained(source, **options)
    line = run.source[: run.source.index("# here")].count("\n") + 1
    found = [f"{f.title} {f.evidence} {f.fix}" for f in run.findings if (f.code, f.line) == (code, line)]
    assert len(found) == 1, run.findings
    assert words in found[0]


@pytest.mark.parametrize(("code", "options", "source"), QUIET, ids=[case[0] for case in QUIET])
def test_it_stays_quiet(explained, code, options, source):
    assert explained(source, **options).findings == []


def test_an_input_is_not_blamed_for_what_one_cache_above_it_would_save(explained):
    run = explained("a = rows.distinct()\nb = a.groupBy('key').count()\nb.show()\nb.count()\nb.collect()")
    assert [finding.title for finding in run.findings] == ["`b` is computed 3 times"]


def test_every_finding_is_tested_both_ways_and_documented():
    documented = re.findall(
        r"^\| `([a-z-]+)` \|", (Path(__file__).parents[2] / "docs/findings.md").read_text("utf-8"), re.M
    )
    assert {case[0] for case in FIRES} == {case[0] for case in QUIET} == set(documented) == set(FINDERS)
