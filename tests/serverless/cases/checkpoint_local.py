"""checkpoint() is refused, while localCheckpoint() gives a new, fixed DataFrame."""
import io
from contextlib import redirect_stdout

from pyspark import StorageLevel
from pyspark.sql import functions as F

spark.sql("CREATE TABLE meters (flat STRING, kwh INT)")
spark.sql("INSERT INTO meters VALUES ('a', 30), ('a', 12), ('b', 25)")
usage = spark.table("meters").groupBy("flat").agg(F.sum("kwh"))
usage.checkpoint().count()  # expect: error
spark.sparkContext.setCheckpointDir("/Volumes/main/scratch/files/cuts")  # expect: error JVM_ATTRIBUTE_NOT_SUPPORTED
spark.conf.set("spark.checkpoint.dir", "/Volumes/main/scratch/files/cuts")  # expect: error

cut = usage.localCheckpoint()  # expect: jobs
assert cut is not usage and cut.columns == ["flat", "sum(kwh)"]
assert cut.storageLevel == StorageLevel.NONE
with redirect_stdout(io.StringIO()) as plan:
    cut.explain()
assert "Scan ExistingRDD" in plan.getvalue() and "Exchange" not in plan.getvalue()
spark.sql("""
    MERGE INTO meters m USING (SELECT 'b' AS flat, 99 AS kwh) n ON m.flat = n.flat
    WHEN MATCHED THEN UPDATE SET m.kwh = n.kwh
""")
assert dict(usage.collect()) == {"a": 42, "b": 99}
cut.select(usage.flat).collect()  # expect: error CANNOT_RESOLVE_DATAFRAME_COLUMN
cut.unpersist()
assert dict(cut.collect()) == {"a": 42, "b": 25}
