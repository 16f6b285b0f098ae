"""Moving pandas code to Spark, one group at a time."""
import pandas as pd
from pyspark.sql import functions as F
from pyspark.sql.functions import pandas_udf

pdf = pd.DataFrame({"store": list("aabbbcc"), "day": [1, 2, 1, 2, 3, 1, 2], "sales": [10.0, 14.0, 3.5, None, 9.5, 20.0, 26.0]})
df = spark.createDataFrame(pdf)
df.printSchema()
df.show()

def zscore(g: pd.DataFrame) -> pd.DataFrame:
    return g.assign(z=((g.sales - g.sales.mean()) / g.sales.std()).round(3))

scored = df.groupBy("store").applyInPandas(zscore, "store string, day long, sales double, z double")
scored.orderBy("store", "day").show()

@pandas_udf("double")
def with_tax(s: pd.Series) -> pd.Series:
    return (s * 1.2).round(2)

@pandas_udf("double")
def spread(s: pd.Series) -> float:
    return s.max() - s.min()

df.select("store", with_tax("sales")).show(3)
df.groupBy("store").agg(spread("sales").alias("spread")).orderBy("store").show()
out = df.groupBy("store").agg(F.avg("sales").alias("mean"), F.count("sales").alias("n")).orderBy("store").toPandas()
print(out)
print(out.dtypes)
