"""Allocate orders to stock, oldest lot first."""
from pyspark.sql import Window
from pyspark.sql import functions as F

lots = spark.createDataFrame([("nut", 1, 50), ("nut", 2, 30), ("nut", 3, 100), ("bolt", 4, 10)], "sku string, lot int, qty int")
demand = spark.createDataFrame([("nut", 101, 40), ("nut", 102, 60), ("bolt", 103, 25), ("screw", 104, 5)], "sku string, order_no int, qty int")

def with_span(df, key):
    upto = F.sum("qty").over(Window.partitionBy("sku").orderBy(key))
    return df.select("sku", key, (upto - F.col("qty")).alias("lo"), upto.alias("hi"))

s, d = with_span(lots, "lot").alias("s"), with_span(demand, "order_no").alias("d")
overlap = (F.col("s.sku") == F.col("d.sku")) & (F.col("s.lo") < F.col("d.hi")) & (F.col("d.lo") < F.col("s.hi"))
picks = d.join(s, overlap).select("order_no", "lot", (F.least("s.hi", "d.hi") - F.greatest("s.lo", "d.lo")).alias("take"))
picks.orderBy("order_no", "lot").show()
short = demand.join(picks.groupBy("order_no").agg(F.sum("take").alias("got")), "order_no", "left").na.fill({"got": 0}).where("got < qty")
short.withColumn("missing", short.qty - short.got).orderBy("order_no").show()
