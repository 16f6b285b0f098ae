"""An early unpersist(), on both sides."""

seeds = spark.range(0, 500, 1, 2).selectExpr("id", "id % 10 AS tray")
seeds.cache()

front = seeds.filter("tray < 3")
back = seeds.filter("tray > 7").cache()

seeds.unpersist()

print(front.count())  # fails on serverless: CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE
print(back.count())

# /// lesson
# sides = ["classic", "serverless"]
# puzzle = """
# A plant nursery caches its seedlings, and picks out the front trays and the back trays. Being tidy, it
# calls `unpersist()` as soon as it has built them, and counts them afterwards.
#
# On classic, the worst that an early `unpersist()` can do is waste time. What about here?
# """
# explanation = """
# On classic, a cache is a copy beside the plan. Take the copy away, and the plan still works.
#
# On serverless, the snapshot *replaces* the plan. `unpersist()` deletes it, and there is nothing to fall
# back on. Any later action on that DataFrame, or on one built from it, raises
# `{front.serverless.error}`. Only a DataFrame with a snapshot of its own survives.
#
# Remember that DataFrames are lazy: building `front` read nothing. Put `unpersist()` after the last
# *action*, or leave it out, since snapshots end with the session. Watch for helpers that cache, return a
# result, and unpersist in a `finally`.
# """
#
# [lines]
# front = "front.count()"
# back = "back.count()"
#
# [[predict]]
# ask = "`front` was built from `seeds`, before the `unpersist()`. Which side fails on {front}?"
# answer = "front.fails"
# because = "Classic reads the source again. On serverless, `front` points at a snapshot that is gone."
# tab = "Output"
# look = "A count on the left, and an error on the right."
#
# [[predict]]
# ask = "`back` was built from `seeds` too, and then cached. Which side fails on {back}?"
# answer = "back.fails"
# because = "On serverless, its own `cache()` took a snapshot at once, so it no longer needs `seeds`."
# tab = "SQL"
# look = "Serverless reads the snapshot of `back`. Classic never filled its caches, and goes to the source."
#
# [[what_if]]
# edit = { "seeds.unpersist()" = "# Tidy up later.", "back.count())" = "back.count()); seeds.unpersist()" }
# ask = "The `unpersist()` now comes last. Which side fails on {front}?"
# answer = "front.fails"
# because = "The snapshot outlives its last reader. This order is the better one on classic too."
# tab = "SQL"
# look = "Both sides now go through their stored copy of `seeds`."
# ///
