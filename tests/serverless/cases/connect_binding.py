"""View names and a UDF's variables are bound at every action."""
from pyspark.sql import functions as F

spark.range(3).createOrReplaceTempView("tickets")
by_name = spark.table("tickets")
assert by_name.columns == ["id"] and by_name.count() == 3
by_name.filter("id > 0").createOrReplaceTempView("sold")

spark.range(8).withColumn("price", F.lit(5)).createOrReplaceTempView("tickets")
assert by_name.columns == ["id"]
assert spark.table("tickets").columns == ["id", "price"]
assert by_name.count() == 8
assert spark.table("sold").count() == 2
spark.table("sold").filter("id > 1").createOrReplaceTempView("sold")
assert spark.table("sold").collect() == [(2,)]
spark.catalog.dropTempView("tickets")
by_name.count()  # expect: error TABLE_OR_VIEW_NOT_FOUND

fee = 1
with_fee = F.udf(lambda price: price + fee, "long")
spark.udf.register("plus_fee", lambda price: price + fee, "long")
charged = spark.range(10, 11).select(with_fee("id"))
assert charged.first()[0] == 11
fee = 4
assert charged.first()[0] == 14
assert spark.sql("SELECT plus_fee(id) FROM range(10, 11)").first()[0] == 11
