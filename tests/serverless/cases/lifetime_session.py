"""A snapshot is private to its session and ends with it; a table is shared."""
spark.sql("CREATE TABLE main.default.hives (hive STRING, jars INT)")
spark.sql("INSERT INTO main.default.hives VALUES ('oak', 12), ('lime', 7), ('yew', 2)")
query = "SELECT hive, jars FROM main.default.hives WHERE jars > 5"
mine = spark.sql(query).cache()  # expect: jobs
spark.sql("UPDATE main.default.hives SET jars = 20 WHERE hive = 'yew'")

colleague = lab.new_session()
theirs = colleague.sql(query)
assert dict(theirs.collect()) == {"oak": 12, "lime": 7, "yew": 20}  # expect: reads source
assert dict(mine.collect()) == {"oak": 12, "lime": 7}  # expect: reads snapshot
theirs.cache()  # expect: jobs, reads source
mine.write.saveAsTable("main.reports.good_hives")

spark.stop()
mine.count()  # expect: error NO_ACTIVE_SESSION
assert theirs.count() == 3  # expect: reads snapshot
assert dict(colleague.table("main.reports.good_hives").collect()) == {"oak": 12, "lime": 7}  # expect: reads source
