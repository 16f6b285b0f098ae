"""Facts whose customer is not known yet get a placeholder row."""
from pyspark.sql import functions as F

facts = spark.read.schema("order_id int, customer_id int, order_date date, status string, quantity int, amount double").csv("data/orders.csv", header=True)
dim = spark.read.schema("customer_id int, name string, region string, tier string").csv("data/customers.csv", header=True).where("customer_id % 6 != 0")

orphans = facts.select("customer_id").dropna().distinct().join(dim, "customer_id", "left_anti")
orphans.explain()
placeholders = orphans.select("customer_id", F.lit("(unknown)").alias("name"), *[F.lit(None).cast("string").alias(c) for c in ("region", "tier")])
full = dim.withColumn("inferred", F.lit(False)).union(placeholders.withColumn("inferred", F.lit(True)))
full.where("inferred").orderBy("customer_id").show()

enriched = facts.join(full, facts.customer_id == full.customer_id, "left").select(facts["*"], full["name"], full["inferred"])
assert enriched.count() == facts.count()
enriched.groupBy("inferred").agg(F.count("*").alias("orders"), F.round(F.sum("amount"), 2).alias("amount")).orderBy("inferred").show()
