"""Parse a fixed-width extract with a header and a trailer."""
import os
import tempfile

from pyspark.sql.functions import col, concat, expr, lit, ltrim, rpad, rtrim, substring, to_date, when

path = os.path.join(tempfile.mkdtemp(), "CUST.DAT")
with open(path, "w") as f:
    f.write("H20260301\nD00001ADA       0012550+19851210\nD00002BO        0000099-19991301\nD00003CHEN LI   1000000+20010228\nT00003\n")
LAYOUT = {"id": (2, 5), "name": (7, 10), "cents": (17, 7), "sign": (24, 1), "born": (25, 8)}

raw = spark.read.text(path)
expected = int(raw.filter(col("value").startswith("T")).first().value[1:])
detail = raw.filter(col("value").like("D%")).select([substring("value", *at).alias(name) for name, at in LAYOUT.items()])
assert detail.count() == expected
typed = detail.select(col("id").cast("int"), rtrim("name").alias("name"),
                      (concat("sign", "cents").cast("decimal(9,0)") / 100).cast("decimal(9,2)").alias("balance"),
                      expr("try_to_date(born, 'yyyyMMdd')").alias("born"))
typed.show()
typed.where(col("born").isNull()).explain()
detail.select(to_date("born", "yyyyMMdd")).show()
out = os.path.join(os.path.dirname(path), "out")
typed.select(concat(rpad(ltrim("name"), 8, "."), when(col("balance") < 0, lit("DR")).otherwise(lit("CR")))).write.text(out)
print(spark.read.text(out, wholetext=True).collect())
