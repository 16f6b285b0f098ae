"""The sample tables, stand-ins for a job's own data, and what is refused by name."""

import polars as pl
import pytest

from simulator.errors import NotSimulated


def output(run):
    assert [step.error for step in run.steps if step.error] == []
    return "".join(step.stdout for step in run.steps)


def test_the_samples_cover_their_dates_and_join(spark):
    orders, customers = spark.table("main.sales.orders"), spark.table("main.sales.customers")
    bookings = spark.table("samples.wanderbricks.bookings")
    assert spark._session.recorder.step.jobs == []
    assert orders.join(customers, "customer_id").count() == orders.count() == 1200
    assert orders.selectExpr("string(min(order_date))", "string(max(order_date))").first() == (
        "2026-10-01",
        "2026-10-31",
    )
    assert bookings.select("check_in").distinct().count() == 365


@pytest.mark.parametrize("mode", ["classic", "serverless"])
@pytest.mark.parametrize("name", ["people", "prod.crm.People"])
@pytest.mark.parametrize("file", ["p.csv", "p.tsv", "p.jsonl", "p.parquet"])
def test_a_file_stands_in_for_a_table(simulate, tmp_path, mode, name, file):
    people = pl.DataFrame({"age": [36, 41], "name": ["Zoë", "Bo"]})
    people.write_csv(tmp_path / "p.csv", include_bom=True, line_terminator="\r\n")
    people.write_csv(tmp_path / "p.tsv", separator="\t")
    people.write_ndjson(tmp_path / "p.jsonl")
    people.write_parquet(tmp_path / "p.parquet")
    run = simulate(f"print(spark.table({name!r}).collect())", mode, tables={name: str(tmp_path / file)})
    assert output(run) == "[Row(age=36, name='Zoë'), Row(age=41, name='Bo')]\n"
    assert len(run.steps[0].jobs) == 1


def test_a_missing_table_names_the_option_that_supplies_it(simulate):
    assert "--table prod.crm.people=FILE" in simulate("spark.table('prod.crm.people')").steps[0].error.hint


def test_a_mount_stands_in_for_a_path(simulate, tmp_path):
    (tmp_path / "a.txt").write_text("one\ntwo\n")
    script = "print(spark.read.text('dbfs:/mnt/raw/*.txt').count(), spark.read.text('/mnt/raw').count())"
    assert output(simulate(script, mounts={"/mnt/raw": str(tmp_path)})) == "2 2\n"


def test_row_filters_and_masks_apply_from_then_on(simulate):
    script = """
        lab.restrict("main.sales.customers", rows="customer_id <= 2", mask={"name": "left(name, 1)"})
        print([row.name for row in spark.table("main.sales.customers").collect()])
    """
    assert output(simulate(script)) == "['C', 'C']\n"


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("spark.read.csv('x', samplingRatio=0.1)", "samplingratio"),
        ("spark.read.format('avro').load('x')", "avro"),
        ("spark.read.jdbc('url', 't')", "JDBC"),
        ("spark.range(1).write.option('compression', 'lzo').parquet('x')", "lzo"),
        ("spark.tvf", "SparkSession.tvf"),
    ],
)
def test_refused_by_name(spark, call, named):
    with pytest.raises(NotSimulated, match=named):
        eval(call)


def test_a_parquet_file_from_another_writer(spark, tmp_path):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    columns = {
        "m": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int32())),
        "u": pa.array([200], pa.uint8()),
        "c": pa.array(["x"]).dictionary_encode(),
        "t": pa.array([1000], pa.timestamp("ms", "Asia/Taipei")),
    }
    pq.write_table(pa.table(columns), tmp_path / "a[1].parquet")
    frame = spark.read.parquet(str(tmp_path))
    assert frame.schema.simpleString() == "struct<m:map<string,int>,u:smallint,c:string,t:timestamp>"
    assert frame.selectExpr("m", "u", "c", "bigint(t)").collect() == [({"k": 1}, 200, "x", 1)]


def test_the_builder_configures_the_running_session_or_a_new_one(simulate):
    script = """
        from pyspark.sql import SparkSession
        same = SparkSession.builder.master("local[8]").config("spark.sql.shuffle.partitions", 3).getOrCreate()
        print(same is spark, spark.conf.get("spark.sql.shuffle.partitions"))
        spark.stop()
        print(SparkSession.getActiveSession(), SparkSession.builder.getOrCreate().range(2).count())
    """
    run = simulate(script)
    assert output(run) == "True 3\nNone 2\n"
    assert "--cores" in run.steps[1].notices[0].message


@pytest.mark.parametrize("mode", ["classic", "serverless"])
def test_metadata_names_each_rows_file_in_any_encoding(simulate, tmp_path, mode):
    (tmp_path / "é.csv").write_text("café\nthé\n", encoding="latin-1")
    script = f"""
        rows = spark.read.csv({str(tmp_path)!r}, header=True, encoding="ISO-8859-1")
        print(rows.filter("_metadata.file_size = 9").select("*", "_metadata.file_name").collect())
    """
    assert output(simulate(script, mode)) == "[Row(café='thé', file_name='é.csv')]\n"


def test_json_from_an_rdd(spark):
    texts = spark.sparkContext.parallelize(['{"id": 1}', "oops", '[{"id": 2}, {"id": 3}]'])
    assert spark.read.json(texts).collect() == [(None, 1), ("oops", None), (None, 2), (None, 3)]
    assert spark.read.json(texts, "id int", mode="DROPMALFORMED").count() == 3


def test_any_column_name_survives_parquet(spark):
    spark.sql("SELECT 1 `^a.*$`, 2 `*`, 3 piece").write.parquet("/odd")
    assert spark.read.parquet("/odd").collect() == [(1, 2, 3)]


def test_joined_json_files_may_each_start_with_a_byte_order_mark(spark, tmp_path):
    (tmp_path / "joined.json").write_text('\ufeff{"a": 1}\n\ufeff{"a": 2}\n', encoding="utf-8")
    assert spark.read.json(str(tmp_path / "joined.json")).collect() == [(1,), (2,)]
