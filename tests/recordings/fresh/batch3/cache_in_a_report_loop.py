"""One cached base, and a report for each region."""
import logging

from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.storagelevel import StorageLevel

log = logging.getLogger("report")

class Report:
    def __init__(self, spark):
        read = spark.read.option("header", True).option("inferSchema", True)
        self.base = read.csv("data/orders.csv").join(read.csv("data/customers.csv"), "customer_id").repartition(3, "region")

    def __enter__(self):
        self.base.persist(StorageLevel.DISK_ONLY)
        return self

    def __exit__(self, *exc):
        self.base.unpersist()

    def top(self, region):
        rows = self.base.filter(F.col("region") == region).groupBy("region", "name").agg(F.sum("quantity").alias("units"))
        return rows.orderBy(F.desc("units"), "name").head(2)

report = Report(SparkSession.getActiveSession()).__enter__()
regions = sorted(r["region"] for r in report.base.select("region").distinct().toLocalIterator())
for region in regions:
    print(region, [(r.name, r.units) for r in report.top(region)])
report.base.groupBy("region").count().explain()
report.__exit__()
print(report.top("east"))
