"""See the rows that came after the snapshot.

A food bank reports on its shelves in the morning, and again after the day's
delivery. Since the job moved to serverless, the evening reports have been the
same as the morning's. Nothing fails.

The lines marked `# keep` are the warehouse's own work. Leave them as they
are.
"""

# /// cachelab
# table = { crates = "data/crates.csv" }
# ///
from pyspark.sql import functions as F


def report(shelves, time):
    by_food = shelves.groupBy("food").agg(F.sum("tins").alias("tins"))
    by_food.write.saveAsTable(f"main.reports.{time}_food")
    shelves.groupBy("aisle").count().write.saveAsTable(f"main.reports.{time}_aisles")


spark.table("crates").filter("NOT delivered_today").write.saveAsTable("stock")  # keep

shelves = spark.table("stock").filter("tins > 0").cache()
report(shelves, "morning")

spark.table("crates").filter("delivered_today").write.insertInto("stock")  # keep

shelves.unpersist()
shelves = spark.table("stock").filter("tins > 0").cache()
report(shelves, "evening")
