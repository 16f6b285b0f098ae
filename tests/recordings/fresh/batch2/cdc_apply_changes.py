"""Apply a change feed of inserts, updates and deletes to a table."""
from datetime import datetime

from pyspark.sql import Window, functions as F

spark.sql("DROP TABLE IF EXISTS accounts")
spark.sql("CREATE TABLE accounts (id BIGINT, owner STRING, balance DECIMAL(12,2), updated TIMESTAMP) USING PARQUET")
spark.sql("""INSERT INTO accounts VALUES (1, 'ann', 100, TIMESTAMP '2026-01-01 09:00:00'),
             (2, 'bob', 55.5, TIMESTAMP '2026-01-01 09:00:00'), (3, 'cy', 0, TIMESTAMP '2026-01-01 09:00:00')""")
feed = spark.createDataFrame([
    ("U", 1, "ann", "80.00", datetime(2026, 1, 2, 8)), ("U", 1, "ann", "75.25", datetime(2026, 1, 2, 9, 30)),
    ("D", 2, None, None, datetime(2026, 1, 2, 10)), ("I", 4, "di", "12", datetime(2026, 1, 2, 11, 0, 0, 250000))],
    ["op", "id", "owner", "balance", "updated"])

current = spark.read.table("accounts")
everything = current.withColumn("op", F.lit("I")).unionByName(feed.withColumn("balance", feed["balance"].cast("decimal(12,2)")))
newest = Window.partitionBy("id").orderBy(F.col("updated").desc())
nxt = everything.withColumn("rn", F.row_number().over(newest)).where("rn = 1 AND op <> 'D'").select(*current.columns)
nxt.orderBy("id").show(truncate=False)
nxt.write.mode("overwrite").saveAsTable("accounts")
nxt.write.mode("overwrite").saveAsTable("accounts_next")
spark.table("accounts_next").write.insertInto("accounts", overwrite=True)
spark.sql("SELECT count(*), sum(balance), max(updated) - min(updated) AS span FROM accounts").show(truncate=False)
spark.sql("UPDATE accounts SET balance = 0 WHERE id = 1")
spark.sql("ALTER TABLE accounts_next RENAME TO accounts_backup")
print(spark.catalog.tableExists("accounts_next"), spark.catalog.tableExists("accounts_backup"))
