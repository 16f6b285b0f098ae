"""Sorted, evenly sized output files."""
import os
import tempfile

from pyspark.sql import functions as F

events = spark.read.json("data/events.json").select("event_id", "user", "kind", F.col("device.os").alias("os"))
target = tempfile.mkdtemp()

ranged = events.repartitionByRange(3, "user").sortWithinPartitions("user", "event_id")
ranged.explain()
ranged.groupBy(F.spark_partition_id().alias("part")).agg(F.min("user"), F.max("user"), F.count("*")).orderBy("part").show()
ranged.write.mode("overwrite").option("header", True).csv(target)
print(len([name for name in os.listdir(target) if name.endswith(".csv")]))

hashed = events.repartition(4, "os", "kind")
print(hashed.rdd.glom().map(len).collect())
print(hashed.dropDuplicates(["os", "kind"]).count())
events.orderBy("user", "event_id").limit(4).coalesce(1).write.mode("overwrite").json(target)
spark.read.json(target).show()
