"""The smallest pipeline for each rule that random ones got wrong."""
import tempfile

from pyspark.sql import Window
from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", 4)
nothing = spark.range(0, 0, 1, 2).selectExpr("id", "id % 5 AS k")
some = spark.range(0, 12, 1, 3).selectExpr("id", "id % 5 AS k")
listed = spark.createDataFrame([(i, i % 3) for i in range(9)], "id long, k long")
values = spark.sql("SELECT * FROM VALUES (1L, 1L), (2L, 1L), (3L, NULL), (4L, 2L) AS t(id, k)")
folder = tempfile.mkdtemp() + "/some"
some.coalesce(1).write.parquet(folder)

print(nothing.orderBy("id").limit(40).select("k").count())
print(nothing.distinct().withColumn("r", F.rank().over(Window.partitionBy("id").orderBy("k"))).repartition(1).take(3))
print(listed.intersect(some.selectExpr("id + 50", "k")).repartition(3).collect())
print(spark.read.schema("id long, k long").parquet(folder).limit(5).count())
print(some.cache().limit(5).groupBy().count().collect())
spark.catalog.clearCache()
values.repartition("id").coalesce(6).explain()
listed.withColumn("r", F.dense_rank().over(Window.partitionBy("k").orderBy("id"))).filter("r = 0").explain()
listed.withColumn("seven", F.lit(7)).orderBy("id").limit(2).withColumn("x", F.explode(F.array("seven", F.lit(2)))).explain()

spark.conf.set("spark.sql.adaptive.enabled", False)
print(values.filter("id = 1").join(listed.hint("merge"), "k", "left").count())
listed.agg(F.count_distinct("id").alias("n")).sortWithinPartitions("n").orderBy("n").show()
print(len(listed.union(values).take(3)))
listed.orderBy("id").sortWithinPartitions("id").explain()
listed.orderBy("k").withColumn("x", F.explode(F.array("k", "id"))).sortWithinPartitions("k").explain()
listed.groupBy("id").agg(F.max("k").alias("k")).groupBy("id").agg(F.count_distinct("k")).explain()
some.join(listed.groupBy("k").count(), "k").explain("cost")
listed.union(listed).distinct().union(values).distinct().explain()
