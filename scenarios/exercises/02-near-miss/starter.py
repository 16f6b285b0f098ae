"""Use the cache that is there.

The library's job on overdue books was slow, so someone added a cache and
filled it with count(). Now the job is slower than before.
"""

# /// cachelab
# table = { loans = "data/loans.csv" }
# ///
from pyspark.sql import functions as F

loans = spark.table("loans")

late = loans.filter("days_late > 0").select("branch", "genre", "days_late")
late.cache()
print(late.count(), "books are overdue")

# TODO: Neither report reads the cache. Make the job read the table only once.

fines = loans.filter("days_late > 0").groupBy("branch")
fines = fines.agg(F.sum(F.col("days_late") * 20).alias("fines"))
fines.write.saveAsTable("main.reports.fines")

very_late = loans.filter("days_late > 14").groupBy("genre").count()
very_late.write.saveAsTable("main.reports.very_late")
