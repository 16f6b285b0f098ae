"""Partitions, tasks and shuffles."""

# /// cachelab
# conf = { "spark.sql.adaptive.enabled" = false }
# ///
from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", 8)
parcels = spark.range(0, 600, 1, 4)
parcels = parcels.withColumn("depot", F.col("id") % 3)

urgent = parcels.filter("id % 100 = 0")
print(len(urgent.collect()))

per_depot = parcels.groupBy("depot").count()
print(sorted(per_depot.collect()))

# /// lesson
# puzzle = """
# A courier has 600 parcels, bound for three depots. The last argument of `range` cuts them into four
# *partitions*. A *task* works on one partition, and cannot see the others.
#
# That is fine for picking out the urgent parcels. But how can Spark count each depot's parcels, when
# they are spread over all four?
# """
# explanation = """
# `filter`, `select` and `withColumn` are *narrow*: each task needs only its own partition. Spark runs
# a chain of them in one go, as one *stage*.
#
# `groupBy`, `repartition`, sorts and most joins are *wide*. Rows with the same key must meet, so each
# task writes its rows to *shuffle files*, sorted into buckets by a hash of the key. The next stage has
# one task for each bucket. In a plan, a shuffle is called an `Exchange`.
#
# Shuffles use the disk and the network, so they are often the costly part of a job. Here Spark counted
# within each partition first, and had to move only {depots.shuffled}.
# """
#
# [lines]
# urgent = "urgent.collect()"
# depots = "per_depot.collect()"
#
# [[predict]]
# ask = "How many tasks does {urgent} run to find the urgent parcels?"
# answer = "urgent.tasks"
# guesses = [1, 6, 8]
# because = "One task for each partition. Each filters its own rows, so one stage is enough."
# look = "One stage. Each bar of the timeline is a task, and the two executors take two each."
#
# [[predict]]
# ask = "How many stages does {depots} need to count the parcels of each depot?"
# answer = "depots.stages"
# guesses = [1, 3]
# because = "A shuffle brings each depot's rows together. One stage writes it, and another reads it."
# tab = "SQL"
# look = "Each box is a stage. The `Exchange` between them is the shuffle."
#
# [[predict]]
# ask = "How many rows go through that shuffle?"
# answer = "depots.shuffled"
# guesses = [3, 600]
# because = "Each task counts its own parcels first, and sends one subtotal for each depot."
# look = "The first stage's Shuffle Write is the second's Shuffle Read. Press pgdn for each task."
#
# [[what_if]]
# edit = { 'partitions", 8)' = 'partitions", 200)' }
# ask = """
# The shuffle now has 200 partitions, which is Spark's default. How many tasks of the second stage get
# any rows?
# """
# answer = "depots.busy_tasks"
# guesses = [12, 200]
# because = """
# All the rows of a key go to one partition, and there are only three depots. Spark still starts
# {depots.last_tasks}, and the rest find nothing to do.
# """
# look = "The timeline is now mostly empty tasks, and each still costs a little time."
# ///
