"""Merge duplicate identities by passing the smallest label along the links."""
from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", "4")
links = spark.createDataFrame([(1, 2), (2, 3), (5, 6), (8, 9), (9, 5)], ["a", "b"])
edges = links.union(links.select(F.col("b"), F.col("a"))).cache()
labels = edges.select(F.col("a").alias("id")).distinct().withColumn("label", F.col("id"))

rounds = 0
while True:
    offers = edges.join(labels, edges.a == labels.id).groupBy(F.col("b").alias("id")).agg(F.min("label").alias("offer"))
    step = labels.join(offers, "id").select("id", F.least("label", "offer").alias("label"), (F.col("offer") < F.col("label")).alias("moved"))
    step = step.localCheckpoint(eager=True)
    rounds += 1
    labels = step.drop("moved")
    if step.filter("moved").count() == 0:
        break
print("rounds:", rounds)
labels.groupBy("label").agg(F.sort_array(F.collect_list("id")).alias("members")).orderBy("label").show()
edges.unpersist()
