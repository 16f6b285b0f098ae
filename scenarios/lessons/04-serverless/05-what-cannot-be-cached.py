"""What serverless will not cache."""

from pyspark.sql import functions as F

cups = spark.range(0, 300, 1, 2)
cups = cups.selectExpr("id % 4 AS cafe", "id % 3 + 2 AS price")

counts = cups.groupBy("cafe").count()
counts.cache()

takings = cups.groupBy("cafe").agg(F.sum("price"))
takings.cache()  # fails on serverless: CACHELAB_UNCACHEABLE_SCHEMA

cups.createOrReplaceTempView("cups")
spark.sql("CACHE TABLE cups")  # fails on serverless: NOT_SUPPORTED_WITH_SERVERLESS

# /// lesson
# sides = ["classic", "serverless"]
# puzzle = """
# A chain of four cafes caches three things: the cups sold in each cafe, the takings of each cafe, and a
# temporary view.
#
# Classic Spark will cache any of them. Serverless has to save a snapshot, and is fussier. Which does it
# refuse?
# """
# explanation = """
# Serverless cannot cache a DataFrame that has:
# - a column name with a space, or with any of `,;{}()=`;
# - two columns of the same name, as a join can leave;
# - an interval column, or an array, map or struct of the `void` type;
# - no columns, or only `void` ones.
#
# The first is the usual surprise, because Spark makes up such names for you. Give every computed column
# an `alias`. Databricks does not say what this error is called, so its name here is cachelab's own.
#
# Only DataFrames can be cached. `CACHE TABLE` and `spark.catalog.cacheTable` are refused: in SQL, use a
# temporary table.
# """
#
# [lines]
# counts = "counts.cache()"
# takings = "takings.cache()"
# view = "CACHE TABLE"
#
# [[predict]]
# ask = "`counts` has the columns `cafe` and `count`. Which side fails on {counts}?"
# answer = "counts.fails"
# because = "Both are plain names, with plain types."
# tab = "Storage"
# look = "A snapshot on the right, as usual."
#
# [[predict]]
# ask = "`takings` is much the same, with a sum. Which side fails on {takings}?"
# answer = "takings.fails"
# because = "Spark named the new column `sum(price)`, and a snapshot cannot have brackets in a column's name."
# tab = "Output"
# look = "The error names the column."
#
# [[predict]]
# ask = "{view} caches a view with SQL. Which side fails?"
# answer = "view.fails"
# because = "Serverless has no cache of tables or views, whatever their columns."
# tab = "Output"
# look = "`{view.serverless.error}` is its general error for a feature that it lacks."
#
# [[what_if]]
# edit = { 'F.sum("price")' = 'F.sum("price").alias("total")' }
# ask = "The sum now has an alias. Which side fails on {takings}?"
# answer = "takings.fails"
# because = "The name was the only trouble."
# tab = "Storage"
# look = "Two snapshots now."
# ///
