"""Two versions of a feed in one folder."""
import tempfile

from pyspark.sql import functions as F
from pyspark.sql.types import StructType

root = tempfile.mkdtemp()
v1 = spark.createDataFrame([(1, ("Ada", "L")), (2, ("Bo", "K"))], "id int, name struct<first:string,last:string>")
v2 = spark.createDataFrame([(3, ("Cy", "M"), {"lang": "en"})], "id int, name struct<first:string,last:string>, prefs map<string,string>")
v1.coalesce(1).write.parquet(f"{root}/v=1")
v2.coalesce(1).write.parquet(f"{root}/v=2")
print(spark.read.parquet(root).columns)
merged = spark.read.option("mergeSchema", "true").parquet(root)
merged.printSchema()

def flatten(schema, prefix=""):
    for field in schema:
        if isinstance(field.dataType, StructType):
            yield from flatten(field.dataType, f"{prefix}{field.name}.")
        else:
            yield F.col(prefix + field.name).alias((prefix + field.name).replace(".", "_"))

merged.select(*flatten(merged.schema)).orderBy("id").show()
merged.where("v = 2").select("name.first", F.col("prefs").getItem("lang")).explain()
print(StructType.fromJson(merged.schema.jsonValue()) == merged.schema)
print(merged.orderBy("id").collect()[2].asDict(recursive=True))
spark.read.schema("id string").parquet(f"{root}/v=1").show()
print(merged.orderBy("id").toJSON().first())
