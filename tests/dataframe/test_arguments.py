"""An argument is used, refused or reported, and never dropped in silence."""

import importlib
import sys

import pytest

from simulator.api.delta_tables import DeltaTable
from simulator.errors import AnalysisException, NotSimulated


@pytest.fixture
def pairs(spark):
    spark.sql("CREATE TABLE pairs USING delta AS SELECT 1 AS a, 2 AS b")
    return lambda: [tuple(row) for row in spark.table("pairs").collect()]


def test_replace_where_matches_columns_by_name(spark, pairs):
    spark.sql("INSERT INTO pairs BY NAME REPLACE WHERE a > 0 SELECT 9 AS b, 1 AS a")
    assert pairs() == [(1, 9)]
    with pytest.raises(NotSimulated, match="list of columns"):
        spark.sql("INSERT INTO pairs (b, a) REPLACE WHERE a > 0 SELECT 9, 1")


def test_none_is_no_value_for_a_delta_update(spark, pairs):
    with pytest.raises(TypeError, match="NoneType"):
        DeltaTable.forName(spark, "pairs").update(set={"b": None})
    assert pairs() == [(1, 2)]


def test_a_keyword_that_parquet_ignores_is_reported(simulate):
    run = simulate("""
        spark.range(1).write.parquet("ids")
        print(spark.read.parquet("ids", schema="other INT").columns)
    """)
    assert run.steps[-1].stdout == "['id']\n"
    assert any("`schema`" in notice.message for step in run.steps for notice in step.notices)


@pytest.mark.parametrize(("prefetch", "jobs"), [(False, 1), (True, 2)])
def test_an_rdd_iterator_can_fetch_ahead(spark, prefetch, jobs):
    assert next(spark.sparkContext.range(6, numSlices=3).toLocalIterator(prefetch)) == 0
    assert sum(len(step.jobs) for step in spark._session.recorder.run.steps) == jobs


@pytest.mark.parametrize(
    "action", ["countByKey()", "lookup(1)", "reduceByKeyLocally(max)", "treeReduce(max)"]
)
def test_the_answer_of_an_rdd_action_is_in_the_trace(simulate, action):
    run = simulate(f"answer = sc.parallelize([(1, 2), (1, 3)]).{action}")
    assert [result.what for step in run.steps for result in step.results] == [action.partition("(")[0]]


def test_the_stream_manager_sees_streams_that_start_later(spark, pairs):
    manager = spark.streams
    query = spark.readStream.table("pairs").writeStream.format("noop").start()
    assert [each.id for each in manager.active] == [query.id]


def test_listagg_of_bytes_is_refused(spark):
    with pytest.raises(NotSimulated, match="listagg of binary"):
        spark.sql("SELECT listagg(X'FF')")


def test_an_object_with_no_spark_type_is_refused_however_much_it_refers_to(spark):
    with pytest.raises(TypeError, match="CANNOT_INFER_TYPE_FOR_FIELD"):
        spark.createDataFrame([(pytest,)])


def test_schemas_are_not_listed_in_a_catalog_that_is_not_there(spark):
    with pytest.raises(AnalysisException, match="SCHEMA_NOT_FOUND"):
        spark.sql("SHOW SCHEMAS IN nowhere")


def test_compiled_sqlglot_is_named_as_the_reason_that_sql_fails(monkeypatch):
    monkeypatch.setattr("sqlglot.tokens.SQLGLOTC_INSTALLED", True)
    monkeypatch.delitem(sys.modules, "simulator.sql.tokens", raising=False)
    with pytest.raises(NotSimulated, match="compiled build"):
        importlib.import_module("simulator.sql.tokens")
