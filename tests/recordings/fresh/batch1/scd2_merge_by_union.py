"""A type 2 dimension kept with joins and a union, as before MERGE."""
from datetime import date

from pyspark.sql import functions as F

dim = (spark.read.option("header", True).csv("data/customers.csv")
       .withColumn("customer_id", F.col("customer_id").cast("int"))
       .withColumn("valid_from", F.lit(date(2026, 1, 1)))
       .withColumn("valid_to", F.lit(None).cast("date"))
       .withColumn("is_current", F.lit(True)))
updates = spark.createDataFrame(
    [(1, "Ada", "west", "silver"), (3, "Chen", "north", "gold"), (4, "Dara", "north", "basic"), (99, "Zed", "east", None)],
    "customer_id int, name string, region string, tier string")
tracked = ["name", "region", "tier"]

def with_hash(df):
    return df.withColumn("row_hash", F.sha2(F.concat_ws("||", *[F.coalesce(F.col(c), F.lit("~")) for c in tracked]), 256))

old, new = with_hash(dim).alias("o"), with_hash(updates).alias("n")
changed = (new.join(old, F.col("n.customer_id") == F.col("o.customer_id"), "left")
           .where(F.col("o.row_hash").isNull() | (F.col("o.row_hash") != F.col("n.row_hash"))).select("n.*"))
changed.cache()
print("changed:", changed.count())
today = F.to_date(F.lit("2026-05-01"))
closed = dim.join(changed, "customer_id", "left_semi").withColumns({"valid_to": F.date_sub(today, 1), "is_current": F.lit(False)})
kept = dim.join(changed, "customer_id", "left_anti")
opened = changed.drop("row_hash").withColumn("valid_from", today).withColumn("is_current", F.lit(True))
result = kept.unionByName(closed).unionByName(opened, allowMissingColumns=True)
result.orderBy("customer_id", "valid_from").show(30)
result.groupBy("is_current").count().sort("is_current").show()
changed.unpersist()
