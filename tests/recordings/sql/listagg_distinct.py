from pyspark.sql import functions as F

words = spark.createDataFrame([(10, "b", 1.5), (9, "a", 2.5), (2, "b", 1.5), (9, None, None)], "id INT, s STRING, x DOUBLE")
words.createOrReplaceTempView("words")

spark.sql("SELECT count(DISTINCT s, s) a, corr(DISTINCT x, x) b, count(DISTINCT 1, 1) c FROM words").show()
spark.sql("SELECT max_by(DISTINCT s, s) FROM words").show()
spark.sql("SELECT listagg(DISTINCT s, ',') WITHIN GROUP (ORDER BY s DESC) FROM words").show(truncate=False)
spark.sql("SELECT listagg(DISTINCT s) WITHIN GROUP (ORDER BY id) FROM words").show()
spark.sql("SELECT listagg(DISTINCT s) WITHIN GROUP (ORDER BY s, s) FROM words").show()
spark.sql("SELECT listagg(DISTINCT upper(s)) WITHIN GROUP (ORDER BY UPPER(words.S)) v FROM words").show()
spark.sql("SELECT listagg(DISTINCT id, ',') WITHIN GROUP (ORDER BY id) v FROM words").show()
spark.sql("SELECT listagg(DISTINCT CAST(id AS STRING), ',') WITHIN GROUP (ORDER BY id) v FROM words").show()
spark.sql("SELECT listagg(DISTINCT id, ',') WITHIN GROUP (ORDER BY CAST(id AS STRING)) v FROM words").show()
spark.sql("SELECT listagg(DISTINCT x, ',') WITHIN GROUP (ORDER BY x) v FROM words").show()
spark.sql("SELECT listagg(DISTINCT t, ',') WITHIN GROUP (ORDER BY t) v FROM (SELECT timestamp_seconds(id) t FROM words)").show()
spark.sql("SELECT listagg(DISTINCT d, ',') WITHIN GROUP (ORDER BY d) v FROM (SELECT date_from_unix_date(id) d FROM words)").show()
