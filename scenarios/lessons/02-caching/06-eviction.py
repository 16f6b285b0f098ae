"""Eviction: two caches, and room for one."""

# /// cachelab
# executors = 1
# storage-memory = "5m"
# conf = { "spark.sql.adaptive.enabled" = false }
# ///
from pyspark import StorageLevel
from pyspark.sql import functions as F


def scans(first):
    ids = spark.range(first, first + 400_000, 1, 4)
    return ids.select(F.xxhash64("id").alias("code"))


north = scans(0).persist(StorageLevel.MEMORY_ONLY)
south = scans(400_000).persist(StorageLevel.MEMORY_ONLY)

print("north", north.count())
print("south", south.count())
print("north again", north.count())
print("south again", south.count())

# /// lesson
# puzzle = """
# A warehouse has barcode scans from its north and south gates, and caches both. Each is four blocks.
# Either would fit in the executor's memory, but not the two together.
#
# The report reads north, south, north, south. How much does the caching save?
# """
# explanation = """
# All the caches on an executor share its memory. To make room for a new block, Spark *evicts* the blocks
# that were used longest ago. It never evicts a block for the sake of another in the same cache.
#
# When two caches take turns, the one used longest ago is always the one that you need next. Each pushes
# the other out, and both are computed again and again. This is *thrashing*: {north_again} went back to
# the source for {north_again.source_rows}, and {south_again} for another {south_again.source_rows:n}.
#
# To stop it, finish with one cache and `unpersist()` it before you fill the next. Or cache fewer rows
# and columns, or use a level with disk.
# """
#
# [lines]
# south = '"south",'
# north_again = '"north again"'
# south_again = '"south again"'
#
# [[predict]]
# ask = "North is stored, and {south} now fills south. How many of north's blocks are evicted?"
# answer = "south.evicted"
# guesses = [0, 4]
# because = "New blocks win. Spark evicts old ones, one at a time, until the newcomer fits."
# tab = "Storage"
# look = "↓ marks an evicted block. Go back with the key `,` to see which block pushed out which."
#
# [[predict]]
# ask = "South was complete after {south}. How many of its four blocks does {south_again} find?"
# answer = "south_again.hits"
# guesses = [0, 4]
# because = "In between, {north_again} computed north's lost blocks and stored them, which evicted south's."
# tab = "Storage"
# look = "Press ← a few times, and watch the two caches take turns."
#
# [[what_if]]
# edit = { 'print("south", south' = 'print("north", north', '"north again", north' = '"south", south' }
# ask = "The order is now north, north, south, south. How many blocks does {south_again} find?"
# answer = "south_again.hits"
# guesses = [0, 1]
# because = """
# Each cache is read again while it is still there. The same memory, and nothing is computed twice.
# """
# tab = "Storage"
# look = "North is still evicted, but only after its last use."
# ///
