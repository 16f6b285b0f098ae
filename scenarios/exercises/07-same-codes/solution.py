"""Make random values hold still.

A cinema gives each member a random voucher code. One table goes to the
mailing house and another to the tills. Members are complaining that the tills
refuse every code.

The lines marked `# keep` are the tills' own test. Leave them as they are.
"""

# /// cachelab
# table = { members = "data/members.csv" }
# ///
import uuid

from pyspark.sql import functions as F


@F.udf("string")
def new_code():
    return uuid.uuid4().hex


vouchers = spark.table("members").withColumn("code", new_code())

vouchers.select("member", "town", "code").write.saveAsTable("mailing")
spark.table("mailing").select("member", "code").write.saveAsTable("tills")

accepted = spark.table("mailing").join(spark.table("tills"), ["member", "code"])  # keep
accepted = accepted.groupBy("town").agg(F.count_distinct("code").alias("codes"))  # keep
accepted.write.saveAsTable("main.reports.accepted")  # keep
