"""Exercises from a course, on marks."""
from pyspark.sql.functions import *
from pyspark.sql.window import Window

marks = spark.createDataFrame([("Asha", "Maths", 91), ("Asha", "Physics", 78), ("Ben", "Maths", 64), ("Ben", "Physics", 78),
                               ("Cleo", "Maths", 91), ("Cleo", "Art", 55), ("Dev", "Art", 83)], schema=["name", "subject", "mark"])
# 1. One row for each student
marks.groupBy("name").pivot("subject").max("mark").orderBy("name").show()
# 2. Toppers, ties included
toppers = marks.withColumn("r", rank().over(Window.partitionBy("subject").orderBy(desc("mark")))).filter(col("r") == 1)
toppers.select("subject", "name").orderBy("subject", "name").show()
# 3. Percentage and grade
result = marks.groupBy("name").agg((sum("mark") / count("mark")).alias("pct"))
result.withColumn("grade", expr("CASE WHEN pct >= 80 THEN 'Distinction' WHEN pct >= 70 THEN 'First' ELSE 'Pass' END")).orderBy("name").show()
# 4. Who takes both Maths and Physics
marks.groupBy("name").agg(collect_set("subject").alias("s")).filter(array_contains("s", "Maths") & array_contains("s", "Physics")).select("name").sort("name").show()
# 5. Subjects that a student does not take
missing = marks.select("name").distinct().crossJoin(marks.select("subject").distinct()).subtract(marks.select("name", "subject"))
print(missing.count())
