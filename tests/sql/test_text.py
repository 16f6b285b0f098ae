"""Names, schemas and scripts as text, and the syntax that is refused by name."""

import subprocess
import sys

import pytest

from simulator.errors import NotSimulated, ParseException
from simulator.sql.ddl import parse_data_type, parse_schema
from simulator.sql.names import parse_multipart
from simulator.sql.parser import parse_expression
from simulator.sql.splitting import split_statements


@pytest.mark.parametrize(
    ("text", "simple"),
    [
        ("Long", "bigint"),
        ("numeric(5)", "decimal(5,0)"),
        ("interval hour to second", "interval hour to second"),
        ("map<string, array<int>>", "map<string,array<int>>"),
        ("date date, `a b`: struct<x: int not null>", "struct<date:date,a b:struct<x:int>>"),
        ("id int, -- the key\r\n`城市` string comment 'a, b'", "struct<id:int,城市:string>"),
    ],
)
def test_types(text, simple):
    assert parse_data_type(text).simpleString() == simple


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("a int,", "PARSE_SYNTAX_ERROR"),
        ("a int b int", "PARSE_SYNTAX_ERROR"),
        ("", "PARSE_SYNTAX_ERROR"),
        ("a text", "UNSUPPORTED_DATATYPE"),
        ("a array", "INCOMPLETE_TYPE_DEFINITION.ARRAY"),
    ],
)
def test_bad_schemas(text, condition):
    with pytest.raises(ParseException, match=condition):
        parse_schema(text)


def test_a_name_keeps_what_is_in_backticks():
    assert parse_multipart("main . `a.b``c`") == ("main", "a.b`c")


def test_a_schema_does_not_load_sqlglot():
    check = "import sys, simulator.sql.ddl, simulator.sql.parser; print('sqlglot' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "False"


def test_a_script_splits_only_at_its_own_semicolons():
    script = "SELECT ';', `a;` -- it's;\n;\n/* ; */ SELECT 'a\\';';; -- the end"
    assert split_statements(script) == ["SELECT ';', `a;` -- it's;", "/* ; */ SELECT 'a\\';'"]


@pytest.mark.parametrize(
    "text", ["a >", "a b c", "f(a,)", "a BETWEEN 1 2", "a ->> 'b'", "[1]", "a IN ()", ""]
)
def test_bad_expressions(text):
    with pytest.raises(ParseException, match="PARSE_SYNTAX_ERROR"):
        parse_expression(text)


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("WITH RECURSIVE t AS (SELECT 1) SELECT * FROM t", "RECURSIVE"),
        ("FROM range(1) |> SELECT id", "pipe syntax"),
        ("SELECT raw:owner FROM t", "column:path"),
        ("SELECT * FROM range(1) a, LATERAL (SELECT a.id)", "LATERAL"),
        ("SELECT * FROM read_files('/data')", "read_files"),
        ("SELECT 'a' COLLATE UTF8_LCASE", "COLLATE"),
        ("SELECT DATE 'today'", "today"),
        ("CREATE TABLE t (a INT DEFAULT 1)", "DEFAULT"),
        ("CREATE TABLE t (a INT) CLUSTERED BY (a) INTO 2 BUCKETS", "CLUSTERED BY"),
        ("CREATE FUNCTION f() RETURN 1", "FUNCTION"),
        ("ALTER TABLE t ADD CONSTRAINT c CHECK (a > 0)", "ADD CONSTRAINT"),
        ("GRANT SELECT ON t TO analysts", "GRANT"),
        ("SET spark.sql.mapKeyDedupPolicy = LAST_WIN", "mapKeyDedupPolicy"),
        ("SET spark.sql.legacy.sizeOfNull = true", "sizeOfNull"),
        ("SELECT '${env:HOME}'", "env:HOME"),
    ],
)
def test_what_is_not_simulated_is_named(spark, statement, named):
    with pytest.raises(NotSimulated, match=named):
        spark.sql(statement)


@pytest.mark.parametrize(
    ("key", "value"),
    [("shop.name", "Fig"), ("spark.sql.broadcastTimeout", "900"), ("spark.sql.cbo.enabled", "false")],
)
def test_a_setting_that_changes_nothing_is_kept(spark, key, value):
    spark.conf.set(key, value)
    assert spark.conf.get(key) == value


def test_an_argument_may_open_with_a_bracket_and_a_constant(spark):
    row = spark.sql(
        "SELECT sum((1 - id) * 2), concat('a', ('b')), round((100.0 * max(id)) / 3, 1) FROM range(3)"
    ).first()
    assert list(map(str, row)) == ["0", "ab", "66.7"]
