"""Thirty-day readmissions by ward."""
from pyspark.sql import Window
import pyspark.sql.functions as fn

stays = spark.createDataFrame([
    ("p1", "cardio", "2026-01-02", "2026-01-06"), ("p1", "cardio", "2026-01-20", "2026-01-22"), ("p2", "ortho", "2026-01-05", "2026-01-15"),
    ("p2", "cardio", "2026-03-01", None), ("p3", "ortho", "2026-02-10", "2026-02-11"), ("p3", "ortho", "2026-02-11", "2026-02-19"),
    ("p4", "neuro", "2026-02-27", "2026-03-02")]).toDF("patient", "ward", "admitted", "discharged")
stays = stays.select("patient", "ward", *[fn.col(c).cast("date") for c in ("admitted", "discharged")])
history = Window.partitionBy("patient").orderBy("admitted")
stays = (stays.withColumn("nights", fn.datediff("discharged", "admitted"))
              .withColumn("back_in", fn.datediff(fn.lead("admitted").over(history), fn.col("discharged")))
              .withColumn("readmitted", fn.coalesce(fn.col("back_in").between(0, 30), fn.lit(False))))
stays.show()
closed = stays.filter(stays.discharged.isNotNull())
by_ward = closed.groupBy("ward").agg(fn.avg("nights").alias("nights"), fn.sum(fn.col("readmitted").cast("int")).alias("readmits"))
by_ward.explain()
by_ward.sort(fn.asc("ward")).show()
print(closed.filter("readmitted").select("patient").rdd.map(lambda r: r[0]).collect())
