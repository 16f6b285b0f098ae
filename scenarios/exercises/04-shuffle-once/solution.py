"""Cache after the costly step.

The ferry's gates often scan a ticket twice, so the job drops the repeats
before it counts passengers. It has a cache and reads the table only once.
Even so, nearly every row crosses the network three times.
"""

# /// cachelab
# table = { scans = "data/scans.csv" }
# conf = { "spark.sql.shuffle.partitions" = 4 }
# ///
from pyspark.sql import functions as F

scans = spark.table("scans")
tickets = scans.dropDuplicates().cache()

by_route = tickets.groupBy("route").count()
by_route.write.saveAsTable("main.reports.by_route")

by_deck = tickets.groupBy("deck").count()
by_deck.write.saveAsTable("main.reports.by_deck")

takings = tickets.agg(F.sum("fare").alias("takings"))
takings.write.saveAsTable("main.reports.takings")
