from pyspark.sql import functions as F

words = spark.createDataFrame([(10, "b", 1.5), (9, "a", 2.5), (2, "b", 1.5), (9, None, None)], "id INT, s STRING, x DOUBLE")
words.createOrReplaceTempView("words")

words.agg(F.listagg_distinct(F.lit("x"), "x")).show()
spark.sql("SELECT listagg(DISTINCT 'x', 'x') a, count(DISTINCT s) b FROM words").show()
spark.sql("SELECT percentile(DISTINCT 0.5D, 0.5D) FROM words").show()
spark.sql("SELECT count(DISTINCT 1) a, count(DISTINCT 1, s) b FROM words").show()

spark.sql("SELECT id, id + 1 k, count(*) n FROM words GROUP BY id, id + 1 GROUPING SETS ((id)) ORDER BY 1").show()
spark.sql("SELECT id, s, grouping_id() g FROM words GROUP BY id, s GROUPING SETS ((s), (id)) ORDER BY 3, 1, 2").show()
words.groupingSets([["s"]], "id", "s").agg(F.grouping_id().alias("g")).orderBy("s").show()
spark.sql("SELECT id FROM words GROUP BY id GROUPING SETS ((id), (s))").show()
