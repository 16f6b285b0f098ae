"""Four ways to keep one row for each key."""
from pyspark.sql import Window
from pyspark.sql import functions as F

events = spark.read.json("data/events.json").select("user", "kind", "at", "event_id")
doubled = events.union(events.where("event_id % 5 = 0"))
print(doubled.count(), doubled.distinct().count())

w = Window.partitionBy("user").orderBy(F.col("at").desc())
by_window = doubled.select("*", F.row_number().over(w).alias("n")).where(F.col("n") == 1).drop("n")
by_struct = doubled.groupBy("user").agg(F.max(F.struct("at", "kind", "event_id")).alias("s")).select("user", "s.kind", "s.at", "s.event_id")
latest = doubled.groupBy("user").agg(F.max("at").alias("at"))
by_join = doubled.join(latest, ["user", "at"], "semi").distinct().select(*events.columns)
by_drop = doubled.orderBy(F.desc("at")).dropDuplicates(["user"])
by_struct.explain()
by_drop.explain()
for df in (by_window, by_struct, by_join, by_drop):
    print(df.agg(F.count("*"), F.sum("event_id")).collect()[0][:])
by_window.orderBy(F.length("user"), "user").offset(2).limit(3).show()
doubled.groupBy(doubled.columns).count().where("count > 1").agg(F.sum(F.col("count") - 1).alias("extra")).show()
