"""Monthly recurring revenue: new, churned and changed."""
from pyspark.sql import Window
from pyspark.sql import functions as F

subs = spark.createDataFrame(
    [("acme", "2026-01-10", "2026-03-20", 100), ("acme", "2026-04-01", None, 150), ("bolt", "2026-02-01", "2026-02-28", 40), ("cog", "2026-01-31", None, 75)],
    "account string, start string, stop string, price int")
months = subs.select("account", "price", F.explode(F.sequence(
    F.trunc(F.to_date("start"), "month"), F.trunc(F.coalesce(F.to_date("stop"), F.lit("2026-05-31").cast("date")), "month"),
    F.expr("interval 1 month"))).alias("month"))
mrr = months.groupBy("account", "month").agg(F.sum("price").alias("mrr"))
before = mrr.select("account", F.add_months("month", 1).alias("month"), F.col("mrr").alias("prev"))
moves = mrr.join(before, ["account", "month"], "outer").fillna(0).where(F.col("month") <= "2026-05-01")
moves = moves.withColumn("kind", F.when(F.col("prev") == 0, "new").when(F.col("mrr") == 0, "churn").when(F.col("mrr") > F.col("prev"), "up").otherwise("same"))
moves.orderBy("account", "month").show()
report = moves.groupBy("month").pivot("kind", ["new", "up", "churn"]).agg(F.sum(F.col("mrr") - F.col("prev"))).na.fill(0)
report.withColumn("total", F.sum(F.expr("new + up + churn")).over(Window.orderBy("month"))).show()
