"""Tenure and attrition by department."""
from pyspark.sql import SparkSession
from pyspark.sql.functions import avg, col, count, floor, lit, months_between, round, sum, to_date, when

spark = SparkSession.builder.appName("attrition").getOrCreate()
rows = [("e1", "Sales", "2019-04-01", None, 52000.0), ("e2", "Sales", "2021-06-15", "2025-02-28", 48000.0),
        ("e3", "IT", "2015-01-12", None, 91000.0), ("e4", "IT", "2023-09-01", "2024-03-31", 67000.0),
        ("e5", "IT", "2020-02-29", None, None), ("e6", "Legal", "2010-11-30", "2025-12-31", 120000.0)]
staff = spark.createDataFrame(rows, ["emp", "dept", "hired", "left", "pay"])
staff = staff.withColumn("hired", to_date("hired")).withColumn("left", to_date("left"))
end = when(col("left").isNull(), to_date(lit("2026-06-30"))).otherwise(col("left"))
staff = staff.withColumn("years", floor(months_between(end, col("hired")) / 12))
staff = staff.withColumn("band", when(col("years") < 2, "0-1").when(col("years") < 7, "2-6").otherwise("7+"))
staff.show()

summary = staff.groupBy("dept").agg(
    count("emp").alias("heads"),
    round(sum(col("left").isNotNull().cast("int")) / count("emp") * 100, 1).alias("attrition"),
    round(avg("pay")).alias("pay"))
summary.orderBy(col("attrition").desc(), "dept").show()
summary.filter(col("heads") > 1).explain()
print({r["band"]: r["count"] for r in staff.groupBy("band").count().collect()})
