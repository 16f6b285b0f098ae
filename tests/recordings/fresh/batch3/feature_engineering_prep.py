"""Features for a model: outliers, imputation, scaling and one-hot columns."""
from pyspark.sql import functions as F

df = spark.read.csv("data/orders.csv", header=True, inferSchema=True)
df.select([F.round(F.count(F.when(F.col(c).isNull(), c)) / F.count("*"), 3).alias(c) for c in df.columns]).show()
q1, median, q3 = df.approxQuantile("amount", [0.25, 0.5, 0.75], 0)
df = df.fillna({"amount": median}).filter(F.col("amount").between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1)))

mu, sigma = df.select(F.mean("amount"), F.stddev("amount")).first()
df = df.withColumn("z", F.round((F.col("amount") - mu) / sigma, 3)).withColumn("log_q", F.round(F.log1p("quantity"), 3))
for status in sorted(r[0] for r in df.select("status").distinct().collect()):
    df = df.withColumn(f"is_{status}", (F.col("status") == status).cast("integer"))
df = df.withColumn("bucket", F.width_bucket("amount", F.lit(0), F.lit(800), F.lit(4))) \
       .withColumn("dow_sin", F.round(F.sin(2 * F.pi() * F.dayofweek("order_date") / 7), 3))
freq = df.groupBy("customer_id").agg(F.count("*").alias("customer_freq"))
df = df.join(freq, on="customer_id", how="left").drop("status", "order_date")
df.orderBy("order_id").show(4)
df.select(df.colRegex("`is_.*`")).groupBy().sum().show()
print(df.agg(*[F.countDistinct(c).alias(c) for c in ["bucket", "quantity"]]).toPandas().T)
