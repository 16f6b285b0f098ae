"""A report on orders, written with the habits of a notebook."""

from functools import reduce

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import DecimalType

orders = spark.read.csv("data/orders.csv", header=True, inferSchema=True)
customers = spark.read.csv("data/customers.csv", header=True, inferSchema=True)
orders.select([F.count(F.when(F.col(c).isNull(), c)).alias(c) for c in orders.columns]).show()
orders.select(orders.amount.cast(DecimalType(10, 2))).summary("min", "50%", "mean").show()
clean = (
    orders.toDF(*[c.upper() for c in orders.columns]).dropna(subset="amount").drop_duplicates(["order_id"])
)
print(clean.columns, clean.schema["AMOUNT"].dataType, dict(clean.dtypes)["STATUS"])
parts = [clean.where(clean.STATUS == s).withColumn("part", F.lit(s)) for s in ("paid", "refunded")]
both = reduce(DataFrame.unionByName, parts)
both.groupby("part").agg(F.round(F.sum("amount"), 1), F.expr("percentile_approx(amount, 0.5) AS mid")).sort(
    "part"
).show()
wide = (
    clean.join(F.broadcast(customers), "customer_id")
    .groupBy("region")
    .pivot("status")
    .agg(F.count("order_id"))
    .na.fill(0)
)
wide.orderBy("region").show()
wide.melt("region", None, "status", "n").orderBy(F.col("n").desc(), "region", "status").show(3)
latest = Window.partitionBy(["customer_id"]).orderBy(F.desc("amount"), "order_id")
top = orders.withColumn("n", F.row_number().over(latest)).where("n <= 2").drop("n")
top.explain()
print(top.agg(F.max("amount")).collect()[0][0], top.select("customer_id").distinct().count())
share = (
    orders.groupBy("status")
    .count()
    .withColumn("share", F.round(F.col("count") / F.sum("count").over(Window.partitionBy()), 3))
)
share.orderBy("count", "status", ascending=False).show(truncate=False)
train, test = orders.randomSplit([0.8, 0.2], seed=1)
print(train.count(), test.count(), train.intersect(test).count())
by_status = orders.groupBy("status").applyInPandas(
    lambda rows: rows.nsmallest(1, "order_id")[["status", "order_id"]], "status string, order_id int"
)
by_status.sort("order_id").show()
print(orders.groupBy("status").avg("amount").orderBy("status").toPandas().round(1).to_dict("list"))
customers.join(orders, customers.customer_id == orders.customer_id, "left_anti").orderBy(
    customers.name
).show()
orders.cube("status").agg(F.count("*").alias("n")).fillna("all").orderBy("n").explain()
print(
    [
        row.asDict()
        for row in orders.orderBy("order_id").limit(2).select("order_id", "status").toLocalIterator()
    ]
)
