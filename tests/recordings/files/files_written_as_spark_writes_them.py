"""The names and the text of part files, and what reading them back gives."""

import re
import tempfile
from pathlib import Path

from pyspark.sql import functions as F

root = Path(tempfile.mkdtemp())


def tree(name):
    for path in sorted((root / name).rglob("*")):
        if path.is_file():
            text = repr(path.read_text()) if path.suffix in (".csv", ".json", ".txt") else ""
            print(re.sub(r"[0-9a-f-]{36}(?=.c0)", "ID", str(path.relative_to(root))), text)


kinds = spark.sql(r"""
    SELECT 1 i, 1.0E10 d, 1.50 m, ' a,"b" ' s, '' e, CAST(NULL AS STRING) n, DATE'2026-01-02' dt, true b,
           TIMESTAMP'2026-01-02 03:04:05.123456' ts, TIMESTAMP_NTZ'2026-01-02 03:04:05' z, 'x\\y' bs, 'a"\\b' qb
""")
kinds.write.csv(f"{root}/csv", header=True)
tree("csv")
kinds.write.csv(f"{root}/quoted", sep="|", quoteAll=True, nullValue="NA", dateFormat="dd.MM.yy", escape='"')
tree("quoted")
nested = kinds.withColumn("a", F.expr("array(1, null)")).withColumn("mp", F.expr("map('k', struct(ts))"))
nested.write.json(f"{root}/json")
tree("json")
nested.write.parquet(f"{root}/nested")
print(spark.read.parquet(f"{root}/nested").collect() == nested.collect())
spark.range(0, 8, 1, 4).filter("id = 5").write.csv(f"{root}/sparse", header=True)
tree("sparse")
spark.range(0).write.parquet(f"{root}/none")
tree("none")
spark.read.parquet(f"{root}/none").printSchema()
spark.range(0, 5, 1, 1).selectExpr("string(id)").write.option("maxRecordsPerFile", 2).text(f"{root}/text")
tree("text")
spark.range(0, 3, 1, 1).write.json(f"{root}/packed", compression="gzip")
print(spark.read.json(f"{root}/packed").collect())

rows = [(1, "a b/c=%:é", 1.5, "2026-01-01"), (2, None, 2.0, "2026-01-02"), (3, "", 2.0, "2026-01-02")]
spark.createDataFrame(rows, "i int, k string, d double, dt string").write.partitionBy("k", "d", "dt").parquet(f"{root}/parts")
tree("parts")
parts = spark.read.parquet(f"{root}/parts")
print(parts.dtypes, sorted(parts.collect()))
parts.filter("d > 1 and i in (1, 2) and (i = 1 or i is null) and k like 'a%'").explain("formatted")

spark.sql("SELECT array(1) a").write.csv(f"{root}/e")
spark.sql("SELECT 'a' a, 'b' b").write.text(f"{root}/e")
spark.range(1).select("id", "id").write.parquet(f"{root}/e")
spark.range(1).write.partitionBy("id").parquet(f"{root}/e")
spark.range(1).write.partitionBy("day").parquet(f"{root}/e")
spark.range(1).write.mode("replace").parquet(f"{root}/e")
spark.read.schema("i string").parquet(f"{root}/nested").collect()
print(spark.read.schema("I long, extra int").parquet(f"{root}/nested").collect())
spark.read.parquet(f"{root}/csv")
spark.read.parquet(f"{root}/nested").write.mode("overwrite").parquet(f"{root}/nested")
spark.read.parquet(f"{root}/nested")
spark.range(0, 9, 1, 3).write.format("noop").mode("overwrite").save()
