"""SQL writes and schema changes on the source never reach a snapshot."""
spark.sql("CREATE TABLE main.sales.stock (item STRING, units INT)")
spark.sql("INSERT INTO main.sales.stock VALUES ('bolt', 40), ('nut', 25), ('screw', 10)")
baseline = spark.table("main.sales.stock").cache()  # expect: jobs
opening = {"bolt": 40, "nut": 25, "screw": 10}

spark.sql("INSERT INTO main.sales.stock VALUES ('washer', 5)")
assert baseline.count() == 3  # expect: reads snapshot
spark.sql("UPDATE main.sales.stock SET units = units - 15 WHERE item = 'bolt'")
assert dict(baseline.collect()) == opening  # expect: reads snapshot
lab.other_cluster().sql("DELETE FROM main.sales.stock WHERE item = 'screw'")
assert baseline.filter("units < 20").collect() == [("screw", 10)]  # expect: reads snapshot

spark.sql("ALTER TABLE main.sales.stock ADD COLUMN shelf STRING")
assert baseline.select("*").columns == ["item", "units"]
baseline.select("shelf").collect()  # expect: error UNRESOLVED_COLUMN

# Caching again refreshes nothing: only a new DataFrame sees the changes.
baseline.cache()  # expect: no jobs
assert dict(baseline.collect()) == opening  # expect: reads snapshot
fresh = spark.table("main.sales.stock")
assert sorted(fresh.collect()) == [("bolt", 25, None), ("nut", 25, None), ("washer", 5, None)]  # expect: reads source
