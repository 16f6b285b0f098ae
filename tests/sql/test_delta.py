"""UPDATE, DELETE and MERGE on Delta tables, in SQL and through DeltaTable."""

import pytest

from simulator.api.delta_tables import DeltaTable
from simulator.errors import PySparkException

BEFORE = [("bolt", 40), ("nut", 25), ("screw", None)]
MERGE = """MERGE INTO stock t USING (VALUES ('bolt', 5), ('nut', 0), ('pin', 7)) s(item, units)
    ON t.item = s.item"""


@pytest.fixture
def sql(serverless):
    serverless.sql("CREATE TABLE stock (item STRING, units INT)")
    serverless.sql("INSERT INTO stock VALUES ('bolt', 40), ('nut', 25), ('screw', NULL)")
    return lambda text: sorted(map(tuple, serverless.sql(text).collect()), key=str)


@pytest.mark.parametrize(
    ("statement", "counts", "after"),
    [
        ("UPDATE stock s SET s.units = units + 1.0 WHERE units > 30", (1,), [("bolt", 41), *BEFORE[1:]]),
        ("UPDATE stock SET item = units, units = 1 WHERE item = 'nut'", (1,), [("25", 1), *BEFORE[::2]]),
        ("DELETE FROM stock WHERE units < 30", (1,), BEFORE[::2]),
        ("DELETE FROM stock WHERE item IN (SELECT 'bolt' UNION SELECT 'pin')", (1,), BEFORE[1:]),
        ("DELETE FROM stock", (3,), []),
        (
            f"{MERGE} WHEN MATCHED AND s.units = 0 THEN DELETE"
            " WHEN MATCHED THEN UPDATE SET units = t.units + s.units"
            " WHEN NOT MATCHED THEN INSERT (item) VALUES (item)",
            (3, 1, 1, 1),
            [("bolt", 45), ("pin", None), ("screw", None)],
        ),
        (
            f"{MERGE} WHEN MATCHED AND s.units > 0 THEN UPDATE SET * WHEN NOT MATCHED BY SOURCE THEN DELETE",
            (2, 1, 1, 0),
            [("bolt", 5), ("nut", 25)],
        ),
        (f"{MERGE} WHEN NOT MATCHED THEN INSERT *", (1, 0, 0, 1), [*BEFORE[:2], ("pin", 7), BEFORE[2]]),
        (
            "MERGE INTO stock a USING stock b ON a.units > b.units"
            " WHEN MATCHED THEN UPDATE SET units = b.units",
            (1, 1, 0, 0),
            [("bolt", 25), *BEFORE[1:]],
        ),
    ],
)
def test_a_change_is_one_new_version(sql, statement, counts, after):
    assert sql(statement) == [counts]
    assert sql("SELECT * FROM stock") == after
    assert sql("SELECT * FROM stock VERSION AS OF 1") == BEFORE
    assert [row[0] for row in sql("DESCRIBE HISTORY stock")] == [0, 1, 2]


@pytest.mark.parametrize(
    ("statement", "condition"),
    [
        (
            "MERGE INTO stock USING range(2) ON units = 40 WHEN MATCHED THEN UPDATE SET units = id",
            "MULTIPLE_SOURCE",
        ),
        (f"{MERGE} WHEN MATCHED THEN DELETE WHEN MATCHED THEN UPDATE SET *", "NON_LAST_MATCHED_CLAUSE"),
        (f"{MERGE} WHEN NOT MATCHED THEN INSERT (item) VALUES (t.item)", "UNRESOLVED_COLUMN"),
        ("UPDATE stock SET colour = 1", "UNRESOLVED_COLUMN"),
        ("UPDATE stock SET units = item", "CAST_INVALID_INPUT"),
        ("INSERT INTO stock REPLACE WHERE units > 30 VALUES ('pin', 1)", "DELTA_REPLACE_WHERE_MISMATCH"),
    ],
)
def test_a_failed_change_leaves_the_table_alone(sql, statement, condition):
    with pytest.raises(PySparkException, match=condition):
        sql(statement)
    assert sql("SELECT * FROM stock") == BEFORE


