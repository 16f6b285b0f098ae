"""spark.sql creates and refreshes both kinds of table."""
def rows(table):
    return sorted(spark.table(table).collect())


spark.sql("CREATE TABLE bakes (loaf STRING, trays INT)")
spark.sql("INSERT INTO bakes VALUES ('rye', 2), ('rye', 5), ('bun', 1)")
view = "CREATE OR REPLACE MATERIALIZED VIEW IDENTIFIER(:name) AS SELECT loaf, sum(trays) AS n FROM bakes WHERE trays >= :least GROUP BY loaf"
spark.sql(view, args={"name": "main.reports.baked"})  # expect: error UNBOUND_SQL_PARAMETER
spark.sql(view, args={"name": "main.reports.baked", "least": 2})  # expect: jobs
spark.sql("CREATE OR REFRESH STREAMING TABLE oven_log AS SELECT loaf, trays FROM STREAM bakes")  # expect: jobs
spark.sql("INSERT INTO bakes VALUES ('bun', 4)")
assert rows("main.reports.baked") == [("rye", 7)] and len(rows("oven_log")) == 3
spark.sql("REFRESH MATERIALIZED VIEW main.reports.baked")  # expect: jobs
spark.sql("REFRESH STREAMING TABLE oven_log")
assert rows("main.reports.baked") == [("bun", 4), ("rye", 7)] and len(rows("oven_log")) == 4
spark.sql("REFRESH MATERIALIZED VIEW main.reports.baked ASYNC")  # expect: error
spark.sql("REFRESH MATERIALIZED VIEW main.reports.burnt")  # expect: error TABLE_OR_VIEW_NOT_FOUND

spark.sql("INSERT INTO bakes VALUES ('pita', 3)")
spark.sql("CREATE OR REFRESH STREAMING TABLE oven_log AS SELECT upper(loaf) AS loaf, trays FROM STREAM bakes")
assert rows("oven_log") == [("PITA", 3), ("bun", 1), ("bun", 4), ("rye", 2), ("rye", 5)]
spark.sql("DELETE FROM bakes WHERE loaf = 'rye'")
spark.sql("REFRESH STREAMING TABLE oven_log FULL")
spark.sql("REFRESH MATERIALIZED VIEW main.reports.baked FULL")
assert rows("oven_log") == [("BUN", 1), ("BUN", 4), ("PITA", 3)]
assert rows("main.reports.baked") == [("bun", 4), ("pita", 3)]
spark.sql("INSERT INTO bakes VALUES ('naan', 6)")
spark.sql("CREATE OR REFRESH STREAMING TABLE oven_log AS SELECT loaf, array(trays) AS trays FROM STREAM bakes")  # expect: error
