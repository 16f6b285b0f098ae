"""Blocks, polars' CSV parser and msgspec must read what the careful way reads, however odd the file."""

import json
import random

import pytest

from simulator.errors import NotSimulated, Py4JJavaError, PySparkException

CSV_VALUES = {
    "INT": ["1", "-7", "+3", "007", ""],
    "DOUBLE": ["1.5", "-0", "1e3", ".5", "2", ""],
    "STRING": ["a", "b c", "é台", "NA", "", " x ", "x^"],
    "BOOLEAN": ["true", "False", ""],
    "DATE": ["2024-02-29", "1999-12-31", ""],
    "TIMESTAMP": ["2024-02-29 10:00:00", "2024-01-01T00:00:01.5Z"],
    "DECIMAL(5,2)": ["1.255", "12", ""],
}
ODD_CSV = [
    " 1", "1 ", " ", "1.0", "inf", "NaN", "1d", "3000000000", "#", "\ufeff", "\0", "\udcff", "\\", "\t", '""',
    '"', '"a', 'a"', 'a"b"c', '"a"b', '"a"b"c"', '"a" ', ' "a"', '"a""b"', '""""', '"""a"""', '"a\\"b"',
    '"a\\\\"', '"a\nb"', '"a\r\nb"', '"a,b;c"', '","', "'a,b'", "\r", "a,b,c", "2024-02-30",
]  # fmt: skip
CSV_OPTIONS = {
    "header": [True, True], "sep": [";", "\t", " ", "||"], "escape": ['"', '"', ""], "quote": ["'", ""],
    "nullValue": ["NA"], "emptyValue": ["E"], "comment": ["#", "é"], "multiLine": [True],
    "ignoreLeadingWhiteSpace": [True], "ignoreTrailingWhiteSpace": [True], "encoding": ["latin1"],
}  # fmt: skip
JSON_VALUES = {
    "INT": ["1", "-0", "2147483647"],
    "LONG": ["5", "-9223372036854775808"],
    "DOUBLE": ["1.5", "2", "1e-3", "-0.0", "-0", "0.1234567890123456789"],
    "FLOAT": ["0.1", "16777217", "1e39"],
    "STRING": ['"a"', '"é台"', '""', '"1"', '"}{:,"'],
    "BOOLEAN": ["true", "false"],
    "DATE": ['"2024-02-29"'],
    "TIMESTAMP": ['"2024-02-29T10:00:00Z"', "86400"],
    "DECIMAL(5,2)": ["1.255", '"2"', "3"],
    "ARRAY<INT>": ["[]", "[1,null,2]"],
    "MAP<STRING,INT>": ["{}", '{"k":1,"j":null,"k":2}'],
    "STRUCT<x:INT,y:STRING>": ['{"x":1,"y":"a"}', '{"x":2,"y":"b"}', "{}"],
    "ARRAY<STRUCT<x:DATE>>": ['[{"x":"2024-01-01"},null,{}]', "[]"],
}
ODD_JSON = [
    "null", "1.0", "1.50", "01", "+1", "1.", "-", "true", "True", '"x"', '""', "[1.5]", '[ "a" ]',
    '{"x": "1"}', '{"x":1,"x":2}', '{"y":1.50}', "2147483648", "9223372036854775808", "1" * 30, "1e400",
    "NaN", '"NaN"', "'a'", '"a\\"b\\u00e9\\n"', '"\\x"', '"\\u12"', '"a\tb"', '"\udcff"', '"\\ud83d\\ude00"',
    '1,"c0":2', '1,"c0" :null', '1,"\\u0063\\u0030":null', " 1 ", "1\f", "1\0", '1,"new":[{}]', '1} {"c0":2',
    "[\n{}]", "1,", "", '"a" ', '"a""b"', "1e", "-.5", "nul", "1x",
]  # fmt: skip
ODD_LINES = [
    "", " ", "\t", "#note", "null", "{}", "[]", '[{"c0":1},{}]', "{", "}", "7", ",", "{} x", "{}\0", "\u00a0",
]  # fmt: skip


