"""Walk an org chart, first with a loop of joins and then with a recursive CTE."""
from pyspark.sql import functions as F

staff = spark.createDataFrame([(1, "CEO", None), (2, "CTO", 1), (3, "CFO", 1), (4, "Dev", 2), (5, "Intern", 4), (6, "Clerk", 3)],
                              "id int, title string, boss int")
staff.createOrReplaceTempView("staff")
level = staff.where(F.isnull("boss")).select("id", F.col("title").alias("path"), F.lit(0).alias("depth"))
tree = level
while not level.isEmpty():
    level = (staff.alias("s").join(level.alias("p"), F.col("s.boss") == F.col("p.id"))
             .select("s.id", F.concat_ws(" > ", "p.path", "s.title").alias("path"), (F.col("depth") + 1).alias("depth"))
             .localCheckpoint())
    tree = tree.union(level)
tree.orderBy("path").show(truncate=False)

spark.sql("""
    SELECT b.title AS boss, count(s.id) AS reports, listagg(s.title, '/') WITHIN GROUP (ORDER BY s.title) AS who
    FROM staff b LEFT JOIN staff s ON s.boss = b.id
    GROUP BY b.title ORDER BY reports DESC, boss
""").show()
spark.sql("SELECT title FROM staff WHERE id NOT IN (SELECT boss FROM staff)").show()
spark.sql("SELECT title FROM staff WHERE id NOT IN (SELECT boss FROM staff WHERE boss IS NOT NULL) ORDER BY 1").show()
