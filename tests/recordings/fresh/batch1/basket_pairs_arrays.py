"""Market baskets with arrays and higher-order functions."""
from pyspark.sql import functions as F

baskets = spark.createDataFrame(
    [(1, ["milk", "bread", "eggs"], [1.2, 2.5, 3.0]), (2, ["bread", "jam"], [2.5, 3.75]), (3, ["milk", "eggs", "milk"], [1.2, 3.0, 1.2]),
     (4, [], []), (5, ["eggs", "bread", "milk", "tea"], [3.0, 2.5, 1.2, 4.1])], ["basket", "items", "prices"])

baskets.select(
    "basket",
    F.round(F.aggregate("prices", F.lit(0.0), lambda acc, x: acc + x), 2).alias("total"),
    F.transform("items", lambda s: F.upper(s)).alias("loud"),
    F.exists("prices", lambda p: p > 3).alias("dear"),
    F.array_join(F.array_sort(F.array_distinct("items")), "+").alias("key"),
    F.slice("items", 1, 2),
).show(truncate=False)

lines = baskets.select("basket", F.posexplode(F.arrays_zip("items", "prices")).alias("pos", "z")).select("basket", "pos", "z.items", "z.prices")
lines.show(4)
items = lines.select("basket", F.col("items").alias("item")).distinct()
pairs = (items.alias("x").join(items.alias("y"), (F.col("x.basket") == F.col("y.basket")) & (F.col("x.item") < F.col("y.item")))
         .groupBy("x.item", "y.item").count().toDF("a", "b", "n"))
pairs.orderBy(F.desc("n"), "a", "b").show(4)
lines.groupBy("basket").agg(F.map_from_entries(F.sort_array(F.collect_list(F.struct("pos", "items")))).alias("m")).orderBy("basket").show(truncate=False)
