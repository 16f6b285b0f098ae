"""Only descendants read a snapshot, and ancestors' columns stop resolving."""
from pyspark.sql import functions as F

spark.sql("CREATE TABLE loans (book INT, days INT)")
spark.sql("INSERT INTO loans VALUES (1, 5), (1, 9), (2, 14), (3, 2), (4, 30)")
spark.sql("CREATE TABLE books (book INT, genre STRING)")
spark.sql("INSERT INTO books VALUES (1, 'poetry'), (2, 'crime'), (3, 'crime')")
loans, books = spark.table("loans"), spark.table("books")
lent = loans.join(books, "book")
lent.cache()  # expect: jobs, reads source

long_loans = lent.filter("days > 4")
assert long_loans.count() == 3  # expect: reads snapshot
by_genre = long_loans.groupBy("genre").agg(F.sum("days").alias("days"))
assert dict(by_genre.collect()) == {"poetry": 14, "crime": 14}  # expect: reads snapshot
assert loans.join(lent.select("book"), "book", "left_anti").collect() == [(4, 30)]  # expect: reads both

# The same join, built again, is not derived from the cached DataFrame.
assert loans.join(books, "book").count() == 4  # expect: reads source
assert spark.sql("SELECT * FROM loans JOIN books USING (book)").count() == 4  # expect: reads source

through_parent = lent.select(loans.days)
through_parent.collect()  # expect: error CANNOT_RESOLVE_DATAFRAME_COLUMN
through_parent.schema  # expect: error CANNOT_RESOLVE_DATAFRAME_COLUMN
assert sorted(r.days for r in lent.select(lent.days).collect()) == [2, 5, 9, 14]  # expect: reads snapshot
assert lent.select("genre").distinct().count() == 2  # expect: reads snapshot
