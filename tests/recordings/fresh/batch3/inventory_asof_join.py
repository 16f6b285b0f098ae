"""Price each order with the last rate that was known on its day."""
from pyspark.sql import Window
from pyspark.sql import functions as F

orders = spark.read.csv("data/orders.csv", header=True, inferSchema=True).where("amount is not null")
rates = spark.createDataFrame([("2026-02-01", 1.08), ("2026-03-15", 1.11), ("2026-04-10", 1.05)], ["since", "rate"]) \
    .withColumn("since", F.to_date("since"))

spans = rates.withColumn("until", F.lead("since", default="9999-12-31").over(Window.orderBy("since")))
by_span = orders.join(F.broadcast(spans), [orders.order_date >= spans.since, orders.order_date < spans.until])
by_span.groupBy("rate").agg(F.round(F.sum(F.col("amount") * F.col("rate")), 2).alias("usd")).orderBy("rate").show()

stacked = orders.select("order_id", F.col("order_date").alias("day"), "amount").unionByName(
    rates.withColumnRenamed("since", "day"), allowMissingColumns=True)
w = Window.orderBy("day", F.col("order_id").asc_nulls_first()).rowsBetween(Window.unboundedPreceding, 0)
by_fill = stacked.withColumn("rate", F.last("rate", True).over(w)).where(F.col("order_id").isNotNull())
by_fill.explain()
by_fill.groupBy("rate").count().orderBy("rate").show()
print(by_span.select("order_id", "rate").subtract(by_fill.select("order_id", "rate")).count())
