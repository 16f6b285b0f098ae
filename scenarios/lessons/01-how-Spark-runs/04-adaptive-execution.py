"""What adaptive query execution changes."""

# /// cachelab
# conf = { "spark.sql.adaptive.enabled" = true }
# ///
from pyspark.sql import functions as F

sightings = spark.range(0, 2000, 1, 4)
sightings = sightings.withColumn("bird", F.col("id") % 6)

per_bird = sightings.groupBy("bird").count()
print(sorted(per_bird.collect()))

# /// lesson
# puzzle = """
# Birdwatchers have logged sightings of six kinds of bird. By default a shuffle has 200 partitions,
# which is far too many for six keys.
#
# The earlier lessons switched off *adaptive query execution* (AQE). It is on here, as it is in Spark
# unless you say otherwise. What does it change?
# """
# explanation = """
# Without AQE, Spark fixes the whole plan before it has seen a row. With AQE, it runs up to a shuffle,
# measures what was written, and plans the rest again. It can then merge small partitions, split skewed
# ones, or switch to a broadcast join.
#
# So one action becomes several jobs: here, {birds.jobs}. Each later job lists the stages of the earlier
# ones as skipped. That does not mean that a cache was used, only that they ran a moment ago.
#
# Several lessons turn AQE off, so that one action is one job and is easier to read.
# """
#
# [lines]
# birds = "per_bird.collect()"
#
# [[predict]]
# ask = "How many tasks read the shuffle on {birds}?"
# answer = "birds.last_tasks"
# guesses = [4, 6, 200]
# because = "AQE saw that the shuffle held only {birds.shuffled}, and merged its partitions."
# tab = "SQL"
# look = "`AQEShuffleRead` is the step that merges them. Press v to see the plan that AQE began with."
#
# [[predict]]
# ask = "There is one action in this script. How many jobs does it run?"
# answer = "birds.jobs"
# guesses = [1, 3]
# because = "AQE runs each shuffle as a job of its own, so that it can stop and look before going on."
# tab = "Jobs"
# look = "The stage that the second job skips is the one that the first job has just run."
#
# [[what_if]]
# edit = { "= true }" = "= false }" }
# ask = "AQE is now off. How many tasks run on {birds} in all?"
# answer = "birds.tasks"
# guesses = [5, 10]
# because = """
# Every partition of the shuffle gets a task, even an empty one. With AQE the same answer took
# {birds.before.tasks}.
# """
# tab = "Jobs"
# look = "One job now, with a very wide second stage."
# ///
