"""What nulls and NaN do in comparisons, joins and aggregates."""
from pyspark.sql import functions as F

nan = float("nan")
left = spark.createDataFrame([(1, "a", 1.0), (2, None, nan), (3, "b", None), (None, "a", 4.0), (None, None, None)], "k int, s string, x double")
right = spark.createDataFrame([(1, True), (None, False), (5, None)], "k int, flag boolean")

left.select("*", F.col("s") != "a", F.col("s").isin("a", None), F.isnan("x"), F.nanvl("x", F.lit(-1)), F.concat("s", F.lit("!")),
            F.nullif("k", F.lit(1)), F.nvl2("s", "k", F.lit(0))).show()
left.agg(F.count("*"), F.count("x"), F.sum("x"), F.max("x"), F.min("x"), F.countDistinct("k", "s"), F.first("s", True)).show()
for how in ["inner", "left", "right", "outer"]:
    print(how, left.join(right, "k", how).count())
safe = left.join(right, left.k.eqNullSafe(right.k))
safe.show()
safe.explain()
left.join(right, "k", "left").where(F.col("flag")).explain()
left.fillna(0).fillna("?").show()
left.na.drop("all").orderBy(F.desc("x")).show()
left.groupBy("s").agg(F.collect_list("k"), F.avg("k")).orderBy("s").show()
