"""New rows, other sessions and the passing of time."""

TABLE = "main.default.members"
spark.range(30).write.saveAsTable(TABLE)

members = spark.table(TABLE).cache()
print("at first:", members.count())

spark.range(30, 36).write.insertInto(TABLE)
print("after six join:", members.count())  # differs on serverless

colleague = lab.new_session()
print("next door:", colleague.table(TABLE).count())

lab.advance(days=8)
print("next week:", members.count())  # fails on serverless: CACHE_ENTRY_RESOLUTION_FAILED

# /// lesson
# sides = ["classic", "serverless"]
# puzzle = """
# A choir caches its table of members. Six more singers join. A colleague looks at the table from another
# notebook. Then the first notebook is left open for over a week.
#
# What does everybody see?
# """
# explanation = """
# A snapshot is the rows as they were at `cache()`. No write changes it, not even your own, and nor does
# a row filter or mask that is added later. Classic would have refreshed its cache, so the same code can
# give *different results*, with no error. For fresh rows, build a new DataFrame from the table.
#
# A snapshot belongs to the session that took it. Nobody else can read it, and it ends with the session,
# or after seven days at most.
#
# That makes it a good steady baseline for one piece of work. To share rows or keep them, write a table.
# """
#
# [lines]
# first = "at first"
# joined = "after six join"
# next_door = "next door"
# next_week = "next week"
#
# [[predict]]
# ask = """
# There were {first.printed} members. After the insert, classic counts {joined.classic.printed} on
# {joined}. What does serverless count?
# """
# answer = "joined.serverless.printed"
# guesses = [36]
# because = "`members` reads its snapshot, which was taken before the six joined."
# tab = "Output"
# look = "One script, two answers, and no error on either side."
#
# [[predict]]
# ask = "The colleague has another session. What does {next_door} read on serverless?"
# answer = "next_door.serverless.reads"
# because = """
# Snapshots are private, so the colleague reads the table, and counts {next_door.serverless.printed}. On
# classic, all the sessions of a cluster share its caches.
# """
# tab = "SQL"
# look = "On the left, the colleague reads your cache. On the right, the table."
#
# [[predict]]
# ask = "Eight days pass. Which side fails on {next_week}?"
# answer = "next_week.fails"
# because = "The snapshot has expired, and serverless does not compute it again. You need a new session."
# tab = "Output"
# look = "The error says that the snapshot is gone."
#
# [[what_if]]
# edit = { 'join:", members.' = 'join:", spark.table(TABLE).' }
# ask = "{joined} now builds a new DataFrame from the table. What does serverless count?"
# answer = "joined.serverless.printed"
# guesses = [30]
# because = "The new DataFrame does not come from `members`, so it reads the table as it is now."
# tab = "Output"
# look = "The two sides agree again."
# ///
