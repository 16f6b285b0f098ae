"""Tidy a contact list that was typed by hand."""
import pyspark.sql.functions as f
from pyspark.sql.types import StringType, StructField, StructType

schema = StructType([StructField(n, StringType(), True) for n in ("Full Name", "E-mail", "phone", "joined")])
rows = [("  aDA  lovelace ", "ADA@Example.com ", "(555) 010-1234", "03/15/2024"),
        ("grace hopper", "grace@navy", "555.010.9999", "2023-11-02"),
        ("N/A", None, "", "7 Jan 2022"),
        ("José  Núñez", "jose@ex.org", "+1 555 010 7777", "yesterday"),
        ("grace hopper", "grace@navy", "555.010.9999", "2023-11-02")]
df = spark.createDataFrame(rows, schema)
df = df.toDF(*[c.lower().replace(" ", "_").replace("-", "") for c in df.columns])
df = df.replace(["N/A", ""], None)
df = (df.withColumn("full_name", f.initcap(f.regexp_replace(f.trim("full_name"), r"\s+", " ")))
        .withColumn("email", f.lower(f.trim(df.email)))
        .withColumn("email_ok", f.col("email").rlike(r"^[\w.]+@\w+\.\w{2,}$"))
        .withColumn("domain", f.substring_index("email", "@", -1))
        .withColumn("digits", f.regexp_replace("phone", r"\D", "").substr(-10, 10))
        .withColumn("joined", f.coalesce(*[f.try_to_timestamp("joined", f.lit(p)) for p in ("MM/dd/yyyy", "yyyy-MM-dd", "d MMM yyyy")]).cast("date")))
df.dropDuplicates().orderBy(f.col("full_name").asc_nulls_last()).show(truncate=False)
df.select([f.sum(f.col(c).isNull().cast("int")).alias(c) for c in df.columns]).show()
df.select(f.split("full_name", " ")[0], f.lpad("digits", 12, "*"), f.date_format("joined", "EEE, MMM d ''yy"), f.soundex("full_name"),
          f.translate("full_name", "éúñ", "eun")).show()
df.dropna(thresh=6).select("full_name", f.levenshtein("full_name", f.lit("Grace Hoper")).alias("d")).show(2, vertical=True)
print(df.dtypes)
