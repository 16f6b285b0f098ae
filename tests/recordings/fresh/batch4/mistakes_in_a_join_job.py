"""A job that is fixed one error at a time."""
from pyspark.sql import functions as F
from pyspark.sql.types import IntegerType, StringType, StructField, StructType

schema = StructType([StructField("sku", StringType(), False), StructField("qty", IntegerType(), True)])
stock = spark.createDataFrame([("a", "3")], schema)
stock = spark.createDataFrame([(None, 3)], schema)
stock = spark.createDataFrame([("a", 3, 1)], schema)
stock = spark.createDataFrame([("a", 3), ("b", 0), ("c", 2_000_000_000)], schema)
prices = spark.createDataFrame([("a", 2), ("b", 5), ("c", 2)], "item string, price int")

stock.join(prices, "sku").show()
priced = stock.join(prices, stock["sku"] == prices["item"]).drop("item")
priced.select("sku", F.col("qty") * F.col("price")).orderBy("sku").show()
priced.select("sku", (F.col("qty").cast("long") * F.col("price")).alias("value")).orderBy("sku").show()
priced.withColumn("per", F.col("price") % F.col("qty")).collect()
priced.groupBy("sku").sum("qty").orderBy("qty").show()
priced.filter("sku = a").show()
priced.agg(sum("qty")).show()
priced.show().filter("qty > 0")
priced.write.mode("upsert").saveAsTable("priced")
priced.checkpoint()
print(priced.select(F.try_multiply("qty", "price").alias("v")).agg(F.count("v")).first()[0])
