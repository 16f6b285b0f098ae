"""A debugging session: each fix uncovers the next slip."""
from pyspark.sql import Window
from pyspark.sql import functions as F
from pyspark.sql.types import IntegerType

ev = spark.read.json("data/events.json")
ev.select(F.explode("device")).show()
ev.select(F.upper(F.explode("tags"))).show()
ev.where(F.col("tags") == "promo").count()
ev.select("device.model").show()
ev.withColumn("n", F.rank().over(Window.partitionBy("user"))).show()
ev.groupBy("user").agg(F.max(F.count("*"))).show()
ev.groupBy("user").agg(F.count("*"), F.col("kind")).show()
ev.filter(F.col("event_id") > 3 & F.col("event_id") < 9).show()
ev.select(F.col("kind").upper()).show()
ev.write.csv("never_written")
ev.withColumn("user", F.col("user").cast(IntegerType())).agg(F.max("user")).show()
ev.withColumn("x", F.when(F.col("kind") == "buy", 1).otherwise("no")).select("x").show(3)
ev.select("user", "user").write.parquet("never_written")
ev.unionByName(ev.drop("tags")).count()
ev.select(F.udf(lambda u: int(u), "int")("user")).show(1)
ev.toDF("a", "b")
ev.createTempView("ev")
ev.createTempView("ev")
spark.sql("SELECT user, count(*) FROM ev WHERE kind = 'buy' GROUP BY user HAVING event_id > 1").show()
spark.sql("SELECT (SELECT user FROM ev) AS u").show()
print(ev.select(F.substring("user", 2, 5).cast("int").alias("n")).agg(F.max("n")).first().n)
