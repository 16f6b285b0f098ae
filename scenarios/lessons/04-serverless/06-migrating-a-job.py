"""Move a job to serverless, one blocker at a time."""

from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", 4)
spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)  # fails on serverless: CONFIG_NOT_AVAILABLE

stays = spark.range(0, 400, 1, 2)
stays = stays.withColumn("nights", F.col("id") % 6 + 1)

nights = stays.rdd.map(lambda stay: stay.nights).sum()  # fails on serverless: NOT_IMPLEMENTED
print(nights)  # fails on serverless: NameError

# Older exports have no column `pets`.
try:
    guests = stays.select("id", "pets")
except Exception:
    guests = stays.select("id", F.lit(0).alias("pets"))
print(guests.count())  # fails on serverless: UNRESOLVED_COLUMN

# /// lesson
# sides = ["classic", "serverless"]
# puzzle = """
# A campsite's nightly job has run on a classic cluster for years. It sets two options, adds up the
# nights, and copes with old exports that have no column for pets.
#
# Tomorrow it moves to serverless. A real run would stop at the first error, but cachelab goes on, so
# that you can see them all.
# """
# explanation = """
# On serverless your script is a client. It sends plans to Spark, through Spark Connect, and cannot reach
# inside. Most blockers follow from that:
# - No RDDs and no `sparkContext`. Use DataFrame functions.
# - No `checkpoint()`. Use `localCheckpoint()`, or write a table.
# - Only a few settings can be changed. Remove the others.
# - Plans are checked late, so an error can come from a later line than it used to.
#
# Then check the caches for what this chapter showed: twins, an early `unpersist()`, frozen rows and
# column names. `cachelab compare job.py` runs a job of your own both ways, and ends with a verdict.
# """
#
# [lines]
# partitions = "shuffle.partitions"
# threshold = "autoBroadcastJoinThreshold"
# rdd = "stays.rdd"
# nights = "print(nights)"
# guests = "guests.count()"
#
# [[predict]]
# ask = "The setting on {partitions} is accepted everywhere. Which side fails on {threshold}?"
# answer = "threshold.fails"
# because = "Serverless tunes itself, and lets you change only a few settings. Join hints still work."
# tab = "Output"
# look = "An error, not a warning: a forgotten setting stops the job."
#
# [[predict]]
# ask = "{rdd} adds up the nights with an RDD. Which side fails?"
# answer = "rdd.fails"
# because = "`.rdd` reaches below DataFrames, into the cluster itself. A client cannot do that."
# tab = "Output"
# look = "The same goes for `sc`, `spark.sparkContext` and `spark._jvm`."
#
# [[predict]]
# ask = "There is no column `pets`, and the `try` is there for that. Which side fails on {guests}?"
# answer = "guests.fails"
# because = """
# Classic checks `select` at once, so the `except` runs. Serverless checks nothing until the plan is
# needed, which is here, outside the `try`.
# """
# tab = "Output"
# look = "The error is about `pets`, on a line that never mentions it."
#
# [[what_if]]
# edit = { "rdd.map(lambda stay: stay.nights).sum()" = 'agg(F.sum("nights")).first()[0]' }
# ask = "The sum is now a DataFrame aggregate. Which side fails on {rdd}?"
# answer = "rdd.fails"
# because = "Both sides now get {nights.serverless.printed}, the sum that the RDD gave on classic."
# tab = "SQL"
# look = "An ordinary plan on both sides, and no Python function to call for each row."
#
# [[what_if]]
# edit = { "try:" = 'if "pets" in stays.columns:', "except Exception:" = "else:" }
# ask = "The job now asks whether the column is there. Which side fails on {guests}?"
# answer = "guests.fails"
# because = "Reading `columns` makes serverless check the plan there and then, so both sides take the `else`."
# tab = "Output"
# look = "The same count on both sides."
# ///
