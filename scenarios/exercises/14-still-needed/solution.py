"""Release a snapshot without losing what came from it.

An orchard's job takes a snapshot of the harvest, and releases it as soon as
it has picked out the best apples. That worked on a classic cluster. On
serverless the job fails.
"""

# /// cachelab
# table = { harvest = "data/harvest.csv" }
# ///
from pyspark.sql import functions as F

harvest = spark.table("harvest").filter("kilos > 0").cache()

by_row = harvest.groupBy("row").agg(F.sum("kilos").alias("kilos"))
by_row.write.saveAsTable("main.reports.by_row")

best = harvest.filter("grade = 'A'")

for_market = best.groupBy("variety").agg(F.sum("kilos").alias("kilos"))
for_market.write.saveAsTable("main.reports.for_market")

harvest.unpersist()
