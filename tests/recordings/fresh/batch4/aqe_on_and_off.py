"""One join and aggregate, with adaptive execution and without."""
from pyspark.sql import functions as F

clicks = spark.range(0, 50_000, 1, 4).select((F.col("id") % 500).alias("ad"), (F.col("id") % 13 == 0).alias("paid"))
ads = spark.createDataFrame([(i, f"brand{i % 4}") for i in range(500)], ["ad", "brand"])

def query():
    return clicks.where("paid").join(ads.where("brand != 'brand3'"), "ad").groupBy("brand").agg(F.count("*").alias("n"), F.countDistinct("ad").alias("ads"))

spark.conf.set("spark.sql.shuffle.partitions", 10)
adaptive = query()
print(sorted(adaptive.collect()))
adaptive.explain()
spark.conf.set("spark.sql.adaptive.coalescePartitions.enabled", False)
print(query().rdd.getNumPartitions())
spark.conf.set("spark.sql.adaptive.enabled", False)
static = query()
static.explain()
static.orderBy("brand").show()
print(static.count())
