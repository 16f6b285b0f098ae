"""Normalise a supplier's catalogue and publish it as a table."""
import argparse

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

def parse_args():
    parser = argparse.ArgumentParser()
    parser.add_argument("--table", default="catalog_items")
    return parser.parse_args([])

def run(spark, table):
    raw = spark.createDataFrame([
        {"sku": " ab-1 ", "title": "Red Mug (350ml)", "path": "Home>Kitchen>Mugs", "price": "$4.50"},
        {"sku": "AB-1", "title": "Red mug (350 ml)", "path": "Home>Kitchen>Mugs", "price": "$4.75"},
        {"sku": "cd-2", "title": "Desk Lamp", "path": "Home>Lighting", "price": "n/a"}])
    levels = F.split("path", ">")
    items = raw.select(F.upper(F.trim("sku")).alias("sku"), F.trim(F.regexp_replace("title", r"\(.*\)", "")).alias("title"),
                       F.get(levels, 1).alias("family"), F.get(levels, 2).alias("line"),
                       F.substring("price", 2, 10).try_cast("decimal(6,2)").alias("price"))
    best = items.groupBy("sku", "family", "line").agg(F.min("title").alias("title"), F.max("price").alias("price"))
    best.write.mode("overwrite").saveAsTable(table)
    return spark.table(table)

published = run(SparkSession.builder.getOrCreate(), parse_args().table)
published.printSchema()
published.orderBy("sku").show()
print(published.where(F.col("price").isNull()).count())
