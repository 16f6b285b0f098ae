"""A landing job: nested columns, pushed filters, sorted and coalesced writes."""

import glob
import os
import tempfile

from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, DecimalType, StringType, StructField, StructType

out = tempfile.mkdtemp()
spark.read.csv("data/orders.csv", delimiter=";")

events = spark.read.json("data/events.json").withColumn("at", F.to_timestamp("at"))
events.withColumn("day", F.to_date("at")).repartition("day").write.partitionBy("day", "kind").parquet(f"{out}/events")
print(len(glob.glob(f"{out}/events/*/*/*.parquet")), sorted(os.listdir(f"{out}/events")))
stored = spark.read.parquet(f"{out}/events")
stored.printSchema()
stored.where("(kind = 'buy' and event_id > 100) or (kind = 'view' and event_id < 3)").select("event_id").explain()
stored.where("user like '%1'").select("user").explain()
stored.where("at > '2026-03-01 10:00:00'").select("user").explain()
stored.where("not event_id in (3, 1, 20)").select("user").explain()
stored.where("5 < event_id").select("user").explain()
stored.where("device.version > 12").select("device.os").explain()
stored.where("day = '2026-03-02'").groupBy("kind").count().orderBy("kind").show()
print(stored.where("day = '2030-01-01'").count())
print(stored.select("day").distinct().count(), len(stored.inputFiles()))

orders = spark.read.csv("data/orders.csv", header=True, inferSchema=True)
orders.orderBy("amount", "order_id").write.option("header", True).csv(f"{out}/sorted")
print(open(glob.glob(f"{out}/sorted/part-*")[0]).read().splitlines()[:3])
orders.repartition(3).sortWithinPartitions("quantity", "order_id").write.partitionBy("quantity").json(f"{out}/by_quantity")
print(len(glob.glob(f"{out}/by_quantity/*/part-*")))
orders.limit(5).write.mode("append").csv(f"{out}/few")
orders.where("false").write.csv(f"{out}/nothing", header=True)
print([open(part).read() for part in glob.glob(f"{out}/nothing/part-*")])
orders.withColumn("source", F.lit("web")).write.partitionBy("source").parquet(f"{out}/constant")
orders.groupBy("status").count().coalesce(1).write.partitionBy("status").csv(f"{out}/counts")
print(sorted(spark.read.csv(f"{out}/counts").collect()))

schema = StructType([StructField("price", DecimalType(6, 2), False), StructField("tags", ArrayType(StringType(), False))])
spark.createDataFrame([], schema).write.saveAsTable("prices")
spark.table("prices").printSchema()
spark.sql("SELECT 1.005, array('x')").write.insertInto("prices")
spark.table("prices").show()
spark.sql("SELECT null AS nothing").write.parquet(f"{out}/void")
spark.read.schema("a int").csv(f"{out}/few").write.format("parquet").option("path", f"{out}/external").saveAsTable("external")
spark.sql("DROP TABLE external")
print(spark.read.parquet(f"{out}/external").count())
spark.range(1).write.option("path", f"{out}/external").saveAsTable("again")
spark.read.format("csv").load()
spark.read.option("header", "yes").csv("data/orders.csv")
spark.read.option("quote", "''").csv("data/orders.csv")
spark.range(0, 10, 0)
