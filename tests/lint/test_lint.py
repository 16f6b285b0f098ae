"""In these scripts, a line that must be reported ends in `#! CODE`, and every other line must not be."""

import json
import re
import subprocess
import sys
import textwrap

import pytest

from simulator.compute.refusals import REFUSALS
from simulator.lint.files import lint_file

IMPORTS = "from pyspark.sql import functions as F, SparkSession, DataFrame\n"
SCRIPTS = {
    "context": """
        import pyspark
        from pyspark.sql import SQLContext
        sc.parallelize([1]).map(str)  #! SPARK_CONTEXT
        spark.sparkContext.setLogLevel("WARN")  #! SPARK_CONTEXT
        pyspark.SparkContext.getOrCreate()  #! NEW_CONTEXT
        SQLContext(spark)  #! SQL_CONTEXT
        sqlContext.sql("SELECT 1")  #! SQL_CONTEXT
        spark._jvm.org.apache  #! JVM
        def f(df):
            df._jdf  #! JVM
            return df.rdd.getNumPartitions()  #! RDD
        spark.range(1).toJSON()  #! RDD
    """,
    "other things with those names": """
        import scanpy as sc, torch.utils.checkpoint, pyspark.rdd
        sc.read("x"); torch.utils.checkpoint.checkpoint(f); model.checkpoint(); pyspark.rdd.RDD
        def f(sqlContext, self):
            '''Reads dbfs:/mnt/x with sc.textFile, then CACHE TABLE.'''
            sqlContext.go(); self.rdd; conf.set("a.b", 1); cursor.execute("CACHE TABLE t")
            duck.sql("SET a = 1")
            return path.startswith("dbfs:/") or path == "/mnt/" or path.replace("dbfs:/", "/")
        try:
            cores = spark.sparkContext.defaultParallelism
        except Exception:
            cores = 8
        spark.range(1).rdd  # cachelab: ignore[RDD]
    """,
    "checkpoints": """
        spark.table("t").filter("a").checkpoint()  #! CHECKPOINT
        def f(orders: DataFrame, big_df):
            orders.checkpoint(eager=False)  #! CHECKPOINT
            big_df.checkpoint()  #! CHECKPOINT
            return orders.localCheckpoint()
    """,
    "configuration": """
        session = SparkSession.builder.config("spark.executor.cores", 2).getOrCreate()
        KEY = "spark.sql.adaptive.enabled"
        session.conf.set(KEY, False)  #! CONF
        spark.conf.get("my.key", "x")  #! CONF
        spark.conf.set("spark.sql.shuffle.partitions", 8); spark.conf.set(unknown, 1)
        spark.sql("SET spark.sql.autoBroadcastJoinThreshold = -1")  #! CONF
        spark.sql("SET spark.sql.ansi.enabled = false"); spark.sql("SET TIME ZONE 'UTC'")
        spark.sql("SET VAR x = 1"); spark.sql("UPDATE t SET a.b = 1"); spark.sql("SET CATALOG main")
    """,
    "names and paths": """
        ROOT = "dbfs:/FileStore"  #! DBFS
        spark.read.csv(ROOT + "/a"); spark.read.csv(f"{ROOT}/a")
        spark.read.csv(f"/mnt/{day}")  #! DBFS
        open("/dbfs/tmp/a")  #! DBFS
        spark.read.csv("dbfs:/Volumes/a/b/c"); spark.read.csv("/Volumes/a"); spark.read.csv("s3://b/mnt/x")
        spark.table("hive_metastore.sales.orders")  #! HIVE_METASTORE
        spark.table("sales.orders")
        df.createOrReplaceGlobalTempView("v")  #! GLOBAL_TEMP_VIEW
        spark.table("global_temp.v")  #! GLOBAL_TEMP_VIEW
    """,
    "SQL": """
        spark.sql(f"cache lazy table {name}")  #! SQL_CACHE
        spark.catalog.clearCache()  #! SQL_CACHE
        spark.sql("REFRESH TABLE t")  #! SQL_CACHE
        spark.sql("REFRESH MATERIALIZED VIEW v"); spark.sql("CREATE TEMP TABLE t AS SELECT 1")
        spark.sql("REFRESH STREAMING TABLE s ASYNC")  #! ASYNC_REFRESH
        spark.sql("CREATE TEMP TABLE t USING csv AS SELECT 1")  #! TEMPORARY_TABLE_FORMAT
        spark.sql("CREATE TEMP TABLE t AS SELECT * FROM (SELECT 1) JOIN (SELECT 1) USING (a)")
        spark.sql("USE CATALOG hive_metastore")  #! HIVE_METASTORE
        query = '''
            SELECT 'CACHE TABLE', '/mnt/x', 'hive_metastore.a' -- hive_metastore.b ${c}
            FROM parquet.`dbfs:/mnt/a`  --#! DBFS
            WHERE day = '${day}'  --#! HIVE_VARIABLE
        '''
        spark.sql(query)
        spark.sql(f"SELECT '${amount}'")
    """,
    "streams": """
        ready = rows.writeStream.option("checkpointLocation", path)
        ready.trigger(availableNow=True).start()
        rows.writeStream.option("checkpointLocation", path).start()  #! ENDLESS_TRIGGER
        (rows.writeStream.options(**given)
            .trigger(processingTime="1 minute")  #! ENDLESS_TRIGGER
            .toTable("t"))
        rows.writeStream.trigger(once=True).start()  #! TEMPORARY_CHECKPOINT_LOCATION
        writer = rows.writeStream
        configure(writer)
        writer.start()
    """,
    "pipelines": """
        from pyspark import pipelines as dp
        @dp.table(private=True)  #! NEEDS_PIPELINE
        @dp.expect("a", "b")  #! NEEDS_PIPELINE
        def a(): ...
        @dp.temporary_view  #! NEEDS_PIPELINE
        def b(): ...
        @dp.materialized_view(name="x", private=False)
        def c(): ...
    """,
    "use after unpersist": """
        base = spark.table("t"); early = base.filter("a"); base.cache()
        late = base.groupBy("a").count(); own = base.limit(1).cache(); base.createOrReplaceTempView("v")
        base.unpersist()
        base.count()  #! USE_AFTER_UNPERSIST
        late.write.saveAsTable("u")  #! USE_AFTER_UNPERSIST
        display(late.select("a"))  #! USE_AFTER_UNPERSIST
        spark.sql("SELECT * FROM v").show()  #! USE_AFTER_UNPERSIST
        early.count(); own.count(); base.columns; base.unpersist(); print(base.is_cached)
        base = spark.table("t"); base.count()
        def f(df):
            df.persist()
            result = df.select("a")
            df.unpersist()
            return result  #! USE_AFTER_UNPERSIST
        kept = spark.table("t").cache()
        for day in days:
            kept.count()  #! USE_AFTER_UNPERSIST
            kept.unpersist()
    """,
    "sound uses of unpersist": """
        df = spark.table("t").cache()
        for _ in range(3):
            step = df.withColumn("a", F.lit(1)).cache(); df.unpersist(); df = step
        df.count()
        def f(df, never):
            df.cache(); never.unpersist(); never.count()
            if df.isEmpty():
                df.unpersist()
                return None
            try:
                return df.count()
            finally:
                df.unpersist()
        def g(): df.count()
        if done: df.unpersist()
        else: df.count()
    """,
    "column names": """
        orders = spark.table("t"); groups = orders.groupBy("a")
        totals = groups.agg(F.sum("x")).filter("a > 1")
        totals.cache()  #! UNCACHEABLE_SCHEMA
        orders.select("a", "b", "A").cache()  #! UNCACHEABLE_SCHEMA
        groups.sum("x").persist()  #! UNCACHEABLE_SCHEMA
        groups.agg({"x": "max"}).cache()  #! UNCACHEABLE_SCHEMA
        orders.select(F.col("x") + 1).cache()  #! UNCACHEABLE_SCHEMA
        orders.withColumn("net total", F.lit(1)).cache()  #! UNCACHEABLE_SCHEMA
        spark.sql("SELECT a, count(*) FROM t GROUP BY a").cache()  #! UNCACHEABLE_SCHEMA
        groups.count().cache(); groups.agg(F.sum("x").alias("x")).cache(); groups.pivot("b").sum("x").cache()
        totals.withColumnRenamed("sum(x)", "x").cache(); totals.select("a").cache()
        totals.toDF("a", "b").cache()
        totals.select(F.col("sum(x)").alias("x")).cache(); groups.agg({"x": "max"}).drop("max(x)").cache()
        orders.select(F.explode("b"), F.col("x").cast("int"), orders.a).cache(); totals.show()
        spark.sql("SELECT coalesce(a, b) c, CAST(x AS INT), sum(x) AS s FROM t").cache()
        orders.filter(F.length("a") > 1).orderBy(F.abs("x")).cache()
    """,
    "ancestors": """
        a, b = spark.table("a"), None
        a = spark.table("a"); b = spark.table("b")
        joined = a.join(b, a.k == b.k)
        joined.select(a.x)
        joined.cache()
        joined.select(a.x)  #! ANCESTOR_COLUMN
        joined.filter("k").agg(F.sum(b["y"] + 1))  #! ANCESTOR_COLUMN
        joined.select(joined.x, "y"); joined.join(a, a.k == joined.k)
        a.filter("k").localCheckpoint().select(a.x)  #! ANCESTOR_COLUMN
    """,
    "an old environment": """
        # /// cachelab
        # environment = 4
        # ///
        from pyspark import pipelines  #! PIPELINES_IMPORT
        spark.table("t").cache()  #! CACHE_ON_OLD_ENVIRONMENT
        import functools; functools.cache(f)
    """,
}


