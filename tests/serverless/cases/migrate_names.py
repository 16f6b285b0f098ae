"""Global views, mounts and Hive variables give way to Unity Catalog forms."""
ferries = spark.createDataFrame([("gull", 80), ("tern", 150), ("skua", 320)], "ferry STRING, seats INT")
ferries.createGlobalTempView("fleet")  # expect: error NOT_SUPPORTED_WITH_SERVERLESS
ferries.createOrReplaceTempView("fleet")
assert spark.table("fleet").count() == 3

ferries.write.parquet("dbfs:/mnt/harbour/fleet")  # expect: error DBFS_DISABLED
ferries.write.parquet("/Volumes/main/scratch/files/fleet")
assert dict(spark.read.parquet("/Volumes/main/scratch/files/fleet").collect()) == {"gull": 80, "tern": 150, "skua": 320}

ferries.write.saveAsTable("main.sales.ferries")
assert spark.table("main.sales.ferries").count() == 3
assert spark.table("sales.ferries").count() == 3

spark.sql("SELECT ferry FROM sales.ferries WHERE seats > ${least}").collect()  # expect: error
spark.sql("DECLARE VARIABLE least_seats INT DEFAULT 200")
assert spark.sql("SELECT ferry FROM sales.ferries WHERE seats > least_seats").collect() == [("skua",)]
least = 100
assert spark.sql(f"SELECT count(*) FROM sales.ferries WHERE seats > {least}").first()[0] == 2