def messy_read(spark, path, kind, seed):
    """Writes a few files that are mostly in order, and gives all that a query on them shows."""
    draw, is_csv = random.Random(seed), kind == "csv"
    values, odd = (CSV_VALUES, ODD_CSV) if is_csv else (JSON_VALUES, ODD_JSON)
    types = draw.choices(list(values)[: draw.choice([6, 20])], k=draw.randint(1, 4))
    choices = CSV_OPTIONS if is_csv else {"primitivesAsString": [True]}
    options = {key: draw.choice(some) for key, some in choices.items() if draw.random() < 0.08 * len(some)}
    options["mode"] = draw.choice(["PERMISSIVE"] * 3 + ["DROPMALFORMED", "FAILFAST"])
    ending, oddity = draw.choice(["\n", "\n", "\r\n", "\r", "~"]), draw.choice([0, 0.002, 0.01, 0.2])
    options |= {"lineSep": ending} if ending == "~" else {}
    odd, quoting, space = draw.sample(odd, 2), draw.choice([0, 0.5]), draw.choice(["", " "])

    def line():
        if draw.random() < oddity / 4:
            return draw.choice(ODD_LINES)
        fields = [draw.choice(odd if draw.random() < oddity else values[name]) for name in types]
        fields = fields[: -1 if draw.random() < oddity else None]
        if is_csv:
            return options.get("sep", ",").join(f'"{f}"' if draw.random() < quoting else f for f in fields)
        return "{" + f",{space}".join(f"{json.dumps(f'c{n}')}:{space}{f}" for n, f in enumerate(fields)) + "}"

    path.mkdir(exist_ok=True)
    for number in range(draw.randint(1, 3)):
        text = ending.join(line() for _ in range(draw.choice([1, 60, 400]))) + draw.choice([ending, ""])
        text = draw.choice(["", "", "", "\ufeff", ending]) + text
        (path / f"{number}.{kind}").write_bytes(text.encode(errors="surrogateescape"))
    spark.conf.set("spark.sql.files.maxPartitionBytes", draw.choice([2_000, 1 << 27]))
    reader = spark.read.options(**options, inferSchema=True)
    if draw.random() < 0.75:
        columns = [f"c{n} {name}" for n, name in enumerate(types)]
        reader.schema(", ".join(columns + draw.choice([[], [], ["more INT"], ["_corrupt_record STRING"]])))
    try:
        rows = reader.format(kind).load(str(path))
        rows = rows.select(draw.choice([rows.columns, rows.columns, rows.columns[::-2], []]))
        rows = rows.selectExpr("*", "spark_partition_id() AS task")
        counts = rows.groupBy(rows.columns[-1]).count().collect()  # An aggregate reads in batches.
        return rows.schema.simpleString(), repr(rows.take(3)), repr(counts), *map(repr, rows.collect())
    except (PySparkException, Py4JJavaError, NotSimulated) as error:
        return (str(error),)


@pytest.mark.parametrize("kind", ["csv", "json"])
@pytest.mark.parametrize("seed", range(30))
def test_the_quick_ways_read_what_the_careful_way_reads(spark, tmp_path, monkeypatch, kind, seed):
    def read(worth_trying, block_bytes):
        monkeypatch.setattr("simulator.catalog.formats.csv_syntax.WORTH_POLARS", worth_trying)
        monkeypatch.setattr("simulator.catalog.formats.json_blocks.WORTH_POLARS", worth_trying)
        monkeypatch.setattr("simulator.functions.json_strict.WORTH_MSGSPEC", worth_trying)
        monkeypatch.setattr("simulator.catalog.formats.lines.BLOCK_BYTES", block_bytes)
        monkeypatch.setattr("simulator.catalog.formats.lines.HEAD_BYTES", block_bytes // 20)
        return messy_read(spark, tmp_path, kind, seed)

    assert read(1, 1_000) == read(10**9, 10**9)
