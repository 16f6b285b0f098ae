"""TF-IDF without MLlib."""
from pyspark.sql import Window
from pyspark.sql.functions import array, array_except, col, collect_list, count, explode, length, lit, log, lower, regexp_extract_all
from pyspark.sql.functions import round, row_number, size, sort_array

docs = spark.createDataFrame(enumerate([
    "Spark caches a DataFrame lazily; the first action fills the cache.",
    "A checkpoint cuts the lineage, and a cache does not.",
    "Shuffle files are reused: the stage is skipped.",
    "The cache, the cache, my kingdom for a cache!"]), ["doc", "text"])
stop = array(*map(lit, ["a", "the", "and", "is", "are", "for"]))
tokens = docs.select("doc", explode(regexp_extract_all(lower(col("text")), lit("[a-z]+"), 0)).alias("word")).where(length("word") > 3)
tf = tokens.groupBy("doc", "word").agg(count("*").alias("tf"))
dfreq = tf.groupBy("word").agg(count("*").alias("df"))
n = docs.count()
scores = tf.join(dfreq, "word").withColumn("tfidf", round(col("tf") * log(lit(n) / col("df")), 3))
scores.explain()
best = scores.withColumn("i", row_number().over(Window.partitionBy("doc").orderBy(col("tfidf").desc(), "word"))).where(col("i") <= 2)
best.groupBy("doc").agg(sort_array(collect_list("word")).alias("keywords")).orderBy("doc").show(truncate=False)
docs.select("doc", size(array_except(regexp_extract_all(lower("text"), lit(r"(\w+)")), stop)).alias("terms")).show()
