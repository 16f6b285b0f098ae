"""Statements from a list of transactions."""
from datetime import date
from decimal import Decimal as D

from pyspark.sql import Window, functions as F
from pyspark.sql.types import DateType, DecimalType, StringType, StructField, StructType

schema = StructType([StructField("account", StringType(), False), StructField("day", DateType(), False),
                     StructField("type", StringType()), StructField("amount", DecimalType(10, 2))])
tx = spark.createDataFrame([
    ("A", date(2026, 1, 3), "credit", D("1000.00")), ("A", date(2026, 1, 9), "debit", D("250.40")),
    ("A", date(2026, 2, 1), "debit", D("900.00")), ("B", date(2026, 1, 15), "credit", D("20.00")),
    ("B", date(2026, 3, 2), "credit", D("5.55")), ("B", date(2026, 3, 2), "debit", D("1.00"))], schema)
tx = tx.withColumn("signed", F.when(tx.type == "debit", -tx.amount).otherwise(tx.amount))
w = Window.partitionBy("account").orderBy("day")
ledger = tx.withColumn("balance", F.sum("signed").over(w)).withColumn(
    "share", F.round(F.col("amount") / F.sum("amount").over(Window.partitionBy("account")) * 100, 1))
ledger.show()
ledger.printSchema()
ledger.where("balance < 0").select("account", "day").explain()
monthly = tx.groupBy("account", F.trunc("day", "MM").alias("month")).agg(F.sum("signed").alias("net"))
mw = Window.partitionBy("account").orderBy("month")
monthly.withColumn("mom", F.try_divide(F.col("net") - F.lag("net").over(mw), F.abs(F.lag("net").over(mw)))).sort("account", "month").show()
print(tx.groupBy().sum("signed").collect())
