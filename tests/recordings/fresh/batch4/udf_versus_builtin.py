"""The same grading as a UDF and as built-in expressions."""
from pyspark.sql.functions import col, udf, when
from pyspark.sql.types import BooleanType, DoubleType, StringType

orders = spark.read.csv("data/orders.csv", header=True, inferSchema=True)

def grade(amount):
    if amount is None:
        return "unknown"
    return "high" if amount >= 500 else "low"

grade_udf = udf(grade, StringType())
is_weekend = udf(lambda d: d.weekday() >= 5, BooleanType())
unit = udf(lambda a, q: round(a / q, 2) if a else None, DoubleType())

slow = orders.withColumn("grade", grade_udf(col("amount")))
fast = orders.withColumn("grade", when(col("amount").isNull(), "unknown").when(col("amount") >= 500, "high").otherwise("low"))
slow.groupBy("grade").count().explain()
print(slow.exceptAll(fast).count())
weekend = slow.filter(is_weekend("order_date") & (col("status") == "open")).withColumn("unit", unit("amount", "quantity"))
weekend.select("order_id", "grade", "unit").orderBy(col("unit").desc_nulls_last(), "order_id").show(4)
weekend.groupBy("grade").avg("quantity").orderBy("grade").show()
