"""Aggregates, rollups, pivots, windows and generators."""

from pyspark.sql import Window
from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", 4)
rows = [(1, "Ana", "ops", 120.0, None), (2, "Bo", "ops", 80.5, 1), (3, "Cy", "dev", None, 1)]
rows += [(4, "Di", "dev", 95.0, 3), (5, None, None, 95.0, 3), (6, "Fen", "art", float("nan"), 9)]
staff = spark.createDataFrame(rows, "id int, name string, team string, pay double, boss int")
teams = spark.createDataFrame([("ops", 1), ("dev", 2), ("law", 2)], "team string, floor int")

staff.groupBy("team").agg({"pay": "mean", "*": "count", "id": "std", "name": "max"}).orderBy("team").show()
print(
    staff.agg({"pay": "min", "*": "count", "id": "sum", "name": "max", "boss": "max", "team": "min"}).columns
)
print(
    staff.groupBy("team").sum().columns,
    staff.groupBy(3).max("ID").columns,
    staff.groupBy(F.upper("team"), staff.id % 2).count().columns,
)
staff.groupBy("team").agg(F.sum("id").alias("s")).filter(F.count("*") > 1).orderBy(F.max("id").desc()).show()
staff.groupBy("team").count().orderBy(F.max("id").desc()).show()
staff.groupBy("team").count().select("count").orderBy("team").show()
staff.rollup("team", "boss").agg(F.sum("id"), F.grouping("team"), F.grouping_id()).orderBy(
    5, "team", "boss"
).show()
staff.cube("team", (staff.id % 2).alias("odd")).count().orderBy(F.grouping_id(), "team", "odd").show()
staff.groupingSets([["team"], ["boss"], []], "team", "boss").count().orderBy("team", "boss", "count").show()
staff.groupBy("boss").pivot("team").sum("id").orderBy("boss").show()
staff.groupBy("boss").pivot("team", ["ops", "dev"]).agg(F.max("name").alias("last"), F.first("id")).orderBy(
    "boss"
).show()
print(staff.groupBy().pivot("boss", [1, 3]).agg(F.count("id"), F.avg("pay").alias("pay")).collect())
staff.groupBy("boss").pivot("team", ["ops"]).count().explain()
staff.unpivot("name", ["id", "pay"], "what", "value").show(4)
print(teams.melt(["team"], None, "k", "v").collect())
by_team = Window.partitionBy("team").orderBy("id")
staff.select(
    "id",
    F.row_number().over(by_team),
    (staff.id - F.lag("id").over(by_team)).alias("gap"),
    F.sum(staff.id * 2).over(Window.partitionBy("boss")).alias("s"),
).orderBy("id").show()
staff.withColumn("near", F.count("*").over(Window.orderBy("id").rangeBetween(-1, 1))).withColumn(
    "run", F.sum("id").over(by_team.rowsBetween(Window.unboundedPreceding, 0))
).orderBy("id").show()
staff.groupBy("team").agg(
    F.sum("id").alias("s"), F.rank().over(Window.orderBy(F.sum("id").desc())).alias("r")
).orderBy("team").show()
staff.select("id", F.posexplode_outer(F.split("name", "")).alias("at", "letter")).filter("id > 4").show()
teams.select(F.explode(F.array("floor", "floor")), F.explode(F.create_map("team", "floor"))).show(5)
print(teams.agg(F.explode(F.sort_array(F.collect_list("floor")))).collect())
timed = staff.withColumn("at", F.timestamp_seconds(staff.id * 200))
timed.groupBy(F.window("at", "10 minutes")).count().orderBy("window").show(truncate=False)
timed.groupBy(F.window("at", "10 minutes", "4 minutes", "1 minute").alias("w")).count().select(
    "w.start", "count"
).orderBy("start").show()
staff.groupBy(F.spark_partition_id()).count().orderBy(1).show()
print(staff.orderBy(F.rand(7)).select("id").collect())
staff.select("name", F.sum("id"))
staff.withColumn("total", F.sum("id"))
staff.groupBy("team").agg(staff.name)
staff.groupBy("team").sum("name")
staff.groupBy(F.sum("id")).count()
staff.agg(F.sum(F.max("id")))
staff.agg(F.sum(F.rank().over(by_team)))
staff.filter(F.sum("id") > 1)
staff.filter(F.rank().over(by_team) == 1)
staff.select(F.rank())
staff.select(F.rank().over(Window.partitionBy("team")))
staff.select(F.round(F.sum("pay")).over(by_team))
staff.select(F.countDistinct("pay").over(by_team))
staff.select(F.sum(F.rank().over(by_team)).over(by_team)).collect()
staff.select(F.upper(F.explode(F.array("name"))))
staff.groupBy("boss").pivot("team", ["ops"]).agg(F.count("*"))
staff.groupBy("boss").pivot("team", ["ops"]).agg(staff.id)
staff.rollup("boss").pivot("team", ["ops"])
staff.groupBy("boss").pivot("team", ["ops"]).pivot("id", [1])
staff.unpivot("id", ["name", "pay"], "k", "v")
timed.groupBy(F.window("at", "1 month")).count()
timed.groupBy(F.window("at", "soon")).count()
timed.select(F.window("at", "1 hour"), F.window("at", "1 day"))
