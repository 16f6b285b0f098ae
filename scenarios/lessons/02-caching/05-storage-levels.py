"""Storage levels: when the blocks do not fit."""

# /// cachelab
# executors = 1
# storage-memory = "5m"
# conf = { "spark.sql.adaptive.enabled" = false }
# ///
from pyspark import StorageLevel
from pyspark.sql import functions as F

photos = spark.range(0, 800_000, 1, 8)
codes = photos.select(F.xxhash64("id").alias("code"))

codes.persist(StorageLevel.MEMORY_ONLY)
highest = codes.agg(F.max("code")).first()
lowest = codes.agg(F.min("code")).first()

# /// lesson
# puzzle = """
# A photo archive computes a code for each picture, in eight partitions, and keeps them with
# `persist(StorageLevel.MEMORY_ONLY)`. Its one executor has 5 MiB for blocks, and that is not enough.
#
# What happens to the blocks that do not fit?
# """
# explanation = """
# `persist(level)` is `cache()` with a choice of where the blocks may go:
# - `MEMORY_ONLY`: a block that does not fit is dropped, and computed again whenever it is needed.
# - `MEMORY_AND_DISK`: it goes to the executor's disk. `cache()` does this too.
# - `DISK_ONLY`: every block goes to disk, which leaves the memory for other work.
# - A level that ends in `_2` keeps a second copy on another executor.
#
# No level changes your results, and a cache that is too big raises no error. It only gets slow, so check
# the Storage tab. Sizes in cachelab are modelled, so real Spark may keep a block more or fewer.
# """
#
# [lines]
# highest = "highest = "
# lowest = "lowest = "
#
# [[predict]]
# ask = "{highest} tries to store all eight blocks. Does it work?"
# answer = "highest.outcome"
# because = "A cache is only a hint. Spark kept {highest.stored}, and let the others go."
# tab = "Storage"
# look = "■ is a block in memory, and ↓ is one that was let go."
#
# [[predict]]
# ask = "Where does the next action, on {lowest}, get its rows?"
# answer = "lowest.reads"
# because = """
# It finds {lowest.hits} in memory, and computes the other {lowest.misses:n} from the source. So will
# every later action.
# """
# tab = "Storage"
# look = "Hits and misses in one step. The keys `,` and `.` go back and forth through them."
#
# [[what_if]]
# edit = { "Level.MEMORY_ONLY" = "Level.MEMORY_AND_DISK" }
# ask = "The level is now `MEMORY_AND_DISK`, with the same memory. Where does {lowest} get its rows?"
# answer = "lowest.reads"
# because = """
# What does not fit is on disk, so it reads {lowest.source_rows} from the source, in place of
# {lowest.before.source_rows:n}.
# """
# tab = "Storage"
# look = "Nothing is let go: ■ is a block in memory, and ▨ one on disk."
# ///
