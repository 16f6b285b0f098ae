"""Python UDFs of every kind: how they are planned, what they capture, and what comes back from them."""

import datetime
from collections.abc import Iterator

import pandas as pd
from pyspark.sql import functions as F

df = spark.range(0, 6, 1, 2).withColumn("g", F.col("id") % 2)
factor = 2
scaled = F.udf(lambda n: n * factor, "long")
factor = 3
column = scaled("id")
factor = 4
df.select(column, scaled(scaled("id")).alias("twice")).show()
df.select(scaled(scaled("id")), F.udf(lambda: "x")()).explain()
pickled = F.udf(lambda n: n + 1, "int", useArrow=False)
df.select(pickled("id")).where(pickled("id") > 2).explain()
spark.udf.register("plus_factor", lambda n: n + factor, "long")
factor = 5
spark.sql("select plus_factor(id) from range(2)").show()
print(scaled.returnType, scaled.evalType, scaled.deterministic, scaled.func(1))


@F.udf("struct<day: date, tags: array<string>, sizes: map<string, int>>")
def describe(n):
    return datetime.date(2026, 1, n + 1), ["a"] * n, {"n": n}


df.select(describe("id")).limit(2).show(truncate=False)
print(df.select(F.udf(lambda row: row.g + row["id"], "long")(F.struct("id", "g"))).collect())


def returns(value, kind, arrow):
    try:
        return (
            spark.range(0, 1, 1, 1).select(F.udf(lambda n: value, kind, useArrow=arrow)("id")).collect()[0][0]
        )
    except Exception as error:
        return type(error).__name__


values = [True, 3, 2.5, "7", "x", [1, 2], {"a": 1}, datetime.date(2026, 1, 2)]
for kind in ["string", "int", "double", "boolean"]:
    print(kind, [returns(value, kind, True) for value in values])
for kind in ["string", "int", "double"]:
    print(kind, [returns(value, kind, False) for value in values[:7]])


@F.pandas_udf("double")
def half(s: pd.Series) -> pd.Series:
    return s / 2


@F.pandas_udf("long")
def batch_sizes(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
    for batch in batches:
        yield batch * 0 + len(batch)


df.select(half("id"), batch_sizes("id")).show()
df.select(half("id"), batch_sizes("id")).explain()
centred = df.groupBy("g").applyInPandas(lambda pdf: pdf.assign(id=pdf.id - pdf.id.min()), df.schema)
centred.show()
centred.explain()
df.groupBy("g").applyInPandas(lambda key, pdf: pd.DataFrame([key + (len(pdf),)]), "g long, n int").show()
odd = df.mapInPandas(lambda frames: (pdf[pdf.g == 1] for pdf in frames), df.schema)
odd.show()
odd.explain()
df.select(F.udf(lambda n: 1 // (n - n))("id")).collect()
df.select(F.udf(lambda n: df.count())("id")).collect()
