"""Running a decorated function creates its table, and running it again refreshes it."""
from pyspark import pipelines as dp
from pyspark.sql import functions as F

spark.sql("CREATE TABLE main.sales.picks (fruit STRING, kg INT)")
spark.sql("INSERT INTO main.sales.picks VALUES ('fig', 3), ('fig', 4), ('plum', 6)")

def run_cell(full=False, factor=1):
    @dp.materialized_view(name="main.reports.yields", comment="Per fruit", table_properties={"owner_team": "farm"}, cluster_by=["fruit"])
    def yields():
        return spark.read.table("main.sales.picks").groupBy("fruit").agg(F.sum("kg").alias("kg"))

    @dp.table(name="main.reports.pick_log", full_refresh=full)
    def pick_log():
        return spark.readStream.table("main.sales.picks").select((F.col("kg") * factor).alias("weight"))

def weights():
    return sorted(r.weight for r in spark.table("main.reports.pick_log").collect())

run_cell()  # expect: jobs
spark.sql("INSERT INTO main.sales.picks VALUES ('plum', 2)")
assert dict(lab.new_session().table("main.reports.yields").collect()) == {"fig": 7, "plum": 6}
assert weights() == [3, 4, 6]
run_cell()
assert dict(spark.table("main.reports.yields").collect()) == {"fig": 7, "plum": 8}
assert weights() == [2, 3, 4, 6]
run_cell(full=True, factor=1000)
assert weights() == [2000, 3000, 4000, 6000]
