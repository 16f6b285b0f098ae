"""A first look at generated taxi trips."""
from pyspark.sql import functions as F

trips = spark.range(0, 6000, 1, 4).select(
    (F.lit("2026-02-01 00:00:00").cast("timestamp") + F.col("id") * F.expr("INTERVAL 97 SECONDS")).alias("pickup"),
    (F.col("id") * 31 % 12).cast("int").alias("zone"), F.round(F.rand(11) * 15, 2).alias("miles"),
    F.when(F.col("id") % 3 == 0, "cash").otherwise("card").alias("payment"))
trips = trips.withColumn("fare", F.round(3 + F.col("miles") * 2.5, 2)).withColumn("tip", F.when(F.col("payment") == "card", F.round(F.col("fare") * 0.18, 2)))
trips.cache()
trips.show(3)
trips.select("miles", "tip").summary().show()
trips.groupBy(F.date_format("pickup", "E").alias("day")).agg(F.count("*").alias("trips"), F.round(F.sum("fare")).alias("fares")).orderBy(F.desc("fares")).show()
night = trips.where((F.hour("pickup") >= 22) | (F.hour("pickup") < 5))
night.groupBy("zone").agg(F.round(F.avg(F.col("tip") / F.col("fare")), 3).alias("tip_rate")).orderBy("zone").show(3)
print(trips.filter(F.round("miles") == 0).count(), trips.sample(fraction=0.1, seed=5).count())
