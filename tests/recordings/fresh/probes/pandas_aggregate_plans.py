"""The plans of pandas aggregates and windows."""
import pandas as pd
from pyspark.sql import Window
from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", 3)
t = spark.createDataFrame([(1, 2, 1.5), (1, 3, 2.5), (2, 3, None), (None, 1, 4.0)], "a int, b int, x double")

@F.pandas_udf("double")
def mid(v: pd.Series) -> float:
    return v.median()

q = t.groupBy(F.col("a") + 1).agg(F.round(mid(F.col("x") * 2), 1), mid("b").alias("b"))
q.explain()
q.show()
t.select(mid("x")).explain()
t.select(mid("x")).show()
t.where("a > 5").agg(mid("x")).show()
t.groupBy("a").agg(mid("x"), F.sum("b")).show()
spark.udf.register("mid", mid)
t.createOrReplaceTempView("t")
spark.sql("SELECT b, mid(x) FROM t GROUP BY b HAVING mid(x) > 2").show()
w = Window.partitionBy("a").orderBy("b")
q = t.select("a", "b", mid("x").over(w), mid("x").over(w.rowsBetween(1, 1)).alias("next"))
q.explain()
q.show()
