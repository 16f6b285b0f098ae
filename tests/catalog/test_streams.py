import pytest

from simulator.errors import NotSimulated, StreamingQueryException

SOURCE, TARGET = "main.scratch.source", "main.scratch.target"


@pytest.fixture
def add(spark):
    def add(number):
        spark.range(number, number + 1, 1, 1).write.mode("append").saveAsTable(SOURCE)

    add(1)
    add(2)
    return add


def start(spark, trigger=None, **options):
    writer = spark.readStream.options(**options).table(SOURCE).writeStream
    return writer.trigger(**trigger or {"availableNow": True}).toTable(
        TARGET, checkpointLocation="/Volumes/c"
    )


def landed(spark):
    return sorted(row.id for row in spark.table(TARGET).collect())


@pytest.mark.parametrize(
    ("trigger", "options", "batches"),
    [
        (None, {}, [2]),
        (None, {"maxFilesPerTrigger": 1}, [1, 1]),
        (None, {"maxBytesPerTrigger": "1b"}, [1, 1]),
        (None, {"maxFilesPerTrigger": 100, "maxBytesPerTrigger": "10g"}, [2]),
        ({"once": True}, {"maxFilesPerTrigger": 1}, [2]),
        (None, {"startingVersion": 1}, [1]),
    ],
)
def test_batch_limits(spark, add, trigger, options, batches):
    assert [progress.numInputRows for progress in start(spark, trigger, **options).recentProgress] == batches


@pytest.mark.parametrize(
    ("statement", "condition", "option"),
    [
        (
            f"UPDATE {SOURCE} SET id = 9 WHERE id = 1",
            "DELTA_SOURCE_TABLE_IGNORE_CHANGES",
            "skipChangeCommits",
        ),
        (f"DELETE FROM {SOURCE} WHERE id = 1", "DELTA_SOURCE_IGNORE_DELETE", "ignoreDeletes"),
    ],
)
def test_a_delta_source_must_only_grow(spark, add, statement, condition, option):
    start(spark)
    spark.sql(statement)
    add(3)
    with pytest.raises(StreamingQueryException, match=f"STREAM_FAILED.*{condition}"):
        start(spark).awaitTermination()
    start(spark, **{option: True}).awaitTermination()
    assert landed(spark) == [1, 2, 3]


def test_an_endless_stream_goes_on_as_the_clock_moves(spark, add):
    query = start(spark, {"processingTime": "1 hour"}, maxFilesPerTrigger=1)
    assert (query.awaitTermination(60), landed(spark)) == (False, [1])
    query.awaitTermination(86_400)
    add(3)
    assert landed(spark) == [1, 2]
    query.awaitTermination()
    assert (query.isActive, landed(spark)) == (True, [1, 2, 3])
    query.stop()
    add(4)
    assert (query.awaitTermination(86_400), spark.streams.active, landed(spark)) == (True, [], [1, 2, 3])


def test_a_stream_joins_a_static_table(spark, add):
    joined = spark.readStream.table(SOURCE).join(spark.range(2, 5), "id")
    joined.writeStream.format("memory").queryName("joined").start().processAllAvailable()
    assert spark.table("joined").collect() == [(2,)]


def test_a_query_that_keeps_state_is_refused(spark, add):
    with pytest.raises(NotSimulated, match="streaming Deduplicate"):
        spark.readStream.table(SOURCE).distinct().writeStream.format("noop").start()
