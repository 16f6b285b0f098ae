"""What a UDF, a limit and foreach do to partitioning, shuffle records and accumulators."""

from collections import namedtuple

from pyspark.sql import functions as F

spark.conf.set("spark.sql.adaptive.enabled", "false")
spark.conf.set("spark.sql.shuffle.partitions", "3")
sc = spark.sparkContext
keyed = spark.range(0, 40, 1, 2).withColumn("k", F.col("id") % 5).repartition(4, "k").cache()
print(keyed.count())
doubled = keyed.withColumn("d", F.udf(lambda n: 2 * n, "long")("id"))
doubled.groupBy("k").sum("d").explain()
print(doubled.groupBy("k").sum("d").collect())

spread = spark.range(0, 100, 1, 2).repartition(4)
print(spread.take(2))
print(spread.where("id % 10 = 0").take(1))
print(spread.withColumn("u", F.udf(lambda n: n, "long")("id")).take(2))
print(spread.rdd.take(2))

rows = sc.accumulator(0)
keyed.foreach(lambda row: rows.add(1))
spread.foreachPartition(lambda part: rows.add(len(list(part))))
spread.foreachPartition(lambda part: rows.add(len(list(part))))
print(rows.value)

both = keyed.union(keyed.where("k = 1")).coalesce(3)
print(both.rdd.glom().map(len).collect())
print(keyed.orderBy(F.desc("k"), "id").rdd.map(lambda row: row.id).glom().collect())
holes = spark.range(0, 30, 1, 2).select(F.when(F.col("id") % 4 > 0, F.col("id") % 9).alias("n"))
print(holes.orderBy(F.desc("n")).rdd.map(lambda row: row.n).glom().collect())
print(holes.orderBy(F.desc_nulls_first("n")).rdd.map(lambda row: row.n).glom().collect())
print(holes.orderBy("n").rdd.map(lambda row: row.n).glom().collect())

Point = namedtuple("Point", "x y")


class Counter:
    total = 0

    def add(self, n):
        Counter.total += n
        return Counter.total


print(sc.parallelize([1, 2], 1).map(Counter().add).collect(), Counter.total)
points = sc.parallelize([1, 2]).map(lambda n: Point(n, -n))
print(points.collect(), isinstance(points.first(), Point))
points.toDF().show()
lookup = sc.broadcast({1: "one"})
print(points.map(lambda point: lookup.value.get(point.x)).collect())
lookup.destroy()
print(points.map(lambda point: lookup.value.get(point.x)).collect())
