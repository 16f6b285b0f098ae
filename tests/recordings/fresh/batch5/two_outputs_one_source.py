"""One expensive frame feeds three outputs: first as it is, then persisted."""
import tempfile

from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", "4")
out = tempfile.mkdtemp()
orders = spark.read.csv("data/orders.csv", header=True, inferSchema=True)
daily = orders.groupBy("order_date", "status").agg(F.sum("amount").alias("amount"), F.sum("quantity").alias("units"))

def publish(df, folder):
    df.where("status = 'paid'").write.mode("overwrite").parquet(f"{folder}/paid")
    df.where("status != 'paid'").write.mode("overwrite").csv(f"{folder}/other", header=True)
    return df.agg(F.sum("units")).first()[0]

print(publish(daily, out + "/a"))
daily.persist()
print(publish(daily, out + "/b"))
daily.groupBy("order_date", "status").count().explain()
print(spark.read.parquet(out + "/b/paid").count())
daily.unpersist()
