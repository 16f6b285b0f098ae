"""Find bookings that overlap, and merge them into busy periods."""
from datetime import datetime as dt

from pyspark.sql import Window
from pyspark.sql import functions as F

def at(h, m=0):
    return dt(2026, 5, 4, h, m)

bookings = spark.createDataFrame([(1, "A", at(9), at(10)), (2, "A", at(9, 30), at(11)), (3, "A", at(13), at(14)),
                                  (4, "B", at(9), at(17)), (5, "B", at(10), at(10, 15)), (6, "B", at(17), at(18))], ["id", "room", "start", "end"])
x, y = bookings.alias("x"), bookings.alias("y")
clashes = x.join(y, F.expr("x.room = y.room AND x.id < y.id AND x.start < y.end AND y.start < x.end")).select("x.room", "x.id", F.col("y.id").alias("other"))
clashes.explain()
clashes.orderBy("room").show()

w = Window.partitionBy("room").orderBy("start")
busy = (bookings.withColumn("reach", F.max("end").over(w.rowsBetween(Window.unboundedPreceding, -1)))
        .withColumn("block", F.sum(F.when(F.col("start") <= F.col("reach"), 0).otherwise(1)).over(w))
        .groupBy("room", "block").agg(F.min("start").alias("from"), F.max("end").alias("to")))
busy.withColumn("minutes", (F.unix_timestamp("to") - F.unix_timestamp("from")) / 60).orderBy("room", "block").show()
