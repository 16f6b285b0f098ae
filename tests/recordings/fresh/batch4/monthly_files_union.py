"""Read a folder of monthly CSV files whose columns drift."""
import os
import tempfile
from functools import reduce

from pyspark.sql import functions as F

folder = tempfile.mkdtemp()
files = {"sales_2026_01.csv": "Store,Units,Price\nA,3,\"1,200.50\"\nB,1,99\n", "sales_2026_02.csv": "store,price,units,Promo Code\nA,15.25,2,X1\nC,7,,\n"}
for name, text in files.items():
    with open(os.path.join(folder, name), "w") as out:
        out.write(text)

frames = []
for name in sorted(os.listdir(folder)):
    df = spark.read.csv(os.path.join(folder, name), header=True)
    for c in df.columns:
        df = df.withColumnRenamed(c, c.strip().lower().replace(" ", "_"))
    frames.append(df.withColumn("month", F.regexp_extract(F.input_file_name(), r"_(\d{4}_\d\d)\.csv", 1)))
sales = reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames)
sales = sales.withColumn("price", F.regexp_replace("price", ",", "").cast("decimal(8,2)")).withColumn("units", F.col("units").cast("int"))
sales.show()
sales.groupBy("store").agg(F.sum(F.col("price") * F.col("units")).alias("revenue")).orderBy("store").show()
spark.read.csv(folder + "/*.csv", header=True).show()
