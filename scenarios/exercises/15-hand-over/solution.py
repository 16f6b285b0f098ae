"""Hand a result to another notebook.

A museum's job adds up the visits to each gallery. Ten days later, the
trustees' notebook makes its report from those totals. On the old cluster the
two shared a cached global view. On serverless that fails.

The lines marked `# keep` are the trustees' notebook. Leave them as they are.
"""

# /// cachelab
# table = { visits = "data/visits.csv" }
# ///
from pyspark.sql import functions as F

totals = spark.table("visits").groupBy("gallery").agg(F.sum("people").alias("people"))

SHARED = "main.scratch.totals"
totals.write.saveAsTable(SHARED)

lab.advance(days=10)  # keep
trustees = lab.new_session()  # keep
trustees.table(SHARED).filter("people > 300").write.saveAsTable("main.reports.busy")  # keep
trustees.table(SHARED).filter("people <= 300").write.saveAsTable("main.reports.quiet")  # keep
