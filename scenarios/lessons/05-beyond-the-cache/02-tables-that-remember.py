"""Temporary tables, materialized views and streaming tables."""

sql = spark.sql
spark.range(100).write.format("delta").saveAsTable("swims")

sql("CREATE TEMPORARY TABLE today AS SELECT * FROM swims")  # fails on classic: _LEGACY_ERROR_TEMP_0035
sql("CREATE MATERIALIZED VIEW board AS SELECT * FROM swims")  # fails on classic: UNSUPPORTED_FEATURE
sql("CREATE STREAMING TABLE diary AS SELECT * FROM STREAM swims")  # fails on classic: UNSUPPORTED_FEATURE

spark.range(100, 120).write.insertInto("swims")
print(spark.table("board").count())  # fails on classic: TABLE_OR_VIEW_NOT_FOUND

sql("REFRESH MATERIALIZED VIEW board")  # fails on classic: INVALID_SQL_SYNTAX  # differs on serverless
sql("REFRESH STREAMING TABLE diary")  # fails on classic: INVALID_SQL_SYNTAX  # differs on serverless

reader = spark
print(reader.table("diary").count())  # fails on classic: TABLE_OR_VIEW_NOT_FOUND
print(reader.table("today").count())  # fails on classic: TABLE_OR_VIEW_NOT_FOUND

# /// lesson
# sides = ["serverless"]
# puzzle = """
# A swimming pool has logged 100 swims. On serverless, it stores them in three more ways: a temporary
# table, a materialized view and a streaming table. Then 20 more swims come in.
#
# All three have a name, and all three hold rows. How do they keep up, and who can read them?
# """
# explanation = """
# - A *temporary table* is SQL's answer to `cache()`. It is filled once, only your session sees it, and it
#   ends with the session.
# - A *materialized view* is a stored query result in the catalog. Others can read it. It stays as it is
#   until it is refreshed, by hand or on a schedule, and then it equals its query again.
# - A *streaming table* is in the catalog too. A refresh adds only the rows that are new, so it suits a
#   source that only grows. An update or a delete in the source makes the refresh fail.
#
# Here the view's refresh read {view.source_rows}, and the streaming table's {stream.source_rows:n}.
# Databricks can refresh some views incrementally, but cachelab always computes a changed one in full.
# """
#
# [lines]
# board = 'table("board")'
# view = "REFRESH MATERIALIZED"
# stream = "REFRESH STREAMING"
# diary = 'table("diary")'
# today = 'table("today")'
#
# [[predict]]
# ask = "The 20 new swims are in `swims`. What does {board} count in the materialized view?"
# answer = "board.printed"
# guesses = [120]
# because = "Reading a materialized view does not run its query. It has the rows of its last refresh."
# tab = "Storage"
# look = "Three stored copies, and none of them has the new swims."
#
# [[predict]]
# ask = "How many rows does the refresh of the streaming table read, on {stream}?"
# answer = "stream.source_rows"
# guesses = [0, 120]
# because = "It remembers how far it had got, and reads only what came after."
# tab = "SQL"
# look = "Press ← to compare with the refresh of the materialized view."
#
# [[what_if]]
# edit = { "reader = spark" = "reader = lab.new_session()" }
# ask = "The reader is now another notebook, and counts {diary.printed} in `diary`. Does {today} work too?"
# answer = "today.outcome"
# because = "A temporary table is not in the catalog. For any other session, it does not exist."
# tab = "Output"
# look = "The streaming table is found, and the temporary table is not."
# ///
