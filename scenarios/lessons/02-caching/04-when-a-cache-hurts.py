"""What a cache cannot save, and when it hurts."""

import tempfile

from pyspark.sql import functions as F

folder = tempfile.mkdtemp() + "/tickets"
sold = spark.range(0, 7000, 1, 1).withColumn("day", F.col("id") % 7)
sold = sold.withColumn("film", F.col("id") % 40)
sold.write.partitionBy("day").parquet(folder)
tickets = spark.read.parquet(folder)

before = tickets.filter("day = 5").count()
tickets.cache()
after = tickets.filter("day = 5").count()

by_film = tickets.groupBy("film").count().collect()
print(before, after, len(by_film))

# /// lesson
# puzzle = """
# A cinema keeps a week of tickets as Parquet files, with a folder for each day. Counting one day's
# tickets is quick. Someone adds `tickets.cache()` to make it quicker still.
#
# Does it?
# """
# explanation = """
# A cache is a wall in the plan. Filters and column choices that come after it cannot be pushed through
# it to the files, because the cache must hold every row and column for whoever reads it next. Here it
# turned a read of {before.source_rows} into a read of {after.source_rows}, and took memory too.
#
# Nor can a cache save work that comes after it, such as the shuffle on {films}.
#
# Cache a DataFrame when it is costly to make *and* is read more than once. Filter and select first, so
# that it is small. A plain read of Parquet is seldom worth it.
# """
#
# [lines]
# before = "before = "
# after = "after = "
# films = "by_film = "
#
# [[predict]]
# ask = "There are 7,000 tickets. How many does {before} read, with no cache, to count those of day 5?"
# answer = "before.source_rows"
# guesses = [0, 7000]
# because = "Spark pushes the filter down into the scan, which opens only that day's folder."
# tab = "SQL"
# look = "There is no `Filter` step: the scan itself chose the folder."
#
# [[predict]]
# ask = "{after} is the same query, after `cache()`. How many rows does it read from the files?"
# answer = "after.source_rows"
# guesses = [0, 1000]
# because = "It has to fill the cache first, and the cache is of the whole week."
# tab = "SQL"
# look = "Now the scan reads everything, and a `Filter` throws most of it away after the cache."
#
# [[predict]]
# ask = "The cache is full now. How many shuffles does the grouping on {films} need?"
# answer = "films.shuffles"
# guesses = [0, 2]
# because = "The cache holds tickets, not totals. Bringing each film's rows together is new work."
# tab = "SQL"
# look = "The `Exchange` comes after the cache, so it would run for every such query."
#
# [[what_if]]
# edit = { "tickets.cache()" = 'tickets.filter("day = 5").cache()' }
# ask = "Now only day 5 is cached. How many rows does {after} read from the files?"
# answer = "after.source_rows"
# guesses = [0, 7000]
# because = "The filter is inside the cached plan, so it reaches the scan again, and the cache is small."
# tab = "Storage"
# look = "The cache holds one day."
# ///
