"""Jobs as people bring them: several files, Databricks' modules, tests of their own and spreadsheets."""

import pytest

from simulator.trace import outcome


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed(run):
    assert outcome.own_errors(run) == []
    return "".join(step.stdout for step in run.steps)


def failure(run):
    [error] = outcome.own_errors(run)
    return error


def test_an_error_in_a_module_names_its_file_and_line(simulate, tmp_path):
    (tmp_path / "steps.py").write_text("def clean(df):\n    return df.select('di')\n")
    error = failure(simulate("import steps\n\n\nsteps.clean(spark.range(1))"))
    assert (error.line, error.message.splitlines()[-1]) == (4, "Raised in steps.py, line 2.")


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (
            "import argparse as a\np = a.ArgumentParser()\np.add_argument('day')\np.parse_args()",
            "required: day",
        ),
        ("open('/Volumes/main/default/raw/none.csv')", "plain Python's access to /Volumes/main"),
        ("spark.createDataframe([(1,)])", "Did you mean: 'createDataFrame'?"),
        ("from pyspark.sql import Sparksession", "Did you mean: 'SparkSession'?"),
        ("spark.table('main.sales.order')", "Did you mean `orders`?"),
        ("spark.sql('select try_to_date(string(id), \\'\\') from range(1)').show()", "datetime pattern ''"),
        ("orders = 1\nordrs", "Did you mean: 'orders'?"),
        ("spark.sql('select listagg(array(1))')", "must be STRING"),
        ("spark.range(1).persist('MEMORY_ONLY')", "must be of type StorageLevel"),
        ("spark.range(1).write.format('parqet').save('out')", "Did you mean `parquet`?"),
        ("spark.conf.set('spark.sql.shufle.partitions', 4)", "Did you mean spark.sql.shuffle.partitions?"),
        ("from pyspark.errors import AnalysisException as E\nraise E('no orders')", "no orders"),
        ("from databricks.sdk import WorkspaceClient", "does not simulate `databricks.sdk.WorkspaceClient`"),
    ],
)
def test_the_message_names_the_cause(simulate, source, said):
    error = failure(simulate(source))
    assert said in f"{error.message} {error.hint}"


@pytest.mark.parametrize("mode", ["classic", "serverless"])
def test_a_module_finds_the_platform(simulate, mode):
    source = """
        from databricks.connect import DatabricksSession
        from databricks.sdk.runtime import dbutils as imported
        from py4j.protocol import Py4JError
        from pyspark.dbutils import DBUtils
        from pyspark.sql.utils import is_remote
        assert DatabricksSession.builder.getOrCreate() is spark and DBUtils(spark) is imported is dbutils
        spark.sql("CREATE VOLUME IF NOT EXISTS main.sales.raw")
        print(is_remote(), dbutils.fs.ls("/Volumes/main/sales/raw"), dbutils.secrets.get("lake", "key"))
        print(dbutils.jobs.taskValues.get("load", "rows", debugValue=3))
    """
    assert printed(simulate(source, mode)) == f"{mode == 'serverless'} [] [REDACTED]\n3\n"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("spark.read.parquet('none')", "Path does not exist"),
        ("spark.table('none')", "cannot be found"),
        ("[spark.range(1).write.csv('twice') for _ in 'ab']", "already exists"),
    ],
)
def test_an_error_has_the_words_that_jobs_look_for(simulate, call, words):
    assert words in printed(simulate(f"try: {call}\nexcept Exception as error: print(error)"))


def test_only_csv_may_repeat_a_name(simulate):
    source = "spark.range(1).select('id', 'id').write.{0}('out')\nprint(spark.read.{0}('out').collect())"
    assert printed(simulate(source.format("csv"))) == "[Row(_c0='0', _c1='0')]\n"
    assert failure(simulate(source.format("json"))).condition == "COLUMN_ALREADY_EXISTS"


def test_an_added_file_can_be_imported_by_a_task(simulate, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "rates.py").write_text("def double(n): return 2 * n")
    source = "sc.addPyFile('lib/rates.py')\nimport rates\nprint(sc.range(3).map(rates.double).collect())"
    assert printed(simulate(source)) == "[0, 2, 4]\n"


def test_an_arrow_table_becomes_a_dataframe(spark):
    pyarrow = pytest.importorskip("pyarrow")
    df = spark.createDataFrame(pyarrow.table({"a": [1, None], "b": ["x", "y"]}))
    assert (df.dtypes, df.collect()) == ([("a", "bigint"), ("b", "string")], [(1, "x"), (None, "y")])


