"""Snapshots and temporary tables last seven days at most."""
spark.sql("CREATE TABLE main.default.tides (port STRING, cm INT)")
spark.sql("INSERT INTO main.default.tides VALUES ('brest', 610), ('kiel', 20), ('cork', 380)")
high = spark.table("main.default.tides").filter("cm > 100").cache()
spark.sql("CREATE TEMPORARY TABLE low AS SELECT * FROM main.default.tides WHERE cm <= 100")

lab.advance(days=6)
assert dict(high.collect()) == {"brest": 610, "cork": 380}  # expect: reads snapshot
assert spark.sql("SELECT * FROM low").collect() == [("kiel", 20)]

lab.advance(days=2)
high.count()  # expect: error, no jobs
high.select("port").collect()  # expect: error
spark.sql("SELECT * FROM low").collect()  # expect: error

# Caching again takes a new session.
later = lab.new_session()
again = later.table("main.default.tides").filter("cm > 100").cache()  # expect: jobs, reads source
assert again.count() == 2  # expect: reads snapshot
