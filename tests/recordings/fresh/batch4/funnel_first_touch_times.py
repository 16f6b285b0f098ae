"""How many users view, then click, then buy, in that order."""
from pyspark.sql import functions as F

events = spark.read.json("data/events.json").withColumn("ts", F.to_timestamp("at")).select("user", "kind", "ts", "tags")

def first(kind):
    return events.where(F.col("kind") == kind).groupBy("user").agg(F.min("ts").alias(kind))

funnel = first("view").join(first("click"), "user", "left").join(first("buy"), "user", "left")
funnel.select(
    F.count("view").alias("viewed"),
    F.count_if(F.col("click") > F.col("view")).alias("clicked"),
    F.count_if((F.col("click") > F.col("view")) & (F.col("buy") > F.col("click"))).alias("bought")).show()

one_pass = events.groupBy("user").agg(*[F.min(F.when(F.col("kind") == k, F.col("ts"))).alias(k) for k in ("view", "click", "buy")])
one_pass.explain()
one_pass.orderBy("user").show(4)
paths = events.groupBy("user").agg(F.array_sort(F.collect_list(F.struct("ts", "kind"))).alias("steps"),
                                   F.array_distinct(F.flatten(F.collect_list("tags"))).alias("tags"))
paths.select("user", F.array_join(F.slice(F.col("steps.kind"), 1, 4), " > ").alias("path"), F.size("tags").alias("tags")).orderBy("user").show(3, False)
