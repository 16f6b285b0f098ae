"""What createDataFrame infers, what it rejects, and how it slices a list."""

from collections import namedtuple
from datetime import date, datetime, timedelta
from decimal import Decimal

import pandas as pd
from pyspark.sql import Row
from pyspark.sql import functions as F


def make(*args, **options):
    frame = spark.createDataFrame(*args, **options)
    print(frame.schema.simpleString(), frame.collect())


make([(1, 1.5, "a", True, b"x", Decimal("1.5"), date(2026, 1, 2), datetime(2026, 1, 2, 3, 4), timedelta(1))])
make([{"b": 1, "a": {"x": 1}}, {"c": [None, 1.0]}])
make([{"b": 1, "a": "x"}], ["first", "second"])
make([Row(b=1, a=Row(x=[(1, "y")]))])
make([Row("name", "age")("Ada", 36)], ["who"])
make([namedtuple("Pair", "left right")(1, None), (2, "z")][:1], "l int, r string")
make([(1,), ("a",)])
make([(1, 2)], ["a"])
make([1, None], "int")
make([Row(b=1, a=2)], "a int, b int")
make([{"b": 1}], "a int, b int")
make([(1, True, 1.5, date(2026, 1, 1))], "a string, b string, c string, d string")
make([([], {}, None)], "a array<int>, m map<string,int>, s struct<x:int>")
make([], "a int")
make([])
make([(None,)])
make([(1,), (1.5,)])
make([1, 2])
make([(1,)], "a double")
make([(1,)], "a double", verifySchema=False)
make([(True,)], "a int")
make([("2026-01-01",)], "a date")
make([(1, 2)], "a int")
make([(1,)], ["a", "b"])
make([(2**40,)], "a int")
make([(None,)], "a int not null")
make([([1, "x"],)], "a array<int>")
make([1], "a int")
make(pd.DataFrame({"i": [1, 2], "f": [0.5, None], "s": ["a", None], "t": pd.to_datetime(["2026-01-02", None])}))
make(pd.DataFrame({"i": [1, 2], "l": [[1], [2, 3]]}), "a double, b array<int>")
make(pd.DataFrame({"i": [1, 2]}), ["renamed"])
for size in (1, 3, 10, 5000):
    sliced = spark.createDataFrame([(n,) for n in range(size)]).groupBy(F.spark_partition_id().alias("p")).count()
    print(sorted(sliced.collect()))
row = Row(name="Ada", tags=[Row(k=1)])
print(row, row.asDict(True), "name" in row, row["name"], row[0], Row("a", "b"))
row.age
