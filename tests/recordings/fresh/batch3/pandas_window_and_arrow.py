"""Custom aggregates with pandas, over groups and over windows."""
import pandas as pd
from pyspark.sql import Window
from pyspark.sql.functions import col, pandas_udf, udf

orders = spark.read.csv("data/orders.csv", header=True, inferSchema=True).dropna()

@pandas_udf("double")
def unit_price(amount: pd.Series, quantity: pd.Series) -> float:
    return round(amount.sum() / quantity.sum(), 3)

@pandas_udf("year int, week int")
def iso(days: pd.Series) -> pd.DataFrame:
    return pd.to_datetime(days).dt.isocalendar()[["year", "week"]].astype("int32")

@udf("array<int>", useArrow=True)
def digits(n):
    return [int(d) for d in str(n)]

by_status = orders.groupBy("status").agg(unit_price("amount", "quantity").alias("price"))
by_status.explain()
by_status.orderBy("status").show()
orders.withColumn("usual", unit_price("amount", "quantity").over(Window.partitionBy("customer_id"))).orderBy("order_id").show(3)
orders.select(iso("order_date").alias("d")).groupBy("d.week").count().orderBy("week").show(3)
orders.where(col("order_id") > 397).select(digits("order_id")).show()
print(orders.groupBy("status").count().toPandas().set_index("status")["count"].sort_index().to_dict())
