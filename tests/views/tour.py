"""Something for every tab: a cache, a join, evictions, a lost executor, a loop and an error."""

# /// cachelab
# storage-memory = "14k"
# conf = { "spark.sql.autoBroadcastJoinThreshold" = -1 }
# ///
from pyspark.sql import functions as F

base = spark.range(1200, numPartitions=4).withColumn("key", F.col("id") % 24)
orders = base.withColumn("amount", F.rand(1)).repartition(6, "key").cache()
print(orders.count())
regions = spark.createDataFrame([(n, "東京" if n % 2 else "Oslo") for n in range(24)], ["key", "city"])
orders.join(regions, "key").groupBy("city").count().orderBy("city").show()
wide = base.withColumn("a", F.rand(2)).withColumn("b", F.rand(3)).cache()
wide.count()
lab.kill_executor(1)
orders.count()
cut = orders.localCheckpoint()
for key in range(5):
    cut.filter(F.col("key") == key).count()
print(base.rdd.getNumPartitions())
print("done")
