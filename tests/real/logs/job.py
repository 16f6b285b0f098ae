"""The job behind the logs in this folder: python job.py MASTER LOG_FOLDER [KEY=VALUE ...]"""

import sys
import time
from contextlib import suppress

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

master, folder, *settings = sys.argv[1:]
conf = {
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.eventLog.enabled": "true",
    "spark.eventLog.dir": folder,
    "spark.sql.shuffle.partitions": "3",
    "spark.hadoop.fs.s3a.secret.key": "planted-secret",
    "spark.executorEnv.SHOP_LOGIN": "planted-secret",
} | dict(setting.split("=") for setting in settings)
spark = SparkSession.builder.master(master).appName("docks").config(map=conf).getOrCreate()
spark.conf.set("spark.shop.login", "planted-secret")
on_cluster = master.startswith("local-cluster")

rides = spark.range(0, 1200, 1, 4).withColumn("dock", F.col("id") % 24).repartition(6, "dock").cache()
rides.count()
rides.groupBy("dock").count().collect()
if on_cluster:
    spark.sparkContext._jsc.sc().killExecutor("0")
    time.sleep(5)
    rides.count()
with suppress(Exception):
    spark.range(0, 4, 1, 1).select(F.assert_true(F.col("id") < 3)).collect()
rides.unpersist(blocking=True)
spark.stop()
