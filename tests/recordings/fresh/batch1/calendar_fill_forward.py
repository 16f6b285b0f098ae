"""Put sparse prices on a calendar and carry the last one forward."""
import datetime as dt

from pyspark.sql import Row, Window
from pyspark.sql import functions as F

prices = spark.createDataFrame([Row(sku="A", day=dt.date(2026, 2, 26), price=9.99), Row(sku="A", day=dt.date(2026, 3, 2), price=10.49),
                                Row(sku="B", day=dt.date(2026, 2, 28), price=4.0)])
calendar = spark.sql("SELECT explode(sequence(DATE'2026-02-26', DATE'2026-03-03', INTERVAL 1 DAY)) AS day")
grid = prices.select("sku").distinct().crossJoin(calendar)
w = Window.partitionBy("sku").orderBy("day")
filled = grid.join(prices, ["sku", "day"], "left").withColumn("price", F.last("price", ignorenulls=True).over(w))
filled.orderBy("sku", "day").show()

calendar.select(
    "day", F.weekofyear("day").alias("wk"), F.dayofweek("day").isin(1, 7).alias("weekend"), F.last_day("day").alias("eom"),
    F.add_months("day", -1).alias("prev"), F.next_day("day", "Mon").alias("monday"), F.trunc("day", "year").alias("y"),
    F.months_between("day", F.lit("2025-12-31")).alias("m"), F.col("day") + F.expr("INTERVAL 36 HOURS"),
    F.from_utc_timestamp(F.col("day").cast("timestamp"), "America/New_York").alias("ny"),
).show()
bounds = prices.agg(F.min("day").alias("lo"), F.max("day").alias("hi")).collect()[0]
print(bounds, (bounds.hi - bounds.lo).days)
