"""Where the documentation is silent about snapshots, the model answers, and says so."""
from pyspark import StorageLevel
from pyspark.sql import functions as F

orders = spark.table("main.sales.orders").filter("amount > 100")
early = orders.select("amount")
assert orders.persist(StorageLevel.MEMORY_ONLY_2) is orders  # expect: jobs
late = orders.select("amount")
assert orders.is_cached and not late.is_cached and late.storageLevel == StorageLevel.NONE
early.count()  # expect: reads source, model
orders.createOrReplaceTempView("large")
spark.sql("SELECT count(*) FROM large").collect()  # expect: reads snapshot, model
spark.sql("SELECT 1 WHERE 5 < (SELECT count(*) FROM large)").collect()  # expect: jobs
orders.explain()  # expect: model
assert orders.collect() == spark.table("main.sales.orders").filter("amount > 100").collect()
assert orders.join(orders.alias("other"), "order_id").count() == orders.count()  # expect: reads snapshot
assert orders.union(late.join(orders, "amount").select(orders.columns)).count()  # expect: reads snapshot
orders.select(orders.amount, orders["status"]).filter(orders.amount > 1).collect()  # expect: reads snapshot
orders.unpersist(blocking=True)
early.count()  # expect: reads source
spark.table("large").count()  # expect: error CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE, model
spark.sql("SELECT 1 WHERE 5 < (SELECT count(*) FROM large)").collect()  # expect: error CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE
assert orders.select("amount").columns == ["amount"] and len(orders.schema) == 5
assert orders.storageLevel == StorageLevel.NONE and not orders.is_cached
orders.explain()  # expect: error CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE, model
orders.cache()  # expect: error CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE, model
late.cache()  # expect: error CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE
late.write.saveAsTable("never")  # expect: error CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE, no jobs
assert not spark.catalog.tableExists("never")
late.localCheckpoint()  # expect: error CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE
late.toPandas()  # expect: error CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE
late.limit(0).show()  # expect: error CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE

# A snapshot may be empty, and outlives even its table.
nothing = spark.range(5).filter("id < 0").cache()
assert nothing.count() == 0 and nothing.collect() == [] and nothing.agg(F.max("id")).first()[0] is None
spark.range(4).write.saveAsTable("brief")
brief = spark.table("brief").cache()
brief.filter("id > 1").write.mode("overwrite").saveAsTable("brief")
spark.sql("DROP TABLE brief")
assert brief.count() == 4  # expect: reads snapshot

# An alias is part of the DataFrame, and its ancestors' aliases are not.
named = spark.range(3).alias("a").cache()
assert named.alias("b").select("b.id").count() == 3

# A UDF runs once, when the snapshot is taken.
factor = 2
scaled = spark.range(3).select(F.udf(lambda x: x * factor, "long")("id").alias("x")).cache()
factor = 10
assert [row.x for row in scaled.collect()] == [0, 2, 4]

spark.range(1).select("id", F.col("id").alias("ID")).cache()  # expect: error CACHELAB_UNCACHEABLE_SCHEMA, no jobs, model
spark.range(1).select(F.struct(F.expr("INTERVAL 1 DAY").alias("d")).alias("s")).cache()  # expect: error CACHELAB_UNCACHEABLE_SCHEMA
spark.range(1).select("id", F.lit(None).alias("nothing")).cache().collect()  # expect: jobs
spark.range(1).select(F.col("id").alias("größe.a-b")).cache().collect()  # expect: jobs
spark.catalog.isCached("main.sales.orders")  # expect: error NOT_SUPPORTED_WITH_SERVERLESS, model
spark.catalog.refreshTable("main.sales.orders")  # expect: error NOT_SUPPORTED_WITH_SERVERLESS
spark.sql("CACHE LAZY TABLE t AS SELECT 1")  # expect: error NOT_SUPPORTED_WITH_SERVERLESS
spark.sql("UNCACHE TABLE IF EXISTS nowhere")  # expect: error NOT_SUPPORTED_WITH_SERVERLESS
