"""Which DataFrames read a snapshot?"""


def ripe_cheeses():
    wheels = spark.range(0, 800, 1, 2)
    return wheels.selectExpr("id", "id % 24 AS months").filter("months >= 12")


ripe = ripe_cheeses()
ripe.cache()
print(ripe.count())

oldest = ripe.filter("months >= 20")
print(oldest.count())

twin = ripe_cheeses()
print(twin.count())

# /// lesson
# sides = ["classic", "serverless"]
# puzzle = """
# A dairy caches its ripe cheeses. `oldest` is built from the cached DataFrame. `twin` is built by
# calling the same function again, so it has exactly the same plan.
#
# On classic, both read the cache. And on serverless?
# """
# explanation = """
# Classic Spark searches every query for a cached *plan*. Serverless does not search. `cache()` changes
# the one DataFrame object that you called it on, and whatever you build from that object afterwards
# reads the snapshot. This is matching by *derivation*.
#
# An equal query built separately, in Python or in SQL, goes to the source. It raises no error, so a job
# that relied on plan matching just gets slower when it moves.
#
# The cure works on both sides: cache once, keep the variable, and pass it to whoever needs it.
# """
#
# [lines]
# oldest = "oldest.count()"
# twin = "twin.count()"
#
# [[predict]]
# ask = "What does `oldest` read on serverless, on {oldest}?"
# answer = "oldest.serverless.reads"
# because = "It was built from `ripe` after `cache()`, so its plan starts at the snapshot."
# tab = "SQL"
# look = "`InMemoryTableScan` on the left, and `Scan Snapshot` on the right."
#
# [[predict]]
# ask = "What does `twin` read on serverless, on {twin}?"
# answer = "twin.serverless.reads"
# because = """
# It does not come from `ripe`, and an equal plan is not enough. Serverless read
# {twin.serverless.source_rows}, where classic read {twin.classic.source_rows:n}.
# """
# tab = "SQL"
# look = "Classic finds its cache. Serverless starts again from `Range`."
#
# [[what_if]]
# edit = { "twin = ripe_cheeses()" = "twin = ripe" }
# ask = "`twin` is now another name for `ripe`. What does {twin} read on serverless?"
# answer = "twin.serverless.reads"
# because = "It is the cached object itself. Passing the DataFrame around is all that it takes."
# tab = "SQL"
# look = "Neither side goes to the source."
# ///
