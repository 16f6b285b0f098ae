"""SQL cache statements are refused, and a temporary table takes their place."""
spark.sql("CREATE TABLE main.default.plots (crop STRING, acres INT)")
spark.sql("INSERT INTO main.default.plots VALUES ('rye', 8), ('oat', 3), ('rye', 4)")
spark.sql("CACHE TABLE plots")  # expect: error NOT_SUPPORTED_WITH_SERVERLESS, no jobs
spark.catalog.cacheTable("plots")  # expect: error NOT_SUPPORTED_WITH_SERVERLESS
spark.sql("UNCACHE TABLE plots")  # expect: error
spark.sql("CLEAR CACHE")  # expect: error NOT_SUPPORTED_WITH_SERVERLESS

spark.sql("CREATE TEMPORARY TABLE sown AS SELECT crop, sum(acres) AS acres FROM plots GROUP BY crop")  # expect: jobs
spark.sql("INSERT INTO main.default.plots VALUES ('oat', 10)")
assert dict(spark.sql("SELECT * FROM sown").collect()) == {"rye": 12, "oat": 3}
lab.new_session().sql("SELECT * FROM sown").collect()  # expect: error TABLE_OR_VIEW_NOT_FOUND
spark.sql("CREATE TEMPORARY TABLE main.default.fallow AS SELECT 1 AS acres")  # expect: error
spark.sql("CREATE TEMPORARY TABLE fallow USING parquet AS SELECT 1 AS acres")  # expect: error

# A temporary table hides the permanent one, which its full name still reaches.
spark.sql("CREATE TEMPORARY TABLE plots AS SELECT 'flax' AS crop, 1 AS acres")
assert spark.sql("SELECT * FROM plots").collect() == [("flax", 1)]
assert spark.sql("SELECT sum(acres) FROM main.default.plots").first()[0] == 25
