"""Land nested events as Parquet, then query a few of their fields."""
import os
import tempfile

from pyspark.sql import functions as F

lake = os.path.join(tempfile.mkdtemp(), "events")
raw = spark.read.json("data/events.json")
raw.printSchema()
(raw.withColumn("ts", F.to_timestamp("at")).withColumn("day", F.to_date("ts")).drop("at")
    .write.partitionBy("day").parquet(lake))
print(sorted(d for d in os.listdir(lake) if d.startswith("day=")))

events = spark.read.parquet(lake)
ios = events.where((F.col("day") == "2026-03-01") & (F.col("device.os") == "ios")).select("event_id", "device.version")
ios.explain()
ios.orderBy("event_id").show(5)
tags = events.select("user", F.explode_outer("tags").alias("tag"))
tags.groupBy("tag").agg(F.countDistinct("user").alias("users")).orderBy("tag").show()
events.select("event_id", F.to_json(F.struct("kind", "device")).alias("j"), F.size("tags"), F.array_contains("tags", "promo")) \
    .orderBy("event_id").show(3, False)
events.withColumn("device", F.col("device").withField("major", F.col("device.version") >= 13).dropFields("version")).printSchema()
