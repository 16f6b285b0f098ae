"""Remove the cache that hurts.

A weather station keeps a year of readings in an archive, with one folder for
each month. This job only compares January with July, but it reads the whole
year.

A line marked `# keep` stands for the world outside your job. Leave it as it
is.
"""

# /// cachelab
# table = { readings = "data/readings.csv" }
# ///
from pyspark.sql import functions as F

spark.table("readings").write.partitionBy("month").saveAsTable("archive")  # keep

# TODO: Read no more of the archive than the two months that the reports need.
archive = spark.table("archive").cache()

frost = archive.filter("month = 1").groupBy("site").agg(F.min("degrees").alias("low"))
frost.write.saveAsTable("main.reports.frost")

heat = archive.filter("month = 7").groupBy("site").agg(F.max("degrees").alias("high"))
heat.write.saveAsTable("main.reports.heat")
