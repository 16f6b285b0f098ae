"""Count, then group: with no cache, with cache(), and with a checkpoint."""

# /// cachelab
# conf = { "spark.sql.adaptive.enabled" = false }
# ///
from pyspark.sql import functions as F


def load_rides():
    rides = spark.range(0, 1200, 1, 4).select(
        F.col("id").alias("ride_id"),
        (F.col("id") % 24).alias("dock"),
        F.when(F.col("id") % 3 == 0, "e-bike").otherwise("pedal").alias("bike"),
        (F.col("id") * 7 % 40 + 5).alias("minutes"),
    )
    return rides.repartition(6, "dock")


minutes = F.sum("minutes").alias("minutes")

# No cache: each action goes back to the source, and shuffles it again.
plain = load_rides()
print(plain.count())
print(sorted(plain.groupBy("bike").agg(minutes).collect()))

# cache(): classic fills it during the first action, and serverless takes a snapshot at once.
cached = load_rides().cache()
print(cached.count())
print(sorted(cached.groupBy("bike").agg(minutes).collect()))
cached.unpersist()

# A checkpoint keeps the rows and forgets how they were made.
cut = load_rides().localCheckpoint()
print(cut.count())
print(sorted(cut.groupBy("bike").agg(minutes).collect()))
