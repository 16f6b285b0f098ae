"""Survive the loss of an executor.

A water company's job runs on cheap machines that can be taken away at any
moment. Tonight one goes between the two reports, and the job dies. The
meters' database is fragile, so the job may read it only once.

The lines marked `# keep` are tonight's events. Leave them as they are.
"""

# /// cachelab
# table = { meters = "data/meters.csv" }
# ///
import tempfile

from pyspark.sql import functions as F

usage = spark.table("meters").withColumn("used", F.col("now") - F.col("before"))

spark.sparkContext.setCheckpointDir(tempfile.mkdtemp())
usage = usage.checkpoint()

streets = usage.groupBy("street").agg(F.sum("used").alias("used"))
streets.write.saveAsTable("main.reports.streets")  # keep
lab.kill_executor(0)  # keep
usage.filter("used > 80").write.saveAsTable("main.reports.leaks")  # keep
