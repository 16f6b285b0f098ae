"""Ticket response times against an SLA, in working days."""
from datetime import date, timedelta

from pyspark.sql import functions as F
from pyspark.sql.types import IntegerType

HOLIDAYS = {date(2026, 4, 3), date(2026, 4, 6)}
tickets = spark.createDataFrame([(1, "02/04/2026 16:45", "07/04/2026 09:10", "P1"), (2, "30/03/2026 08:00", "30/03/2026 11:30", "P2"),
                                 (3, "27/03/2026 17:59", None, "P1"), (4, "01/04/2026 12:00", "10/04/2026 12:00", "P3")], "id int, opened string, closed string, prio string")
for c in ("opened", "closed"):
    tickets = tickets.withColumn(c, F.to_timestamp(c, "dd/MM/yyyy HH:mm"))

@F.udf(IntegerType())
def working_days(start, end):
    if end is None:
        return None
    days = (start + timedelta(n) for n in range(1, (end - start).days + 1))
    return len([d for d in days if d.weekday() < 5 and d not in HOLIDAYS])

limits = spark.createDataFrame([("P1", 1), ("P2", 3), ("P3", 4)], ["prio", "limit"])
timed = tickets.withColumn("days", working_days(F.to_date("opened"), F.to_date("closed"))).join(F.broadcast(limits), "prio")
timed.withColumn("hours", F.round((F.col("closed").cast("long") - F.col("opened").cast("long")) / 3600, 1)).orderBy("id").show()
late = timed.where(F.col("days") > F.col("limit")).select("id")
print(late.collect())
