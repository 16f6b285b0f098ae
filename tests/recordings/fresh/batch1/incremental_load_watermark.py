"""An incremental load with dynamic partition overwrite."""
import tempfile

from pyspark.sql import SparkSession, functions as F

spark = (SparkSession.builder.appName("incremental")
         .config("spark.sql.sources.partitionOverwriteMode", "dynamic")
         .config("spark.sql.shuffle.partitions", "2").getOrCreate())
target = tempfile.mkdtemp() + "/orders"
feed = spark.read.csv("data/orders.csv", header=True, inferSchema=True).withColumn("month", F.month("order_date"))

feed.where("order_date < '2026-04-05'").repartition("month").write.partitionBy("month").parquet(target)
mark = spark.read.parquet(target).agg(F.max("order_date")).collect()[0][0]
print("watermark", mark)

fresh = feed.where(F.col("order_date") > F.lit(mark))
months = [r.month for r in fresh.select("month").distinct().collect()]
print(months)
existing = spark.read.parquet(target).where(F.col("month").isin(months))
merged = existing.unionByName(fresh).dropDuplicates(["order_id"]).localCheckpoint()
merged.coalesce(1).write.mode("overwrite").partitionBy("month").parquet(target)

final = spark.read.parquet(target)
final.groupBy("month").agg(F.count("*").alias("rows"), F.max("order_date").alias("latest")).orderBy("month").show()
assert final.count() == feed.count()
print(len(final.inputFiles()), final.rdd.getNumPartitions())
