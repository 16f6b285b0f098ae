"""Salting a skewed join, and what the plans look like before and after."""
from pyspark.sql import functions as F

spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)
spark.conf.set("spark.sql.shuffle.partitions", 8)
SALTS = 4
facts = spark.range(20000).select(F.when(F.col("id") % 10 < 8, 0).otherwise(F.col("id") % 50).alias("key"), F.col("id").alias("v"))
dims = spark.range(50).select(F.col("id").alias("key"), F.concat(F.lit("k"), F.col("id")).alias("label"))

facts.groupBy("key").count().orderBy(F.desc("count"), "key").show(3)
plain = facts.join(dims, "key")
print(plain.count())
plain.explain()

salted_facts = facts.withColumn("salt", (F.rand(7) * SALTS).cast("int"))
salted_dims = dims.withColumn("salt", F.explode(F.array([F.lit(i) for i in range(SALTS)])))
salted = salted_facts.join(salted_dims, ["key", "salt"]).drop("salt")
print(salted.count())
salted.explain()
salted_facts.repartition(8, "key", "salt").groupBy(F.spark_partition_id().alias("p")).count().orderBy("p").show()
print(salted.groupBy("label").agg(F.sum("v").alias("total")).orderBy(F.desc("total")).first())
