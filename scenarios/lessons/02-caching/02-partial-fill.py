"""When does a cache fill, and how far?"""

from pyspark.sql import functions as F

readings = spark.range(0, 1000, 1, 5)
readings = readings.withColumn("celsius", F.col("id") % 9 + 14)

readings.cache()
readings.show(3)
print(readings.count())

# /// lesson
# puzzle = """
# A greenhouse has its temperature readings in five partitions. Its owner calls `cache()`, and then
# `show(3)` to "warm the cache up".
#
# Is it warm?
# """
# explanation = """
# `cache()` is lazy, and it fills one partition at a time. When a task needs a partition that is not
# stored, it computes all of that partition and stores it. Partitions that no task needed stay empty.
#
# `show`, `take` and `first` stop as soon as they have enough rows, so they may fill only part of a
# cache. The Storage tab of the Spark UI shows this as "Fraction Cached". (If the cached plan has a
# shuffle in it, AQE fills the whole cache first.)
#
# You rarely need to warm a cache: your first real action fills it anyway. When you do want it full, use
# `count()`, which visits every partition.
# """
#
# [lines]
# cache = "readings.cache()"
# show = "readings.show"
# count = "readings.count()"
#
# [[predict]]
# ask = "How many blocks are stored just after `cache()`, on {cache}?"
# answer = "cache.stored"
# guesses = [1, 5]
# because = "`cache()` runs no job. It only notes that these rows are worth keeping."
# tab = "Storage"
# look = "The cache is listed, and each dot is a partition that is not stored."
#
# [[predict]]
# ask = "And how many after `show(3)`, on {show}?"
# answer = "show.stored"
# guesses = [0, 3, 5]
# because = "The first partition had enough rows to show, so Spark never computed the others."
# tab = "Storage"
# look = "One whole partition is stored: {show.source_rows}, to show three."
#
# [[predict]]
# ask = "Of the {count.printed} readings, how many does {count} read from the source?"
# answer = "count.source_rows"
# guesses = [0, 997, 1000]
# because = "One partition comes from the cache. The other {count.misses:n} are computed now, and stored."
# tab = "Storage"
# look = "Now the cache is full. The keys `,` and `.` go back and forth through the step, block by block."
#
# [[what_if]]
# edit = { "readings.show(3)" = 'readings.orderBy("celsius").show(3)' }
# ask = "{show} now shows the three coldest readings. How many blocks are stored after it?"
# answer = "show.stored"
# guesses = [0, 1, 3]
# because = "The coldest could be in any partition, so Spark has to read them all."
# tab = "Storage"
# look = "The same `show(3)`, and a full cache. What counts is which partitions are read."
# ///
