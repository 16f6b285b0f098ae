"""An old-style report: parse with RDDs, join with a broadcast, rank, and finish in SQL."""

import json
from operator import add

from pyspark import StorageLevel
from pyspark.sql import Row
from pyspark.sql.types import DoubleType, StringType, StructField, StructType

sc = spark.sparkContext
skipped = sc.accumulator(0)


def parse(index, lines):
    if index == 0:
        next(lines)
    for line in lines:
        order, customer, day, status, quantity, amount = line.split(",")
        if amount:
            yield int(customer), (day[:7], status, float(amount))
        else:
            skipped.add(1)


orders = sc.textFile("data/orders.csv", 4).mapPartitionsWithIndex(parse).partitionBy(3)
orders.persist(StorageLevel.MEMORY_AND_DISK)
customers = spark.read.csv("data/customers.csv", header=True, inferSchema=True)
names = sc.broadcast(customers.rdd.map(lambda row: (row[0], row[1])).collectAsMap())
spent = orders.mapValues(lambda order: order[2]).reduceByKey(add)
print([(names.value.get(customer), total) for customer, total in spent.top(3, key=lambda pair: pair[1])])
visits = orders.mapValues(lambda order: {order[0]}).reduceByKey(set.union, 3).mapValues(len)
print(spent.join(visits, 3).sortBy(lambda pair: -pair[1][0], numPartitions=2).take(2), skipped.value)
monthly = orders.map(lambda pair: (pair[1][:2], pair[1][2])).aggregateByKey(
    (0, 0.0), lambda a, v: (a[0] + 1, a[1] + v), lambda a, b: (a[0] + b[0], a[1] + b[1])
)
frame = monthly.map(
    lambda pair: Row(month=pair[0][0], status=pair[0][1], orders=pair[1][0], total=pair[1][1])
).toDF()
frame.cache().createOrReplaceTempView("monthly")
spark.sql("select status, sum(orders), max(total) from monthly group by status order by status").show()
frame.show(2)
schema = StructType([StructField("name", StringType()), StructField("total", DoubleType())])
named = spark.createDataFrame(spent.map(lambda pair: (names.value.get(pair[0]), pair[1])), schema)
print(named.where("total > 9000").count(), named.rdd.getNumPartitions(), named.rdd.isEmpty())
print(frame.toJSON().map(json.loads).map(lambda record: record["orders"]).sum())
print(frame.select("status").distinct().rdd.flatMap(lambda row: row).collect())
print(
    frame.rdd.zipWithIndex().map(lambda pair: (*pair[0][:2], pair[1])).toDF(["month", "status", "n"]).tail(2)
)
orders.unpersist()
print(spent.count(), skipped.value)
