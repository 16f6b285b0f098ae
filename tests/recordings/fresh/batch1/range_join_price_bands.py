"""Joins without an equality, and the formatted plan of one."""
from pyspark.sql import functions as F

orders = spark.read.csv("data/orders.csv", header=True, inferSchema=True)
bands = spark.sql("SELECT * FROM VALUES ('low', 0, 200), ('mid', 200, 600), ('high', 600, 10000) AS b(band, lo, hi)")

banded = orders.join(bands, (orders.amount >= bands.lo) & (orders.amount < bands.hi), "left")
summary = banded.groupBy("band").agg(F.count("order_id").alias("orders"), F.avg("quantity").cast("decimal(5,2)").alias("qty"))
summary.explain("formatted")
summary.orderBy("band").show()

total = orders.agg(F.sum("amount").alias("all_amount"))
share = orders.groupBy("status").agg(F.sum("amount").alias("amount")).crossJoin(total)
share.select("status", F.round(F.col("amount") / F.col("all_amount"), 4).alias("share")).orderBy("status").show()

per_customer = orders.groupBy("customer_id").count()
print(per_customer.agg(F.sum("count"), F.max("count")).first())
train, test = orders.randomSplit([0.8, 0.2], seed=42)
print(train.count(), test.count())
orders.sampleBy("status", {"paid": 0.02, "open": 0.05}, seed=1).select("order_id", "status").show()
