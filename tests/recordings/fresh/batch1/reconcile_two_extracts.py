"""Compare yesterday's extract with today's."""
from functools import reduce

from pyspark.sql import functions as F

SCHEMA = "order_id long, customer_id long, order_date date, status string, quantity int, amount decimal(10,2)"
source = spark.read.schema(SCHEMA).option("header", True).csv("data/orders.csv")
target = (source.where(F.col("order_id") % 97 != 0)
          .withColumn("amount", F.when(F.col("order_id").isin(5, 50, 150), F.col("amount") + 1).otherwise(F.col("amount")).cast("decimal(10,2)")))

print("missing", source.exceptAll(target).count())
print("extra", target.subtract(source).count())
print("same", source.intersect(target).count())
values = [c for c in source.columns if c != "order_id"]
j = source.alias("s").join(target.alias("t"), on="order_id", how="full")
differs = reduce(lambda x, y: x | y, [~F.col(f"s.{c}").eqNullSafe(F.col(f"t.{c}")) for c in values])
diff = j.where(differs).select(
    "order_id",
    F.array_compact(F.array(*[F.when(~F.col(f"s.{c}").eqNullSafe(F.col(f"t.{c}")), F.lit(c)) for c in values])).alias("columns"),
    (F.col("t.amount") - F.col("s.amount")).alias("delta"))
diff.orderBy("order_id").show(truncate=40)
for name, df in [("source", source), ("target", target)]:
    print(name, df.agg(F.sum("amount").alias("total"), F.avg("amount").alias("mean"), F.sum(F.crc32(F.col("status"))).alias("crc")).first().asDict())
