"""The same join under each strategy, and with a filter that prunes the other side."""
from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", 6)
sales = spark.range(3000).select("id", (F.col("id") % 30).cast("int").alias("store"), (F.col("id") % 11 * 1.5).alias("net"))
stores = spark.createDataFrame([(i, f"store{i}", ["N", "S", "W"][i % 3]) for i in range(32)], "store int, name string, area string")

for hint in ("broadcast", "merge", "shuffle_hash"):
    joined = sales.join(stores.hint(hint), "store")
    print(hint, joined.groupBy("area").sum("net").orderBy("area").collect())
sales.join(stores, "store", "right").where(F.col("id").isNull()).select("name").orderBy("name").show()
pre = sales.groupBy("store").agg(F.sum("net").alias("net")).join(stores, "store").where("area = 'W' and net > 745")
pre.explain()
print(pre.count())
either = sales.limit(5).join(stores, (sales.store == stores.store) | (sales.id == stores.store + 1))
either.select("id", "name").orderBy("id", "name").show(4)
three = sales.join(stores, "store").join(stores.groupBy("area").count(), "area").select("id", "count")
print(three.agg(F.sum("count")).first()[0])
