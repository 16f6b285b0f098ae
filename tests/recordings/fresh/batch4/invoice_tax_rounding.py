"""Split invoice totals over their lines so that the cents add up."""
from pyspark.sql import Window
from pyspark.sql import functions as F

lines = spark.sql("""SELECT * FROM VALUES ('I1', 1, 3, 3.33BD, 'EUR'), ('I1', 2, 1, 0.05BD, 'EUR'), ('I1', 3, 7, 12.49BD, 'EUR'), ('I2', 1, 2, 999.99BD, 'GBP')
                     AS t(invoice, line, qty, price, ccy)""")
vat = spark.createDataFrame([("EUR", "0.19"), ("GBP", "0.2")], "ccy string, rate string").withColumn("rate", F.col("rate").cast("decimal(4,3)"))
taxed = lines.join(vat, "ccy").withColumn("net", F.col("qty") * F.col("price")).withColumn("tax", F.round(F.col("net") * F.col("rate"), 2))
print(taxed.schema.simpleString())

invoice = Window.partitionBy("invoice")
exact = F.round(F.sum(F.col("net") * F.col("rate")).over(invoice), 2)
fixed = taxed.withColumn("drift", exact - F.sum("tax").over(invoice)).withColumn(
    "tax", F.when(F.col("line") == F.max("line").over(invoice), F.col("tax") + F.col("drift")).otherwise(F.col("tax")))
fixed.select("invoice", "line", "net", "tax", "drift").orderBy("invoice", "line").show()
totals = fixed.groupBy("invoice", "ccy").agg(F.sum(F.col("net") + F.col("tax")).alias("gross"), F.avg("net").alias("mean"))
totals.select("invoice", F.concat_ws(" ", F.format_number("gross", 2), "ccy").alias("due"), "mean").orderBy("invoice").show()
