"""A classic cache is lazy, shared, matched by plan, refreshed by this cluster's writes and stale after another's."""
from pyspark.sql import functions as F

spark.range(3).write.saveAsTable("main.scratch.t")
rows = spark.table("main.scratch.t").cache()  # expect: no jobs
assert rows.count() == 3
assert lab.new_session().table("main.scratch.t").storageLevel.useMemory
spark.sql("INSERT INTO main.scratch.t VALUES (3)")
assert rows.count() == 4
lab.other_cluster().sql("DELETE FROM main.scratch.t WHERE id = 0")
assert rows.count() == 4
rows.unpersist()
assert rows.count() == 3
joined = rows.join(spark.range(9), "id").agg(F.sum("id")).cache()
assert joined.first()[0] == 6
spark.sql("CREATE TEMPORARY TABLE t AS SELECT 1")  # expect: error ParseException
rows.nope  # expect: error ATTRIBUTE_NOT_SUPPORTED
rows["nope"]  # expect: error UNRESOLVED_COLUMN
