"""Read a supplier's messy CSV file in each of the three modes."""
import pathlib
import tempfile

from pyspark.sql import functions as F

folder = pathlib.Path(tempfile.mkdtemp())
(folder / "in").mkdir()
(folder / "in" / "stock.csv").write_text(
    'sku;qty;price;seen\nA1;3;1.50;01.03.2026\nB2;many;2.00;02.03.2026\n"C;3";NA;0.99;03.03.2026\nD4;7\nE5;1;4.25;05.03.2026;extra\n')
schema = "sku STRING, qty INT, price DECIMAL(6,2), seen DATE"
options = {"header": "true", "sep": ";", "nullValue": "NA", "dateFormat": "dd.MM.yyyy"}
path = str(folder / "in")

df = spark.read.options(**options).schema(schema + ", _corrupt_record STRING").csv(path)
df.show(truncate=False)
df.select("_corrupt_record").where("_corrupt_record IS NOT NULL").show()
df.cache()
print(df.where(F.col("_corrupt_record").isNotNull()).count())
clean = df.where(F.col("_corrupt_record").isNull()).drop("_corrupt_record")
clean.withColumn("value", F.col("qty") * F.col("price")).show()
spark.read.options(mode="DROPMALFORMED", **options).schema(schema).csv(path).show()
spark.read.options(mode="FAILFAST", **options).schema(schema).csv(path).show()
clean.coalesce(1).write.json(str(folder / "out"))
print(next((folder / "out").glob("part-*")).read_text())
spark.read.options(**options).csv(path).select(F.element_at(F.split(F.input_file_name(), "/"), -1).alias("file")).distinct().show()
