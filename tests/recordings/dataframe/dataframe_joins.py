"""Self joins, USING joins and set operations."""

from pyspark.sql import Window
from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", 4)
rows = [(1, "Ana", "ops", 120.0, None), (2, "Bo", "ops", 80.5, 1), (3, "Cy", "dev", None, 1)]
rows += [(4, "Di", "dev", 95.0, 3), (5, None, None, 95.0, 3), (6, "Fen", "art", float("nan"), 9)]
staff = spark.createDataFrame(rows, "id int, name string, team string, pay double, boss int")
teams = spark.createDataFrame([("ops", 1), ("dev", 2), ("law", 2)], "team string, floor int")

workers, bosses = staff.alias("w"), staff.alias("b")
spark.conf.set("spark.sql.adaptive.enabled", False)
workers.join(bosses, F.col("w.boss") == F.col("b.id"), "left").select("w.name", "b.name").orderBy(
    "w.id"
).show()
staff.join(staff, staff.boss == staff.id)
rich = staff.filter("pay > 90")
print(staff.join(rich, staff.id == rich.id).count())
staff.join(rich, "id").select(rich.name)
print(rich.join(staff.filter("id < 5"), "id").select(rich.name).orderBy("id").collect())
totals = staff.groupBy("team").agg(F.max("pay").alias("top"))
print(staff.join(totals, staff.team == totals.team).drop(totals.team).orderBy("id").first())
print(staff.join(totals, "team").filter(totals.top > 100).select("id").orderBy("id").collect())
for how in ["inner", "left", "right", "full", "left_semi", "leftanti", "cross"]:
    joined = staff.select("id", "team").join(teams, ["team"], how)
    print(how, joined.schema.toDDL(), sorted(map(str, joined.collect())))
full = staff.join(teams, "team", "full")
full.select(staff.team, teams.team, "team").show()
full.filter(teams.team.isNull()).select("id").explain()
print(staff.alias("s").join(teams.alias("t"), "team", "left").select("t.*").orderBy("s.id").collect())
print(staff.join(teams, [staff.team == teams.team, staff.id > teams.floor]).drop("team").columns)
print(staff.join(teams).count(), staff.crossJoin(teams).count(), staff.join(teams, how="left").count())
staff.join(teams, "floor")
staff.join(teams, "team", "sideways")
staff.join(teams, staff.id)
staff.join(teams, staff.team == teams.team).select("team")
staff.join(teams, staff.team == teams.team).drop(F.col("team"))
staff.join(teams, staff.team == teams.team).fillna("x", ["team"])
staff.join(teams.hint("shuffle_hash"), "team").explain()
staff.hint("repartition", 3, "team").hint("coalesce", 2).hint("unknown").explain()
ids, floors = staff.select("id"), teams.select(F.col("floor").cast("long"))
print(ids.union(floors).union(ids).dtypes, ids.union(floors).union(ids).count())
for result in [
    ids.intersect(floors),
    ids.subtract(floors),
    floors.exceptAll(ids),
    floors.intersectAll(floors),
    ids.subtract(ids),
]:
    print(sorted(result.collect()))
staff.select("id", "team").unionByName(teams, allowMissingColumns=True).show()
left = spark.sql("SELECT named_struct('a', 1, 'b', 'x') AS s")
print(left.unionByName(spark.sql("SELECT named_struct('b', 'y', 'a', 2L) AS s")).collect())
print(left.unionByName(spark.sql("SELECT named_struct('c', 0.5, 'a', 2) AS s"), True).collect())
staff.union(teams)
staff.unionByName(teams)
teams.select("team").unionByName(teams)
left.union(ids)
both = ids.union(staff.select("boss")).cache()
print(both.count())
print(both.union(ids).count())
print(ids.union(both).count())
print(staff.filter(staff.pay > staff.filter("id < 5").select(F.avg("pay")).scalar()).count())
print(staff.filter(staff.id.isin(teams.select("floor"))).count())
print(
    ids.sameSemantics(staff.select(staff.id.alias("x"))),
    ids.sameSemantics(floors),
    ids.semanticHash() == staff.select("id").semanticHash(),
)
staff.join(teams, staff.team == teams.team).orderBy("team")
staff.join(teams, staff.team == teams.team).filter("team = 'ops'")
print(staff.select("id", (-staff.id).alias("id")).orderBy("id").first())
print(staff.join(teams, staff.team == teams.team).select(staff.team, teams.team).orderBy(staff.team).first())
print(staff.join(teams, "team", "left").select(teams["*"]).columns)
print(staff.join(teams, "team", "full").select(staff["*"]).columns)
print(staff.join(totals, staff.team == totals.team, "left").select(staff["*"], totals.top).columns)
print(
    staff.join(totals, staff["team"] == totals["team"])
    .withColumn("x", F.rank().over(Window.orderBy(staff.team)))
    .columns
)
print(staff.join(totals, (staff.team == totals.team) & (staff.pay == totals.top)).select(staff.id).count())
print(staff.join(totals, "team").groupBy(staff.team).count().columns)
print(staff.join(totals, "team").select(totals.team).columns)
print(workers.join(bosses, workers.boss == bosses.id).columns)
print(workers.join(bosses, workers.id == bosses.id).select(workers.name).columns)
print(staff.join(rich, staff.id == rich.id, "left_anti").select(staff.id).count())
print(staff.select("id").join(staff.select("name")).select(staff.name).columns)
print(staff.select("id").join(staff.select("name")).select(staff.id).columns)
print(staff.join(teams, "team").select("id", "floor").join(teams, "floor").select(teams.team).columns)
print(staff.join(teams, staff.team == teams.team).join(teams.alias("t"), "floor").drop(teams.team).columns)
print(staff.join(teams, staff.team == teams.team).dropna().columns)
print(staff.join(teams, staff.team == teams.team).fillna("x").dropDuplicates().columns)
print(staff.join(teams, staff.team == teams.team).join(totals, "team").columns)
print(staff.join(teams, staff.team == teams.team).withColumn("team", F.lit(1)).columns)
