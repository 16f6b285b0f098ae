"""Materialized views refresh on a schedule or a trigger, and can be altered and dropped."""
def votes(view):
    return spark.table(view).first().n

spark.sql("CREATE TABLE ballots (choice STRING)")
spark.sql("INSERT INTO ballots VALUES ('yes'), ('no')")
COUNT = "AS SELECT count(*) AS n FROM main.default.ballots"
spark.sql(f"CREATE MATERIALIZED VIEW rarely SCHEDULE EVERY 73 HOURS {COUNT}")  # expect: error
spark.sql(f"CREATE MATERIALIZED VIEW timed SCHEDULE EVERY 6 HOURS {COUNT}")
spark.sql(f"CREATE MATERIALIZED VIEW prompt TRIGGER ON UPDATE {COUNT}")
spark.sql("INSERT INTO ballots VALUES ('yes')")
assert votes("timed") == 2
lab.advance(hours=7)
assert (votes("timed"), votes("prompt")) == (3, 3)

spark.sql("ALTER MATERIALIZED VIEW timed ALTER SCHEDULE CRON '0 30 4 * * ?' AT TIME ZONE 'UTC'")
spark.sql("INSERT INTO ballots VALUES ('no')")
spark.sql("REFRESH MATERIALIZED VIEW timed")
spark.sql("ALTER MATERIALIZED VIEW timed DROP SCHEDULE")
spark.sql("INSERT INTO ballots VALUES ('no')")
lab.advance(days=2)
assert (votes("timed"), votes("prompt")) == (4, 5)

spark.sql("REFRESH MATERIALIZED VIEW ballots")  # expect: error MATERIALIZED_VIEW_OPERATION_NOT_ALLOWED.NON_MATERIALIZED_VIEW
spark.sql("REFRESH STREAMING TABLE ballots")  # expect: error STREAMING_TABLE_OPERATION_NOT_ALLOWED.NON_STREAMING_TABLE
spark.sql("CREATE OR REPLACE STREAMING TABLE box AS SELECT * FROM STREAM ballots")  # expect: error STREAMING_TABLE_OPERATION_NOT_ALLOWED.CREATE_OR_REPLACE
spark.sql("DROP MATERIALIZED VIEW timed")
spark.sql("DROP MATERIALIZED VIEW IF EXISTS timed")
votes("timed")  # expect: error TABLE_OR_VIEW_NOT_FOUND
