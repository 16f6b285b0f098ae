"""PageRank on DataFrames, cutting the lineage every other round."""
from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", 3)
edges = spark.createDataFrame([("a", "b"), ("a", "c"), ("b", "c"), ("c", "a"), ("d", "c"), ("e", "d"), ("e", "a")], ["src", "dst"])
degree = edges.groupBy("src").agg(F.count("dst").alias("out"))
links = edges.join(degree, "src").persist()
nodes = edges.select(F.col("src").alias("id")).union(edges.select("dst")).distinct().cache()
n = nodes.count()
print(n, links.count())
ranks = nodes.withColumn("rank", F.lit(1.0 / n))

for i in range(3):
    contribs = links.join(ranks, links.src == ranks.id).select(F.col("dst").alias("id"), (F.col("rank") / F.col("out")).alias("c"))
    sums = contribs.groupBy("id").agg(F.sum("c").alias("s"))
    ranks = nodes.join(sums, "id", "left").select("id", (0.15 / n + 0.85 * F.coalesce("s", F.lit(0.0))).alias("rank"))
    ranks = ranks.localCheckpoint()

ranks.select("id", F.round("rank", 4).alias("rank")).orderBy(F.desc("rank"), "id").show()
print(round(ranks.agg(F.sum("rank")).first()[0], 6))
spark.catalog.clearCache()
