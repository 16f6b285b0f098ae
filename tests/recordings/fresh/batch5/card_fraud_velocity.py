"""Flag cards that are used too often, or in two countries, within an hour."""
from pyspark.sql import Window
from pyspark.sql.functions import abs, avg, col, collect_set, count, size, stddev, to_timestamp

tx = spark.createDataFrame([
    ("c1", "2026-07-01 10:00:00", "DE", 20.0), ("c1", "2026-07-01 10:20:00", "DE", 25.0), ("c1", "2026-07-01 10:50:00", "BR", 900.0),
    ("c1", "2026-07-01 15:00:00", "DE", 18.0), ("c2", "2026-07-01 09:00:00", "FR", 60.0), ("c2", "2026-07-01 10:00:00", "FR", 62.0),
    ("c3", "2026-07-02 23:59:59", "US", 5.0)], ["card", "ts", "country", "amount"]).withColumn("ts", to_timestamp("ts"))
hour = Window.partitionBy("card").orderBy(col("ts").cast("long")).rangeBetween(-3600, Window.currentRow)
card = Window.partitionBy("card")
scored = tx.withColumn("uses", count("*").over(hour)) \
    .withColumn("countries", size(collect_set("country").over(hour))) \
    .withColumn("z", ((col("amount") - avg("amount").over(card)) / stddev("amount").over(card)).cast("decimal(4,2)"))
scored.orderBy("card", "ts").show()
alerts = scored.where((col("uses") >= 3) | (col("countries") > 1) | (abs(col("z")) > 1.4))
alerts.select("card", "ts").explain()
print([tuple(r) for r in alerts.select("card", "amount").collect()])
