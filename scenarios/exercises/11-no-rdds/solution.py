"""Move a job to serverless.

A parcel firm's oldest job adds up the postage for each depot. It is right,
and it has run on a classic cluster for years. From today it runs on
serverless, and it must give the same table there.
"""

# /// cachelab
# table = { parcels = "data/parcels.csv" }
# ///
from pyspark.sql import functions as F

PENCE_PER_KILO = {"letterbox": 90, "standard": 140, "bulky": 220}

parcels = spark.table("parcels").filter(F.col("kilos") > 0)

rates = spark.createDataFrame(list(PENCE_PER_KILO.items()), ["size", "rate"])
# A size that has no rate costs 300 pence a kilo.
priced = parcels.join(F.broadcast(rates), "size", "left").fillna({"rate": 300})
postage = priced.groupBy("depot").agg(F.sum(F.col("kilos") * F.col("rate")).alias("pence"))

postage.write.saveAsTable("main.reports.postage")
