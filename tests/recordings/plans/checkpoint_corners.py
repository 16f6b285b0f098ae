"""Checkpoints over caches, joins and each other, with AQE on and off."""
import tempfile

from pyspark import StorageLevel
from pyspark.sql import functions as F

spark.sparkContext.setCheckpointDir(tempfile.mkdtemp())
spark.conf.set("spark.sql.shuffle.partitions", 4)
base = spark.range(0, 80, 1, 2).withColumn("k", F.col("id") % 5)
names = spark.range(0, 5, 1, 1).selectExpr("id AS k", "concat('n', id) AS name")
kept = base.join(names, "k").checkpoint()
kept.join(kept.groupBy("k").count(), "k").explain()
print(kept.join(kept.select("id", F.col("k").alias("j")), "id").count())
print(kept.select(base.id).count(), kept.filter("k IS NOT NULL").count())
kept.filter("k > 1").explain()
sorted_rows = base.orderBy(F.desc("id")).localCheckpoint()
print(sorted_rows.take(2), sorted_rows.rdd.getNumPartitions())
lazy = base.groupBy("k").count().checkpoint(eager=False)
cached = lazy.cache()
print(cached.count())
print(sorted(cached.collect()))
again = cached.localCheckpoint(eager=False)
again.write.mode("overwrite").parquet(tempfile.mkdtemp())
cached.unpersist()
print(again.count(), lazy.count())
disk = base.limit(9).localCheckpoint(True, StorageLevel.DISK_ONLY)
print(disk.count())
state = base
for step in range(3):
    state = state.groupBy("k").agg(F.max("id").alias("id")).union(base.filter(F.col("id") == step).select("k", "id"))
    state = state.localCheckpoint(eager=step % 2 == 0)
print(state.count())
print(base.filter("id < 0").checkpoint().count())

spark.conf.set("spark.sql.adaptive.enabled", False)
hashed = base.repartition(3, "k").sortWithinPartitions("k").checkpoint()
hashed.groupBy("k").count().explain()
hashed.join(hashed.withColumnRenamed("id", "other").hint("merge"), "k").explain()
print(hashed.join(hashed.withColumnRenamed("id", "other").hint("merge"), "k").count())
ranged = base.orderBy("k").localCheckpoint()
ranged.orderBy("k").explain()
ranged.select(F.col("k").alias("j")).groupBy("j").count().show()
twice = hashed.checkpoint(eager=False)
print(twice.first(), twice.count())
print(twice.rdd.isCheckpointed(), twice.storageLevel, twice.is_cached)
twice.union(twice).groupBy("k").count().orderBy("k").show()
