"""unpersist() destroys a DataFrame and its uncached descendants."""
from pyspark import StorageLevel
from pyspark.sql import functions as F

spark.sql("CREATE TABLE climbs (wall STRING, metres INT)")
spark.sql("INSERT INTO climbs VALUES ('north', 18), ('north', 25), ('cave', 12), ('slab', 6)")
tall = spark.table("climbs").filter("metres > 10")
tall.unpersist()  # expect: no jobs
assert tall.count() == 3  # expect: reads source

tall.cache()
walls = tall.select("wall")
best = tall.groupBy("wall").agg(F.max("metres").alias("metres"))
best.cache()  # expect: jobs
assert tall.unpersist(blocking=True) is tall  # expect: no jobs
assert tall.storageLevel == StorageLevel.NONE
tall.count()  # expect: error CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE, no jobs
walls.collect()  # expect: error CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE
walls.distinct().show()  # expect: error CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE
tall.unpersist()  # expect: no jobs

assert best.storageLevel == StorageLevel.DISK_ONLY
assert dict(best.collect()) == {"north": 25, "cave": 12}  # expect: reads snapshot
assert spark.table("climbs").filter("metres > 10").count() == 3  # expect: reads source