def expected(source):
    return [
        (n, code) for n, text in enumerate(source.split("\n"), 1) for code in re.findall(r"#! (\w+)", text)
    ]


@pytest.mark.parametrize("name", SCRIPTS)
def test_exactly_the_marked_lines_are_reported(name):
    source = IMPORTS + textwrap.dedent(SCRIPTS[name])
    assert [(found.line, found.code) for found in lint_file("job.py", source.encode(), {})] == expected(
        source
    )


@pytest.mark.parametrize(
    ("source", "replacement"),
    [
        ("sc.textFile(path)", "spark.read.text(path)"),
        (
            "spark.sparkContext.parallelize(rows, 4)",
            'spark.createDataFrame([(value,) for value in rows], ["value"])',
        ),
        ("orders.rdd.isEmpty()", "orders.isEmpty()"),
        ("spark.table(t).checkpoint(eager=False)", "spark.table(t).localCheckpoint(eager=False)"),
        ("sqlContext.sql(q)", "spark.sql(q)"),
        ("spark.read.csv('dbfs:/mnt/raw/a.csv')", '"/Volumes/<catalog>/<schema>/<volume>/raw/a.csv"'),
        ("spark.table(t).agg(F.sum('x')).cache()", "F.sum('x').alias(\"sum_x\")"),
    ],
)
def test_the_replacement_is_written_for_the_line(source, replacement):
    assert [found.replacement for found in lint_file("job.py", (IMPORTS + source).encode(), {})] == [
        replacement
    ]


