from pathlib import Path

import pytest

from simulator.api import functions as F
from simulator.api.function_signatures import SIGNATURES, SQL_NAMES
from simulator.errors import NotSimulated
from simulator.functions import reference
from simulator.functions.registry import all_functions


def test_the_signatures_and_the_registry_agree():
    registered = all_functions().keys()
    declared = {SQL_NAMES.get(name, name) for names in SIGNATURES.values() for name in names.split()}
    by_the_analyzer = {"grouping", "grouping_id", "explode_outer", "inline_outer", "posexplode_outer"}
    assert declared - registered <= by_the_analyzer | {"input_file_name"}


def test_a_function_without_a_signature_takes_the_parameters_of_its_body(spark):
    days = F.datediff(start=F.lit("2027-01-01"), end=F.make_date(F.lit(2027), F.lit(1), day=F.lit(8)))
    assert spark.range(1).select(days, F.try_add("id", "id")).first() == (7, 0)


def test_the_reference_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "functions.md"
    assert page.read_text(encoding="utf-8") == reference.page(), "run the command that the page names"


def test_a_star_import_gives_every_function(simulate):
    run = simulate("""
        from pyspark.sql.functions import *
        print(spark.range(3).select(max(abs(col("id") - 5))).first()[0], xpath.__name__)
    """)
    assert run.steps[-1].stdout == "5 xpath\n"


def test_a_function_that_is_not_simulated_is_refused_by_name():
    with pytest.raises(NotSimulated, match="aes_encrypt"):
        F.aes_encrypt("a", "b")
    with pytest.raises(AttributeError, match="no_such_function"):
        F.no_such_function  # noqa: B018


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: F.split("a"), "pattern"),
        (lambda: F.upper("a", "b"), "takes 1"),
        (lambda: F.round("a", digits=1), "digits"),
        (lambda: F.upper("a", col="b"), "col"),
    ],
)
def test_wrong_arguments_are_a_type_error(call, complaint):
    with pytest.raises(TypeError, match=complaint):
        call()


@pytest.mark.parametrize(
    ("expression", "what"),
    [
        ("from_json('{}', 'a INT', map('lineSep', ';'))", "lineSep"),
        ("format_string('%tY', id)", "%t"),
        (r"regexp_replace(string(id), '(?<=\\p{L}+)a', '')", "regular expression"),
        ("array_repeat(id, 2000000000)", "limit `rows`"),
        ("repeat('abc', 2000000000)", "limit `bytes`"),
    ],
)
def test_what_cannot_be_answered_is_refused(spark, expression, what):
    with pytest.raises(NotSimulated, match=what):
        spark.range(1).selectExpr(expression).collect()
