"""Environment version 4 has no caching and no decorators, but has substitutes."""
# /// cachelab
# environment = 4
# ///
spark.sql("CREATE TABLE kilns (kiln STRING, heat INT)")
spark.sql("INSERT INTO kilns VALUES ('east', 900), ('west', 1250), ('yard', 1100)")
hot = spark.table("kilns").filter("heat > 1000")
hot.cache()  # expect: error CACHE_REQUIRES_NEWER_CLIENT_ON_SERVERLESS_GC, no jobs
hot.persist()  # expect: error CACHE_REQUIRES_NEWER_CLIENT_ON_SERVERLESS_GC
hot.unpersist()  # expect: error CACHE_REQUIRES_NEWER_CLIENT_ON_SERVERLESS_GC
spark.sql("CACHE TABLE kilns")  # expect: error NOT_SUPPORTED_WITH_SERVERLESS
assert hot.count() == 2  # expect: reads source

hot.write.format("delta").mode("overwrite").saveAsTable("main.scratch.hot_kilns")
pinned = hot.localCheckpoint()
spark.sql("UPDATE kilns SET heat = 20")
assert dict(spark.table("main.scratch.hot_kilns").collect()) == {"west": 1250, "yard": 1100}
assert dict(pinned.collect()) == {"west": 1250, "yard": 1100}

try:
    from pyspark import pipelines as dp

    @dp.materialized_view(name="main.reports.kilns_in_python")
    def kilns_in_python():
        return spark.read.table("main.default.kilns")
except Exception as refusal:
    print(refusal)
assert not spark.catalog.tableExists("main.reports.kilns_in_python")
spark.sql("CREATE MATERIALIZED VIEW main.reports.kilns_in_sql AS SELECT sum(heat) AS heat FROM main.default.kilns")
assert spark.table("main.reports.kilns_in_sql").first().heat == 60
