"""A course exercise on pair RDDs."""
from operator import add

sc = spark.sparkContext
lines = sc.textFile("data/orders.csv")
header = lines.first()
rows = lines.filter(lambda l: l != header).map(lambda l: l.split(",")).filter(lambda r: r[1] and r[5])
spend = rows.map(lambda r: (int(r[1]), float(r[5])))
print(spend.getNumPartitions(), spend.count())

avg = spend.aggregateByKey((0.0, 0), lambda a, v: (a[0] + v, a[1] + 1), lambda a, b: (a[0] + b[0], a[1] + b[1])) \
           .mapValues(lambda s: round(s[0] / s[1], 2))
print(avg.takeOrdered(3, key=lambda kv: -kv[1]))
names = sc.textFile("data/customers.csv").zipWithIndex().filter(lambda x: x[1] > 0).keys() \
          .map(lambda l: l.split(",")).map(lambda r: (int(r[0]), r[1]))
joined = names.leftOuterJoin(avg).cache()
print(joined.sortByKey().take(4))
print(joined.lookup(7))
print(sorted(rows.map(lambda r: r[3]).countByValue().items()))
print(rows.map(lambda r: int(r[4])).stats())
print(spend.values().histogram([0, 200, 400, 1000]))
print(spend.reduceByKey(add).top(2, key=lambda kv: kv[1]))
joined.values().toDF(["name", "avg_spend"]).orderBy("name").show(3)
