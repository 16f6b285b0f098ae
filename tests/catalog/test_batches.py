"""A scan reads its files in batches, which must not show in its rows, counts or errors."""

import gzip

import polars as pl
import pytest

from simulator.errors import Py4JJavaError


def test_small_parquet_files_may_differ_in_their_columns(spark, tmp_path):
    for n in range(60):
        columns = {"a": [n], "b": [-n]} if n < 40 else {"b": [-n], "a": [n]} if n < 50 else {"a": [n]}
        pl.DataFrame(columns).write_parquet(tmp_path / f"{n:02}.parquet")
    rows = spark.read.parquet(str(tmp_path)).select("a", "b", "_metadata.file_name").collect()
    assert sorted(map(tuple, rows)) == [(n, -n if n < 50 else None, f"{n:02}.parquet") for n in range(60)]


def test_the_damaged_one_of_many_parquet_files_is_named(spark, tmp_path):
    for n in range(6):
        pl.DataFrame({"a": [n]}).write_parquet(tmp_path / f"{n}.parquet")
    damaged = tmp_path / "1.parquet"
    damaged.write_bytes(b"PAR1" + b"\xff" * 20 + damaged.read_bytes()[24:])
    with pytest.raises(Py4JJavaError, match=r"1\.parquet: it is not a sound Parquet file"):
        spark.read.parquet(str(tmp_path)).collect()


@pytest.mark.parametrize(
    "name", ["plain.csv", "packed.csv.gz", "commented.csv", "plain.json", "plain.parquet"]
)
def test_a_stream_counts_each_row_of_a_large_file_once(spark, tmp_path, monkeypatch, name):
    monkeypatch.setattr("simulator.catalog.formats.lines.BLOCK_BYTES", 1_000)
    monkeypatch.setattr("simulator.catalog.formats.lines.HEAD_BYTES", 100)
    monkeypatch.setattr("simulator.catalog.formats.parquet._RUN_BYTES", 1)
    monkeypatch.setattr("simulator.catalog.formats.parquet.SLICE_ROWS", 300)
    table, kind = pl.DataFrame({"a": range(2_000)}), name.split(".")[1]
    if kind == "csv":
        text = b"# A note\n" * 300 * name.startswith("commented") + table.write_csv().encode()
        (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    else:
        (table.write_ndjson if kind == "json" else table.write_parquet)(tmp_path / name)
    options, totals = {"header": True, "comment": "#"} if kind == "csv" else {}, []
    stream = spark.readStream.load(str(tmp_path), kind, "a LONG", **options).writeStream
    stream = stream.foreachBatch(lambda batch, _: totals.append(batch.groupBy().sum("a").first()[0]))
    query = stream.trigger(availableNow=True).start()
    query.awaitTermination()
    assert (totals, query.lastProgress["numInputRows"]) == ([sum(range(2_000))], 2_000)


def test_an_empty_file_has_no_lines(spark, tmp_path):
    (tmp_path / "empty.txt").touch()
    assert spark.sparkContext.textFile(str(tmp_path)).collect() == []


@pytest.mark.parametrize("lines", [1, 1_000])
def test_of_a_repeated_json_key_the_last_counts(spark, tmp_path, lines):
    (tmp_path / "rows.json").write_text('{"a":1,"a":2}\n' * lines)
    assert {row.a for row in spark.read.json(str(tmp_path), "a INT").collect()} == {2}


def test_json_that_is_nested_without_end_is_malformed(spark, tmp_path):
    deep = '{"a":2,"b":' + "[" * 500_000 + "]" * 500_000 + "}\n"
    (tmp_path / "rows.json").write_text('{"a":1}\n' * 200 + deep)
    assert [row.a for row in spark.read.json(str(tmp_path), "a INT").collect()] == [1] * 200 + [None]
