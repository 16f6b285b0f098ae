"""Error rates from an application's log lines."""
from pyspark.sql import functions as F

levels = ["INFO", "INFO", "WARN", "INFO", "ERROR", "INFO", "DEBUG"]
lines = [(f"2026-04-0{1 + i // 40} {i % 24:02d}:{i * 7 % 60:02d}:00,{i:03d} {levels[i % 7]} [svc-{i % 3}] took={i * 13 % 900}ms user={i % 9}",) for i in range(100)]
raw = spark.createDataFrame(lines + [("  at java.lang.Thread.run",)], ["line"])
PATTERN = r"^(\S+ \S+) (\w+) \[([\w-]+)\] took=(\d+)ms"
logs = raw.where(F.col("line").rlike(PATTERN)).select(
    F.to_timestamp(F.regexp_extract("line", PATTERN, 1), "yyyy-MM-dd HH:mm:ss,SSS").alias("ts"),
    F.regexp_extract("line", PATTERN, 2).alias("level"),
    F.regexp_extract("line", PATTERN, 3).alias("service"),
    F.regexp_extract("line", PATTERN, 4).cast("int").alias("ms")).cache()
logs.show(3, truncate=False)
print(raw.count() - logs.count(), "lines skipped")
(logs.groupBy(F.to_date("ts").alias("day"), "service")
     .agg(F.round(F.avg((F.col("level") == "ERROR").cast("double")), 3).alias("error_rate"), F.percentile_approx("ms", 0.9).alias("p90"))
     .orderBy("day", "service").show())
logs.where(F.col("level").isin("WARN", "ERROR")).groupBy(F.hour("ts").alias("h")).count().orderBy(F.desc("count"), "h").limit(3).show()