NOTEBOOK = """\
# Databricks notebook source
é = spark.table("t").rdd

# COMMAND ----------

# MAGIC %md sc.parallelize is gone

# COMMAND ----------

# MAGIC %sql
# MAGIC -- first
# MAGIC SELECT 1;
# MAGIC   CACHE TABLE t

# COMMAND ----------

# MAGIC %scala
# MAGIC val x = 1
"""


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_notebook_gives_the_places_in_its_file(saved):
    found = [(each.line, each.column, each.code) for each in lint_file("n.py", saved(NOTEBOOK), {})]
    assert found == [(2, 22, "RDD"), (13, 11, "SQL_CACHE"), (17, 9, "OTHER_LANGUAGE")]


def test_a_jupyter_notebook_gives_its_cell_and_its_environment():
    cells = [
        {"cell_type": "code", "source": text}
        for text in ("%r\nx <- 1", "%pip install a\nspark.range(1).cache()")
    ]
    metadata = {
        "application/vnd.databricks.v1+notebook": {"environmentMetadata": {"environment_version": "3"}}
    }
    data = json.dumps({"cells": cells, "metadata": metadata}).encode()
    found = [(each.cell, each.code) for each in lint_file("n.ipynb", data, {})]
    assert found == [((1, 1), "OTHER_LANGUAGE"), ((2, 2), "CACHE_ON_OLD_ENVIRONMENT")]
    assert len(lint_file("n.ipynb", data, {"environment": 5})) == 1


def test_a_folder_as_text_and_as_json(cli, tmp_path):
    for name, text in {
        "jobs/a.py": "x = 1\nspark.catalog.cacheTable('t')",
        "jobs/deep/b.sql": "SELECT 1;\nCREATE GLOBAL TEMP VIEW v AS SELECT 1",
        "jobs/broken.py": "def f(:",
        "jobs/.venv/c.py": "sc.stop()",
        "clean.py": "spark.range(1).cache()",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    status, out, _ = cli("lint", "jobs")
    assert status == 1
    assert out.startswith(
        "jobs/a.py:2:15: SQL_CACHE spark.catalog.cacheTable is not supported on serverless.\n"
    )
    assert f"    Fix: {REFUSALS['sql cache'].fix}\n" in out
    assert "jobs/deep/b.sql:2:8: GLOBAL_TEMP_VIEW" in out
    assert out.endswith("2 findings in 2 files.\n")
    document = json.loads(cli("lint", "jobs", "--json")[1])
    assert [each["path"] for each in document["unread"]] == ["jobs/broken.py"]
    assert document["problems"][0]["condition"] == "NOT_SUPPORTED_WITH_SERVERLESS"
    assert cli("lint", "clean.py")[:2] == (0, "No findings in 1 file.\n")
    assert cli("lint", "clean.py", "--no-cache-preview")[0] == 1
    assert cli("lint", "jobs/broken.py")[0] == 3
    assert cli("lint", "nowhere")[0] == 2


def test_it_loads_no_engine(tmp_path):
    (tmp_path / "a.sql").write_text("CLEAR CACHE")
    code = "import sys, cachelab; cachelab.call(['lint', sys.argv[1]])\n"
    code += "print({'polars', 'sqlglot'} & {*sys.modules})"
    done = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True)
    assert done.stdout.endswith("1 finding in 1 file.\nset()\n")
