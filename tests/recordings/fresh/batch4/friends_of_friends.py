"""An interview question: suggest friends by the number in common."""
from pyspark.sql import functions as F

pairs = spark.createDataFrame([("ann", "bob"), ("bob", "cy"), ("ann", "di"), ("di", "cy"), ("cy", "ed"), ("bob", "ann")], ["u", "v"])
unique = pairs.select(F.least("u", "v").alias("u"), F.greatest("u", "v").alias("v")).dropDuplicates()
friends = unique.union(unique.select("v", "u"))
friends.cache()
friends.groupBy("u").agg(F.count("*").alias("friends")).orderBy(F.desc("friends"), "u").show(1)

a = friends.withColumnRenamed("v", "via")
b = friends.toDF("via", "v")
candidates = a.join(b, "via").where("u != v").groupBy("u", "v").agg(F.sort_array(F.collect_set("via")).alias("common"))
suggestions = candidates.join(friends, ["u", "v"], "leftanti")
suggestions.orderBy(F.size("common").desc(), "u", "v").show()
print(suggestions.select("u").distinct().count())
friends.unpersist()