@pytest.mark.parametrize(
    ("other", "condition"),
    [
        ("df.orderBy(-df.id)", None),
        ("df.withColumn('x', df.x + 1e-9)", None),
        ("df.collect()", None),
        ("df.select('x', 'id'), ignoreColumnOrder=True", None),
        ("df.toDF('a', 'b'), ignoreColumnName=True", None),
        ("df.orderBy(-df.id), checkRowOrder=True", "DIFFERENT_ROWS"),
        ("df.withColumn('x', df.x + 0.1)", "DIFFERENT_ROWS"),
        ("df.limit(2)", "DIFFERENT_ROWS"),
        ("df.toDF('a', 'b')", "DIFFERENT_SCHEMA"),
    ],
)
def test_assert_dataframe_equal(simulate, other, condition):
    run = simulate(f"""
        from pyspark.testing import assertDataFrameEqual
        df = spark.range(3).selectExpr("id", "id / 2 x")
        assertDataFrameEqual(df, {other})
    """)
    assert [error.condition for error in outcome.own_errors(run)] == [condition] * bool(condition)


NOTEBOOK = """
    # Databricks notebook source
    dbutils.widgets.text("day", "1")
    # COMMAND ----------
    # MAGIC %sql select ${day} + 1 as next
"""


def test_the_older_widget_syntax_works_on_classic_only(simulate):
    assert "|42  |" in printed(simulate(NOTEBOOK, argv=("day=41",)))
    assert failure(simulate(NOTEBOOK, "serverless")).condition == "CACHELAB_HIVE_VARIABLE"


def test_inputs_that_nothing_used_are_pointed_out(cli, tmp_path):
    (tmp_path / "job.py").write_text("dbutils.widgets.text('day', '1')")
    (tmp_path / "t.csv").write_text("a\n1\n")
    _, out, _ = cli("run", "job.py", "--json", "--table", "a.b.c=t.csv", "--environment", "4", "--", "dya=2")
    for said in ("never read a.b.c", "no widget `dya`", "--environment is for serverless"):
        assert said in out


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("run job.py --day 1", "after --"),
        ("job.py", "cachelab run job.py"),
        ("run job.py --mode Classic", "'Classic' is not one of classic, serverless"),
        ("export job.py -o job.html --view stages", "--view is for"),
    ],
)
def test_a_wrong_call_says_what_to_type(cli, tmp_path, call, said):
    (tmp_path / "job.py").write_text("")
    status, _, err = cli(*call.split())
    assert status == 2
    assert said in err


@pytest.fixture
def read(simulate, tmp_path):
    def read(content, name="t.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return simulate("print(spark.table('t').collect())", tables={"t": str(tmp_path / name)})

    return read


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('id,note\n1,"Zoë said ""no"",\ntwice"\n', "t.csv"),
        ('\ufeffid ,note,\r\n1,"Zoë said ""no"",\ntwice",\r\n,,\r\n', "t.csv"),
        ('id\tnote\n1\t"Zoë said ""no"",\ntwice"', "t.tsv"),
        ('[\n  {"id": 1,\n   "note": "Zoë said \\"no\\",\\ntwice"}\n]', "t.json"),
    ],
)
def test_a_table_is_read_as_it_was_saved(read, content, name):
    assert printed(read(content, name)) == """[Row(id=1, note='Zoë said "no",\\ntwice')]\n"""


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("id;amount\n1;2,5\n", "is not split by ','"),
        ("sep=,\nid,amount\n1,2\n", "'sep='"),
        ("Orders,,\nid,amount,day\n1,2,3\n", "line 2 has 3 cells, and the header names 1"),
        ("id,name\n1,Zoë\n".encode("cp1252"), "line 2 is not UTF-8"),
        ("id,name\n1,Zoë\n".encode("utf-16"), "line 1 is not UTF-8"),
        ("", "it is empty"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(read, content, said):
    assert said in failure(read(content)).message


@pytest.mark.parametrize("value", ["1,234.50", "01/02/2026", "12 kg", "n/a", "$5"])
def test_numbers_and_dates_that_stay_text_are_pointed_out(read, value):
    run = read(f'name,amount\nAda,1\nBo,"{value}"\n')
    [notice] = [notice for step in run.steps for notice in step.notices]
    assert f"`amount` in t.csv is a STRING column, because of values such as {value!r}" in notice.message


def test_nested_and_void_columns_can_be_keys(spark):
    df = spark.range(0, 2, 1, 2).selectExpr("array(id) a", "null n").localCheckpoint()
    assert df.groupBy().pivot("a").count().collect() == [(1, 1)]
    assert df.intersect(df).count() == 2


def test_a_sort_aggregate_can_group_by_what_it_computes(spark):
    df = spark.range(0, 4, 1, 2).selectExpr("array(id % 2) a", "string(id) s").localCheckpoint()
    assert df.selectExpr("count(distinct length(s))", "max(s)").collect() == [(1, "3")]
    assert df.intersect(df).crosstab("s", "a").columns == ["s_a", "[0]", "[1]"]
