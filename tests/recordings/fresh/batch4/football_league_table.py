"""A league table from match results."""
from pyspark.sql import Window, functions as f

matches = spark.createDataFrame([
    (1, "Reds", "Blues", "2-1"), (1, "Greens", "Whites", "0-0"), (2, "Blues", "Greens", "3-3"),
    (2, "Whites", "Reds", "1-0"), (3, "Reds", "Greens", "4-2"), (3, "Blues", "Whites", "0-2")], ["round", "home", "away", "score"])
goals = f.split("score", "-")
matches = matches.withColumn("hg", goals.getItem(0).cast("int")).withColumn("ag", goals.getItem(1).cast("int"))
home = matches.select("round", f.col("home").alias("team"), f.col("hg").alias("gf"), f.col("ag").alias("ga"))
away = matches.select("round", f.col("away").alias("team"), f.col("ag").alias("gf"), f.col("hg").alias("ga"))
games = home.unionAll(away).withColumn("pts", f.expr("case sign(gf - ga) when 1 then 3 when 0 then 1 else 0 end"))

table = games.groupBy("team").agg(f.count("*").alias("P"), f.sum("pts").alias("Pts"), (f.sum("gf") - f.sum("ga")).alias("GD"))
table = table.withColumn("pos", f.rank().over(Window.orderBy(f.desc("Pts"), f.desc("GD"))))
table.select("pos", "team", "P", "GD", "Pts").orderBy("pos", "team").show()

so_far = Window.partitionBy("team").orderBy("round")
form = games.withColumn("result", f.element_at(f.array(f.lit("L"), f.lit("D"), f.lit("?"), f.lit("W")), f.col("pts") + 1))
form.select("team", "round", f.concat_ws("", f.collect_list("result").over(so_far)).alias("form"), f.sum("pts").over(so_far).alias("pts")) \
    .where("round = 3").orderBy("team").show()
