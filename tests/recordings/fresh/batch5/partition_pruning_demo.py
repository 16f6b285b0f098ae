"""Which folders a query reads."""
import tempfile

from pyspark.sql import functions as F

path = tempfile.mkdtemp() + "/orders"
(spark.read.csv("data/orders.csv", header=True, inferSchema=True)
 .withColumn("year", F.year("order_date")).withColumn("month", F.month("order_date"))
 .write.partitionBy("year", "month").format("parquet").save(path))

lake = spark.read.parquet(path)
print(lake.schema.fieldNames(), lake.rdd.getNumPartitions())
april = lake.filter((lake.year == 2026) & (lake.month == 4) & (lake.quantity > 7)).select("order_id", "amount")
april.explain()
print(april.count())
lake.filter(F.month("order_date") == 4).select("order_id").explain()
one = spark.read.option("basePath", path).parquet(path + "/year=2026/month=3")
one.groupBy("month", "status").count().orderBy("status").show()
print(lake.select("month").distinct().orderBy("month").collect())
