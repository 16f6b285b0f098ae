"""Fit the cache in memory.

Trail cameras photograph a forest at night. The job decodes each photo to
measure its brightness, caches the result and makes two reports. The cache is
too large for the executor's memory, so it goes to a slow disk. There is no
budget for a larger machine.
"""

# /// cachelab
# table = { photos = "data/photos.csv" }
# executors = 1
# storage-memory = "256k"
# ///
from pyspark.sql import functions as F

# A stand-in for real decoding: 1 kB of pixels for each photo.
strips = [F.sha2(F.concat("file", F.lit(str(strip))), 512) for strip in range(8)]
photos = spark.table("photos").withColumn("pixels", F.concat(*strips))
photos = photos.withColumn("brightness", F.crc32("pixels") % 256)

photos = photos.select("camera", "animal", "brightness").cache()

by_camera = photos.groupBy("camera").agg(F.max("brightness").alias("brightest"))
by_camera.write.saveAsTable("main.reports.by_camera")

in_the_dark = photos.filter("brightness < 60").groupBy("animal").count()
in_the_dark.write.saveAsTable("main.reports.in_the_dark")
