"""Read each micro-batch once.

A toll bridge streams its crossings into two tables: all of them for billing,
and the heavy lorries for the engineers. Every micro-batch is read twice. In
real life the stream runs for months, so nothing may pile up.

The line marked `# keep` stands for the bridge's sensors. Leave it as it is.
"""

# /// cachelab
# table = { crossings = "data/crossings.csv" }
# ///
import tempfile

from pyspark.sql import functions as F

spark.table("crossings").write.saveAsTable("main.scratch.arrivals")  # keep


def save(batch, batch_id):
    batch.cache()
    bills = batch.withColumn("toll", 2 * F.col("axles"))
    bills.write.mode("append").saveAsTable("main.reports.bills")
    heavy = batch.filter("tonnes > 30")
    heavy.write.mode("append").saveAsTable("main.reports.heavy")
    batch.unpersist()


stream = spark.readStream.table("main.scratch.arrivals").writeStream
stream = stream.foreachBatch(save).option("checkpointLocation", tempfile.mkdtemp())
stream.trigger(availableNow=True).start().awaitTermination()
