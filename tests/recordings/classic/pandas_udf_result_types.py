import datetime as dt
from decimal import Decimal

import pandas as pd
from pyspark.errors import PythonException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
two = spark.range(0, 2, 1, 1)
RESULTS = [[1, 300], [1.0, None], [1.5, 2.25], [True, False], ["1", "2"], [dt.date(2026, 1, 2), None], [Decimal("1.5"), None]]


def outcome(frame):
    try:
        return [str(row[-1]) for row in frame.collect()]
    except PythonException:
        return "fails"


def as_column(values, declared):
    return outcome(two.select(F.pandas_udf(lambda ids: pd.Series(values), declared)("id")))


def as_frame(values, declared):
    return outcome(two.mapInPandas(lambda batches: (pd.DataFrame({"v": values}) for _ in batches), f"v {declared}"))


def as_group(values, declared):
    return outcome(two.groupBy("id").applyInPandas(lambda group: pd.DataFrame({"v": values}), f"v {declared}"))


def as_total(value, declared):
    def total(ids: pd.Series) -> float:
        return value if ids[0] else None

    return outcome(two.groupBy("id").agg(F.pandas_udf(total, declared)("id")).orderBy("id"))


for values in RESULTS:
    print(values, [as_column(values, declared) for declared in ("long", "double", "string", "decimal(5,1)")])
for values in RESULTS[:5]:
    print(values, [run(values, declared) for run in (as_frame, as_group) for declared in ("long", "string")])
for value in (2**60 + 1, 2.0, 2.5, "7"):
    print(value, [as_total(value, declared) for declared in ("long", "double")])
