"""cache() refuses some column names and types until they are renamed or cast."""
from pyspark.sql import functions as F

teas = spark.createDataFrame([("green", 3), ("green", 2), ("black", 5)], "tea STRING, cups INT")
teas.select("tea", "tea").cache()  # expect: error
teas.withColumnRenamed("cups", "cups sold").cache()  # expect: error
teas.select(F.col("cups").alias("a=b")).cache()  # expect: error
teas.groupBy("tea").agg(F.sum("cups")).cache()  # expect: error
teas.select(F.col("cups") + 1).cache()  # expect: error
teas.withColumn("steep", F.expr("INTERVAL 3 MINUTES")).cache()  # expect: error
teas.withColumn("notes", F.array()).cache()  # expect: error
teas.withColumn("extra", F.struct(F.lit(None).alias("milk"))).cache()  # expect: error
teas.select().cache()  # expect: error
teas.select(F.lit(None).alias("nothing")).cache()  # expect: error

named = teas.groupBy("tea").agg(F.sum("cups").alias("cups_sold")).cache()
assert dict(named.collect()) == {"green": 5, "black": 5}  # expect: reads snapshot
counted = teas.groupBy("tea").count().cache()
assert dict(counted.collect()) == {"green": 2, "black": 1}  # expect: reads snapshot
typed = teas.select(F.array(F.lit(None).cast("string")).alias("notes")).cache()
assert [r.notes for r in typed.collect()] == [[None], [None], [None]]  # expect: reads snapshot
beside = teas.select("cups", F.lit(None).alias("nothing")).cache()
assert dict(beside.collect()) == {2: None, 3: None, 5: None}  # expect: reads snapshot
