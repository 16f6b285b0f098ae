"""File and table streams with each sink, resumed from their checkpoints, and what a stream may not do."""

import os
import tempfile
from pathlib import Path

from pyspark.sql import functions as F

root = Path(tempfile.mkdtemp())
(root / "in").mkdir()


def arrive(number):
    (root / f"in/{number}.csv").write_text(f"{number},a\n{number * 10},b\n")
    os.utime(root / f"in/{number}.csv", (1_800_000_000 + number,) * 2)


def run(writer, checkpoint):
    query = writer.option("checkpointLocation", f"{root}/{checkpoint}").trigger(availableNow=True).start()
    query.awaitTermination()
    print([(p["batchId"], p["numInputRows"]) for p in query.recentProgress if p["numInputRows"]], query.isActive)


arrive(1), arrive(2), arrive(3)
stream = spark.readStream.schema("n int, k string").option("maxFilesPerTrigger", 2).csv(f"{root}/in").filter("n > 1")
print(stream.isStreaming)
to_files = stream.writeStream.format("json").option("path", f"{root}/out")
run(to_files, "files")
arrive(4)
run(to_files, "files")
(root / "out/stray.json").write_text('{"n": 1000}')
print(spark.read.json(f"{root}/out").agg(F.sum("n")).first()[0])
run(stream.writeStream.format("memory").queryName("seen"), "memory")
spark.table("seen").orderBy("n").show()
stream.writeStream.trigger(availableNow=True).toTable("landed", checkpointLocation=f"{root}/table").awaitTermination()
print(spark.table("landed").count())


def flaky(batch, number):
    print(number, batch.count())
    if number == 1 and not (root / "fixed").exists():
        raise ValueError("not yet")


run(stream.writeStream.foreachBatch(flaky), "flaky")
(root / "fixed").touch()
run(stream.writeStream.foreachBatch(flaky), "flaky")

spark.readStream.json(f"{root}/in")
stream.count()
stream.cache()
stream.write
spark.range(1).writeStream
stream.groupBy("k").count().writeStream.format("memory").queryName("z").start()
stream.writeStream.outputMode("complete").format("memory").queryName("z").start()
stream.writeStream.format("json").start(f"{root}/other")
stream.writeStream.format("memory").start()
stream.sort("n").writeStream.format("noop").start()
