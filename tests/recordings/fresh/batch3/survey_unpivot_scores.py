"""A wide survey sheet, turned long and scored."""
from pyspark.sql import functions as F

sheet = spark.createDataFrame(
    [(1, "Sales", 5, 4, None, "fast; friendly"), (2, "Sales", 3, 3, 2, "slow"), (3, "Support", 4, None, 5, "Friendly ;cheap"), (4, "Support", 1, 2, 1, None)],
    ["id", "team", "Q1. Speed", "Q2. Price", "Q3. Help", "words"])
questions = [c for c in sheet.columns if c.startswith("Q")]
sheet = sheet.withColumnsRenamed({c: c.split(". ")[1].lower() for c in questions})
long = sheet.melt(["id", "team"], ["speed", "price", "help"], "question", "score")
long.where(F.col("score").isNotNull()).explain()
long.cube("team", "question").agg(F.round(F.avg("score"), 2).alias("avg"), F.count("score").alias("n")) \
    .na.fill("(all)").orderBy("team", "question").show()
scores = [F.col(c) for c in ("speed", "price", "help")]
sheet.select("id", F.greatest(*scores).alias("best"), sum(F.nvl(s, F.lit(0)) for s in scores).alias("total"),
             F.array_max(F.array(*scores)), F.array_position(F.array(*scores), 5)).show()
words = sheet.select(F.explode(F.split(F.lower("words"), r"\s*;\s*")).alias("word"))
words.groupBy("word").count().orderBy(F.col("count").desc(), F.col("word")).show()
sheet.select("id", "speed", "price").transpose().show()
print(sheet.stat.freqItems(["team"], 0.5).first()[0].__len__(), round(sheet.stat.cov("id", "speed"), 4))
