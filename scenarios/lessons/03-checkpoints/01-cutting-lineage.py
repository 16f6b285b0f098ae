"""Lineage, loops and checkpoints."""

# /// cachelab
# conf = { "spark.sql.adaptive.enabled" = false }
# ///
from pyspark.sql import functions as F


def next_year(ponds):
    stayed = ponds.filter("id % 2 = 0")
    bred = ponds.filter("id % 2 = 1")
    bred = bred.withColumn("fish", F.col("fish") * 2)
    return stayed.union(bred).coalesce(2)


ponds = spark.range(0, 100, 1, 2).withColumn("fish", F.lit(10))
for _ in range(5):
    ponds = next_year(ponds)
print(ponds.agg(F.sum("fish")).first()[0])

cached = ponds.cache()
print(cached.count())
print(cached.agg(F.max("fish")).first()[0])

cut = ponds.localCheckpoint()
print(cut.agg(F.max("fish")).first()[0])

# /// lesson
# puzzle = """
# A fish farm models five years of its ponds in a loop. Each year uses last year's DataFrame twice: once
# for the ponds that stay the same, and once for those that breed.
#
# There are only 100 ponds. Yet with more years, the job spends minutes before it starts a task. Why?
# """
# explanation = """
# A DataFrame carries its *lineage*: the whole plan that leads to it. A loop makes that plan longer on
# every pass, and if a pass uses its input twice, the plan doubles. The driver must analyze all of it for
# every query.
#
# A cache saves computing the rows, but keeps the lineage, since that is how a lost block is rebuilt.
#
# A *checkpoint* stores the rows and returns a new DataFrame with no past. Its query had
# {from_cut.plan_size}, against {from_cache.plan_size:n} with the cache. Use the DataFrame that it
# returns: the old one is unchanged. In a loop, checkpoint every few passes.
# """
#
# [lines]
# total = 'F.sum("fish")'
# from_cache = "cached.agg"
# from_cut = "cut.agg"
#
# [[predict]]
# ask = "The source has 100 rows. How many rows does {total} read from it?"
# answer = "total.source_rows"
# guesses = [100, 500, 1000]
# because = "Each year doubles the copies of the source in the plan, which has grown to {total.plan_size}."
# tab = "SQL"
# look = "Every `Range` is one more read of the same ponds. Scroll with pgdn to see how far it goes."
#
# [[predict]]
# ask = "{from_cache} reads a full cache. How big is the plan that Spark has to analyze for it?"
# answer = "from_cache.plan_size"
# guesses = ["{from_cut.plan_size}"]
# because = """
# The cache is found by comparing plans, so the whole plan is still there. Only running it is saved.
# """
# tab = "SQL"
# look = "The old plan is folded away above the cache's scan. Press c to unfold it."
#
# [[predict]]
# ask = "And how big is the plan for the same question on {from_cut}, after `localCheckpoint()`?"
# answer = "from_cut.plan_size"
# guesses = ["{from_cache.plan_size}"]
# because = "The new DataFrame starts from the stored rows. It has no idea how they were made."
# tab = "SQL"
# look = "`Scan ExistingRDD` is all that is left of five years."
#
# [[what_if]]
# edit = { "= next_year(ponds)" = "= next_year(ponds).localCheckpoint()" }
# ask = "The loop now takes a checkpoint every year. How big is the plan on {total}?"
# answer = "total.plan_size"
# guesses = ["{total.before.plan_size}"]
# because = """
# No pass sees more than one year of plan. The price is one job, and one stored copy, for each pass.
# """
# tab = "Storage"
# look = "Five checkpoints, one for each year."
# ///
