import pytest

from simulator.errors import AnalysisException, NotSimulated


@pytest.mark.parametrize(
    ("use", "named"),
    [
        (lambda df: df.observe, "observe"),
        (lambda df: df.stat.freqItems(["id"]), "freqItems"),
        (lambda df: df.groupBy("id").cogroup, "cogroup"),
        (lambda df: df.id.alias("n", metadata={"unit": "kg"}), "metadata"),
        (lambda df: df.mapInPandas(iter, "id long", barrier=True), "barrier"),
    ],
)
def test_what_is_not_simulated_is_refused_by_name(spark, use, named):
    with pytest.raises(NotSimulated, match=named):
        use(spark.range(1))


def test_every_attribute_of_the_real_classes_is_there_or_refused(spark):
    """Only reads PySpark's source, where the extra is installed."""
    import ast
    from importlib.metadata import PackageNotFoundError, distribution

    try:
        source = distribution("pyspark").locate_file("pyspark/sql/dataframe.py").read_text(encoding="utf-8")
    except PackageNotFoundError:
        pytest.skip("needs the [spark] extra")
    real = next(node for node in ast.parse(source).body if getattr(node, "name", "") == "DataFrame")
    names = {
        node.name for node in ast.walk(real) if isinstance(node, ast.FunctionDef) and node.col_offset <= 8
    }
    from simulator.api.dataframe import _NOT_SIMULATED, DataFrame

    assert {name for name in names if name[0] != "_"} - {
        *dir(DataFrame),
        *_NOT_SIMULATED,
        "sparkSession",
    } == set()


@pytest.mark.parametrize(
    ("name", "hint"),
    [("amuont", "Did you mean `amount`"), ("unit.price", "backticks"), ("o.amount", "qualifier")],
)
def test_a_missing_column_comes_with_a_hint(spark, name, hint):
    with pytest.raises(AnalysisException) as raised:
        spark.createDataFrame([(1, 2)], ["amount", "unit.price"]).select(name)
    assert hint in raised.value.hint
    assert raised.value.getSqlState() == "42703"
