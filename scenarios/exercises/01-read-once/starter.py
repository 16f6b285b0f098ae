"""Read the source once.

The town's bike scheme makes three reports from yesterday's rides. The job
names the table only once, yet the storage bill says that it is read three
times.
"""

# /// cachelab
# table = { rides = "data/rides.csv" }
# ///
from pyspark.sql import functions as F

# A ride of under two minutes is a bike that was put straight back.
rides = spark.table("rides").filter("minutes >= 2")
rides = rides.withColumn("fare", 100 + 15 * F.col("minutes"))

# TODO: Make all three reports with one read of the table.

takings = rides.groupBy("station").agg(F.sum("fare").alias("takings"))
takings.write.saveAsTable("main.reports.takings")

busy_hours = rides.groupBy("hour").count()
busy_hours.write.saveAsTable("main.reports.busy_hours")

long_rides = rides.filter("minutes > 45").select("ride", "station", "fare")
long_rides.write.saveAsTable("main.reports.long_rides")
