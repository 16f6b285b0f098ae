"""replace_where works alone; other flows need a pipeline, and REFRESH needs SQL."""
from pyspark import pipelines as dp
from pyspark.sql import functions as F

spark.sql("CREATE TABLE main.sales.tills (week INT, takings INT)")
spark.sql("INSERT INTO main.sales.tills VALUES (1, 10), (2, 20), (3, 30), (3, 5)")

def weekly():
    return spark.read.table("main.sales.tills").groupBy("week").agg(F.sum("takings").alias("takings"))

define = lambda: dp.table(name="main.reports.weekly", replace_where=F.col("week") >= 2)(weekly)
define()  # expect: jobs
assert dict(spark.table("main.reports.weekly").where("week >= 2").collect()) == {2: 20, 3: 35}
older = spark.table("main.reports.weekly").where("week < 2").collect()
spark.sql("UPDATE main.sales.tills SET takings = takings + 100")
spark.sql("DELETE FROM main.sales.tills WHERE week = 2")
define()
assert spark.table("main.reports.weekly").where("week >= 2").collect() == [(3, 235)]
assert spark.table("main.reports.weekly").where("week < 2").collect() == older

spark.sql("REFRESH STREAMING TABLE main.reports.weekly")  # expect: error
spark.sql("ALTER STREAMING TABLE main.reports.weekly ADD SCHEDULE EVERY 1 DAY")  # expect: error
dp.materialized_view(name="main.reports.hidden", private=True)(weekly)  # expect: error
dp.temporary_view(name="passing")(weekly)  # expect: error
dp.create_streaming_table("main.reports.empty")  # expect: error
dp.append_flow(target="main.reports.weekly")(lambda: spark.readStream.table("main.sales.tills"))  # expect: error
dp.materialized_view(name="main.reports.checked")(dp.expect("positive", "takings > 0")(weekly))  # expect: error
dp.create_auto_cdc_flow(target="main.reports.weekly", source="main.sales.tills", keys=["week"], sequence_by="takings")  # expect: error
