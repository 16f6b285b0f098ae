"""Fit a line by gradient descent, one aggregate for each step."""
from pyspark import StorageLevel
from pyspark.sql import functions as F

data = spark.range(200).select((F.col("id") / 100).alias("x")).withColumn("y", 3 * F.col("x") + 1 + F.rand(seed=4) / 10)
train, test = data.randomSplit([0.75, 0.25], 9)
train = train.persist(StorageLevel.MEMORY_AND_DISK)
print(train.count(), test.count())

w = b = 0.0
for epoch in range(4):
    error = F.lit(w) * F.col("x") + b - F.col("y")
    g = train.select(F.avg(error * F.col("x")).alias("w"), F.avg(error).alias("b"), F.avg(error ** 2).alias("loss")).head()
    w, b = w - 0.4 * g.w, b - 0.4 * g.b
    print(f"epoch {epoch}: loss {g.loss:.4f}")

scored = test.withColumn("fit", F.round(w * F.col("x") + b, 3))
print("rmse %.4f" % scored.select(F.sqrt(F.mean(F.pow(F.col("fit") - F.col("y"), 2)))).first()[0])
print(round(train.select(F.covar_pop("x", "y") / F.var_pop("x")).first()[0], 4))
train.unpersist()
