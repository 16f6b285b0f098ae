"""Downsample sensor readings and find where they cross a threshold."""
from pyspark.sql import Window
from pyspark.sql import functions as F

readings = spark.range(0, 720, 1, 3).select(
    F.concat(F.lit("s"), F.col("id") % 3).alias("sensor"),
    F.timestamp_seconds(F.lit(1772323200) + F.floor(F.col("id") / 3) * 30).alias("ts"),
    F.round(20 + 8 * F.sin(F.col("id") / 40) + F.pmod(F.hash("id"), 100) / 100, 2).alias("temp"))
readings.cache().count()

slid = readings.groupBy("sensor", F.window("ts", "30 minutes", "15 minutes").alias("w")).agg(F.round(F.avg("temp"), 2).alias("t"), F.count("*").alias("n"))
slid.where("sensor = 's1'").orderBy("w.start").show(4, truncate=False)
w = Window.partitionBy("sensor").orderBy("ts")
hot = readings.withColumn("hot", F.col("temp") > 27)
episodes = (hot.withColumn("flip", (F.col("hot") != F.lag("hot", 1, False).over(w)).cast("int"))
            .withColumn("episode", F.sum("flip").over(w)).filter("hot")
            .groupBy("sensor", "episode").agg(F.min("ts").alias("began"), F.max("temp").alias("peak"), F.count("*").alias("n")).filter("n >= 5"))
episodes.explain()
episodes.orderBy("sensor", "began").show(5)
readings.groupBy(F.date_trunc("hour", "ts").alias("hour")).pivot("sensor").max("temp").orderBy("hour").show()
readings.sortWithinPartitions("temp", "ts", "sensor").show(2)
