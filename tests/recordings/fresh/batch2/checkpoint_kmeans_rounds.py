"""One-dimensional k-means, with the points checkpointed once."""
import tempfile

from pyspark.sql import functions as F

spark.sparkContext.setCheckpointDir(tempfile.mkdtemp())
spark.sparkContext.setLogLevel("OFF")
points = (spark.read.csv("data/orders.csv", header=True, inferSchema=True)
          .select("order_id", F.col("amount").alias("x")).dropna().repartition(4, "order_id").checkpoint())
print(points.rdd.getNumPartitions())
centres = [100.0, 400.0, 700.0]
for step in range(3):
    table = spark.createDataFrame(list(enumerate(centres)), "k int, c double")
    nearest = (points.crossJoin(F.broadcast(table)).withColumn("d", F.abs(F.col("x") - F.col("c")))
               .groupBy("order_id", "x").agg(F.min_by("k", "d").alias("k")))
    centres = [round(r[1], 2) for r in nearest.groupBy("k").avg("x").orderBy("k").collect()]
    print(step, centres)
nearest.explain()
nearest.groupBy("k").count().sort("k").show()
print(points.orderBy("x", "order_id").tail(2))
