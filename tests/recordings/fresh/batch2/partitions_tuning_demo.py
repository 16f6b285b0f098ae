"""A talk's demo on partitions: hints, coalescing and files."""
import glob
import tempfile

from pyspark.sql.functions import col, spark_partition_id

def sizes(df):
    return [r["count"] for r in df.withColumn("p", spark_partition_id()).groupBy("p").count().orderBy("p").collect()]

df = spark.range(0, 10_000, 1, 6).withColumn("country", (col("id") % 7).cast("string"))
print(spark.conf.get("spark.sql.shuffle.partitions"), spark.sparkContext.defaultParallelism)
print(sizes(df), sizes(df.coalesce(4)), sizes(df.repartition(3)))
print(sizes(df.repartition("country")), sizes(df.repartition(5, "country")))
print(df.groupBy("country").count().rdd.getNumPartitions())
df.createOrReplaceTempView("t")
spark.sql("SELECT /*+ REPARTITION(3, country) */ * FROM t WHERE id > 10 SORT BY id DESC").explain()
spark.sql("SELECT /*+ REBALANCE(country) */ * FROM t").explain()
spark.sql("SELECT country, id FROM t DISTRIBUTE BY country").limit(2).explain(True)
out = tempfile.mkdtemp()
df.write.mode("overwrite").partitionBy("country").csv(out)
print(len(glob.glob(out + "/*/*.csv")))
df.repartition("country").write.mode("overwrite").option("maxRecordsPerFile", 1000).partitionBy("country").csv(out)
print(len(glob.glob(out + "/*/*.csv")))
df.write.format("noop").mode("overwrite").save()
