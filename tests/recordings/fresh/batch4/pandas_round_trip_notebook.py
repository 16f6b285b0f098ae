"""From pandas to Spark and back, as an analyst would."""
import pandas as pd
import pyspark.sql.functions as F

targets = pd.DataFrame({"region": ["north", "south", "east", "west"], "target": [40000, 35000, 20000, 30000],
                        "set_on": pd.to_datetime(["2026-01-05", "2026-01-05", "2026-02-01", "2026-02-01"])})
targets_sdf = spark.createDataFrame(targets)
print(targets_sdf)
orders = spark.read.csv("data/orders.csv", header=True, inferSchema=True)
customers = spark.read.csv("data/customers.csv", header=True, inferSchema=True)

actual = orders.join(customers, "customer_id").groupBy("region").agg(F.sum("amount").alias("actual"), F.max("order_date").alias("last"))
pdf = actual.join(targets_sdf, "region").withColumn("gap", F.col("actual") - F.col("target")).orderBy("region").toPandas()
print(pdf.to_string())
print(pdf["gap"].describe().round(1).to_dict())

def top_two(group):
    return group.nlargest(2, "amount")[["status", "order_id", "amount"]]

orders.groupBy("status").applyInPandas(top_two, "status string, order_id int, amount double").orderBy("status", "order_id").show()
print(orders.select("quantity", "amount").describe().toPandas().set_index("summary").loc["max"].tolist())
