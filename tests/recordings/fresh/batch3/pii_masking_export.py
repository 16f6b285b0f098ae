"""Mask personal data before it goes to a partner."""
import tempfile

from pyspark.sql import functions as F

people = spark.read.csv("data/customers.csv", header=True, inferSchema=True)
people = people.withColumn("email", F.concat(F.lower("name"), F.lit("@"), F.col("region"), F.lit(".example"))) \
               .withColumn("card", F.concat(F.lit("4000-1234-5678-"), F.lpad((F.col("customer_id") * 37).cast("string"), 4, "0")))
regions = {"north": "N", "south": "S", "east": "E"}
mapping = F.create_map(*[F.lit(x) for pair in regions.items() for x in pair])

masked = people.select(
    F.sha2(F.concat(F.lit("pepper"), F.col("customer_id").cast("string")), 256).substr(1, 10).alias("pid"),
    F.mask(F.col("name")).alias("name"),
    F.regexp_replace("email", r"(?<=.)[^@](?=[^@]*@)", "*").alias("email"),
    F.overlay("card", F.lit("XXXX-XXXX"), 6).alias("card"),
    F.coalesce(mapping[F.col("region")], F.lit("?")).alias("region"),
    F.base64(F.encode("tier", "UTF-8")).alias("tier"))
masked.show(6, truncate=False)
masked.select("region").where("region = 'N'").explain()
out = tempfile.mkdtemp() + "/partner"
masked.repartition(2).write.option("header", True).option("compression", "gzip").option("sep", "|").csv(out)
back = spark.read.csv(out, sep="|", header=True)
print(back.count(), back.exceptAll(masked).isEmpty())
