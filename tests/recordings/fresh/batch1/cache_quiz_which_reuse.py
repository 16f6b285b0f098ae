"""A quiz: which of these queries read the cache?"""
from pyspark import StorageLevel
from pyspark.sql.functions import col, upper

base = spark.read.options(header=True, inferSchema=True).csv("data/orders.csv")
big = base.select("order_id", "status", "amount").filter(col("amount") > 500)
big.persist(StorageLevel.MEMORY_ONLY)
print(big.first())
print(big.count())

a = base.filter(col("amount") > 500).select("order_id", "status", "amount")
b = base.select("order_id", "status", "amount").filter(col("amount") > 500).select(upper("status"))
c = base.select("order_id", "status", "amount").filter(col("amount") > 600)
d = base.select("order_id", "status", "amount").filter("amount > 500")
for q in (a, b, c, d):
    print(q.storageLevel.useMemory, q.count())
b.distinct().explain()
big.createOrReplaceTempView("big")
print(spark.catalog.isCached("big"))
spark.sql("SELECT status, max(amount) FROM big WHERE order_id BETWEEN 10 AND 200 GROUP BY status ORDER BY 1").show()
spark.sql("UNCACHE TABLE big")
print(big.is_cached, big.storageLevel)
print(big.count())
