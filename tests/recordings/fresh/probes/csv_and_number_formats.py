"""from_csv, to_csv, to_char and to_number."""
from pyspark.sql import functions as F

t = spark.createDataFrame([('1,"a,b",2026-01-02',), ("x,,",), ("2",), ("",), (None,), ("3,c,2026-01-03,more",)], "s string")
rows = t.select(F.from_csv("s", "a int, b string, d date"))
rows.show(truncate=False)
rows.toDF("r").select(F.to_csv("r"), F.to_csv("r", {"sep": ";", "nullValue": "NA"}).alias("semi")).show()
t.select(F.from_csv("s", "a int, b string", {"sep": "x"}).alias("r")).explain()
n = spark.sql("SELECT CAST(v AS DECIMAL(9,2)) v FROM VALUES (0), (0.5), (-12.34), (1234.5), (1234567), (NULL) t(v)")
for pattern in ["9,999.99", "$9,999.99", "0000.00", "S9999.99", "9999.99MI", "9999.99PR", "9999", "9999D9", "099G999.000", "9999.99S", "MI9999.99"]:
    print(pattern, [r[0] for r in n.select(F.to_char("v", F.lit(pattern))).collect()])
n.select(F.to_char("v", F.lit("9999.99")), F.to_varchar(F.lit(12), F.lit("999")), F.to_char(F.lit("2026-01-02").cast("date"), F.lit("yyyy/MM"))).show(1)
s = spark.createDataFrame([(v,) for v in ["$1,234.50", "$12", "12", "$1234.5", " $0.5 ", "-$3.00", "$1.234", "<5>", "5-", "", "1,234", "0012"]], "s string")
for pattern in ["$9,999.99", "S$9,999.99", "9999", "0000", "9PR", "9MI", "9,999"]:
    print(pattern, [str(r[0]) for r in s.select(F.try_to_number("s", F.lit(pattern))).collect()])
s.select(F.to_number("s", F.lit("$9,999.99"))).printSchema()
s.select(F.to_number("s", F.lit("$9,999.99"))).show()
s.select(F.to_number("s", F.lit("abc"))).show()
