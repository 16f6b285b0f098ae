"""Less usual ways to write everyday transformations."""

from pyspark.sql import Window
from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", 4)
rows = [(1, "Ana", "ops", 120.0, None), (2, "Bo", "ops", 80.5, 1), (3, "Cy", "dev", None, 1)]
rows += [(4, "Di", "dev", 95.0, 3), (5, None, None, 95.0, 3), (6, "Fen", "art", float("nan"), 9)]
staff = spark.createDataFrame(rows, "id int, name string, team string, pay double, boss int")
teams = spark.createDataFrame([("ops", 1), ("dev", 2), ("law", 2)], "team string, floor int")
spark.conf.set("spark.sql.adaptive.enabled", False)
print(
    staff.select(
        F.col("id").alias("n").cast("string"),
        F.sum("id").over(Window.partitionBy()).cast("int"),
        F.lit(1),
        F.lit("a"),
        F.lit(None),
        F.expr("id"),
        F.expr("id + 1 AS m"),
    ).columns
)
print(
    staff.groupBy(F.lit("all"))
    .agg(
        F.sum(F.col("id").alias("x")),
        F.countDistinct("id", "boss"),
        F.count("*"),
        F.count(F.lit(1)),
    )
    .columns
)
print(
    staff.select(
        F.struct("*").alias("s"), F.hash("*"), F.array("id", "boss"), F.struct(staff.id + 1, "name")
    ).dtypes
)
print(
    staff.select(
        F.coalesce(F.col("id").alias("x"), F.lit(0)),
        F.struct(staff.id.alias("k")),
        F.upper(staff.name).alias("a").alias("b"),
    ).columns
)
print(
    staff.groupBy("team", "team").count().columns,
    staff.groupBy([]).count().collect(),
)
print(
    staff.groupBy("team").agg(F.col("team"), F.upper("team"), F.lit(1).alias("one")).orderBy("team").first()
)
print(
    staff.groupBy(F.upper("team").alias("t"))
    .agg(F.count("*").alias("n"), (F.col("n") * 2).alias("m"))
    .orderBy(F.upper("team"))
    .collect()
)
print(staff.groupBy(F.upper("team").alias("team")).agg(F.max("team")).orderBy("team").collect())
print(staff.groupBy("team").agg(F.sum("id").alias("id")).orderBy(F.sum("id")).collect())
print(staff.groupBy("team").agg(F.sum("id")).filter(F.col("sum(id)") > 5).orderBy(F.sum("id")).collect())
print(
    staff.groupBy("team").agg(F.sum("id")).withColumnRenamed("sum(id)", "s").filter(F.sum("id") > 5).collect()
)
print(
    staff.groupBy(F.expr("id % 2 AS odd"))
    .agg(F.expr("count(*) AS n"), F.expr("max(pay) FILTER (WHERE id < 4)"))
    .orderBy("odd")
    .collect()
)
print(staff.groupBy(F.rand(3) > 0.5).count().orderBy("count").collect())
print(
    staff.select(F.max("id") - F.min("id"), F.lit(1)).collect(),
)
print(staff.select("id", "id").union(staff.select("id", "boss")).collect())
print(staff.select("name", "name").distinct().count(), staff.select("id", "id").toDF("a", "b").first())
print(
    staff.select("id", "id").withColumn("id", F.lit(0)).first(),
    staff.select("id", "id").withColumnRenamed("id", "x").columns,
)
print(staff.dropDuplicates(["team"]).select("team").orderBy("id").count(), staff.dropDuplicates([]).count())
print(staff.select("name").limit(3).filter("id > 1").collect())
print(staff.select("name").alias("x").orderBy("id").collect())
print(staff.drop("id").withColumn("n", F.explode(F.array(F.lit(1)))).filter("id = 2").collect())
print(staff.withColumn("id", -staff.id).filter(staff.id == 2).collect())
print(
    staff.orderBy(F.expr("id DESC")).first().id,
    staff.orderBy(staff.pay.desc_nulls_first(), F.lit(1)).first().id,
)
print(staff.withColumn("x", F.explode(F.create_map("id", "name"))).columns)
print(staff.select(F.explode(F.array(F.struct("id", "name"))).alias("s")).select("s.*").first())
print(staff.select(F.inline(F.array(F.struct("id", "name"))), F.stack(F.lit(2), "id", "boss")).columns)
print(
    staff.select(
        F.explode(F.array("id", "boss")).alias("n"), F.sum("id").over(Window.partitionBy("team")).alias("s")
    )
    .orderBy("s", "n")
    .take(3)
)
print(
    staff.select(F.explode_outer(F.array("id"))).schema, staff.select(F.posexplode(F.array(F.lit(1)))).schema
)
print(
    staff.select(
        F.transform(F.array("id", "boss"), lambda x: F.filter(F.array("id"), lambda y: y > x)).alias("a")
    ).take(2)
)
print(
    staff.select(
        F.aggregate(F.array("id", "boss"), F.lit(0), lambda a, x: a + x, lambda a: a * 2).alias("a")
    ).take(2)
)
print(
    staff.select(
        F.first("name", True).over(Window.orderBy("id").rowsBetween(0, Window.unboundedFollowing)).alias("a"),
        F.lead("id", 2, 0).over(Window.orderBy("id")).alias("b"),
        F.ntile(2).over(Window.orderBy(F.lit(1))).alias("c"),
        F.cume_dist().over(Window.orderBy("boss")).alias("d"),
    )
    .orderBy("id")
    .collect()
)
print(
    staff.withColumn("r", F.row_number().over(Window.orderBy(F.monotonically_increasing_id())))
    .select("r", "id")
    .collect()
)
print(
    staff.withColumn("r", F.row_number().over(Window.partitionBy("team").orderBy(F.rand(1))))
    .filter("r = 1")
    .count()
)
print(
    staff.withColumn(
        "g",
        F.sum(F.when(F.lag("team").over(Window.orderBy("id")) == staff.team, 0).otherwise(1)).over(
            Window.orderBy("id")
        ),
    )
    .select("g")
    .collect()
)
print(staff.groupBy("team").pivot("boss").agg(F.collect_list("id")).orderBy("team").collect())
print(
    staff.groupBy("team")
    .pivot("boss", ["1", 3])
    .agg(F.round(F.avg("pay")), F.countDistinct("name"))
    .orderBy("team")
    .collect()
)
print(
    staff.withColumn("d", F.date_add(F.lit("2026-01-01"), staff.id % 2))
    .groupBy()
    .pivot("d")
    .count()
    .collect()
)
print(
    staff.withColumn("b", staff.id > 2)
    .groupBy()
    .pivot("b")
    .agg(F.sum(staff.id.cast("decimal(5,1)")))
    .collect()
)
print(
    staff.groupBy("team").pivot("boss", [1, 3]).sum().columns,
    staff.groupBy("team").pivot("boss", []).count().columns,
)
print(
    staff.rollup("team").agg(F.max("team"), F.upper("team")).orderBy(2, 1).collect(),
    staff.rollup().count().collect(),
)
print(
    staff.rollup("team").count().filter(F.grouping("team") == 1).collect(), staff.rollup("id").count().schema
)
print(staff.repartition(["team", "id"]).count())
print(
    staff.repartition(2, ["team", "id"]).rdd.getNumPartitions(),
    staff.repartition(3, F.rand(1)).rdd.glom().map(len).collect(),
)
print(
    staff.fillna(True).schema == staff.schema,
    staff.fillna(0).schema,
    staff.fillna({"name": "x"}).schema["name"],
)
print(
    staff.replace(float("nan"), None).select("pay").collect(),
    staff.replace(95, 1.5).select("id", "pay").collect(),
)
print(staff.select(F.col("id").isin([]), F.col("id").isin(1, None), F.col("name").isin({"Bo"})).take(2))
print(
    staff.filter("true").count(),
    staff.where(F.lit(True) & (staff.id > 1)).count(),
)
print(
    staff.join(teams, "TEAM").columns, staff.join(teams.toDF("TEAM", "id"), ["id", "team"], "right").columns
)
print(staff.join(teams, F.expr("id = floor")).count(), staff.join(teams, F.lit(True), "left").count())
print(
    staff.select("id").union(staff.select("name")).dtypes,
    staff.select(F.lit(None)).union(staff.select("pay")).dtypes,
)
print(staff.select(F.array("id")).union(staff.select(F.array(F.lit(1)))).schema)
print(staff.select("id").union(staff.select("boss")).filter(staff.id > 5).collect())
print(
    staff.select(F.current_date().alias("d")).summary().columns,
    staff.describe(["id"]).count(),
    staff.limit(0).describe("id").collect(),
)
print(
    staff.transform(lambda df, n: df.limit(n), 2).count(),
    staff.isLocal(),
    spark.sql("VALUES (1)").isLocal(),
    staff.inputFiles(),
)
print(staff.select(F.col("id").alias("a"), F.col("a") + 1, F.col("a").alias("b")).first())
print(staff.withColumn("a", F.col("a") + 1).first())
print(staff.agg({"*": "count"}).first(), staff.groupBy("team").agg({"id": "collect_set"}).columns)
print(staff.select("id").orderBy("id").tail(1), staff.tail(0), staff.head(1), staff.take(0))
staff.select("id").filter("id > 1").join(teams.select("floor"), F.col("id") == F.col("floor")).groupBy(
    "id"
).count().printSchema()
staff.groupBy("*").count()
staff.filter(F.lit(None))
spark.sql("SELECT 1 WHERE NULL")
staff.join(teams, F.lit(None))
print(staff.groupBy(F.lit(1)).count().collect())
print(staff.groupBy(F.lit(1)).agg(F.count("*")).collect())
print(staff.groupBy(F.lit(0)).count().collect())
print(staff.groupBy("team", F.lit(1)).count().orderBy("team").first())
print(staff.orderBy(F.lit(2).desc()).first())
print(staff.orderBy(F.lit(0)).first())
print(staff.agg(F.count(staff["*"])).first())
staff.createOrReplaceTempView("staff")
spark.sql("SELECT team, sum(id) AS id FROM staff GROUP BY team ORDER BY sum(id)").show()
spark.sql("SELECT team, sum(id) AS id FROM staff GROUP BY team HAVING sum(id) > 3 ORDER BY sum(id)").show()
spark.sql("SELECT team, sum(id) AS n FROM staff GROUP BY team HAVING sum(id) > 3 ORDER BY sum(id)").show()
spark.sql("SELECT team, sum(id) n FROM staff GROUP BY team HAVING count(*) > 1 ORDER BY sum(id)").show()
spark.sql("SELECT team, count(*) n FROM staff GROUP BY team HAVING sum(id) > 3 ORDER BY count(*), 1").show()
spark.sql(
    "SELECT team, sum(id) n, rank() OVER (ORDER BY sum(id)) FROM staff GROUP BY 1 ORDER BY sum(id)"
).show()
spark.sql(
    "SELECT upper(team) t FROM staff GROUP BY upper(team) HAVING count(*) > 1 ORDER BY upper(team)"
).show()
spark.sql("SELECT DISTINCT upper(team) FROM staff ORDER BY upper(team)").show()
spark.sql("SELECT DISTINCT team AS t FROM staff ORDER BY team").show()
spark.sql("SELECT upper(team) AS team, count(*) FROM staff GROUP BY upper(team) ORDER BY upper(team)").show()
spark.sql("SELECT id FROM staff UNION SELECT boss FROM staff ORDER BY id DESC LIMIT 2").show()
spark.sql("SELECT 1 AS one, 'x' AS tag, count(*) FROM staff GROUP BY 1, 2").show()
spark.sql("SELECT team, count(*) FROM staff GROUP BY ROLLUP(1) ORDER BY 2, 1").show()
spark.sql("SELECT upper(team) t, count(*) FROM staff GROUP BY CUBE(t) ORDER BY 2, 1").show()
