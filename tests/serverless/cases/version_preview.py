"""With the preview off, nothing can be cached and a Delta table is the way out."""
# /// cachelab
# cache-preview = false
# ///
from pyspark.sql import functions as F

spark.sql("CREATE TABLE parcels (depot STRING, kg INT)")
spark.sql("INSERT INTO parcels VALUES ('hull', 4), ('hull', 6), ('york', 9)")
loads = spark.table("parcels").groupBy("depot").agg(F.sum("kg").alias("kg"))
loads.cache()  # expect: error, no jobs
loads.persist()  # expect: error
loads.checkpoint().count()  # expect: error
spark.sql("CACHE TABLE parcels")  # expect: error NOT_SUPPORTED_WITH_SERVERLESS
assert dict(loads.collect()) == {"hull": 10, "york": 9}  # expect: reads source

loads.write.format("delta").mode("overwrite").saveAsTable("main.scratch.loads")  # expect: jobs
stored = spark.table("main.scratch.loads")
spark.sql("INSERT INTO parcels VALUES ('york', 5)")
assert dict(stored.collect()) == {"hull": 10, "york": 9}  # expect: reads source
assert dict(loads.collect()) == {"hull": 10, "york": 14}  # expect: reads source
