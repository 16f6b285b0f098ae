"""Endless triggers are refused, as are batch operations on a stream."""
from pyspark.errors import AnalysisException

spark.sql("CREATE TABLE pings (probe STRING, ms INT)")
spark.sql("INSERT INTO pings VALUES ('p1', 12), ('p2', 48)")
pings = spark.readStream.table("pings")


def writer(name):
    return pings.writeStream.option("checkpointLocation", f"/Volumes/main/scratch/files/pings/{name}")


def refused(call):
    try:
        call()
    except AnalysisException:
        return True
    return False


timed = writer("timed").trigger(processingTime="10 seconds")
timed.toTable("timed_pings")  # expect: error INFINITE_STREAMING_TRIGGER_NOT_SUPPORTED
writer("default").toTable("default_pings")  # expect: error INFINITE_STREAMING_TRIGGER_NOT_SUPPORTED
writer("continuous").trigger(continuous="1 second").toTable("continuous_pings")  # expect: error
assert refused(pings.cache)
assert refused(pings.localCheckpoint)
assert refused(pings.count)
writer("bounded").trigger(availableNow=True).toTable("bounded_pings").awaitTermination()
assert dict(spark.table("bounded_pings").collect()) == {"p1": 12, "p2": 48}
