"""Every function gives the name, type, values and errors that Apache Spark was recorded giving."""

import runpy
from pathlib import Path

import pytest

from simulator.api import functions

tables = runpy.run_path(str(Path(__file__).with_name("answer_tables.py")))


@pytest.mark.parametrize("table", tables["TABLES"], ids=lambda path: path.stem)
def test_answers_are_those_of_spark(spark, table):
    assert list(tables["answered"](spark, functions, table)) == table.read_text(encoding="utf-8").splitlines()
