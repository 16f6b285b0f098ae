"""When the source changes under a cache."""

TABLE = "main.default.bikes"
spark.range(10).write.saveAsTable(TABLE)

bikes = spark.table(TABLE).cache()
print("at opening:", bikes.count())

# Five more bikes, written by this cluster.
spark.range(10, 15).write.insertInto(TABLE)
print("at noon:", bikes.count())  # differs on serverless

# Five more, written by another cluster.
depot = lab.other_cluster()
depot.range(15, 20).write.insertInto(TABLE)
print("at closing:", bikes.count())  # differs on serverless

# /// lesson
# puzzle = """
# A hire shop caches its table of bikes when it opens. Five bikes are added at noon, from the same
# cluster. Five more are added later by the depot, which has a cluster of its own.
#
# `lab` is cachelab's way to stage such things. Which of the new bikes does the cached DataFrame see?
# """
# explanation = """
# A classic cache is not a frozen copy, and it is not a live view either.
#
# When this cluster writes to a table, it empties every cache that reads the table. The next action
# fills the cache again, at full cost, with the new rows.
#
# When anything else writes, this cluster is not told. The cache goes on serving the old rows, with no
# error and no warning. If others write to your source, call `spark.catalog.refreshTable` before you need
# fresh rows, or do not cache it.
# """
#
# [lines]
# opening = "at opening"
# noon = "at noon"
# closing = "at closing"
#
# [[predict]]
# ask = "{opening} counted {opening.printed} bikes. What does {noon} count, after this cluster adds five?"
# answer = "noon.printed"
# guesses = [10]
# because = "The write emptied the cache, so this count read {noon.source_rows} from the table again."
# tab = "Storage"
# look = "These blocks are new. Press ← to see the write empty the cache."
#
# [[predict]]
# ask = "Then the depot's cluster adds five more. What does {closing} count?"
# answer = "closing.printed"
# guesses = [10, 20]
# because = "Nothing told this cluster about the write, so it answered from its cache. The count is stale."
# tab = "Storage"
# look = "Every block is a hit, and the answer is out of date."
#
# [[what_if]]
# edit = { 'print("at closing:"' = 'spark.catalog.refreshTable(TABLE); print("at closing:"' }
# ask = "{closing} now refreshes the table first. What does it count?"
# answer = "closing.printed"
# guesses = [10, 15]
# because = """
# A refresh empties the caches of that table. They stay registered, and the count fills them again.
# """
# tab = "Storage"
# look = "Misses this time, and the right answer."
# ///
