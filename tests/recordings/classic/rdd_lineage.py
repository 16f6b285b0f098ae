"""Persisting and checkpointing RDDs, and what each does to the lineage."""

import re
import tempfile
from operator import add

from pyspark import AccumulatorParam, StorageLevel

sc = spark.sparkContext
calls = sc.accumulator(0)


def traced(n):
    calls.add(1)
    return n % 4, n


def lineage(rdd):
    text = re.sub(r"\[\d+\] at .*:\d+", "", rdd.toDebugString().decode())
    return re.sub(r"\d+\.\d+ \w*B", "size", text)


totals = sc.parallelize(range(20), 3).map(traced).reduceByKey(add, 2)
print(lineage(totals))
print(lineage(totals.join(sc.parallelize([(1, "a")]))))
totals.persist(StorageLevel.MEMORY_AND_DISK).setName("totals")
print(totals.getStorageLevel(), totals.is_cached, totals.name())
print(totals.collect(), calls.value)
print(lineage(totals))
totals.persist(StorageLevel.DISK_ONLY)
totals.unpersist()
print(totals.count(), calls.value, totals.getStorageLevel())

pairs = sc.parallelize(range(20), 3).map(traced)
pairs.checkpoint()
sc.setCheckpointDir(tempfile.mkdtemp())
pairs.checkpoint()
print(pairs.isCheckpointed(), pairs.getCheckpointFile())
print(pairs.count(), calls.value)
print(pairs.isCheckpointed(), pairs.count(), calls.value)
print(lineage(pairs))

local = sc.parallelize(range(20), 3).map(traced)
local.localCheckpoint()
print(local.collect()[:2], local.isLocallyCheckpointed(), calls.value)
print(local.collect()[:2], calls.value)
print(lineage(local))


class Sets(AccumulatorParam):
    def zero(self, value):
        return set()

    def addInPlace(self, one, other):
        return one | other


keys = sc.accumulator(set(), Sets())
pairs.foreach(lambda pair: keys.add({pair[0]}))
print(sorted(keys.value), repr(calls).split(",")[1])
pairs.map(lambda pair: calls.value).collect()

spread = spark.range(0, 1000, 1, 10).cache()
print(spread.count())
print(
    spread.coalesce(3)
    .rdd.map(lambda row: row.id // 100)
    .glom()
    .map(lambda ids: list(dict.fromkeys(ids)))
    .collect()
)
print(
    spark.range(0, 900, 1, 3)
    .repartition(20)
    .coalesce(4)
    .rdd.glom()
    .map(lambda rows: (len(rows), rows[0].id))
    .collect()
)
mixed = spark.range(12).selectExpr(
    "cast(id as int) i", "repeat('é', id) s", "array(id, null) a", "cast(id as decimal(22,2)) d"
)
print(mixed.repartition(3).rdd.map(lambda row: row.i).glom().collect())