def test_columns_change_without_a_rewrite_and_restore_brings_them_back(sql):
    sql("ALTER TABLE stock RENAME COLUMN units TO boxes")
    sql("ALTER TABLE stock ADD COLUMN units INT")
    sql("ALTER TABLE stock DROP COLUMN item")
    sql("ALTER TABLE stock ALTER COLUMN boxes COMMENT 'of ten'")
    assert sql("DESCRIBE stock") == [("boxes", "int", "of ten"), ("units", "int", None)]
    assert sql("SELECT boxes, units FROM stock") == [(25, None), (40, None), (None, None)]
    sql("RESTORE TABLE stock TO VERSION AS OF 1")
    assert sql("SELECT * FROM stock") == BEFORE


def test_optimize_keeps_the_rows_in_one_file(sql, serverless):
    sql("INSERT INTO stock VALUES ('washer', 1)")
    sql("OPTIMIZE stock")
    assert len(serverless.table("stock").inputFiles()) == 1
    assert sql("SELECT * FROM stock") == [*BEFORE, ("washer", 1)]


def test_delta_table_runs_the_same_commands(sql, serverless):
    stock = DeltaTable.forName(serverless, "stock")
    arrivals = serverless.createDataFrame([("nut", 5), ("pin", 7)], "item STRING, units INT")
    merge = stock.alias("t").merge(arrivals.alias("s"), "t.item = s.item")
    merge.whenMatchedUpdate(set={"units": "t.units + s.units"}).whenNotMatchedInsertAll().execute()
    stock.update("units IS NULL", {"units": "0"})
    stock.delete("item = 'bolt'")
    assert sorted(stock.toDF().collect()) == [("nut", 30), ("pin", 7), ("screw", 0)]
    stock.optimize().executeZOrderBy("item")
    assert [row.operation for row in stock.history(4).collect()] == ["OPTIMIZE", "DELETE", "UPDATE", "MERGE"]
    with pytest.raises(PySparkException, match="RETENTION_PERIOD_TOO_SHORT"):
        stock.vacuum(1)


def test_vacuum_ends_time_travel_only_after_the_retention(sql, serverless):
    sql("DELETE FROM stock WHERE item <> 'nut'")
    sql("VACUUM stock")
    assert sql("SELECT * FROM stock VERSION AS OF 1") == BEFORE
    serverless._session.app.clock.wait(8 * 24 * 3_600_000)
    sql("VACUUM stock")
    assert sql("SELECT * FROM stock") == [("nut", 25)]
    with pytest.raises(Exception, match="FILE_NOT_EXIST"):
        sql("SELECT * FROM stock VERSION AS OF 1")


@pytest.mark.parametrize(
    ("definition", "rows"),
    [
        ("TEMP VIEW stock AS SELECT item FROM stock WHERE units > 30", [("bolt",)]),
        ("TEMP TABLE stock (n INT)", []),
    ],
)
def test_a_temporary_object_hides_a_table_without_harming_it(sql, definition, rows):
    sql(f"CREATE OR REPLACE {definition}")
    assert sql("SELECT * FROM stock") == rows
    sql("DROP TABLE stock")
    assert sql("SELECT * FROM stock") == BEFORE


def test_an_update_moves_a_row_to_its_new_partition(sql):
    sql("CREATE TABLE shelves PARTITIONED BY (shelf) AS SELECT id, id % 2 AS shelf FROM range(3)")
    sql("UPDATE shelves SET shelf = 5 WHERE id = 1")
    assert sql("SHOW PARTITIONS shelves") == [("shelf=0",), ("shelf=5",)]
    assert sql("SELECT * FROM shelves") == [(0, 0), (1, 5), (2, 0)]
