"""Gaps and islands: each customer's longest run of days with an order."""
from pyspark.sql import Window as W
from pyspark.sql import functions as F

orders = spark.read.csv("data/orders.csv", header=True, inferSchema=True).dropna(subset=["customer_id"])
days = orders.select("customer_id", "order_date").distinct()
by_day = W.partitionBy("customer_id").orderBy("order_date")
islands = (days.withColumn("grp", F.date_sub("order_date", F.row_number().over(by_day)))
               .groupBy("customer_id", "grp")
               .agg(F.min("order_date").alias("start"), F.count(F.lit(1)).alias("length")))
best = islands.groupBy("customer_id").agg(F.max(F.struct("length", "start")).alias("b")).select("customer_id", "b.*")
best.orderBy(F.desc("length"), "customer_id").show(5)

gaps = days.withColumn("gap", F.datediff("order_date", F.lag("order_date").over(by_day)))
gaps.agg(F.max("gap"), F.round(F.avg("gap"), 3), F.round(F.stddev("gap"), 3)).show()

daily = orders.groupBy("order_date").agg(F.sum("amount").alias("revenue"))
week = W.orderBy(F.col("order_date").cast("timestamp").cast("long")).rangeBetween(-6 * 86400, 0)
trend = daily.select("*", F.round(F.avg("revenue").over(week), 2).alias("ma7"),
                     F.sum("revenue").over(W.orderBy("order_date").rowsBetween(W.unboundedPreceding, W.currentRow)).alias("cum"),
                     F.ntile(4).over(W.orderBy(F.desc("revenue"))).alias("quartile"))
trend.orderBy("order_date").show(8)
