import tempfile

from pyspark.sql import functions as F

folder = tempfile.mkdtemp()
spark.range(0, 120, 1, 2).selectExpr(
    "id", "cast(id % 6 AS int) AS day", "id * 2 AS amount"
).write.partitionBy("day").parquet(folder + "/sales")
sales = spark.read.parquet(folder + "/sales")
days = spark.range(0, 6, 1, 1).selectExpr(
    "cast(id AS int) AS day", "id % 3 = 0 AS holiday", "concat('d', id) AS name"
)
sales.createOrReplaceTempView("sales")

print(sales.join(days.where("name = 'd2'"), "day").count())
print(sales.join(days, "day").count())
spark.sql("SELECT (SELECT max(amount) FROM sales) AS most, (SELECT min(amount) FROM sales) AS least").show()
spark.sql(
    "SELECT count(*) FROM sales WHERE amount BETWEEN (SELECT min(id) FROM sales) AND (SELECT avg(id) FROM sales)"
).show()
spark.sql(
    "WITH r AS (SELECT id, rand(1) AS x FROM range(0, 20, 1, 2)) SELECT count(*) FROM r a JOIN r b ON a.x = b.x"
).show()
sales.groupBy("day").count().groupBy().sum("count").show()
baskets = (
    spark.range(0, 9, 1, 3)
    .selectExpr(
        "id", "array(named_struct('sku', id, 'qty', 1), named_struct('sku', id + 1, 'qty', 2)) AS items"
    )
    .cache()
)
baskets.select(F.explode("items").alias("item")).select("item.sku").explain()
print(sales.limit(7).groupBy("day").count().count() > 0)

spark.conf.set("spark.sql.adaptive.enabled", False)
pruned = sales.join(days.where("name = 'd2'"), "day")
pruned.explain()
print(pruned.count())
spark.sql("SELECT (SELECT max(id) FROM range(9)) AS most, (SELECT min(id) FROM range(9)) AS least").explain()
people = spark.createDataFrame([(1, "ann", 2.5), (2, "bo", 0.0)], "id int, name string, score double")
people.select("id", F.regexp_replace("name", "a", "b").alias("r")).where("r > 'b' AND id > 0").explain()
people.select("id", F.upper("name").alias("r")).where("r > 'B'").explain()
people.selectExpr("nullif(id + 1, 2) AS x", "id + 1 BETWEEN 1 AND 2 AS y").explain()
people.repartition("id").groupBy("id").agg(F.sum("score"), F.countDistinct("name")).explain()
spark.range(9).groupBy("id").agg(F.collect_list("id")).explain()
spark.range(9).coalesce(1).groupBy((F.col("id") % 2).alias("odd")).agg(F.count("id"), F.avg("id")).explain(
    "formatted"
)
people.join(people.groupBy("id").count(), "id").explain("cost")
people.where("id = 1 OR id = 2").where(~F.col("id").isin(3, 4)).where(
    F.col("id").cast("long") > 1.5
).explain()
people.where("CAST(id AS string) = '1' AND score / 2 > 1 AND (id > 1) = true").explain()
people.withColumn("n", F.lit(None).cast("int")).where("n IS NULL AND coalesce(n, id) > 0").explain()
people.orderBy("id").withColumn("r", F.rand(1)).where("id > 1").explain()
people.union(people).distinct().union(people).distinct().explain()
people.groupBy("id").agg(F.first("score", True), F.approx_count_distinct("name"), F.stddev("score")).explain()
people.select(F.sum(F.col("score").cast("decimal(8,2)"))).explain()

spark.conf.set("spark.sql.adaptive.enabled", True)
spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)
spark.conf.set("spark.sql.shuffle.partitions", 8)
spark.conf.set("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "100k")
spark.conf.set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "100k")
clicks = spark.range(0, 200000, 1, 4).selectExpr(
    "if(id % 10 < 9, 0, id % 100) AS page", "xxhash64(id) AS visitor"
)
print(
    clicks.join(spark.range(0, 100, 1, 2).withColumnRenamed("id", "page"), "page")
    .selectExpr("max(visitor)")
    .collect()
)
