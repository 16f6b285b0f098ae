"""Stop the plan from growing.

A fish farm has a ring of tanks. Every hour, each tank's level evens out with
the next one's. The job forecasts five hours, and caches each of them.
Somebody tried a whole day, and the driver ran out of memory while it was
still planning.
"""

# /// cachelab
# table = { tanks = "data/tanks.csv" }
# ///
from pyspark.sql import functions as F

tanks = spark.table("tanks")

for _hour in range(5):
    neighbours = tanks.select(F.col("tank").alias("next"), F.col("litres").alias("theirs"))
    tanks = tanks.join(neighbours, "next")
    tanks = tanks.select("tank", "next", F.expr("(litres + theirs) div 2").alias("litres"))
    # TODO: Keep the plan small, however many hours the loop runs.
    tanks = tanks.cache()

tanks.write.saveAsTable("main.reports.forecast")
