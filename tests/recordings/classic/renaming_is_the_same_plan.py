"""A projection that at most renames is the same plan as its input, so it shares the input's cache entry."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
rides = spark.range(0, 12, 1, 3).withColumn("dock", F.col("id") % 4)
renamed = rides.withColumnRenamed("dock", "station")
print([rides.sameSemantics(other) for other in (renamed, rides.select("*"), rides.select("dock", "id"))])

renamed.cache()
print(rides.storageLevel)
print(rides.where("dock = 1").collect())
print(rides.toDF("a", "b").where("b = 2").collect())
rides.cache()
rides.createOrReplaceTempView("rides")
print(spark.sql("SELECT * FROM rides").storageLevel, spark.catalog.isCached("rides"))
print(spark.sql("SELECT id AS ride, dock FROM rides").storageLevel)
rides.select("id", "dock").unpersist()
print(renamed.storageLevel)
print(renamed.where("station = 3").collect())
