"""There is no SparkContext and no RDD; DataFrame operations replace them."""
from pyspark.sql import SQLContext
from pyspark.sql import functions as F

songs = spark.createDataFrame([("folk", "row the boat", 3), ("jazz", "blue boat", 7), ("folk", "the hill", 4)], "style title mins".split())
spark.sparkContext  # expect: error JVM_ATTRIBUTE_NOT_SUPPORTED
spark._jvm  # expect: error JVM_ATTRIBUTE_NOT_SUPPORTED
spark._jsc  # expect: error JVM_ATTRIBUTE_NOT_SUPPORTED
songs._jdf  # expect: error JVM_ATTRIBUTE_NOT_SUPPORTED
SQLContext(spark)  # expect: error JVM_ATTRIBUTE_NOT_SUPPORTED
assert not hasattr(spark, "sparkContext")
sc.parallelize([3, 7, 4]).sum()  # expect: error
sqlContext.sql("SELECT 1").collect()  # expect: error
songs.rdd.map(lambda song: song.mins * 60).collect()  # expect: error NOT_IMPLEMENTED

assert sorted(r[0] for r in songs.select(F.col("mins") * 60).collect()) == [180, 240, 420]
words = songs.select(F.explode(F.split("title", " ")).alias("word"))
assert words.count() == 7 and words.distinct().count() == 5
lists = songs.groupBy("style").agg(F.sort_array(F.collect_list("mins")))
assert dict(lists.collect()) == {"folk": [3, 4], "jazz": [7]}
stages = spark.createDataFrame([("folk", "barn"), ("jazz", "cellar")], ["style", "stage"])
played = songs.join(F.broadcast(stages), "style").groupBy("stage").agg(F.sum("mins"))
assert dict(played.collect()) == {"barn": 7, "cellar": 7}
assert spark.read.text("data/customers.csv").count() == 21
