"""A balance is rolled forward month by month, with a checkpoint every third month."""
import tempfile

from pyspark.sql import functions as F

spark.sparkContext.setCheckpointDir(tempfile.mkdtemp())
accounts = spark.range(1, 9, numPartitions=2).select("id", (F.col("id") * 1000.0).alias("balance"))
deposits = spark.createDataFrame([(i, m, 50.0 * m) for i in (2, 4, 6) for m in range(1, 7)], "id long, month int, paid double").cache()

for month in range(1, 7):
    paid = deposits.where(F.col("month") == month).drop("month")
    accounts = accounts.join(F.broadcast(paid), "id", "left").select(
        "id", F.round(F.col("balance") * 1.01 + F.coalesce(F.col("paid"), F.lit(0)), 2).alias("balance"))
    if month % 3 == 0:
        accounts = accounts.checkpoint()
        print(month, round(accounts.groupBy().sum("balance").collect()[0][0], 2))

accounts.explain()
accounts.orderBy(F.desc("balance")).show(3)
deposits.unpersist()
