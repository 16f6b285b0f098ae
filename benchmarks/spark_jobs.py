"""The workloads in plain PySpark, for cachelab, Spark and Sail alike: spark_jobs.py NAME SIZE DATA_FOLDER

Each gives one number, which depends on all the work. `polars_jobs.py` must give the same.
"""

import sys
import tempfile

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

name, size, data = sys.argv[1], int(sys.argv[2]), sys.argv[3]
spark = SparkSession.builder.getOrCreate()
SALES = "id LONG, customer STRING, note STRING, amount DOUBLE"


def orders(rows=size, partitions=4):
    number = F.col("id")
    return spark.range(0, rows, 1, partitions).select(
        (number % 24).alias("customer_id"),
        F.when(number % 3 == 0, "TW").when(number % 3 == 1, "JP").otherwise("US").alias("region"),
        (number * 10).alias("price"),
    )


def with_fee(frame):
    return frame.select("customer_id", "region", (F.col("price") * 1.05).alias("amount"))


def events():
    return spark.range(0, size, 1, 4).selectExpr("id", "id % 1000 AS user", "id * 7919 % 1000003 AS score")


def by_region(frame):
    return sum(total for _, total in frame.groupBy("region").agg(F.sum("amount")).collect())


def by_customer(sales):
    totals = sales.groupBy("customer").agg(F.sum("amount"), F.sum(F.length("note"))).collect()
    return sum(amount + letters for _, amount, letters in totals)


def blog():
    """Count, then group: plain, cached and checkpointed."""
    spark.conf.set("spark.sql.adaptive.enabled", "false")
    answer = 0
    for keep in (lambda frame: frame, lambda frame: frame.cache(), lambda frame: frame.localCheckpoint()):
        kept = keep(with_fee(orders().repartition(6, "customer_id")))
        answer += kept.count() + by_region(kept)
        kept.unpersist()
    return answer


def join():
    """On a string key, with a side that is too large to broadcast."""
    keys = size // 5
    left = spark.range(0, size, 1, 4).selectExpr(f"concat('user-', id * 7919 % {keys}) AS key", "id")
    right = spark.range(0, keys, 1, 4).selectExpr("concat('user-', id) AS key", "id % 10 AS tier")
    totals = left.join(right, "key").groupBy("tier").agg(F.sum("id")).collect()
    return sum(tier * total for tier, total in totals)


def window():
    recent = Window.partitionBy("user").orderBy("score", "id")
    ranked = events().select(
        F.row_number().over(recent).alias("n"), F.lag("score").over(recent).alias("last")
    )
    return ranked.agg(F.sum(F.col("n") * F.col("last"))).first()[0]


def sort():
    """And write as Parquet."""
    folder = f"{tempfile.mkdtemp()}/sorted"
    events().orderBy("score", "id").write.parquet(folder)
    return spark.read.parquet(folder).agg(F.sum("score")).first()[0]


def top():
    return sum(row.id for row in events().orderBy(F.desc("score"), "id").limit(10).collect())


def distinct():
    return events().select("score").distinct().count()


def arithmetic():
    rounded, logarithm = "round(amount * 1.07, 1)", "floor(ln(amount + 1))"
    exact = "CAST(customer_id AS DECIMAL(12, 2)) * 1.25"
    sums = [f"sum({term})" for term in (rounded, logarithm, "amount % 7.5", exact)]
    return sum(map(float, with_fee(orders()).selectExpr(*sums).first()))


def udf():
    digits = F.udf(lambda number: len(str(number)), "long")
    return events().agg(F.sum(digits("score"))).first()[0]


def sql():
    events().createOrReplaceTempView("events")
    totals = spark.sql("""
        WITH users AS (SELECT id AS uid, id % 7 AS team FROM range(1000))
        SELECT team, sum(score) AS total, count(*) AS n
        FROM events JOIN users ON events.user = users.uid
        WHERE score > 1000 GROUP BY team HAVING count(*) > 1 ORDER BY total DESC
    """)
    return sum(team * total + n for team, total, n in totals.collect())


def parquet():
    return by_customer(spark.read.parquet(f"{data}/parquet"))


def csv():
    return by_customer(spark.read.csv(f"{data}/csv", SALES, header=True))


def quoted():
    return by_customer(spark.read.csv(f"{data}/quoted", SALES, header=True))


def json():
    return by_customer(spark.read.json(f"{data}/json", SALES))


def stream():
    """A batch for each of ten files."""
    totals, files = [], spark.readStream.schema(SALES).option("maxFilesPerTrigger", 1)
    sink = files.parquet(f"{data}/parquet").writeStream.option("checkpointLocation", tempfile.mkdtemp())
    sink = sink.foreachBatch(lambda batch, _: totals.append(by_customer(batch)))
    sink.trigger(availableNow=True).start().awaitTermination()
    return sum(totals)


def loop():
    """SIZE rounds over 10,000 rows, with a checkpoint after every tenth."""
    frame, answer = with_fee(orders(10_000)), 0
    for turn in range(1, size + 1):
        frame = frame.withColumn("amount", F.col("amount") * 0.99 + turn)
        frame = frame if turn % 10 else frame.localCheckpoint()
        answer += frame.agg(F.sum("amount")).first()[0]
    return answer


def partitions():
    """A million rows in SIZE partitions, shuffled into as many."""
    return by_region(with_fee(orders(1_000_000, size).repartition(size, "price")))


def columns():
    """SIZE columns of 100,000 rows."""
    wide = spark.range(100_000).select([(F.col("id") % (n + 2)).alias(f"c{n}") for n in range(size)])
    return sum(wide.agg(*map(F.sum, wide.columns)).first())


def churn():
    """Four caches that do not fit, read in turn."""
    from pyspark import StorageLevel

    frames = [with_fee(orders(size + n, 50)).persist(StorageLevel.MEMORY_ONLY) for n in range(4)]
    return sum(by_region(frame) for frame in frames * 3)


print(f"answer={float(globals()[name]()):.9e}")
