"""count_if names a column after a counter of the whole JVM."""
from pyspark.sql import Window
from pyspark.sql import functions as F

t = spark.createDataFrame([], "a int, b long, s string, x double, d date, ts timestamp, m decimal(10,2), l array<string>")
u = spark.createDataFrame([], "a int, v string")
t.createOrReplaceTempView("t")
u.createOrReplaceTempView("u")
w = Window.partitionBy("a").orderBy("d")
t.groupBy("a").agg(F.sum("m"), F.avg("m"), F.stddev("x"), F.count_if(F.col("x") > 1), F.bool_or(F.col("x") > 1), F.first("b"), F.max_by("b", "x")).explain()
