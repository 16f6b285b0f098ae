"""RFM scoring, cell by cell."""
import pyspark.sql.functions as F
from pyspark.sql.window import Window

df = spark.read.format("csv").load("data/orders.csv", header="true", inferSchema="true")
print((df.count(), len(df.columns)))
df.describe().show()
df = df.na.drop().filter(df.status != "refunded")
snapshot = df.select(F.date_add(F.max("order_date"), 1)).head()[0]

rfm = df.groupby("customer_id").agg(
    F.datediff(F.lit(snapshot), F.max("order_date")).alias("recency"),
    F.countDistinct("order_id").alias("frequency"),
    F.round(F.sum(df.amount), 2).alias("monetary"),
).cache()
rfm.show(5)
for c, order in [("recency", F.desc), ("frequency", F.asc), ("monetary", F.asc)]:
    rfm = rfm.withColumn(c[0].upper(), F.ntile(3).over(Window.orderBy(order(c), "customer_id")))
rfm = rfm.withColumn("score", F.concat("R", "F", "M")).withColumn(
    "segment", F.when(F.col("score") == "333", "champion").when(F.col("R") == 1, "at risk").otherwise("regular"))
rfm.orderBy(rfm.monetary.desc()).show(6)
rfm.groupBy("segment").agg({"monetary": "max", "customer_id": "count"}).sort("segment").show()
print(rfm.select("segment").distinct().rdd.flatMap(lambda r: r).collect())
