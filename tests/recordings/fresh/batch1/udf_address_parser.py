"""Python UDFs that return structs, arrays and maps."""
import re

from pyspark.sql import functions as F
from pyspark.sql import types as T

ADDRESS = T.StructType().add("number", T.IntegerType()).add("street", T.StringType()).add("zip", T.StringType())
zones = spark.sparkContext.broadcast({"10001": "NY", "94105": "SF"})

@F.udf(returnType=ADDRESS)
def parse(text):
    m = re.match(r"(\d+) (.+), (\d{5})", text or "")
    return (int(m[1]), m[2], m[3]) if m else None

zone = F.udf(lambda z: zones.value.get(z, "other"))
letters = F.udf(lambda s: {ch: s.count(ch) for ch in "aeo"} if s else {}, T.MapType(T.StringType(), T.IntegerType()))

df = spark.createDataFrame([(1, "12 Main Street, 10001"), (2, "500 Howard Road, 94105"), (3, "PO Box"), (4, None)], "id int, raw string")
parsed = df.withColumn("a", parse("raw")).select("id", "a.*").withColumn("zone", zone("zip"))
parsed.show()
parsed.filter(F.col("zone") != "other").explain()
parsed.groupBy("zone").count().orderBy("zone").show()
df.select("id", F.explode(letters("raw"))).where("value > 0").orderBy("id", "key").show()
spark.udf.register("shout", lambda s: s.upper() + "!", "string")
df.createOrReplaceTempView("addresses")
spark.sql("SELECT id, shout(raw) FROM addresses").show()
spark.sql("SELECT id, shout(nvl(raw, '?')) AS loud FROM addresses ORDER BY id").show()
