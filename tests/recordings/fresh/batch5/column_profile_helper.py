"""A helper that profiles every column of any DataFrame."""
from pyspark.sql import Row
from pyspark.sql import functions as F

def profile(df):
    total, rows = df.count(), []
    for name, kind in df.dtypes:
        c = F.col(name)
        stats = df.agg(F.count(c), F.countDistinct(c), F.min(c).cast("string"), F.max(c).cast("string")).head()
        common = df.groupBy(name).count().orderBy(F.desc("count"), c).first()
        rows.append(Row(column=name, type=kind, nulls=total - stats[0], distinct=stats[1], low=stats[2], high=stats[3], common=str(common[0])))
    return spark.createDataFrame(rows)

customers = spark.read.option("header", "true").option("inferSchema", "true").csv("data/customers.csv")
report = profile(customers.cache())
report.show()
constant = [r.column for r in report.filter("`distinct` <= 3").collect()]
print(constant, customers.drop(*constant).columns)
customers.unpersist()
