"""Read out an experiment from generated data."""
import math

from pyspark.sql import functions as F

users = (spark.range(1, 5001, numPartitions=4).withColumnRenamed("id", "user_id")
         .withColumn("arm", F.when(F.abs(F.xxhash64("user_id")) % 2 == 0, "A").otherwise("B"))
         .withColumn("minutes", F.greatest(F.lit(0), F.randn(1) * 5 + 20))
         .withColumn("converted", F.rand(2) < F.when(F.col("arm") == "A", 0.10).otherwise(0.12)))
stats = users.groupBy("arm").agg(
    F.count("*").alias("n"), F.mean(F.col("converted").cast("double")).alias("rate"),
    F.round(F.stddev_samp("minutes"), 4).alias("sd"), F.round(F.skewness("minutes"), 4).alias("skew"),
    F.round(F.expr("percentile(minutes, 0.95)"), 3).alias("p95"), F.approx_count_distinct("user_id").alias("approx"))
a, b = stats.orderBy("arm").collect()
print(a)
print(b)
pooled = (a.rate * a.n + b.rate * b.n) / (a.n + b.n)
print(f"z = {(b.rate - a.rate) / math.sqrt(pooled * (1 - pooled) * (1 / a.n + 1 / b.n)):.3f}")
hist = users.groupBy((F.floor(F.col("minutes") / 10) * 10).alias("bin")).count()
hist.withColumn("bar", F.repeat(F.lit("#"), (F.col("count") / 200).cast("int"))).orderBy("bin").show()
hist.explain()
print(users.sample(0.01, seed=3).count(), users.where("converted").limit(100).count())
users.orderBy(F.rand(5)).limit(3).select("user_id", "arm").show()
