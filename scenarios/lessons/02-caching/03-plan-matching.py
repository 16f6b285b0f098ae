"""How Spark finds a cache, and how it misses one."""

# /// cachelab
# conf = { "spark.sql.adaptive.enabled" = false }
# ///
from pyspark.sql import functions as F


def runners():
    age = (F.col("id") % 50 + 18).alias("age")
    minutes = (F.col("id") % 70 + 160).alias("minutes")
    return spark.range(0, 700, 1, 2).select(age, minutes)


fast_veterans = runners().filter("age >= 40 AND minutes < 200")
print(fast_veterans.cache().count())

swapped = runners().filter("minutes < 200 AND age >= 40")
print(swapped.count())

in_two_steps = runners().filter("age >= 40").filter("minutes < 200")
print(in_two_steps.count())

# /// lesson
# puzzle = """
# A marathon's organisers cache their fast runners aged 40 or more. Two colleagues then ask for the same
# runners, each in their own way. Neither uses the variable `fast_veterans`.
#
# All three get the same rows. Who gets them from the cache?
# """
# explanation = """
# Classic Spark files a cache under its *plan*, not under your variable. Before it runs a query, it looks
# through the query's plan for a part that equals a cached plan. Any session on the cluster can match.
#
# The comparison forgives small things, such as aliases and the order of an `AND`. But it comes before
# the optimizer, so it cannot see that two different plans give the same rows. These all miss:
# - two filters in place of one;
# - other columns, or another order of them, taken from the uncached parent;
# - another number of partitions in `repartition`.
#
# A miss gives no warning. To be safe, build on the DataFrame that you cached, and look for
# `InMemoryTableScan` in `explain()`.
# """
#
# [lines]
# swapped = "swapped.count()"
# two_steps = "in_two_steps.count()"
#
# [[predict]]
# ask = "`swapped` is built from scratch, with the conditions in the other order. What does {swapped} read?"
# answer = "swapped.reads"
# because = "Spark puts the two sides of an `AND` in a standard order before it compares, so the plans match."
# tab = "SQL"
# look = "`InMemoryTableScan` is a hit, though this query never mentions the cached variable."
#
# [[predict]]
# ask = "`in_two_steps` has the same conditions, as two filters. What does {two_steps} read?"
# answer = "two_steps.reads"
# because = """
# Its plan has two `Filter` nodes, and the cached plan has one. The optimizer will merge them, but by then
# the search for a cache is over.
# """
# tab = "SQL"
# look = "Back to `Range`, and the optimizer's one merged `Filter` hides why."
#
# [[what_if]]
# edit = { 'runners().filter("age >= 40").' = 'fast_veterans.filter("age >= 40").' }
# ask = "`in_two_steps` now starts from `fast_veterans`. What does {two_steps} read?"
# answer = "two_steps.reads"
# because = "The cached plan is now a part of this plan, so it is found, whatever you add on top."
# tab = "SQL"
# look = "The new filters run on the rows of the cache."
# ///
