"""Score rows with a model, three ways."""
from collections.abc import Iterator

import numpy as np
import pandas as pd
from pyspark.sql import functions as F

orders = spark.read.csv("data/orders.csv", header=True, inferSchema=True).fillna({"amount": 0.0})
weights = spark.sparkContext.broadcast(np.array([0.3, -0.004]))

@F.pandas_udf("double")
def score(quantity: pd.Series, amount: pd.Series) -> pd.Series:
    return pd.Series(1 / (1 + np.exp(-(np.column_stack([quantity, amount]) @ weights.value))))

def only_large(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    for pdf in batches:
        yield pdf.loc[pdf.amount > 750, ["order_id", "order_date"]]

scored = orders.withColumn("p", F.round(score("quantity", "amount"), 4))
scored.where("p > 0.9").select("order_id", "p").explain()
scored.orderBy(F.desc("p"), "order_id").show(3)
print(orders.mapInPandas(only_large, "order_id int, order_date date").agg(F.count("*"), F.max("order_date")).collect())
customers = spark.createDataFrame(pd.read_csv("data/customers.csv"))
customers.show(4)
merged = orders.groupby("customer_id").cogroup(customers.withColumn("customer_id", F.col("customer_id").cast("int")).groupby("customer_id")).applyInPandas(
    lambda o, c: pd.DataFrame({"name": c["name"], "n": len(o)}), "name string, n long")
merged.orderBy("name").show(3)
print(scored.limit(3).toPandas().to_string(index=False))
