"""Keep the rows from before an update.

A garden centre raises some prices, and wants a list of the labels to print
again. The job caches the old prices, runs the update and compares. The list
always comes out empty.

The lines marked `# keep` belong to the shop's own system. Leave them as they
are.
"""

# /// cachelab
# table = { plants = "data/plants.csv" }
# ///
from pyspark.sql import functions as F

PRICES = "main.scratch.prices"
spark.table("plants").write.saveAsTable(PRICES)  # keep

before = spark.table(PRICES).localCheckpoint()
print(before.count(), "prices saved")

spark.sql(f"UPDATE {PRICES} SET pence = pence + 50 WHERE stock < 10")  # keep

old = before.select("plant", F.col("pence").alias("was"))
new = spark.table(PRICES).select("plant", F.col("pence").alias("now"))
labels = old.join(new, "plant").filter("was <> now")
labels.write.saveAsTable("main.reports.labels")
