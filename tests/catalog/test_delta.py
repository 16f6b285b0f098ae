import pytest

from simulator.api import functions as F
from simulator.api.session import SparkSession
from simulator.errors import PySparkException

TABLE = "main.scratch.stock"


def rows(frame):
    return sorted(map(tuple, frame.collect()), key=str)


@pytest.fixture
def save(spark):
    def save(select, mode="append", **options):
        spark.sql(f"SELECT {select}").write.saveAsTable(TABLE, mode=mode, **options)

    save("* FROM VALUES ('bolt', 4), ('nut', 2) t(item, units)")
    return save


def test_every_write_is_a_version_and_an_old_frame_reads_the_newest(spark, save):
    stock = spark.table(TABLE)
    save("1 units, 'pin' item")
    stock.filter("units > 1").write.mode("overwrite").saveAsTable(TABLE)
    assert [spark.read.option("versionAsOf", v).table(TABLE).count() for v in range(3)] == [2, 3, 2]
    save("'cog' item")
    assert rows(stock) == [("bolt", 4), ("cog", None), ("nut", 2)]
    with pytest.raises(PySparkException, match="DELTA_VERSION_NOT_FOUND"):
        spark.read.option("versionAsOf", 4).table(TABLE)


@pytest.mark.parametrize(
    ("select", "options", "condition"),
    [
        ("'pin' item, 1 units, 'A' shelf", {}, "DELTA_METADATA_MISMATCH"),
        ("'pin' item, 'A' shelf", {"mode": "overwrite"}, "DELTA_METADATA_MISMATCH"),
        ("1 `sum(units)`", {"mergeSchema": True}, "DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES"),
        ("'pin' item, 1L units", {"mergeSchema": True}, "DELTA_FAILED_TO_MERGE_FIELDS"),
        ("'pin' item, 1 units", {"partitionBy": "item"}, "DELTA_METADATA_MISMATCH"),
        (
            "'pin' item, 1 units",
            {"mode": "overwrite", "replaceWhere": "units > 3"},
            "DELTA_REPLACE_WHERE_MISMATCH",
        ),
        ("'pin' item, int(1 / 0) units", {"mode": "overwrite"}, "DIVIDE_BY_ZERO"),
    ],
)
def test_a_rejected_write_changes_nothing(spark, save, select, options, condition):
    with pytest.raises(PySparkException, match=condition):
        save(select, **options)
    assert rows(spark.table(TABLE)) == [("bolt", 4), ("nut", 2)]


def test_the_schema_changes_when_asked(spark, save):
    save("'pin' item, 'A' shelf", mergeSchema=True)
    assert rows(spark.table(TABLE)) == [("bolt", 4, None), ("nut", 2, None), ("pin", None, "A")]
    save("1.5D weight", "overwrite", overwriteSchema=True)
    assert rows(spark.table(TABLE)) == [(1.5,)]


def test_replace_where_keeps_the_other_rows(spark, save):
    save("'cog' item, 9 units", "overwrite", replaceWhere="units > 3")
    spark.sql("SELECT 'pin' item, 1 units").writeTo(TABLE).overwrite(F.col("item") == "pin")
    assert rows(spark.table(TABLE)) == [("cog", 9), ("nut", 2), ("pin", 1)]


def test_a_partition_column_keeps_its_place_and_prunes(spark):
    path = "/Volumes/main/scratch/files/days"
    spark.sql("SELECT id % 2 day, id FROM range(4)").write.format("delta").partitionBy("day").save(path)
    spark.sql("SELECT 1L day, 9L id").writeTo(f"delta.`{path}`").overwritePartitions()
    assert rows(spark.read.format("delta").load(path)) == [(0, 0), (0, 2), (1, 9)]
    assert rows(spark.sql(f"SELECT id FROM delta.`{path}` WHERE day = 1")) == [(9,)]


def test_a_cache_follows_its_own_clusters_writes_only(spark, save):
    cached = spark.table(TABLE).cache()
    assert cached.count() == 2
    other = SparkSession(spark._session.app.session_on_new_compute())
    other.sql("SELECT 'pin' item, 1 units").write.insertInto(TABLE)
    assert (cached.count(), spark.table(TABLE).count(), other.table(TABLE).count()) == (2, 2, 3)
    save("'cog' item, 1 units")
    assert cached.count() == 4


def test_a_renamed_column_keeps_its_values_and_a_new_one_starts_empty(spark, save):
    spark.sql(f"ALTER TABLE {TABLE} RENAME COLUMN units TO held")
    spark.sql(f"ALTER TABLE {TABLE} ADD COLUMN units INT")
    save("'pin' item, 1 held, 7 units")
    assert rows(spark.table(TABLE)) == [("bolt", 4, None), ("nut", 2, None), ("pin", 1, 7)]


def test_column_mapping_allows_any_name(spark):
    spark.sql(f"CREATE TABLE {TABLE} TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS SELECT 1 `a b`")
    assert spark.table(TABLE).first()["a b"] == 1
