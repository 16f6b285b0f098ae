"""Rules from a config, applied by a small class."""
from dataclasses import dataclass
from functools import reduce

from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F
from pyspark.sql.types import NumericType

@dataclass
class Rule:
    name: str
    sql: str

RULES = [Rule("has_customer", "customer_id is not null"), Rule("amount_range", "amount between 20 and 780"),
         Rule("known_status", "lower(status) in ('paid', 'open')"), Rule("weekday", "weekday(order_date) < 5")]
df = spark.read.option("header", "true").option("inferSchema", "true").csv("data/orders.csv")
print([f.name for f in df.schema.fields if isinstance(f.dataType, NumericType)])
print(df.schema["amount"].jsonValue())
parts = [df.filter(~F.coalesce(F.expr(r.sql), F.lit(False))).select(F.lit(r.name).alias("rule"), "order_id") for r in RULES]
failures = reduce(DataFrame.unionAll, parts)
failures.groupBy("rule").agg(F.count("*").alias("n"), F.min("order_id").alias("example")).orderBy("rule").show()
flagged = df.withColumn("errors", F.filter(F.array(*[F.when(~F.expr(r.sql), r.name) for r in RULES]), lambda x: x.isNotNull()))
flagged.where(F.size("errors") > 1).select("order_id", "errors").show(3, truncate=False)
seen = Observation("metrics")
print(df.observe(seen, F.count(F.lit(1)).alias("rows"), F.max("amount").alias("top")).join(failures, "order_id", "anti").count())
print(seen.get)
df.select(F.assert_true(F.col("quantity") < 8, "quantity too large")).collect()
