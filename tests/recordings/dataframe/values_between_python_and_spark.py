import tempfile
from types import SimpleNamespace

import pandas as pd
from pyspark.sql import Row
from pyspark.sql import functions as F

short = Row("a", "b")(1)
short["b"]
short.b
Row(1, 2)["a"]
first, second = spark.range(2).collect()
first.__fields__ = ["other"]
print(first, second, Row(_names=1)._names)

print(spark.createDataFrame([SimpleNamespace(b=1, a="x")], ["p", "q"]).collect())
print(spark.createDataFrame([{"b": 1}, {"a": "x", "b": 2}], ["p"]).collect())
print(spark.createDataFrame([([], {}), ([None], {"k": None}), ([[1]], {"k": (1.5,)})]).dtypes)
spark.createDataFrame([([1],), ([1, 2.5],)])
print(spark.createDataFrame(pd.DataFrame({"a": [1]}), "string").collect())

twice = spark.range(2).select(F.struct("id", "id").alias("pair"))
twice.toArrow()
twice.select(F.array("pair")).toPandas()

spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
noon = F.lit("2026-01-01 12:00:00").cast("timestamp")
times = spark.range(1).select(F.array(noon, F.lit(None)).alias("a"), F.struct(noon.alias("t")).alias("s"))
print(times.toPandas().iloc[0].tolist())
times.mapInPandas(lambda batches: batches, times.schema).show(truncate=False)

folder = tempfile.mkdtemp() + "/ids"
spark.range(2).withColumn("k", F.lit(0)).coalesce(1).write.partitionBy("k").parquet(folder)
print(spark.read.parquet(folder + "/k=0", basePath=folder).columns)
print(spark.range(1).toDF("n").toJSON(use_unicode=False).collect())
print(spark.catalog.functionExists("abs"), spark.catalog.functionExists("abs", "default"))

print(sc.parallelize([0.1, 0.2, 0.3, 0.4]).histogram([0, 0.1, 0.2, 0.3, 0.4]))
print(sc.parallelize([i / 100 for i in range(101)]).histogram(20)[1])
print(sc.parallelize("abcd").histogram(["a", "c", "d"]), sc.parallelize([5, 5]).histogram(3))
print({name: float(value) for name, value in sc.parallelize([1, 2, 3]).stats().asDict().items()})

print(spark.range(2).select(F.pandas_udf(lambda s: s, "array<long>")(F.array("id", F.lit(None))).alias("a")).collect())
holes = spark.range(1).select(F.struct(F.array(F.lit(1.5), F.lit(None)).alias("a")).alias("s"))
print(holes.mapInPandas(lambda batches: batches, holes.schema).collect())
print(times.select(F.col("s.t")).withWatermark("t", "1 month").withWatermark("t", "5 microseconds").columns)
times.select(F.col("s.t")).withWatermark("t", "soon")
