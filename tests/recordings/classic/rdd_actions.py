"""RDD actions and the jobs that each one runs."""

import os
import tempfile
from operator import add

from pyspark import TaskContext
from pyspark.sql import Row

sc = spark.sparkContext
numbers = sc.parallelize(range(100), 10)
print(numbers.count(), numbers.sum(), numbers.min(), numbers.max(key=lambda n: n % 7))
print(numbers.mean(), round(numbers.stdev(), 6), round(numbers.sampleVariance(), 6))
print(numbers.stats())
print(numbers.reduce(add), numbers.fold(1, add))
print(numbers.aggregate((0, 0), lambda a, n: (a[0] + n, a[1] + 1), lambda a, b: (a[0] + b[0], a[1] + b[1])))
print(numbers.treeReduce(add))
print(numbers.treeAggregate(0, add, add, depth=3))
print(numbers.first(), numbers.take(25)[-1])
print(numbers.filter(lambda n: n > 90).take(2))
print(numbers.top(3), numbers.takeOrdered(2, lambda n: -n))
print(numbers.takeSample(False, 4, 1))
print(numbers.map(lambda n: n % 3).countByValue())
print(numbers.histogram(4), numbers.histogram([0, 10, 99]))
print(sum(numbers.toLocalIterator()))
print(sc.emptyRDD().isEmpty(), numbers.filter(lambda n: n < 0).isEmpty())
print(sc.emptyRDD().collect(), sc.range(2, 9, 3).collect())
print(numbers.map(lambda n: TaskContext.get().partitionId()).distinct(1).collect(), TaskContext.get())

seen = []
numbers.foreach(seen.append)
numbers.foreachPartition(lambda rows: print("on the executor"))
print(seen)

folder = tempfile.mkdtemp() + "/out"
numbers.coalesce(3).saveAsTextFile(folder)
print(sorted(name for name in os.listdir(folder) if not name.startswith(".")))
print(sc.textFile(folder).getNumPartitions(), sorted(sc.textFile(folder).map(int).collect())[-1])
print(sc.textFile("data/orders.csv", 5).glom().map(len).collect())
print(sorted((os.path.basename(name), len(text)) for name, text in sc.wholeTextFiles(folder).collect()))
numbers.saveAsTextFile(folder)
sc.textFile("data/none.txt").count()

people = sc.parallelize([Row(name="Ann", age=None), Row(name="Bo", age=31)])
frame = people.toDF()
frame.printSchema()
frame.show()
print(frame.rdd.map(lambda row: row.name).collect(), frame.rdd is frame.rdd)
spark.createDataFrame(numbers, "int").groupBy().sum().show()
spark.createDataFrame(numbers.map(lambda n: (str(n),)), "n int").collect()
numbers.map(lambda n: 1 // (n - n)).collect()
numbers.map(lambda n: sc.parallelize([n])).collect()
numbers.map(lambda n: numbers.count()).collect()
sc.emptyRDD().first()
