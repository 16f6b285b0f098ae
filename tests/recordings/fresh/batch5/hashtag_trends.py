"""Hashtags and mentions in posts."""
from pyspark.sql import Window
from pyspark.sql import functions as F

posts = spark.createDataFrame([
    (1, "2026-06-01", "Loving #Spark and #python 🎉 cc @ana"), (2, "2026-06-01", "#spark tuning tips by @bo and @ana"),
    (3, "2026-06-02", "No tags here"), (4, "2026-06-02", "#SQL #spark #sql"), (5, "2026-06-02", None)], ["id", "day", "text"])
tokens = posts.withColumn("token", F.explode(F.split(F.lower(F.col("text")), " +")))
tags = tokens.filter(F.col("token").startswith("#")).select("id", "day", F.expr("substr(token, 2)").alias("tag")).distinct()
counts = tags.groupBy("day", "tag").count()
top = counts.withColumn("place", F.dense_rank().over(Window.partitionBy("day").orderBy(F.col("count").desc()))).where("place = 1")
top.orderBy("day", "tag").show()
posts.select("id", F.length("text").alias("chars"), F.regexp_count("text", F.lit("@\\w+")).alias("mentions"),
             F.col("text").rlike("(?i)#spark").alias("spark"), F.reverse(F.split("text", " "))[0].alias("last")).show()
tags.groupBy("id").agg(F.concat_ws(",", F.array_sort(F.collect_list("tag"))).alias("tags")).join(posts, "id", "right").select("id", "tags").orderBy("id").show()
