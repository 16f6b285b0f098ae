"""Backfill a daily table one day at a time, then compact it."""
from datetime import date, timedelta

from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", "2")
orders = spark.read.csv("data/orders.csv", header=True, inferSchema=True).cache()
for offset in range(3):
    day = date(2026, 3, 5) + timedelta(days=offset)
    daily = orders.filter(F.col("order_date") == day).groupBy("status").agg(F.sum("amount").alias("amount")).withColumn("ds", F.lit(day.isoformat()))
    if daily.take(1):
        daily.write.mode("append").partitionBy("ds").saveAsTable("daily_revenue")

table = spark.table("daily_revenue")
table.orderBy("ds", "status").show()
last = table.where(F.col("ds") == table.agg(F.max("ds")).first()[0])
last.explain()
print(last.count(), len(table.inputFiles()))
spark.catalog.cacheTable("daily_revenue")
print(table.count())
spark.createDataFrame([("paid", 1.0, "2026-03-08")], table.schema).write.insertInto("daily_revenue")
print(spark.table("daily_revenue").count())
spark.table("daily_revenue").coalesce(1).writeTo("daily_compact").using("parquet").create()
spark.sql("SELECT ds, round(sum(amount)) FROM daily_compact GROUP BY ds ORDER BY ds DESC LIMIT 2").show()
