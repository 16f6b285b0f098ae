"""Six confs can be set, the others are refused, and ANSI mode is on."""
from pyspark.sql import functions as F

assert spark.conf.get("spark.sql.ansi.enabled") == "true"
assert spark.conf.get("spark.sql.session.timeZone") == "Etc/UTC"
settings = {
    "spark.sql.session.timeZone": "Asia/Tokyo",
    "spark.sql.shuffle.partitions": "7",
    "spark.sql.files.maxPartitionBytes": "33554432",
    "spark.sql.legacy.timeParserPolicy": "LEGACY",
    "spark.databricks.execution.timeout": "600",
}
for key, value in settings.items():
    spark.conf.set(key, value)
assert {key: spark.conf.get(key) for key in settings} == settings
assert spark.range(1).select(F.hour(F.timestamp_seconds("id"))).first()[0] == 9

spark.conf.set("spark.sql.adaptive.enabled", "false")  # expect: error CONFIG_NOT_AVAILABLE
spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "-1")  # expect: error CONFIG_NOT_AVAILABLE
spark.conf.get("shop.currency", "EUR")  # expect: error CONFIG_NOT_AVAILABLE
assert spark.range(10).join(spark.range(4).hint("broadcast"), "id").count() == 4

form = spark.createDataFrame([("n/a", 6, 0)], "age STRING, slices INT, guests INT")
form.select(F.col("age").cast("int")).collect()  # expect: error CAST_INVALID_INPUT
form.select(F.col("slices") / F.col("guests")).collect()  # expect: error DIVIDE_BY_ZERO
spark.conf.set("spark.sql.ansi.enabled", "false")
assert form.select(F.col("age").cast("int"), F.col("slices") / F.col("guests")).collect() == [(None, None)]
