"""Jobs, stages and skipped stages."""

# /// cachelab
# conf = { "spark.sql.adaptive.enabled" = false }
# ///
from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", 2)
loans = spark.range(0, 800, 1, 4)
loans = loans.withColumn("shelf", F.col("id") % 5)
per_shelf = loans.groupBy("shelf").count()

for_the_screen = per_shelf.collect()
for_the_report = per_shelf.collect()
print(per_shelf.count())

# /// lesson
# puzzle = """
# A library counts its loans by shelf. It collects the result twice, and then counts the shelves.
#
# Nothing here is cached, and you know that every action runs the plan again. Yet the Spark UI shows a
# stage as *skipped*. Which one, and why?
# """
# explanation = """
# An action starts a job, shuffles cut the job into stages, and a stage has a task for each partition.
#
# Shuffle files stay on the executors' disks after their job ends. When a job needs a shuffle whose
# files are all still there, Spark skips the stage that writes them. A skipped stage is good news: it is
# work that was not needed.
#
# Do not rely on it, though. The files belong to one physical plan. A second `collect()` on the same
# DataFrame object uses the same plan. `count()`, `show()`, a write or any new transformation makes a
# new plan, with shuffles of its own.
# """
#
# [lines]
# first = "for_the_screen"
# second = "for_the_report"
# count = "per_shelf.count()"
#
# [[predict]]
# ask = "{first} ran {first.stages}. How many does {second} run?"
# answer = "second.stages"
# guesses = [0, 2]
# because = """
# The shuffle files of {first} are still there, so the stage that wrote them is skipped. The last stage
# must run, because its result was not kept.
# """
# tab = "Jobs"
# look = "The job lists both stages, and one is marked as skipped."
#
# [[predict]]
# ask = "{count} counts the rows of the same DataFrame. How many rows does it read from the source?"
# answer = "count.source_rows"
# guesses = [0, 5]
# because = "`count()` builds a new query on top of `per_shelf`. A new plan cannot use the old plan's files."
# tab = "Jobs"
# look = "Nothing is skipped, and there is one more stage, to add up the count."
#
# [[what_if]]
# edit = { "for_the_report = per_shelf." = 'for_the_report = per_shelf.select("*").' }
# ask = """
# {second} now has a `select("*")`, which changes no row and no column. How many stages does it skip?
# """
# answer = "second.skipped"
# guesses = [1, 2]
# because = "Even this makes a new DataFrame, with a plan of its own. It read {second.source_rows} again."
# tab = "Jobs"
# look = "Both stages ran. Press ← to see that {first} did just the same."
# ///
