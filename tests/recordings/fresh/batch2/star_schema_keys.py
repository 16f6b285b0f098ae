"""Split a flat extract into dimensions with surrogate keys and a fact table."""
from pyspark.sql import Window
from pyspark.sql import functions as F

flat = (spark.read.csv("data/orders.csv", header=True, inferSchema=True)
        .join(spark.read.csv("data/customers.csv", header=True, inferSchema=True), on="customer_id", how="left"))
flat.persist()

dim_status = flat.select("status").dropDuplicates().withColumn("status_key", F.row_number().over(Window.orderBy("status")))
dim_region = flat.select("region").where("region is not null").distinct().orderBy("region") \
    .withColumn("region_key", F.monotonically_increasing_id())
dim_date = flat.select("order_date").distinct().select(
    F.date_format("order_date", "yyyyMMdd").cast("int").alias("date_key"), "order_date", F.quarter("order_date").alias("q"))
dim_region.show()

fact = (flat.join(dim_status, "status").join(dim_region, "region", "left").join(dim_date, "order_date")
        .select("order_id", "date_key", "status_key", F.coalesce("region_key", F.lit(-1)).alias("region_key"), "amount",
                F.md5(F.col("order_id").cast("string")).alias("row_id")))
fact.orderBy("order_id").show(3)
fact.write.mode("overwrite").format("parquet").saveAsTable("fact_orders")
flat.unpersist(blocking=True)
spark.sql("SELECT region_key, status_key, count(1) FROM fact_orders GROUP BY CUBE(region_key, status_key) ORDER BY 3 DESC, 1, 2 LIMIT 4").show()
