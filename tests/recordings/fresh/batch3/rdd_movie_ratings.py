"""A textbook's ratings example, from RDD to DataFrame and back."""
from pyspark.sql import Row

sc = spark.sparkContext
raw = sc.parallelize([f"{u}::{(u * m) % 7}::{(u + m) % 5 + 1}" for u in range(1, 13) for m in range(1, 5)], 4)
ratings = raw.map(lambda s: tuple(map(int, s.split("::")))).setName("ratings").cache()
print(ratings.take(3), ratings.getStorageLevel())
titles = sc.broadcast({i: f"Film {chr(65 + i)}" for i in range(7)})

mean = ratings.map(lambda r: (r[1], r[2])).combineByKey(lambda v: (v, 1), lambda a, v: (a[0] + v, a[1] + 1), lambda a, b: (a[0] + b[0], a[1] + b[1]), 2)
print(mean.map(lambda kv: (titles.value[kv[0]], round(kv[1][0] / kv[1][1], 2))).sortBy(lambda x: x[1], ascending=False).collect())
by_user = ratings.keyBy(lambda r: r[0]).mapValues(lambda r: r[1])
pairs = by_user.join(by_user).values().filter(lambda p: p[0] < p[1]).map(lambda p: (p, 1)).reduceByKey(lambda a, b: a + b)
print(pairs.takeOrdered(3, lambda kv: (-kv[1], kv[0])))
print(ratings.mapPartitionsWithIndex(lambda i, it: [(i, sum(1 for _ in it))]).collectAsMap())
print(ratings.sample(False, 0.2, 11).count(), ratings.map(lambda r: r[2]).mean())
df = spark.createDataFrame(ratings.map(lambda r: Row(user=r[0], movie=r[1], stars=r[2])))
df.groupBy("stars").count().orderBy("stars").show()
print(df.where("stars = 5").rdd.map(lambda r: r.user).distinct().sortBy(lambda u: u).collect())
print(ratings.coalesce(2).union(ratings).repartition(3).glom().map(len).collect())
