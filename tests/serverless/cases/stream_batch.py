"""foreachBatch can cache a batch for two sinks, runs elsewhere and fails late."""
from pyspark import StorageLevel

spark.sql("CREATE TABLE scans (gate STRING, bags INT)")
spark.sql("INSERT INTO scans VALUES ('a', 2), ('b', 0), ('a', 5)")
seen = []


def fan_out(batch, batch_id):
    seen.append(batch_id)
    batch.cache()
    assert batch.storageLevel == StorageLevel.DISK_ONLY
    batch.write.mode("append").saveAsTable("main.reports.all_scans")
    batch.filter("bags > 0").write.mode("append").saveAsTable("main.reports.bag_scans")
    batch.unpersist()


def start(function, name):
    writer = spark.readStream.table("scans").writeStream.foreachBatch(function).trigger(availableNow=True)
    return writer.option("checkpointLocation", f"/Volumes/main/scratch/files/scans/{name}").start()


start(fan_out, "fan_out").awaitTermination()  # expect: jobs, reads both
assert spark.table("main.reports.all_scans").count() == 3
assert sorted(spark.table("main.reports.bag_scans").collect()) == [("a", 2), ("a", 5)]
assert seen == []
failing = start(lambda batch, batch_id: 1 / 0, "failing")
failing.awaitTermination()  # expect: error STREAM_FAILED
