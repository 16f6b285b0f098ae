"""cache() runs the query at once, in place and only once."""
from pyspark import StorageLevel
from pyspark.sql import functions as F

spark.sql("CREATE TABLE rides (line STRING, km INT, stops INT)")
spark.sql("INSERT INTO rides VALUES ('red', 12, 4), ('red', 8, 2), ('blue', 30, 5), ('green', 7, 0)")
totals = spark.table("rides").groupBy("line").agg(F.sum("km").alias("km"))  # expect: no jobs
assert totals.storageLevel == StorageLevel.NONE
returned = totals.cache()  # expect: jobs, reads source
assert returned is totals
assert totals.storageLevel == StorageLevel.DISK_ONLY
assert dict(totals.collect()) == {"red": 20, "blue": 30, "green": 7}  # expect: reads snapshot
assert totals.cache() is totals  # expect: no jobs
assert totals.count() == 3  # expect: reads snapshot

# The green line has no stops, so this query fails inside persist().
gaps = spark.table("rides").select((F.col("km") / F.col("stops")).alias("gap"))
gaps.persist(StorageLevel.MEMORY_ONLY)  # expect: error DIVIDE_BY_ZERO
assert gaps.storageLevel == StorageLevel.NONE
spark.sql("UPDATE rides SET stops = 1 WHERE line = 'green'")
assert gaps.persist(StorageLevel.MEMORY_ONLY) is gaps  # expect: jobs, reads source
assert gaps.storageLevel == StorageLevel.DISK_ONLY
assert sorted(r.gap for r in gaps.collect()) == [3.0, 4.0, 6.0, 7.0]  # expect: reads snapshot
