import json

import pytest

from simulator.trace.verdict import Comparison, verdict_from

SAME = ("runs the same", "same results, different work")
TOTALS = "totals = orders.groupBy('customer_id').agg(F.sum('amount').alias('total')).cache()\n"
OTHER_ORDER = {"spark.sql.shuffle.partitions": "7"}  # So that classic groups come in another order.
STALE = """
spark.range({rows}).write.saveAsTable('main.scratch.t')
t = spark.table('main.scratch.t').cache()
t.count()
spark.sql('INSERT INTO main.scratch.t VALUES (-7)')
"""

ORDINARY = {
    "nothing": "x = 1",
    "a cache": "orders.cache(); print(orders.count()); orders.show()",
    "rows in another order": TOTALS + "print(totals.collect())",
    "a loop over them": TOTALS + "for row in totals.collect():\n    print(row.customer_id, row.total)",
    "a dict of them": TOTALS + "print({row[0]: row[1] for row in totals.collect()})",
    "pandas": TOTALS + "print(totals.toPandas())",
    "an iterator": TOTALS + "for row in totals.toLocalIterator():\n    print(row)",
    "show of all": TOTALS + "totals.show(100)",
    "show of some": TOTALS + "totals.show()",
    "show of a limit": TOTALS + "display(totals.limit(5))",
    "vertical show": TOTALS + "totals.show(100, vertical=True)",
    "the top rows": TOTALS + "totals.orderBy(F.desc('total')).show(5)",
    "ties": TOTALS + "print(len(totals.orderBy(F.col('customer_id') % 2).collect()))",
    "one aggregate": TOTALS + "print(totals.agg(F.max('total')).first()[0])",
    "actions in such a loop": """
        for row in orders.select('status').distinct().collect():
            print(row.status, orders.filter(orders.status == row.status).count())
    """,
    "describe": TOTALS + "totals.describe().show()",
    "a log": """
        import logging, sys
        logging.basicConfig(stream=sys.stdout, format='%(asctime)s %(message)s')
        logging.warning(orders.count())
    """,
    "isEmpty": "print(orders.isEmpty(), orders.tail(1))",
    "doubles": """
        parts = spark.range(5000).repartition(7).select((F.col('id') / 7.3).alias('x')).cache()
        total = parts.agg(F.sum('x').alias('s'), F.array(F.avg('x')).alias('a'))
        print(total.collect()); total.show(truncate=False); total.write.saveAsTable('total')
    """,
    "collect_list": """
        mixed = orders.repartition(5, 'status').cache()
        mixed.groupBy('customer_id').agg(F.collect_list('order_id').alias('ids')).write.saveAsTable('ids')
    """,
    "explain": TOTALS + "totals.explain(); totals.explain(True); totals.explain('formatted'); print('done')",
    "SQL explain": "print(spark.sql('EXPLAIN SELECT * FROM main.sales.orders').first()[0])",
    "the catalog": "print(spark.catalog.currentCatalog()); spark.sql('SELECT current_catalog()').show()",
    "temporary paths": """
        import tempfile
        folder = tempfile.mkdtemp(); print(folder)
        orders.write.mode('overwrite').csv(folder); orders.write.mode('append').csv(folder)
        spark.createDataFrame([(folder,)], 'path string').show(truncate=False)
    """,
    "tables": """
        orders.write.partitionBy('status').saveAsTable('copy')
        orders.write.partitionBy('status').mode('append').saveAsTable('copy')
        spark.sql("DELETE FROM main.sales.orders WHERE status = 'pending'")
        spark.sql('CREATE TABLE empty (a INT)')
    """,
    "a stream": """
        rows = spark.readStream.table('main.sales.orders').writeStream.trigger(availableNow=True)
        rows.option('checkpointLocation', '/Volumes/a/b/c').toTable('out').awaitTermination()
    """,
    "an unused rand": "print(orders.withColumn('r', F.rand()).count())",
    "a seeded rand": "spark.range(9).select(F.rand(1)).show()",
    "seeded Python": "import random; random.seed(1); print(random.random())",
    "an unused clock": "import time; started = time.time(); print(orders.count())",
    "a declared error": "orders.rdd  # fails on serverless: NOT_IMPLEMENTED\norders.count()",
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_job_gives_the_same_results(judge, name):
    verdict = judge(ORDINARY[name], conf=OTHER_ORDER)
    assert (verdict.outcome in SAME, verdict.exit_status) == (True, 0), verdict


IN_DOUBT = {
    "rand() without a seed": "orders.select(F.rand()).collect()",
    "uuid() without a seed": "orders.withColumn('u', F.expr('uuid()')).write.saveAsTable('t')",
    "sample() without a seed": "print(orders.sample(0.5).cache().count())",
    "current_timestamp()": "orders.withColumn('at', F.current_timestamp()).write.saveAsTable('t')",
    "monotonically_increasing_id()": "orders.select(F.monotonically_increasing_id()).show()",
    "These rows depend on rand()": "orders.select(F.rand().alias('r')).localCheckpoint().collect()",
    "no order": TOTALS + "print(totals.first())",
    "order that Spark leaves open": TOTALS + "print(totals.collect()[0])",
    "The time of a commit": """
        spark.sql('DELETE FROM main.sales.orders'); spark.sql('DESCRIBE HISTORY main.sales.orders').show()
    """,
    "the comparison ends": "rows = orders.rdd  # fails on serverless: NOT_IMPLEMENTED\nprint(rows.count())",
    "random.random()": "import random\nlimit = random.random() < 2\nprint(limit)",
    "random.randint()": """
        from random import randint
        def rows():
            return [(randint(0, 10**9),)]
        spark.createDataFrame(rows(), 'a int').createOrReplaceTempView('v')
        spark.table('v').collect()
    """,
    "time.perf_counter()": """
        import time
        def main():
            started = time.perf_counter()
            orders.count()
            print(time.perf_counter() - started)
        main()
    """,
    "does not simulate": "orders.explain('codegen')",
    "may not start a program": "import os\ntry:\n    os.system('true')\nexcept OSError:\n    pass",
}


@pytest.mark.parametrize("reason", IN_DOUBT)
def test_cannot_tell_says_why(judge, reason):
    verdict = judge(IN_DOUBT[reason], conf=OTHER_ORDER)
    assert (verdict.outcome, verdict.exit_status) == ("cannot tell", 3), verdict
    assert reason in verdict.items[0].text


@pytest.mark.parametrize(
    "use",
    [
        "t.collect()", "t.show(3000)", "t.toPandas()", "list(t.toLocalIterator())",
        "t.write.saveAsTable('u')",
        "t.write.json('/Volumes/main/scratch/v/u')", "t.withColumn('at', F.current_timestamp()).collect()",
    ],
)  # fmt: skip
def test_a_stale_snapshot_is_named_with_the_one_row_that_differs(judge, use):
    verdict = judge(STALE.format(rows=2000) + use)
    assert (verdict.outcome, verdict.exit_status) == ("different results", 1)
    item = verdict.items[0]
    assert item.line == 6
    assert "A stale snapshot: serverless reads what line 3 stored, and line 5 changed its source" in item.text
    assert "current_timestamp" in use or item.rows == ["classic:    id=-7"]


def test_a_declared_difference_is_shown_and_does_not_fail_the_command(judge):
    verdict = judge(STALE.format(rows=3) + "t.count()  # differs on serverless")
    assert (verdict.outcome, verdict.exit_status) == ("different results", 0)
    assert judge(STALE.format(rows=3) + "t.count()  # differs on serverless\nt.collect()").exit_status == 1


def test_a_file_that_python_wrote_is_compared(judge):
    verdict = judge("open('out.txt', 'w').write(str(orders.cache().storageLevel.useMemory))")
    assert verdict.outcome == "different results"
    assert verdict.items[0].rows == ["classic:    True", "serverless: False"]


def test_the_clock_does_not_hide_a_real_difference(judge):
    verdict = judge("import time; print(time.time())" + STALE.format(rows=3) + "print(t.count())")
    assert verdict.outcome == "different results"


def test_a_time_zone_is_named_with_the_line_to_paste(judge):
    verdict = judge(
        "spark.sql('SELECT hour(timestamp_seconds(0)) AS h').show()",
        conf={"spark.sql.session.timeZone": "Asia/Taipei"},
    )
    assert verdict.items[0].rows == ["classic:    h=8", "serverless: h=0"]
    assert verdict.items[0].replacement == 'spark.conf.set("spark.sql.session.timeZone", "Asia/Taipei")'


def test_a_replaced_view_is_named(judge):
    verdict = judge("""
        spark.range(1).createOrReplaceTempView('v'); old = spark.table('v')
        spark.range(2).createOrReplaceTempView('v')
        old.count()
    """)
    assert "looks a temporary view up again" in verdict.items[0].text


def test_the_databricks_baseline_shows_a_cast_that_now_fails(judge):
    script = "orders.select(F.col('status').cast('int')).show()"
    assert judge(script).outcome == "fails on classic"
    verdict = judge(script, baseline="databricks")
    assert (verdict.outcome, verdict.baseline) == ("fails on serverless", "databricks")
    assert "was off on classic" in verdict.items[0].text
    assert "try_cast" in verdict.items[0].fix


def test_every_blocker_is_listed_but_not_what_follows_from_one(judge):
    verdict = judge("""
        numbers = sc.parallelize([1])
        numbers.count()
        spark.conf.set('spark.sql.adaptive.enabled', 'false')
        orders.write.parquet('dbfs:/out')
        if not orders.count():
            orders.rdd.isEmpty()
    """)
    assert (verdict.outcome, verdict.exit_status) == ("fails on serverless", 1)
    assert [(item.line, item.condition, item.modelled) for item in verdict.items] == [
        (2, "JVM_ATTRIBUTE_NOT_SUPPORTED", False),
        (4, "CONFIG_NOT_AVAILABLE.WITHOUT_SUGGESTION", False),
        (5, "DBFS_DISABLED", True),
        (7, "NOT_IMPLEMENTED", False),
    ]
    assert verdict.items[0].replacement.startswith(
        'spark.createDataFrame([(value,) for value in [1]], ["value"])'
    )
    assert verdict.items[-1].text.startswith("Found by lint, and not met in this run")
    assert "rests on cachelab's model" in verdict.summary


def test_a_udf_that_lacks_its_accumulator_is_no_second_blocker(judge):
    verdict = judge("seen = sc.accumulator(0)\norders.select(F.udf(lambda _: seen.add(1))('amount')).first()")
    assert [item.line for item in verdict.items] == [2]


def test_lint_tells_of_code_that_was_not_reached(judge):
    verdict = judge("orders.count()\ndef on_sundays():\n    spark.catalog.clearCache()")
    assert verdict.outcome == "runs the same"
    assert [(item.line, item.condition) for item in verdict.items] == [(4, "NOT_SUPPORTED_WITH_SERVERLESS")]


def test_different_work_names_its_lines(judge):
    assert judge("orders.count()").outcome == "runs the same"
    verdict = judge("orders.cache()\nspark.table('main.sales.orders').count()\norders.count()")
    assert verdict.outcome == "same results, different work"
    assert verdict.items[0].text == "Source rows read 0 on classic, 1,200 on serverless."
    assert "In all: source rows read 1,200 on classic, 2,400 on serverless" in verdict.summary


PAIRS = {
    "an extra count": ("orders.show()", "orders.cache().count()\norders.show()", SAME[1]),
    "an RDD rewritten": ("print(orders.rdd.map(lambda r: 1).sum())", "print(orders.count())", SAME[1]),
    "two appends for one write": (
        "spark.range(4).write.saveAsTable('t')",
        "spark.range(2).write.saveAsTable('t'); spark.range(2, 4).write.mode('append').saveAsTable('t')",
        SAME[0],
    ),
    "an append too many": (
        "spark.range(4).write.parquet('/out')",
        "for _ in 'ab': spark.range(4).write.mode('append').parquet('/out')",
        "different results",
    ),
    "another update": (
        "spark.sql('UPDATE main.sales.orders SET amount = 0 WHERE order_id = 1')",
        "spark.sql('UPDATE main.sales.orders SET amount = 0 WHERE order_id = 2')",
        "different results",
    ),
    "a lost write": ("orders.count(); orders.write.saveAsTable('t')", "orders.count()", "different results"),
    "a dropped table": (
        "print(1)",
        "print(1); spark.sql('DROP TABLE main.sales.orders')",
        "different results",
    ),
    "a lost header": ("orders.write.csv('/o', header=True)", "orders.write.csv('/o')", "different results"),
    "a lost order": ("orders.orderBy('amount').collect()", "orders.collect()", "different results"),
    "a cent": (
        "spark.sql('SELECT 123456789.01D x').show()",
        "spark.sql('SELECT 123456789.02D x').show()",
        "different results",
    ),
    "a null for its name": (
        "spark.sql('SELECT string(NULL) x').collect()",
        "spark.sql(\"SELECT 'NULL' x\").collect()",
        "different results",
    ),
    "an RDD's answer": ("sc.parallelize([1, 2]).sum()", "sc.parallelize([1, 3]).sum()", "different results"),
    "an RDD's files": (
        "sc.parallelize([1]).saveAsTextFile('/o')",
        "sc.parallelize([2]).saveAsTextFile('/o')",
        "different results",
    ),
    "nothing in common": ("orders.count()", "orders.take(1)", "cannot tell"),
    "one fails": ("orders.count()", "orders.nope", "fails on classic"),
}


@pytest.mark.parametrize("name", PAIRS)
def test_two_scripts(judge, name):
    one, other, expected = PAIRS[name]
    verdict = judge(one, other)
    assert verdict.outcome == expected, verdict


def test_same_results_needs_two_whole_runs(simulate):
    def same_results(first, second):
        return verdict_from(Comparison(first, second)).exit_status == 0

    counted, cached = simulate("spark.range(3).count()"), simulate("spark.range(3).cache().count()")
    assert same_results(counted, cached)
    assert not same_results(counted, simulate("spark.range(4).count()"))
    assert not same_results(counted, simulate("spark.range(3).count(); 1 / 0"))


def test_json_carries_the_verdict_and_the_status_gates(cli, tmp_path):
    (tmp_path / "job.py").write_text("spark.range(1).rdd")
    status, out, _ = cli("compare", "job.py", "--json")
    assert (status, json.loads(out)["verdict"]["outcome"]) == (1, "fails on serverless")
