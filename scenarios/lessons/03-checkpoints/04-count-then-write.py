"""Count, then write, in three ways. Who cleans up?"""

# /// cachelab
# conf = { "spark.sql.adaptive.enabled" = false }
# ///
import tempfile
from pathlib import Path

out, saved = tempfile.mkdtemp(), tempfile.mkdtemp()
spark.sparkContext.setCheckpointDir(saved)  # fails on serverless: JVM_ATTRIBUTE_NOT_SUPPORTED


def invoices():
    visits = spark.range(0, 900, 1, 3)
    return visits.selectExpr("id", "id % 8 * 15 AS due")


def publish(rows):
    if rows.count() > 0:
        rows.write.mode("overwrite").parquet(f"{out}/invoices")
    rows.unpersist()


publish(invoices().cache())
publish(invoices().localCheckpoint())
publish(invoices().checkpoint())  # fails on serverless: NOT_SUPPORTED_WITH_SERVERLESS

print(len(list(Path(saved).rglob("part-*"))))  # differs on serverless

# /// lesson
# puzzle = """
# A dental practice publishes its invoices, but only if there are any. That is two actions on one
# DataFrame, a count and a write, so it pays to store the rows.
#
# `publish` is called with a cache, a local checkpoint and a checkpoint. It tidies up with
# `unpersist()`. Which way is cheapest, and what does each leave behind?
# """
# explanation = """
# All three read the source once. The cache took {cache.jobs}, since the count filled it on the way. Each
# checkpoint took {reliable.jobs:n}. For a plain count and write, the cache is the simple choice.
#
# They differ in who cleans up:
# - A cache goes when you call `unpersist()`.
# - A local checkpoint ignores `unpersist()`. Its blocks go once the DataFrame is garbage-collected
#   (which cachelab does not simulate), or the application ends.
# - A checkpoint's files stay, even after the application ends. Delete the folder yourself, once nothing
#   reads it. `spark.cleaner.referenceTracking.cleanCheckpoints` makes Spark delete those of collected
#   DataFrames, but it is off by default.
# """
#
# [lines]
# cache = "invoices().cache()"
# local = "invoices().localCheckpoint()"
# reliable = "invoices().checkpoint()"
# files = "rglob"
#
# [[predict]]
# ask = "With the cache, {cache} runs {cache.jobs}. How many does {local} run, with a local checkpoint?"
# answer = "local.jobs"
# guesses = [1, 2]
# because = "A checkpoint is eager, so it is a job of its own, before the count and the write."
# tab = "Jobs"
# look = "This job only stores the rows. Press → for the count, and again for the write."
#
# [[predict]]
# ask = "`publish` has now called `unpersist()` on both. How many blocks are still stored after {local}?"
# answer = "local.stored"
# guesses = [0, 6]
# because = """
# The cache's blocks are gone. A local checkpoint is not a cache, so `unpersist()` did nothing to it.
# """
# tab = "Storage"
# look = "Press → twice: the blocks are still there after the write."
#
# [[predict]]
# ask = "The last call used `checkpoint()`. How many of its files does {files} find at the end?"
# answer = "files.printed"
# guesses = [0, 1]
# because = "One for each partition. Spark leaves them there, and every run of the job adds more."
# tab = "Storage"
# look = "Both checkpoints are still here when the script ends."
#
# [[what_if]]
# edit = { "publish(invoices().cache())" = "publish(invoices())" }
# ask = "{cache} now stores nothing. How many rows does it read from the source?"
# answer = "cache.source_rows"
# guesses = [900]
# because = "Once for the count, and once for the write. With the cache it read {cache.before.source_rows}."
# tab = "SQL"
# look = "The count reads `Range`. Press → to see the write read it too."
# ///
