"""availableNow honours the file limit and resumes; once takes everything in one batch."""
from pyspark.sql import functions as F

ROOT = "/Volumes/main/scratch/files/gauges"


def arrive(*levels):
    spark.createDataFrame([(n,) for n in levels], "level INT").coalesce(1).write.mode("append").json(f"{ROOT}/in")


def drain(table, **trigger):
    def save(batch, batch_id):
        batch.withColumn("batch", F.lit(batch_id)).write.mode("append").saveAsTable(table)

    files = spark.readStream.schema("level INT").option("maxFilesPerTrigger", 1).json(f"{ROOT}/in")
    query = files.writeStream.foreachBatch(save).option("checkpointLocation", f"{ROOT}/{table}").trigger(**trigger).start()
    query.awaitTermination()
    assert not query.isActive
    return spark.table(table).agg(F.count("*"), F.sum("level"), F.countDistinct("batch")).first()


arrive(1, 2)
arrive(3)
arrive(4, 5)
assert drain("stepwise", availableNow=True) == (5, 15, 3)  # expect: jobs
assert drain("at_once", once=True) == (5, 15, 1)  # expect: jobs
assert drain("stepwise", availableNow=True) == (5, 15, 3)
arrive(10)
assert drain("stepwise", availableNow=True) == (6, 25, 4)
