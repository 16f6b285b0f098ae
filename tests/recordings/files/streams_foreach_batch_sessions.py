"""A batch belongs to a copy of the session, and so do the views and table listings made there."""

import tempfile

spark.range(0, 4, 1, 1).write.saveAsTable("source")
spark.range(0, 1, 1, 1).write.saveAsTable("target")
spark.range(2, 9, 1, 1).createOrReplaceTempView("wanted")
print(spark.table("target").count())


def upsert(batch, number):
    batch.persist().createOrReplaceTempView("updates")
    print(spark.catalog.tableExists("updates"), batch.sparkSession.catalog.tableExists("wanted"))
    batch.sparkSession.sql("INSERT INTO target SELECT id FROM updates WHERE id > 1")
    batch.unpersist()


writer = spark.readStream.table("source").writeStream.foreachBatch(upsert).trigger(availableNow=True)
writer.option("checkpointLocation", tempfile.mkdtemp()).start().awaitTermination()
print(spark.table("target").count())
spark.catalog.refreshTable("target")
print(spark.table("target").count())
