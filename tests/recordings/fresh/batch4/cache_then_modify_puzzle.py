"""The variable is reassigned after cache(). What is stored, and what frees it?"""
from pyspark.sql import functions as F

df = spark.range(0, 1000, 1, 4).withColumn("g", F.col("id") % 5)
df.cache()
first = df
df = df.withColumn("sq", F.col("id") ** 2)
print(df.count(), df.is_cached, first.is_cached)
df.unpersist()
df.groupBy("g").agg(F.max("sq")).explain()

small = df.filter(F.col("g") == 0).cache()
small.show(2)
print(small.agg(F.sum("sq")).first()[0])
first.unpersist()
print(small.count())
joined = small.join(df.groupBy("g").count(), "g")
print(joined.count())
frozen = small.localCheckpoint(eager=False)
small.unpersist()
print(frozen.count(), frozen.count())
