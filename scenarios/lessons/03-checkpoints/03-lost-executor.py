"""What survives the loss of an executor?"""

# /// cachelab
# conf = { "spark.sql.adaptive.enabled" = false }
# ///
import tempfile

folder = tempfile.mkdtemp()
spark.sparkContext.setCheckpointDir(folder)  # fails on serverless: JVM_ATTRIBUTE_NOT_SUPPORTED


def meters(street):
    return spark.range(0, 600, 1, 6).selectExpr("id", f"'{street}' AS street")


cached = meters("Elm").cache()
print("before:", cached.count())
reliable = meters("Oak").checkpoint()  # fails on serverless: NOT_SUPPORTED_WITH_SERVERLESS
local = meters("Ash").localCheckpoint()

lab.kill_executor(1)

print("after:", cached.count())
print("after:", reliable.count())  # fails on serverless: NameError
print("after:", local.count())  # fails on both: CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND

# /// lesson
# puzzle = """
# A water company keeps the meters of three streets in three ways: a cache, a checkpoint and a local
# checkpoint. Each has six partitions, and the cluster has two executors.
#
# Then one executor is lost, as happens when a cloud takes back a cheap machine. Which streets survive?
# """
# explanation = """
# Two things decide it: where the rows are, and whether Spark still knows how to make them.
# - A cache is on the executors, and keeps its lineage. Lost blocks are computed again.
# - `checkpoint()` has no lineage, but its files are in a folder that outlives any executor. On a real
#   cluster, that folder must be on shared storage.
# - `localCheckpoint()` is on the executors *and* has no lineage. A lost block is lost for good.
#
# A local checkpoint is the quick way to cut a plan. Use it when you can afford to run the job again, and
# be wary of it on a cluster that scales down or uses spot machines.
# """
#
# [lines]
# cache = '"after:", cached'
# reliable = '"after:", reliable'
# local = '"after:", local'
#
# [[predict]]
# ask = "Where does the cache get its rows on {cache}, after the loss?"
# answer = "cache.reads"
# because = """
# {cache.hits} survived. The other {cache.misses:n} are rebuilt from the lineage, and stored again.
# """
# tab = "Storage"
# look = "The cache is whole again. Press ← to see it just after the loss, with ✗ for each lost block."
#
# [[predict]]
# ask = "And the checkpoint, on {reliable}?"
# answer = "reliable.reads"
# because = "Its files were never on the executor, so it lost nothing."
# tab = "SQL"
# look = "An ordinary read of the checkpoint's files."
#
# [[predict]]
# ask = "And the local checkpoint, on {local}?"
# answer = "local.reads"
# because = "Half its blocks are gone, and it gave up the lineage that could have rebuilt them."
# tab = "Output"
# look = "`{local.error}` is the name to look for in a real job's log."
#
# [[what_if]]
# edit."import tempfile" = "import tempfile, pyspark"
# edit."localCheckpoint()" = "localCheckpoint(True, pyspark.StorageLevel.DISK_ONLY_2)"
# ask = "The local checkpoint now has a level that ends in `_2`. What does {local} read?"
# answer = "local.reads"
# because = "Every block had a copy on the other executor. That takes twice the space, and survives one loss."
# tab = "Executors"
# look = "Executor 0 has a copy of every block of `local` on its disk. Executor 1 is the new one."
# ///
