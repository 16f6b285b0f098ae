"""Long columns take other paths than short ones. The expected figures are Apache Spark's."""

import json

import polars as pl
import pytest

from simulator.api import functions as F
from simulator.functions.hashing import murmur3, xxhash64
from simulator.functions.json_schema import canonical_type, infer_json, merged_type
from simulator.functions.json_values import JsonOptions, parse_json
from simulator.functions.xorshift import XORShiftRandom, uniform
from simulator.plan.rows import PARTITION
from simulator.plan.types import LONG, STRING
from simulator.sql.ddl import parse_data_type


def test_random_numbers_and_hashes_of_many_rows(spark):
    accents = F.repeat(F.lit("é"), (F.col("id") % 40).cast("int"))
    columns = [F.rand(3), F.randn(3), F.col("id").cast("string"), F.xxhash64(accents)]
    hashes = spark.range(0, 20_000, 1, 3).select([F.hash(column) for column in columns]).toDF(*"abcd")
    assert hashes.groupBy().sum().first() == (-222872599478, -92685912209, -6593661710, 681472829500)


def test_a_seed_samples_the_same_rows_as_in_spark(spark):
    def ids(frame):
        return [row.id for row in frame.collect()]

    rows = spark.range(0, 30, 1, 3)
    assert ids(rows.sample(0.3, 7)) == [0, 6, 8, 12, 17, 22, 23, 28, 29]
    assert ids(rows.randomSplit([1.0, 2.0], 5)[0]) == [0, 1, 5, 6, 8, 9, 10, 16, 18, 20, 26, 28]
    assert ids(rows.sample(True, 2.5, -3))[:12] == [0, 0, 0, 0, 0, 1, 1, 1, 2, 3, 3, 3]
    many = spark.range(0, 20_000, 1, 3).sample(True, 0.5, 11)
    assert many.agg(F.count("*"), F.sum("id")).first() == (9977, 99136373)


@pytest.mark.parametrize(
    ("make", "belongs_to_the_column"),
    [(F.rand, True), (F.uuid, True), (lambda: F.expr("rand()"), False), (lambda: F.expr("uuid()"), False)],
)
def test_when_a_missing_seed_is_picked(spark, make, belongs_to_the_column):
    column = make().alias("x")
    frame = spark.range(2).select(column)
    assert frame.collect() == frame.select("x").collect()
    assert (frame.collect() == spark.range(2).select(column).collect()) == belongs_to_the_column


def test_interleaved_partitions_each_keep_their_own_stream():
    partitions = [row * 7 % 3 for row in range(3000)]
    generators = [XORShiftRandom(42 + partition) for partition in range(3)]
    drawn = uniform(pl.DataFrame({PARTITION: pl.Series(partitions, dtype=pl.UInt32)}), 42)
    assert drawn.to_list() == [generators[partition].next_double() for partition in partitions]


@pytest.mark.parametrize("algorithm", [murmur3, xxhash64])
@pytest.mark.parametrize("distinct", [5, 600])
def test_a_long_column_hashes_as_its_rows_do(algorithm, distinct):
    texts = pl.Series(
        [f"{'é台' * (row % 5 * 3)}{row % distinct}" if row % 11 else None for row in range(600)]
    )
    for columns, types in [([texts], [STRING]), ([pl.Series(range(600)), texts], [LONG, STRING])]:
        in_pieces = [algorithm([c.slice(start, 40) for c in columns], types) for start in range(0, 600, 40)]
        assert algorithm(columns, types).to_list() == pl.concat(in_pieces).to_list()


@pytest.mark.parametrize(
    "values",
    [
        [1, None, 2],
        [1, 2.5],
        [1, True],
        [1.5, True],
        [1, "x"],
        ["x", 1e10, True],
        ["", 1],
        ["2024-01-05", "x"],
        [[1], [], None],
        [[1], 2],
        [[1, "x"], [2.5]],
        [{"b": 1}, {"c": 2}, {}],
        [{"b": 1}, "x"],
        [3_000_000_000, 1],
    ],
    ids=str,
)
def test_many_json_rows_read_as_a_few_do(values):
    few, options = pl.Series([json.dumps({"a": value}) for value in values] + [None]), JsonOptions()
    many = pl.concat([few] * 300)
    for field in (
        "INT",
        "DOUBLE",
        "STRING",
        "BOOLEAN",
        "DATE",
        "ARRAY<INT>",
        "ARRAY<STRING>",
        "STRUCT<b: INT>",
    ):
        schema = parse_data_type(f"ARRAY<STRUCT<a: {field}, z: INT>>")
        for short, long in zip(
            parse_json(few, schema, options), parse_json(many, schema, options), strict=True
        ):
            assert long.head(len(few)).to_list() == short.to_list(), field
    short, long = (canonical_type(merged_type(infer_json(texts, options)[0])) for texts in (few, many))
    assert long == short


def test_a_field_that_only_one_of_many_json_rows_has_is_found():
    texts = pl.Series(['{"a": 1}'] * 4001 + ['{"a": 1.5, "b": "x"}'] + ['{"a": 2}'] * 1000)
    schema = canonical_type(merged_type(infer_json(texts, JsonOptions())[0]))
    assert schema.simpleString() == "struct<a:double,b:string>"
    assert parse_json(texts, schema, JsonOptions())[0][4001] == {"a": 1.5, "b": "x"}


def test_a_string_field_of_a_json_file_keeps_its_source_text():
    texts = pl.Series(['{"a": {"k": 2}, "b": [1.50, "x"]}'])
    values, _ = parse_json(texts, parse_data_type("a STRING, b ARRAY<STRING>"), JsonOptions(), from_file=True)
    assert values[0] == {"a": '{"k": 2}', "b": ["1.50", "x"]}
