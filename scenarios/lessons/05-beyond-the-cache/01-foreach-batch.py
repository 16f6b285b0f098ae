"""foreachBatch: one batch, two destinations."""

import tempfile

folder = tempfile.mkdtemp()
cars = spark.range(0, 200, 1, 2).selectExpr("id", "id % 90 + 40 AS kmh")
cars.write.parquet(f"{folder}/camera")


def save(batch, number):
    batch.write.mode("append").parquet(f"{folder}/all")
    batch.filter("kmh > 110").write.mode("append").parquet(f"{folder}/fast")


def save_cached(batch, number):
    save(batch.cache(), number)
    batch.unpersist()


def process(handler, name):
    stream = spark.readStream.schema(cars.schema).parquet(f"{folder}/camera")
    writer = stream.writeStream.foreachBatch(handler)
    writer.option("checkpointLocation", f"{folder}/{name}")
    writer.trigger(availableNow=True).start().awaitTermination()


process(save, "first")
process(save_cached, "second")

# /// lesson
# sides = ["classic", "serverless"]
# puzzle = """
# A speed camera has seen 200 cars. A stream picks up its files, and `foreachBatch` hands each
# *micro-batch* to a function. That function writes all the cars to one place, and the fast ones to
# another.
#
# A batch arrives as a DataFrame. Are its rows already in memory?
# """
# explanation = """
# A streaming DataFrame cannot be cached, since it has no end. But inside `foreachBatch`, the batch is an
# ordinary DataFrame, and as lazy as any other. Each write is an action, and reads the batch's files
# again.
#
# So cache the batch, write it as often as you need, and `unpersist()` it last. That works on both sides.
# Without the `unpersist()`, every batch would leave a stored copy behind.
#
# The stream's `checkpointLocation` has nothing to do with `checkpoint()`. It holds no rows of yours,
# only a note of which input has been handled.
# """
#
# [lines]
# plain = "process(save,"
# cached = "process(save_cached,"
#
# [[predict]]
# ask = "All the cars come in one batch. How many rows does {plain} read from the camera's files?"
# answer = "plain.source_rows"
# guesses = [200, 600]
# because = "The batch is a plan, and each of the two writes runs it."
# tab = "SQL"
# look = "`Scan ExistingRDD` is the batch, which reads the files. Press → to see it read them again."
#
# [[predict]]
# ask = "{cached} caches the batch first. How many rows does it read from the files on serverless?"
# answer = "cached.serverless.source_rows"
# guesses = [0, 400]
# because = """
# One read, for the snapshot, and both writes use it. Classic reads {cached.classic.source_rows} too.
# """
# tab = "Storage"
# look = "Press → to follow the stored batch through both writes, until it is dropped."
#
# [[what_if]]
# edit = { 'writer.option("checkpointLocation", f"{folder}/{name}")' = "# No checkpointLocation." }
# ask = "The stream now has no `checkpointLocation`. Which side fails on {plain}?"
# answer = "plain.fails"
# because = """
# Classic makes a temporary one. Serverless insists on yours. It also insists on a trigger that ends, such
# as `availableNow`.
# """
# tab = "Output"
# look = "The stream is refused before it reads anything."
# ///
