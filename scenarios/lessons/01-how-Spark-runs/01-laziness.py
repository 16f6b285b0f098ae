"""When does Spark do the work?"""

# /// cachelab
# conf = { "spark.sql.adaptive.enabled" = false }
# ///
from pyspark.sql import functions as F

loaves = spark.range(0, 900, 1, 3)
weighed = loaves.withColumn("grams", F.col("id") * 7 % 60 + 470)
light = weighed.filter("grams < 480")

print(light.count())
print(light.agg(F.min("grams")).first()[0])

# /// lesson
# puzzle = """
# A bakery weighs every loaf, and wants to know how many came out light. The script builds its
# DataFrame in three lines, and then asks two questions about it. (The comment at the top sets up the
# simulated cluster. You can ignore it for now.)
#
# Which of these lines make the cluster do any work?
# """
# explanation = """
# A DataFrame is a recipe, not a pile of rows. A *transformation*, such as `withColumn` or `filter`,
# returns a longer recipe, which Spark calls a plan. Only an *action*, such as `count`, `first`,
# `collect` or a write, runs it. Each run is one or more *jobs*.
#
# Waiting pays: Spark sees the whole plan before it starts, and leaves out what you do not need.
#
# But the rows are not kept. {count} read {count.source_rows} from the source, and {lightest} read
# {lightest.source_rows} again. The rest of this course is about that second read.
# """
#
# [lines]
# filter = "weighed.filter"
# count = "light.count()"
# lightest = "F.min"
#
# [[predict]]
# ask = "How many jobs does the filter on {filter} run?"
# answer = "filter.jobs"
# guesses = [1, 3]
# because = "`filter` only adds a step to the plan. Nobody has asked for a row yet."
# tab = "Lineage"
# look = "Three DataFrames, each made from the one before. None of them has been computed."
#
# [[predict]]
# ask = """
# {count} has just found the {count.printed} light loaves. How many rows does {lightest} read from the
# source, to find the lightest of them?
# """
# answer = "lightest.source_rows"
# guesses = [0, 150]
# because = "`light` holds a plan, and no rows. Every action runs that plan from the source."
# tab = "SQL"
# look = "`Range` and `Filter` ran all over again. Press ← to compare with {count}."
#
# [[what_if]]
# edit = { "print(light.count())" = "print(len(light.columns))" }
# ask = "{count} now asks how many columns there are. How many jobs does that take?"
# answer = "count.jobs"
# guesses = [1]
# because = "The plan knows its columns and their types, so Spark answers without touching a row."
# tab = "Jobs"
# look = "There is an answer in the Output tab (press 7), and no job here."
# ///
