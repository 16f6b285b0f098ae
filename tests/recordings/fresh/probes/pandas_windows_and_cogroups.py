"""A pandas window beside a built-in one, and a cogroup."""
import pandas as pd
from pyspark.sql import Window
from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", 3)
t = spark.createDataFrame([(1, 2, 1.5), (1, 3, 2.5), (2, 3, None), (None, 1, 4.0)], "a int, b int, x double")

@F.pandas_udf("double")
def mid(v: pd.Series) -> float:
    return v.median()

w = Window.partitionBy("a").orderBy("b")
q = t.select("a", "b", mid("x").over(w), mid("x").over(w.rowsBetween(1, 1)).alias("next"), F.sum("b").over(w).alias("s"))
q.explain()
q.show()
u = spark.createDataFrame([(1, "p"), (7, "q")], "k int, v string")
both = t.groupBy("a").cogroup(u.groupBy("k")).applyInPandas(
    lambda key, l, r: pd.DataFrame([(key[0], len(l), len(r), ",".join([*l.columns, *r.columns]))]), "key double, l long, r long, names string")
both.explain()
both.show()
