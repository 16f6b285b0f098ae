"""Each action, with the jobs that it runs."""

from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", 4)
rows = [(1, "Ana", "ops", 120.0, None), (2, "Bo", "ops", 80.5, 1), (3, "Cy", "dev", None, 1)]
rows += [(4, "Di", "dev", 95.0, 3), (5, None, None, 95.0, 3), (6, "Fen", "art", float("nan"), 9)]
staff = spark.createDataFrame(rows, "id int, name string, team string, pay double, boss int")
teams = spark.createDataFrame([("ops", 1), ("dev", 2), ("law", 2)], "team string, floor int")

wide = spark.createDataFrame(
    [("台灣 台北", "a\nb\tc", "😀😀😀😀"), ("x" * 30, None, "é")], ["地名", "text", "face"]
)
wide.show()
wide.show(truncate=False)
wide.show(1, 6)
wide.show(truncate=3, vertical=True)
wide.limit(0).show(vertical=True)
wide.select().show()
staff.show(0)
numbers = spark.range(0, 100, 1, 8)
print(
    numbers.first(),
    numbers.head(0),
    numbers.filter("id > 90").take(2),
    numbers.tail(2),
    numbers.filter("id < 0").head(),
)
print(numbers.isEmpty())
print(numbers.filter("id < 0").isEmpty())
print(spark.sql("VALUES (1)").isEmpty())
print(numbers.limit(20).offset(17).collect())
print(sum(row.id for row in numbers.repartition(3).toLocalIterator()))
print(next(numbers.toLocalIterator()))
numbers.foreach(lambda row: None)
numbers.groupBy(numbers.id % 3).count().foreachPartition(lambda rows: None)
print(teams.toJSON().collect())
print(staff.toPandas())
print(staff.toPandas().dtypes)
print(numbers.limit(2).toPandas())
print(numbers.orderBy(F.desc("id")).limit(2).toPandas())
kinds = spark.sql(
    "SELECT DATE'2026-01-02' d, TIMESTAMP'2026-01-02 03:04:05' t, 1.50 m, array(1, 2) a, map('k', 1) p, named_struct('x', 1) s, true b, CAST(NULL AS BOOLEAN) n, X'41' y"
)
print(kinds.toPandas().dtypes, kinds.toPandas().to_dict("records"))
print(staff.limit(0).toPandas().dtypes)
print(kinds.toArrow().schema)
staff.describe().show()
staff.describe("id", "name").show()
staff.select("id", "boss").summary().show()
staff.summary("count_distinct", "10%").show()
print(staff.corr("id", "boss"), staff.stat.cov("id", "boss"))
print(numbers.approxQuantile("id", [0.0, 0.25, 0.5, 1.0], 0.0))
print(staff.approxQuantile(["id", "pay"], [0.5], 0.1))
staff.crosstab("team", "boss").orderBy("team_boss").show()
print(staff.sampleBy("team", {"ops": 0.5, "dev": 1.0}, 3).select("id").collect())
print(
    numbers.sample(0.1, 42).collect(),
    numbers.sample(True, 0.05, 1).collect(),
    numbers.sample(fraction=0.5, seed=3).count(),
)
print([part.count() for part in numbers.randomSplit([0.7, 0.3], 42)])
staff.fillna(0).fillna("?").show()
staff.na.fill({"boss": 2.5, "name": 1}).na.replace({"ops": "Ops", "dev": None}).replace(
    [1, 2], 7, "id"
).show()
print(
    staff.dropna().count(),
    staff.dropna(how="all", subset=["name", "team"]).count(),
    staff.na.drop(thresh=4).count(),
)
print(
    staff.dropDuplicates(["pay"]).count(),
    staff.sort(["team", "id"], ascending=[0, 1]).first(),
    staff.orderBy(-1).first(),
)
staff.repartitionByRange(2, "id").sortWithinPartitions(F.desc("name")).show()
staff.limit(-1)
staff.repartition(0)
staff.sample(1)
staff.fillna(None)
staff.replace("a", 1)
staff.dropDuplicates("id")
staff.explain("loud")
