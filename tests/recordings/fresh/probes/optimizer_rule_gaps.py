"""Queries that Spark plans with rules which are not simulated."""
import tempfile

from pyspark.sql import Window
from pyspark.sql import functions as F

t = spark.createDataFrame([(1, 2, "ab", 1.5)], "a int, b int, s string, x double")
u = spark.createDataFrame([(1, "p")], "k int, v string")
t.createOrReplaceTempView("t")
u.createOrReplaceTempView("u")
t.where(F.rand(1) < 2).where(F.col("a").cast("long") > 3).explain()
t.groupBy("a").agg(F.countDistinct("b"), F.countDistinct("s")).explain()
spark.sql("WITH r AS (SELECT a, rand(1) x FROM t) SELECT * FROM r p JOIN r q ON p.a = q.a").explain()
spark.sql("SELECT count(*) FILTER (WHERE true), count(1), count(a), count(DISTINCT 1) FROM t").explain()
spark.sql("SELECT a, c FROM t, LATERAL (SELECT count(*) c FROM u WHERE k = a)").explain()
