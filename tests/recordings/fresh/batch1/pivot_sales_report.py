"""The monthly spreadsheet: pivots, subtotals and back to long form."""
from pyspark.sql import functions as F

o = spark.read.csv("data/orders.csv", header=True, inferSchema=True)
c = spark.read.csv("data/customers.csv", header=True, inferSchema=True)
sales = o.join(F.broadcast(c), ["customer_id"]).withColumn("month", F.date_format("order_date", "yyyy-MM"))

wide = sales.groupBy("region").pivot("month").agg(F.round(F.sum("amount"), 2)).na.fill(0).orderBy("region")
wide.show()
two = sales.groupBy("tier").pivot("status", ["paid", "open"]).agg(F.count("*").alias("n"), F.max("quantity").alias("most"))
two.sort(F.col("tier").desc_nulls_first()).show()
wide.selectExpr("region", "stack(2, 'Mar', `2026-03`, 'Apr', `2026-04`) as (month, revenue)").show(4)

totals = (sales.rollup("region", "tier")
          .agg(F.grouping_id().alias("level"), F.format_number(F.sum("amount"), 2).alias("revenue"))
          .orderBy("level", "region", "tier"))
totals.show(30)
sales.stat.crosstab("region", "status").orderBy("region_status").show()
print(round(sales.stat.corr("quantity", "amount"), 6))
print(sales.approxQuantile("amount", [0.1, 0.5, 0.9], 0.01))
sales.select("quantity", "amount").summary("count", "min", "50%", "max").show()
