"""`# cause: words` expects that reason on its line, and `# not cause` expects none. Scripts start on line 2."""

# ruff: noqa: E501

import re

import pytest

NO_AQE = {"conf": {"spark.sql.adaptive.enabled": "false", "spark.sql.shuffle.partitions": "3"}}
TIGHT = {"executors": 1, "storage_memory": 20_000, **NO_AQE}
SERVERLESS = {"mode": "serverless"}

CASES = {
    "never cached": ({}, """
        totals = rows.groupBy("key").count()
        totals.count()  # first time: `totals` was computed for the first time, reading 1,000 source rows
        totals.show()  # never cached: its aggregation and a read of 1,000 source rows. The last time was on line 3
        totals.show()  # depth: Computed so far: `rows` 3 times, `totals` 3 times
        spark.range(5).count()  # not never cached
    """),
    "twice in one plan": (NO_AQE, """
        rows.where("key = 1").union(rows.where("key = 2")).count()  # never cached: `rows` is in this plan twice
    """),
    "a reused exchange is computed once": (NO_AQE, """
        spread = rows.repartition(3)
        spread.union(spread).collect()  # not never cached
    """),
    "a view made in SQL": ({}, """
        spark.sql("CREATE TEMP VIEW big AS SELECT id % 3 AS k, count(*) AS n FROM range(100) GROUP BY 1")
        spark.sql("SELECT max(n) FROM big").show()  # first time: The view `big`
        spark.sql("SELECT min(n) FROM big").show()  # never cached: A view is only a name for a plan
    """),
    "rows that the optimizer projects itself": ({}, """
        totals = spark.sql("SELECT col1 + 1 AS n FROM VALUES (1), (2), (2)").groupBy("n").count()
        totals.show()
        totals.count()  # never cached: `totals` is not cached
    """),
    "a variable outside a function names what the function cached": (TIGHT, """
        def noisy(seed): return (frame := rows.withColumn("r", F.rand(seed))).persist(StorageLevel.MEMORY_ONLY)
        north, south = noisy(1), noisy(2)
        north.count()
        south.count()  # eviction: for the cache of `south` evicted
        noisy(3).count(), noisy(4).count()  # eviction: another cache from line 2
    """),
    "an RDD": ({}, """
        numbers = sc.parallelize(range(50), 2)
        numbers.count()  # not never cached
        numbers.sum()  # never cached: read 50 source rows, as one did on line 3
    """),
    "fill and hit": (NO_AQE, """
        rows.cache()  # marked: Nothing runs yet
        rows.take(1)  # not filled yet: stored 1 of 4 partitions. It needed no more
        rows.count()  # not filled yet: only partly filled, so this action computed and stored 3 more partitions
        rows.count()  # cache: Found all 4 partitions in the cache of `rows`, filled on lines 3 and 4.
        rows.count()  # not not filled yet
        rows.cache()  # already cached: since line 2
    """),
    "reading what the same action has just filled is no hit": ({}, """
        rows.cache()
        rows.count()  # not cache
    """),
    "found by its plan": ({}, """
        rows.where("key = 1").cache().count()
        rows.where("key = 1").count()  # cache: Spark finds a cache by its plan
    """),
    "unpersisted": ({}, """
        rows.cache().count()
        rows.where("key = 1").unpersist()  # nothing to release: The cache from line 2 belongs to a DataFrame
        rows.count()  # not unpersisted
        rows.alias("other").unpersist()  # unpersist: Spark does not count a cache's users
        rows.count()  # unpersisted: its cache was unpersisted on line 5
    """),
    "a plan from before unpersist": (NO_AQE, """
        rows.cache()
        few = rows.where("key = 1")
        other = rows.where("key = 2")
        few.collect()
        other.explain()
        rows.unpersist()
        few.collect()  # unpersisted: its cache was unpersisted on line 7
        other.collect()  # unpersisted: despite unpersist()
    """),
    "evicted": (TIGHT, """
        one = rows.withColumn("r", F.rand(1)).persist(StorageLevel.MEMORY_ONLY)
        one.count()  # not eviction
        two = rows.withColumn("r", F.rand(2)).persist(StorageLevel.MEMORY_ONLY)
        two.count()  # eviction: Making room for the cache of `two` evicted
        one.count()  # evicted: evicted on line 5 to make room for block rdd_
    """),
    "moved to disk": (TIGHT, """
        one = rows.withColumn("r", F.rand(1)).persist(StorageLevel.MEMORY_AND_DISK)
        one.count()
        rows.withColumn("r", F.rand(2)).persist(StorageLevel.MEMORY_ONLY).count()  # eviction: to disk
        one.count()  # cache: on disk)
        one.count()  # not evicted
    """),
    "too large": ({**TIGHT, "storage_memory": 8000}, """
        wide = rows.withColumn("r", F.rand(1)).persist(StorageLevel.MEMORY_ONLY)
        wide.count()  # did not fit: not kept
        wide.count()  # did not fit: did not fit in memory on line 3
    """),
    "what did not fit is not said to be stored": ({**TIGHT, "storage_memory": 8000}, """
        wide = rows.withColumn("r", F.rand(1)).persist(StorageLevel.MEMORY_ONLY)
        wide.count()  # not filled yet: This action computed all 4 partitions.
    """),
    "a lost executor": (NO_AQE, """
        rows.cache().count()
        lab.kill_executor(1)  # executor lost: with 2 blocks of the cache of `rows`
        rows.count()  # lost: Computed 2 of 4 partitions of the cache of `rows` again: they were lost with executor 1 on line 3
        rows.count()  # not lost
    """),
    "replicas": (NO_AQE, """
        rows.persist(StorageLevel.MEMORY_ONLY_2).count()
        lab.kill_executor(1)  # executor lost: the replicas are left
        rows.count()  # not lost
    """),
    "lost shuffle files": (NO_AQE, """
        totals = rows.groupBy("key").count()
        totals.collect()
        lab.kill_executor(0)
        totals.collect()  # lost: ran 2 map tasks again: the shuffle files were lost with executor 0 on line 4
    """),
    "a lost local checkpoint": ({}, """
        cut = rows.localCheckpoint()
        lab.kill_executor(0)
        cut.count()  # fails on classic: CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND  # lost: nothing can compute them again
    """),
    "emptied by a write": ({}, """
        rows.write.saveAsTable("t")
        saved = spark.table("t").where("key = 1").cache()
        saved.count()
        rows.write.saveAsTable("other")  # not write
        rows.write.mode("append").saveAsTable("t")  # write: emptied the cache of `saved`
        saved.count()  # emptied by a write: on line 6
        saved.count()  # not emptied by a write
        spark.catalog.refreshTable("t")
        saved.count()  # emptied by a refresh: on line 9
    """),
    "planned before": (NO_AQE, """
        early, late = rows.where("key = 1"), rows.where("key = 2")
        early.collect()
        rows.cache()
        early.collect()  # planned before: planned before it was made on line 4
        late.collect()  # not planned before
    """),
    "nearly the same plan": ({}, """
        rows.where("key = 1").where("id > 5").cache().count()
        rows.where("id > 5").where("key = 1").count()  # plan differs: the cache has `Filter (key = 1)`, this query has `Filter (id > 5)`
        rows.groupBy("key").count().show()  # not plan differs
        rows.where("id % 7 = 3").count()  # not plan differs
        spark.range(5).where("id > 5").count()  # not plan differs
    """),
    "the same list again": ({}, """
        spark.createDataFrame([(1,), (2,)], "a int").distinct().cache().count()
        spark.createDataFrame([(1,), (2,)], "a int").distinct().count()  # plan differs: a source of its own
    """),
    "a snapshot": (SERVERLESS, """
        def build(): return rows.where("key < 5")
        half = build()
        early = half.select("id")
        half.cache()  # snapshot taken: it wrote 500 rows to the snapshot of `half`
        half.count()  # snapshot: Read the snapshot of `half`, taken on line 5.
        half.select("id").count()  # not not derived
        build().count()  # not derived: Serverless does not match plans
        early.count()  # planned before: in cachelab's model
        lab.kill_executor(0)  # executor lost: does not touch the files of the snapshot of `half`
    """),
    "a materialized view": (SERVERLESS, """
        rows.write.saveAsTable("t")
        spark.sql("CREATE MATERIALIZED VIEW totals AS SELECT key, count(*) AS n FROM t GROUP BY key")
        spark.table("totals").show()  # materialized view: Read the materialized view `totals`, filled on line 3.
        spark.table("totals").show()  # not never cached
        rows.write.mode("append").saveAsTable("t")
        spark.table("totals").show()  # materialized view: these are the old rows
    """),
    "skipped for shuffle files": (NO_AQE, """
        totals = rows.groupBy("key").count()
        totals.collect()  # not shuffle files
        totals.collect()  # shuffle files: Skipped stage 2: the shuffle files of job 0 on line 3
        totals.count()  # never cached: cannot use the earlier shuffle files
    """),
    "skipped for a cache": ({}, """
        totals = rows.groupBy("key").count().cache()
        totals.count()  # not store
        totals.count()  # store: the cache of `totals` already holds the result
    """),
    "skipped by adaptive execution, which is said once": ({}, """
        rows.count()  # just run: each shuffle as a job of its own
        rows.count()  # not just run
    """),
    "checkpoints": (NO_AQE, """
        sc.setCheckpointDir(tempfile.mkdtemp())
        eager = rows.checkpoint()  # cut: cuts the lineage of 2 operators
        eager.count()  # checkpoint: Read the checkpoint `eager`, written on line 3.
        eager.count()  # depth: cut on line 3 by a checkpoint
        rows.count()  # not the checkpoint: only `eager`, which it returned, reads the stored rows
        lazy = rows.localCheckpoint(eager=False)  # not cut
        lazy.count()  # not filled yet: is lazy, so this first action computed and stored all 4 partitions
        lazy.count()  # local checkpoint: filled on line 8
    """),
    "extra jobs": ({}, """
        folder = tempfile.mkdtemp() + "/rows"
        rows.write.json(folder)
        spark.read.json(folder)  # schema inference: Giving the reader a schema
        spark.read.json(folder, schema="id long")  # not schema inference
        rows.orderBy("key").collect()  # sampling: computed twice
    """),
    "a pruned UDF": ({}, """
        doubled = rows.withColumn("twice", F.udf(lambda n: 2 * n, "long")("id"))
        doubled.count()  # pruned: did not run
        doubled.collect()  # not pruned
        seen = sc.accumulator(0)
        counted = rows.withColumn("seen", F.udf(lambda n: seen.add(1))("id"))
        counted.count()
        counted.collect()  # not UDF again
        counted.select("seen").collect()  # UDF again: ran again, as on line 8
    """),
}  # fmt: skip


@pytest.mark.parametrize(("options", "source"), CASES.values(), ids=CASES)
def test_reasons(explained, options, source):
    run = explained(source, **options)
    expectations = [
        (number, line.rpartition("  # ")[2])
        for number, line in enumerate(run.source.split("\n"), 1)
        if "  # " in line
    ]
    assert expectations
    for number, expected in expectations:
        said = [reason for step in run.steps if step.line == number for reason in step.reasons]
        cause, _, words = expected.partition(": ")
        if words:
            assert any(reason.cause == cause and words in reason.text for reason in said), (number, said)
        else:
            assert cause.removeprefix("not ") not in [reason.cause for reason in said], (number, said)
    assert all(step.reasons for step in run.steps if step.jobs)


def test_a_reason_lists_the_lines_that_it_names(explained):
    run = explained(CASES["fill and hit"][1], **NO_AQE)
    hit = next(reason for reason in run.steps[-3].reasons if reason.kind == "hit")
    assert (
        hit.lines == [int(number) for number in re.findall(r"\d+", hit.text.partition("filled")[2])] == [3, 4]
    )
