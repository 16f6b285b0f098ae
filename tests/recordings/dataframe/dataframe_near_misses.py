"""The right rows, from a plan or a count that is not quite Spark's: see known_differences.toml."""

from pyspark.sql import Window
from pyspark.sql import functions as F

spark.conf.set("spark.sql.shuffle.partitions", 4)
rows = [(1, "Ana", "ops", 120.0, None), (2, "Bo", "ops", 80.5, 1), (3, "Cy", "dev", None, 1)]
rows += [(4, "Di", "dev", 95.0, 3), (5, None, None, 95.0, 3), (6, "Fen", "art", float("nan"), 9)]
staff = spark.createDataFrame(rows, "id int, name string, team string, pay double, boss int")
staff.createOrReplaceTempView("staff")
spark.sql("SELECT sum(id) AS s, s * 2 AS d FROM staff GROUP BY team HAVING d > 10 ORDER BY s").show()
print(staff.select(F.count("*").over(Window.partitionBy())).first())
nested = staff.select(F.struct("name", F.struct("boss").alias("up")).alias("info"))
print(nested.select(nested.info.withField("up.level", F.lit(2)).dropFields("name").alias("info")).first())
