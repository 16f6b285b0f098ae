"""Mistakes surface when a plan is analysed, not when it is built."""
from pyspark.sql import Column

spark.sql("CREATE TABLE owls (owl STRING, wingspan INT)")
spark.sql("INSERT INTO owls VALUES ('barn', 90), ('snowy', 145)")  # expect: jobs
owls = spark.table("owls")
typo = owls.select("wingspam")  # expect: no jobs
typo.collect()  # expect: error UNRESOLVED_COLUMN.WITH_SUGGESTION
typo.columns  # expect: error UNRESOLVED_COLUMN.WITH_SUGGESTION
typo.schema  # expect: error UNRESOLVED_COLUMN.WITH_SUGGESTION
typo.explain()  # expect: error UNRESOLVED_COLUMN.WITH_SUGGESTION
typo.cache()  # expect: error UNRESOLVED_COLUMN.WITH_SUGGESTION
typo.createOrReplaceTempView("typo")  # expect: error UNRESOLVED_COLUMN.WITH_SUGGESTION

no_table = spark.table("hawks")
no_files = spark.read.parquet("/Volumes/main/scratch/files/hawks")
no_sense = owls.filter("wingspan >")
no_table.count()  # expect: error TABLE_OR_VIEW_NOT_FOUND
no_files.count()  # expect: error PATH_NOT_FOUND
no_sense.count()  # expect: error PARSE_SYNTAX_ERROR

spark.sql("SELECT wingspam FROM owls")  # expect: error UNRESOLVED_COLUMN.WITH_SUGGESTION
total = spark.sql("SELECT sum(wingspan) FROM owls")  # expect: no jobs
assert total.first()[0] == 235  # expect: jobs

assert isinstance(owls.talons, Column) and isinstance(owls["talons"], Column)
owls.select(owls["talons"]).collect()  # expect: error CANNOT_RESOLVE_DATAFRAME_COLUMN
