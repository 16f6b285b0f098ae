"""A session's caps on snapshots, its seven days, and what another session may read."""
# /// cachelab
# max-active-snapshots = 2
# max-total-snapshots = 3
# storage-memory = "1k"
# ///
from pyspark import StorageLevel

first, second, third, fourth = (spark.range(size) for size in (50_000, 2, 3, 4))
first.cache()
second.cache()
third.cache()  # expect: error CACHE_ACTIVE_LIMIT_EXCEEDED, no jobs, model
second.unpersist()
third.cache()  # expect: jobs
third.unpersist()
fourth.cache()  # expect: error CACHE_TOTAL_LIMIT_EXCEEDED, model
assert first.count() == 50_000  # expect: reads snapshot

other = lab.new_session()
other.range(3).cache()  # expect: jobs
other.range(3).join(first, "id").count()  # expect: error SESSION_NOT_SAME, model

pinned = spark.range(4).localCheckpoint(eager=False)  # expect: no jobs
pinned.count()
lab.kill_executor(0)
lab.kill_executor(1)
pinned.count()  # expect: error CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND, model

lab.advance(days=6, hours=23)
first.count()  # expect: reads snapshot
lab.advance(hours=2)
first.count()  # expect: error CACHE_ENTRY_RESOLUTION_FAILED, no jobs, model
assert first.storageLevel == StorageLevel.NONE and not first.is_cached
spark.range(9).count()  # expect: model
lab.new_session().range(2).cache()  # expect: jobs
spark.stop()
fourth.count()  # expect: error NO_ACTIVE_SESSION
spark.sql("SELECT 1")  # expect: error NO_ACTIVE_SESSION
