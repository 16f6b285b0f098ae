"""A snapshot outlives executors and later access rules; a local checkpoint is fragile."""
spark.sql("CREATE TABLE main.default.staff (name STRING, site STRING, pay INT)")
spark.sql("INSERT INTO main.default.staff VALUES ('ivo', 'oslo', 50), ('mae', 'rome', 60), ('taj', 'oslo', 70)")
everyone = [("ivo", "oslo", 50), ("mae", "rome", 60), ("taj", "oslo", 70)]
snapshot = spark.table("main.default.staff").cache()
local = spark.table("main.default.staff").localCheckpoint()
assert sorted(local.collect()) == everyone

lab.kill_executor(0)
lab.kill_executor(1)
assert sorted(snapshot.collect()) == everyone  # expect: reads snapshot
local.collect()  # expect: error

lab.restrict("main.default.staff", rows="site = 'oslo'", mask={"pay": "0"})
assert sorted(snapshot.collect()) == everyone  # expect: reads snapshot
allowed = spark.table("main.default.staff")
assert sorted(allowed.collect()) == [("ivo", "oslo", 0), ("taj", "oslo", 0)]  # expect: reads source
allowed.cache()  # expect: jobs
assert allowed.selectExpr("count(*)", "sum(pay)").first() == (2, 0)  # expect: reads snapshot
