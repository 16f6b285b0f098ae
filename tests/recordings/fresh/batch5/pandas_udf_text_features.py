"""Vectorised text features."""
from collections.abc import Iterator

import pandas as pd
from pyspark.sql.functions import col, pandas_udf
from pyspark.sql.types import ArrayType, LongType, StringType

people = spark.read.csv("data/customers.csv", header=True, inferSchema=True)

@pandas_udf(StringType())
def ascii_slug(names: pd.Series) -> pd.Series:
    return names.str.normalize("NFKD").str.encode("ascii", "ignore").str.decode("ascii").str.lower()

@pandas_udf(LongType())
def vowels(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
    for batch in batches:
        yield batch.str.count("[aeiou]")

letters = pandas_udf(lambda s: s.map(lambda text: sorted(set(text))), ArrayType(StringType()))
features = people.withColumn("slug", ascii_slug("name")).withColumn("vowels", vowels("slug")).withColumn("letters", letters(col("slug")))
features.select("name", "slug", "vowels", "letters").show(6, truncate=False)
features.groupBy("vowels").count().orderBy("vowels").show()
print(features.where(col("vowels") > 2).select("name").toPandas()["name"].tolist())
