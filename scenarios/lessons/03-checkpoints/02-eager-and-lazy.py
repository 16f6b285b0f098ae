"""Eager and lazy checkpoints."""

# /// cachelab
# conf = { "spark.sql.adaptive.enabled" = false }
# ///
import tempfile

folder = tempfile.mkdtemp()
spark.sparkContext.setCheckpointDir(folder)  # fails on serverless: JVM_ATTRIBUTE_NOT_SUPPORTED


def harvest():
    trees = spark.range(0, 400, 1, 4)
    return trees.selectExpr("id", "id % 30 + 20 AS kilos")


eager = harvest().checkpoint()  # fails on serverless: NOT_SUPPORTED_WITH_SERVERLESS
print(eager.count())  # fails on serverless: NameError

rows = harvest()
lazy = rows.checkpoint(eager=False)  # fails on serverless: NOT_SUPPORTED_WITH_SERVERLESS
print(lazy.count())  # fails on serverless: NameError

# /// lesson
# puzzle = """
# An orchard weighs the harvest of 400 trees, and saves it with `checkpoint()`, which writes files to a
# folder. By default it does so at once: it is *eager*.
#
# `eager=False` puts the writing off until the first action. That sounds like one job instead of two, and
# so less work. Is it?
# """
# explanation = """
# An eager checkpoint runs a job that computes the rows and writes them. Every action after that reads
# the files.
#
# A lazy one lets your action run first, as if there were no checkpoint. When that job ends, Spark starts
# another to write the files. The rows were not kept, so it computes them again: {lazy.source_rows} read,
# against {eager.source_rows:n} for the eager one. If there is a shuffle, only the part after the last
# one is repeated.
#
# So keep the default. A lazy `localCheckpoint` does not have this cost, because it stores its blocks
# while your action runs.
# """
#
# [lines]
# eager = "harvest().checkpoint()"
# eager_count = "eager.count()"
# lazy = "lazy.count()"
#
# [[predict]]
# ask = "The eager checkpoint on {eager} read {eager.source_rows}. What does the count on {eager_count} read?"
# answer = "eager_count.reads"
# because = "The files were written before `checkpoint()` returned, and `eager` reads only them."
# tab = "SQL"
# look = "`Scan ExistingRDD` reads the checkpoint's files."
#
# [[predict]]
# ask = "{lazy} is the first action on the lazy checkpoint. How many rows does it read from the source?"
# answer = "lazy.source_rows"
# guesses = [0, 400]
# because = "It runs {lazy.jobs}: one to count the rows, and one that computes them again to write them."
# tab = "Jobs"
# look = "One line of code, and a second job that you did not ask for."
#
# [[what_if]]
# edit = { "rows = harvest()" = "rows = harvest().cache()" }
# ask = "The rows are now cached under the lazy checkpoint. How many does {lazy} read from the source?"
# answer = "lazy.source_rows"
# guesses = [0, 800]
# because = "There are still {lazy.jobs}, but the first fills the cache and the second reads it."
# tab = "Storage"
# look = "The rows are now stored twice, so `unpersist()` the cache afterwards."
# ///
