"""Bucket two tables by their key, so that the join needs no shuffle."""
from pyspark.sql import functions as F

spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "-1")
users = spark.range(0, 1000, 1, 1).withColumn("plan", F.expr("CASE id % 3 WHEN 0 THEN 'free' WHEN 1 THEN 'pro' ELSE 'team' END"))
visits = spark.range(0, 5000, 1, 1).select((F.col("id") * 7 % 1000).alias("id"), (F.col("id") % 60).alias("seconds"))

users.write.saveAsTable("users_plain")
visits.write.saveAsTable("visits_plain")
plain = spark.table("visits_plain").join(spark.table("users_plain"), "id")
plain.explain()
print(plain.count())

users.write.bucketBy(4, "id").sortBy("id").saveAsTable("users_b")
visits.write.bucketBy(4, "id").sortBy("id").saveAsTable("visits_b")
bucketed = spark.table("visits_b").join(spark.table("users_b"), "id")
bucketed.explain()
bucketed.groupBy("plan").agg(F.sum("seconds")).orderBy("plan").show()
print([t.name for t in spark.catalog.listTables()])
