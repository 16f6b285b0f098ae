"""Which partitions coalesce merges once the data has a location, and what a limit leaves unread."""

import tempfile

from pyspark.sql import functions as F

spark.sparkContext.setCheckpointDir(tempfile.mkdtemp())


def layout(df):
    return (
        df.groupBy(F.spark_partition_id().alias("p"))
        .agg(F.first("id"), F.last("id"), F.count("*"))
        .orderBy("p")
        .collect()
    )


base = spark.range(0, 600, 1, 12).withColumn("k", F.col("id") % 5)
print(layout(base.repartition(16, "k").coalesce(3)))
print(layout(base.repartition(7).coalesce(2)))
cached = base.cache()
cached.show(1)
print(layout(cached.coalesce(5)))
print(layout(cached.coalesce(4)))
print(layout(cached.localCheckpoint().coalesce(5)))
print(layout(cached.checkpoint().coalesce(5)))
print(base.repartition(5).coalesce(1).take(3))
print(base.repartition(6, "k").take(130)[-1])
print(base.repartition(6, "k").tail(2))
print([row.id for row in base.repartition(3).limit(4).toLocalIterator()])
lazy = base.repartition(4).localCheckpoint(eager=False)
print(lazy.first(), lazy.count())
twice = cached.repartition(3, "k").cache()
print(twice.union(twice).count(), twice.crossJoin(twice.hint("shuffle_replicate_nl")).count())
spark.conf.set("spark.sql.adaptive.enabled", "false")
print(layout(base.repartition(7).coalesce(2)))
skewed = spark.range(0, 10, 1, 9).union(spark.range(0, 5000, 1, 1))
print(skewed.repartitionByRange(2, "id").count())
print(base.repartition(4).select(F.explode(F.array("id", "k"))).take(3))
