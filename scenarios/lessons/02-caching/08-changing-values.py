"""Values that change from one action to the next."""

import uuid

from pyspark.sql import functions as F

guests = spark.range(0, 50, 1, 2)
new_code = F.udf(lambda: uuid.uuid4().hex).asNondeterministic()

seats = guests.withColumn("draw", F.rand())
seats_posted = set(seats.collect())  # differs on serverless
seats_later = set(seats.collect())  # differs on serverless
print("same seat:", len(seats_posted & seats_later))  # differs on serverless

tickets = guests.withColumn("code", new_code())
emailed = set(tickets.collect())  # differs on serverless
at_the_door = set(tickets.collect())  # differs on serverless
print("let in:", len(emailed & at_the_door))  # differs on serverless

# /// lesson
# puzzle = """
# A concert has 50 guests. Each gets a seat, drawn with `rand()`, and a ticket code, made by a Python
# function (a UDF). Both are collected once to send out, and once more on the night.
#
# Will the guests get in, and find their seats?
# """
# explanation = """
# Every action computes the rows again. If a column can come out differently each time, two actions on
# one DataFrame can disagree. A UDF that makes ids, reads the clock or calls a service does that, and so
# does `current_timestamp()`.
#
# `rand()` is steadier than it looks. It picks its seed when you build the column, so it repeats itself
# as long as the same rows arrive in the same partitions, in the same order.
#
# A cache hides the problem, but only while it keeps its blocks. A lost block is computed again, with new
# values. When values must never change, write them to a table and read them back.
# """
#
# [lines]
# seats_later = "seats_later = "
# same_seat = "same seat"
# door = "at_the_door = "
# let_in = "let in"
#
# [[predict]]
# ask = "How many guests have the same draw in both collects, on {same_seat}?"
# answer = "same_seat.printed"
# guesses = [0, 25]
# because = "The rows were computed twice, but the seed is part of the plan, so the same numbers came out."
# watch = "seats_later"
# tab = "SQL"
# look = "The number inside `rand(…)` is the seed. Press ← to see the same one in the first collect."
#
# [[predict]]
# ask = "How many guests have the code that the door expects, on {let_in}?"
# answer = "let_in.printed"
# guesses = [25, 50]
# because = "The second collect called the function again for every guest, and it made new codes."
# watch = "door"
# tab = "SQL"
# look = "The step with `EvalPython` in its name is the UDF, running for all the rows a second time."
#
# [[what_if]]
# edit = { "new_code())" = "new_code()).cache()" }
# ask = "`tickets` is now cached. How many guests get in?"
# answer = "let_in.printed"
# guesses = [0, 25]
# because = "The second collect reads the stored codes, and the function is not called."
# watch = "door"
# tab = "Storage"
# look = "The codes now live in these blocks, and nowhere else."
#
# [[what_if]]
# edit = { "new_code())" = "new_code()).cache()", "at_the_door = " = "lab.kill_executor(0); at_the_door = " }
# ask = "It is still cached, but one of the two executors is lost before the doors open. How many get in?"
# answer = "let_in.printed"
# guesses = [0, 50]
# because = "Spark quietly computed the lost block again, and the guests in it got new codes."
# watch = "door"
# tab = "Storage"
# look = "One hit and one miss, and no error to tell you."
# ///
