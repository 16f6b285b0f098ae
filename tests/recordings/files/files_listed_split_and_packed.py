"""Which files a read finds, and which task gets each piece of them."""

import tempfile
from pathlib import Path

from pyspark.sql import functions as F

root = Path(tempfile.mkdtemp())
for number, name in enumerate(["a.csv", "b.csv", "c.txt", "d.csv", "e.csv", "_skip.csv", ".skip.csv", "sub/f.csv"]):
    (root / "flat" / name).parent.mkdir(parents=True, exist_ok=True)
    (root / "flat" / name).write_text(f"{number}\n" * (number + 1))


def spread(frame):
    print(sorted(frame.groupBy(F.spark_partition_id().alias("task"), "n").count().collect()))


spread(spark.read.csv(f"{root}/flat", "n int"))
spread(spark.read.csv(f"{root}/flat/{{a,[d-e]}}.c?v", "n int"))
spread(spark.read.csv(f"{root}/flat/*", "n int"))
spread(spark.read.csv([f"{root}/flat/a.csv", f"{root}/flat/sub"], "n int"))
spread(spark.read.csv(f"{root}/flat", "n int", recursiveFileLookup=True, pathGlobFilter="*.csv"))
spark.read.csv(f"{root}/flat/*.tsv")
named = spark.read.csv(f"{root}/flat/[ab].csv", "n int").filter("n >= 0")
named.withColumn("file", F.substring_index(F.input_file_name(), "/", -1)).show()

spark.range(0, 12, 1, 1).selectExpr("id n", "2025 + id % 2 year", "id % 3 month").write.partitionBy("year", "month").json(f"{root}/days")
print(spark.read.json(f"{root}/days/year=2026").dtypes)
print(spark.read.option("basePath", f"{root}/days").json(f"{root}/days/year=2026").dtypes)
print(spark.read.json(f"{root}/days/*/*").dtypes)
spark.read.json(f"{root}/days/*")
print(spark.read.schema("year string, n int").json(f"{root}/days").where("month = 1 or month = 7").orderBy("n").collect())
fresh = spark.sql("SELECT 99L n, 2026 year, 0 month").write.partitionBy("year", "month").mode("overwrite")
fresh.option("partitionOverwriteMode", "dynamic").json(f"{root}/days")
print(spark.read.json(f"{root}/days").agg(F.count("*"), F.sum("n")).first())

spark.range(0, 2, 1, 1).write.parquet(f"{root}/wide/v=1")
spark.range(0, 2, 1, 1).withColumn("x", F.lit("new")).write.parquet(f"{root}/wide/v=2")
print(spark.read.parquet(f"{root}/wide").columns)
spark.read.parquet(f"{root}/wide", mergeSchema=True).orderBy("v", "id").show()
print(spark.sql(f"SELECT count(*) FROM parquet.`{root}/wide`").first()[0])

spark.conf.set("spark.sql.files.maxPartitionBytes", "4000")
orders = spark.read.csv("data/orders.csv", header=True, inferSchema=True)
orders.groupBy(F.spark_partition_id().alias("task")).agg(F.min("order_id"), F.count("*")).orderBy("task").show()
print(spark.read.text("data/events.json").rdd.glom().map(len).collect())
print(spark.read.text("data/customers.csv", wholetext=True).count())
