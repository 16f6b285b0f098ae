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

# TODO: Work out the same postage in a way that serverless allows.
rates = spark.sparkContext.broadcast(PENCE_PER_KILO)
# A size that has no rate costs 300 pence a kilo.
pairs = parcels.rdd.map(lambda row: (row.depot, row.kilos * rates.value.get(row.size, 300)))
postage = pairs.reduceByKey(lambda a, b: a + b).toDF(["depot", "pence"])

postage.write.saveAsTable("main.reports.postage")
