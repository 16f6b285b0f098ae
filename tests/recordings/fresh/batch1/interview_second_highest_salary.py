"""Interview classics on an employee table."""
from pyspark.sql import Window
from pyspark.sql.functions import avg, col, count, dense_rank, desc, round

data = [(1, "Ann", "Eng", 120000, None), (2, "Bob", "Eng", 95000, 1), (3, "Cy", "Eng", 130000, 1),
        (4, "Di", "Ops", 70000, 1), (5, "Ed", "Ops", 70000, 4), (6, "Flo", "Ops", 82000, 4),
        (7, "Gus", "HR", 60000, 1), (8, "Hal", "Eng", 95000, 3)]
emp = spark.createDataFrame(data, ["id", "name", "dept", "salary", "manager_id"])
emp.printSchema()

# second highest salary in each department
w = Window.partitionBy("dept").orderBy(desc("salary"))
second = emp.withColumn("rk", dense_rank().over(w)).filter("rk = 2").drop("rk")
second.show()
second.explain()

# who earns more than their manager
e, m = emp.alias("e"), emp.alias("m")
e.join(m, col("e.manager_id") == col("m.id")).where(col("e.salary") > col("m.salary")) \
    .select(col("e.name").alias("employee"), col("m.name").alias("manager")).show()

# above the department's average
emp.withColumn("dept_avg", round(avg("salary").over(Window.partitionBy("dept")), 1)).where("salary > dept_avg").show()

# duplicate salaries
emp.groupBy("salary").agg(count("*").alias("n")).filter(col("n") > 1).show()
print(emp.select("salary").distinct().orderBy(desc("salary")).limit(3).collect()[-1].salary)
