"""What cache() means on serverless."""

from pyspark.sql import functions as F

trips = spark.range(0, 1500, 1, 3)
trips = trips.withColumn("cars", F.col("id") % 40)
crowded = trips.filter("cars > 30")

crowded.cache()
print(crowded.count())

lab.kill_executor(0)
print(crowded.agg(F.sum("cars")).first()[0])

# /// lesson
# sides = ["classic", "serverless"]
# puzzle = """
# A ferry company caches its crowded crossings. From here on, each script runs twice: on classic Spark,
# and on Databricks *serverless*, where you have no cluster of your own.
#
# The call is still `cache()`. Is it still the same thing?
# """
# explanation = """
# On serverless, `cache()` runs the query at once and saves the result as a *snapshot*, in cloud storage.
# From then on, the DataFrame means "read that snapshot".
#
# So the time, and any error in the query, moves to the `cache()` line. You pay for the whole result even
# if you never read it. In return, a snapshot is never partly filled or evicted. `persist(level)` does
# the same, and ignores the level.
#
# Caching on serverless is a preview, and needs environment version 5 or later. The real product has no
# Spark UI: the jobs and stages on that side are cachelab's model.
# """
#
# [lines]
# cache = "crowded.cache()"
# count = "crowded.count()"
# after = "crowded.agg"
#
# [[predict]]
# ask = "On classic, {cache} reads {cache.classic.source_rows}. How many does it read on serverless?"
# answer = "cache.serverless.source_rows"
# guesses = [0, 333]
# because = "Serverless is eager. The whole query runs before `cache()` returns."
# tab = "Storage"
# look = "On the left, an empty cache. On the right, a finished snapshot."
#
# [[predict]]
# ask = """
# An executor is lost, and classic reads {after.classic.source_rows} from the source again on {after}.
# What does serverless read?
# """
# answer = "after.serverless.reads"
# because = "A snapshot is not on the executors, so losing one takes nothing from it."
# tab = "SQL"
# look = "Classic goes back to `Range` for its lost blocks. Serverless only scans the snapshot."
#
# [[what_if]]
# edit = { '"cars > 30"' = '"600 / cars < 20"' }
# ask = "The filter now divides by `cars`, and some crossings have none. Which side fails on {cache}?"
# answer = "cache.fails"
# because = """
# Serverless runs the query there, so that is where it meets the zero. Classic gets past this line, and
# fails at the count on {count}.
# """
# tab = "Output"
# look = "The same mistake, found on a different line."
# ///
