"""Build on the snapshot.

A running club's job read its table once on a classic cluster. On serverless
the same code gives the same reports, but it reads the table three times.
"""

# /// cachelab
# table = { laps = "data/laps.csv" }
# ///
from pyspark.sql import functions as F


def good_laps():
    """The timing mat records a lap of no seconds when somebody stands on it."""
    return spark.table("laps").filter("seconds > 0")


laps = good_laps().cache()

records = laps.groupBy("runner").agg(F.min("seconds").alias("best"))
records.write.saveAsTable("main.reports.records")

turnout = laps.groupBy("week").count()
turnout.write.saveAsTable("main.reports.turnout")
