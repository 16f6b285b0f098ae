"""How columns are found and named."""

from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", 4)
rows = [(1, "Ana", "ops", 120.0, None), (2, "Bo", "ops", 80.5, 1), (3, "Cy", "dev", None, 1)]
rows += [(4, "Di", "dev", 95.0, 3), (5, None, None, 95.0, 3), (6, "Fen", "art", float("nan"), 9)]
staff = spark.createDataFrame(rows, "id int, name string, team string, pay double, boss int")
teams = spark.createDataFrame([("ops", 1), ("dev", 2), ("law", 2)], "team string, floor int")

nested = staff.select(
    "id", F.struct("name", F.col("pay").alias("wage"), F.struct("boss").alias("up")).alias("info")
)
nested.printSchema()
nested.printSchema(1)
print(
    staff.select(
        "ID",
        staff["NAME"],
        F.col("id").cast("long").cast("string"),
        (staff.id + 1).cast("long"),
        1 + staff.id,
        2 - staff.id,
        -staff.id,
        staff.id**2,
        staff.id != 1,
    ).columns
)
print(
    staff.select(
        staff.name.substr(1, 2),
        staff.name[1:2],
        staff.name.like("A%"),
        staff.id.isin([1, 2]),
        staff.id.between(1, 2),
        staff.name.eqNullSafe("Bo"),
        staff.id.bitwiseAND(1),
        staff.pay.isNaN(),
    ).columns
)
print(
    nested.select(
        "info.name",
        nested.info.wage,
        nested["info.up.boss"],
        "info.*",
        F.col("info.wage") + 1,
        F.col("info")["up"]["boss"],
    ).columns
)
changed = nested.localCheckpoint().select(
    nested.info.withField("up.level", F.lit(2)).withField("NAME", F.lit("x")).dropFields("wage").alias("info")
)
changed.printSchema()
print(changed.first())
print(nested.select(nested.info.withField("z", nested.id), nested.info.dropFields("up")).columns)
dotted = staff.select(F.col("id").alias("a.b"), F.col("name").alias("full name"))
print(
    dotted.select("`a.b`", "full name").first(),
    dotted.drop("a.b").columns,
    dotted.withColumnRenamed("A.B", "c").columns,
)
dotted.select("a.b")
dotted.select("a..b")
print(
    staff.select(staff.colRegex("`(na|te).*`")).columns,
    staff[["id", "pay"]],
    staff[staff.id > 1].columns,
    staff[0],
)
print(staff.withColumn("NAME", F.lit(1)).withColumns({"x": staff.id * 2, "y": F.col("x") + 1}).first())
print(
    staff.withColumnsRenamed({"id": "a", "a": "b", "nope": "c"}).columns,
    staff.drop("nope", F.col("gone"), staff.pay, "BOSS").columns,
)
staff.selectExpr("id + 1 AS a", "a * 2 AS b", "b + a", "* EXCEPT (name, team)").show(2)
print(
    staff.alias("s").select("s.*", "s.id", F.col("S.name")).columns,
    staff.select(staff["*"]).columns,
    staff.toDF(*"abcde").dtypes,
)
print(staff.to(spark.createDataFrame([], "NAME string, id long, extra date").schema).first())
print(staff.select("name").filter("pay > 90").orderBy(F.desc("id")).collect())
print(staff.select("name").filter(staff.boss == 1).repartition("team").count())
staff.select("name").distinct().filter("id > 1").explain()
print(
    [
        F.col("a") + 1,
        F.col("a") == "x",
        staff.id.alias("b"),
        F.when(staff.id > 1, 2).otherwise(3),
        ~F.col("a"),
        F.col("a")["b"],
        F.col("a").desc(),
    ]
)
print(staff.groupBy("team"))
staff.select(teams.floor)
staff.withColumn("id", F.lit(1)).select(staff.id)
staff.select("id", F.col("name").alias("id")).select("id")
staff.select("nope.*")
staff.select("id.x")
nested.select("info.nope")
staff.toDF("a")
staff["nope"]
staff.withColumn("x", 1)
staff.select(1)
staff.filter(staff.id)
staff.filter("name")
staff.select(F.when(staff.id > 1, 1).otherwise(2).otherwise(3))
staff.select(max(staff.id))
staff.createOrReplaceTempView("my view")
staff.createOrReplaceTempView("a.b")
spark.conf.set("spark.sql.caseSensitive", True)
print(staff.withColumn("ID", F.lit(0)).select("id", "ID").first())
staff.select("NAME")
