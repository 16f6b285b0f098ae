"""Checks of a transformation, written as a team's unit tests are."""
from decimal import Decimal

from pyspark.errors import AnalysisException, PySparkAssertionError
from pyspark.sql import functions as F
from pyspark.testing import assertDataFrameEqual, assertSchemaEqual

def add_discount(df, rate):
    return df.withColumn("net", F.bround(F.col("gross") * (1 - F.lit(rate)), 2)).withColumn(
        "label", F.format_string("%s: %.1f", "item", F.col("net").cast("double")))

given = spark.createDataFrame([("pen", Decimal("2.50")), ("ink", Decimal("10.05"))], "item string, gross decimal(8,2)")
actual = given.transform(add_discount, rate=Decimal("0.1"))
actual.printSchema()
expected = spark.createDataFrame([("ink", Decimal("9.04")), ("pen", Decimal("2.25"))], ["item", "net"])
print(sorted(actual.select("item", "net").collect()) == sorted(expected.collect()))
assertSchemaEqual(actual.select("item", "gross").schema, given.schema)
assertDataFrameEqual(actual.select("item", "gross"), given)
try:
    assertDataFrameEqual(actual.select("item"), given.select("item").limit(1))
except PySparkAssertionError as e:
    print(e.getCondition())
try:
    add_discount(given.drop("gross"), 0.1)
except AnalysisException as e:
    print(e.getCondition(), e.getSqlState())
actual.show()
