"""A bronze to silver step with audit columns and a rejects table."""
import sys
import tempfile

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

ROOT = tempfile.mkdtemp()

def audit(df: DataFrame, batch: int) -> DataFrame:
    return df.withColumn("batch_id", F.lit(batch)).withColumn("key", F.md5(F.concat_ws("|", "user", "at")))

bronze = spark.read.format("json").load("data/events.json").transform(audit, 7)
bronze.persist()
ok = (F.size("tags") > 0) & F.col("device.version").isNotNull()
silver = bronze.filter(ok).selectExpr("event_id", "upper(user) as user", "kind", "cast(at as timestamp) as at", "device.os as os", "key")
rejects = bronze.filter(~ok).select("event_id", F.lit("no tags").alias("reason"))
silver.repartition("kind").write.partitionBy("kind").mode("overwrite").parquet(f"{ROOT}/silver")
rejects.coalesce(1).write.mode("append").json(f"{ROOT}/rejects")
total = bronze.count()
bronze.unpersist()

back = spark.read.parquet(f"{ROOT}/silver")
if back.count() + spark.read.json(f"{ROOT}/rejects").count() != total:
    sys.exit("rows were lost")
buys = back.where("kind = 'buy'").groupBy("os").agg(F.min("at").alias("first"), F.count("*").alias("n"))
buys.explain()
buys.orderBy("os").show()
