"""Count, then group: no cache, a cache, and a checkpoint."""

# /// cachelab
# conf = { "spark.sql.adaptive.enabled" = false }
# ///
from pyspark.sql import functions as F


def load_rides():
    rides = spark.range(0, 1200, 1, 4).select(
        F.col("id").alias("ride_id"),
        (F.col("id") % 24).alias("dock"),
        F.when(F.col("id") % 3 == 0, "e-bike").otherwise("pedal").alias("bike"),
        (F.col("id") * 7 % 40 + 5).alias("minutes"),
    )
    return rides.repartition(6, "dock")


minutes = F.sum("minutes").alias("minutes")

# No cache: each action goes back to the source, and shuffles it again.
plain = load_rides()
print(plain.count())
print(sorted(plain.groupBy("bike").agg(minutes).collect()))

# cache(): classic fills it during the first action, and serverless takes a snapshot at once.
cached = load_rides().cache()
print(cached.count())
print(sorted(cached.groupBy("bike").agg(minutes).collect()))
cached.unpersist()

# A checkpoint keeps the rows and forgets how they were made.
cut = load_rides().localCheckpoint()
print(cut.count())
print(sorted(cut.groupBy("bike").agg(minutes).collect()))

# /// lesson
# puzzle = """
# A bike-hire scheme counts its rides, then adds up the minutes for each kind of bike. Both actions need
# the same rows, which have been shuffled by dock.
#
# The script does it three times: with nothing stored, with `cache()`, and with a checkpoint. How much
# of the work does each way save?
# """
# explanation = """
# With nothing stored, the two actions read the source twice: {plain_count.source_rows}, and
# {plain_group.source_rows:n} again. With `cache()`, the first action stores each partition on the
# executor that computed it, and the second reads it from there.
#
# A cache saves the work that comes *before* it, and only from the second action on. The shuffle by
# `bike` comes after it, so that still runs.
#
# The cache keeps its *lineage*, the plan that made it, in case a block is lost. That is why the job
# still lists {cached_group.skipped} as skipped. After the checkpoint it lists {cut_group.skipped:n}:
# the lineage is gone. The next chapter is about that.
# """
#
# [lines]
# plain_count = "plain.count()"
# plain_group = "plain.groupBy"
# cached_count = "cached.count()"
# cached_group = "cached.groupBy"
# cut_group = "cut.groupBy"
#
# [[predict]]
# ask = "{cached_count} is the first action after `cache()`. How many blocks does it store?"
# answer = "cached_count.stored"
# guesses = [0, 1, 4]
# because = """
# A *block* is one stored partition, and the rides were repartitioned by dock. To fill them, this action
# did all the work: it read {cached_count.source_rows} from the source.
# """
# tab = "Storage"
# look = "The cache went from empty to {cached_count.stored}. Press ← to see it empty."
#
# [[predict]]
# ask = """
# With no cache, the grouping on {plain_group} ran {plain_group.stages}. How many run on
# {cached_group}?
# """
# answer = "cached_group.stages"
# guesses = [0, 1, 3]
# because = """
# The stage that reads the source is skipped. One stage still reads the cache, and one more follows the
# shuffle by `bike`.
# """
# tab = "SQL"
# look = "The plan now starts at `InMemoryTableScan`, which reads the cache."
#
# [[what_if]]
# edit = { 'cached.groupBy("bike")' = 'cached.groupBy("dock")' }
# ask = "{cached_group} now groups by `dock`, the key that the rides were shuffled by. How many stages run?"
# answer = "cached_group.stages"
# guesses = [0, 2, 3]
# because = """
# The cache remembers how its rows are partitioned. Each dock is in one block, so nothing need move.
# """
# tab = "SQL"
# look = "There is no `Exchange` after the cache."
# ///
