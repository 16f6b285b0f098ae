"""Choosing among them all."""


def fares(zone):
    taps = spark.range(0, 1000, 1, 4)
    return taps.selectExpr("id", f"id % 5 + {zone} AS fare")


# Read once.
print(fares(1).count())

# Read several times, in this notebook.
mine = fares(2).cache()
print(mine.count(), mine.filter("fare > 4").count())

# Read by other people, on other days.
fares(3).write.saveAsTable("main.reports.fares")

lab.advance(days=10)
auditor = lab.other_cluster()
print(auditor.table("main.reports.fares").count())

# /// lesson
# sides = ["serverless"]
# puzzle = """
# A tram company works out fares for three zones, on serverless. Zone 1 is read once. Zone 2 is read
# twice in this notebook. Zone 3 is for an auditor, who comes next week with a cluster of their own.
#
# You now know many ways to keep rows. Has the script picked the right one each time?
# """
# explanation = """
# Ask who reads the rows, and what they must survive. Take the first line that fits:
# - Read once, or cheap to make: store nothing.
# - For other sessions, or values that must never change: write a table.
# - The same, but it should follow its sources: a materialized view. If the source only grows, a
#   streaming table.
# - The plan itself has grown too big: `localCheckpoint()`. If it must survive a lost executor,
#   `checkpoint()` on classic, and a table on serverless.
# - Costly, and read several times in this session: `cache()`, or in SQL a temporary table.
#
# Then check that it worked. A stored copy that nothing reads is only a cost.
# """
#
# [lines]
# once = "fares(1)"
# twice = "mine.count()"
# auditor = "auditor.table"
#
# [[predict]]
# ask = "{twice} runs two actions on zone 2. How many rows do they read from the source, together?"
# answer = "twice.source_rows"
# guesses = [1000, 2000]
# because = "The source was read once already, when `cache()` took the snapshot. Both actions read that."
# tab = "Storage"
# look = "The first action reads the snapshot. Press → to see the second read it too."
#
# [[predict]]
# ask = "Ten days later, on other compute, does the auditor's count on {auditor} work?"
# answer = "auditor.outcome"
# because = "A table is in the catalog, and stays until someone drops it."
# tab = "Storage"
# look = "The snapshot of zone 2 has expired by now. The table does not depend on it."
#
# [[what_if]]
# edit = { "fares(1).count()" = "fares(1).cache().count()" }
# ask = "Zone 1 is now cached too. It read {once.before.source_rows} from the source before. How many now?"
# answer = "once.source_rows"
# guesses = [0, 2000]
# because = """
# No fewer: someone has to compute the rows once. And it takes {once.jobs} in place of
# {once.before.jobs:n}, to store a copy and read it back.
# """
# tab = "Storage"
# look = "A whole copy, for the sake of one count."
#
# [[what_if]]
# edit = { 'auditor.table("main.reports.fares")' = "mine" }
# ask = "On the tenth day, you try to count the cached zone 2 for the auditor. Does {auditor} work?"
# answer = "auditor.outcome"
# because = "A snapshot lasts seven days at most. What must last belongs in a table."
# tab = "Output"
# look = "A cache is for speed within one piece of work, and never the only copy."
# ///
