"""Scripts and notebooks as people save them, and the options that they carry."""

import json
import random
from pathlib import Path

import pytest

from simulator.errors import UsageError
from simulator.script.api import trace_of
from simulator.script.header import options_of, parse_options
from simulator.script.targets import load_script
from simulator.trace import codec
from simulator.trace.model import VERSION, Trace

HEADER = """\
# /// cachelab
# executors = 3
# storage-memory = "64k"
# kill-executor = "1@11"
# limit = { rows = 5_000 }
#
# [conf]
# spark.sql.adaptive.enabled = false
# "spark.sql.shuffle.partitions" = 4
# ///
print("größe", spark.conf.get("spark.sql.shuffle.partitions"))
"""
DATABRICKS = """\
# Databricks notebook source
# MAGIC %md
# MAGIC # Größen

# COMMAND ----------

# MAGIC %pip install nothing

# COMMAND ----------

# MAGIC %run ./setup

# COMMAND ----------

# DBTITLE 1,Query
# MAGIC %sql
# MAGIC CREATE TEMP VIEW small AS SELECT * FROM sizes WHERE id < 2;
# MAGIC -- A remark; and more.
# MAGIC SELECT count(*) AS `größe`
# MAGIC FROM small

# COMMAND ----------

# MAGIC %sh rm setup.py

# COMMAND ----------
dbutils.library.restartPython()
dbutils.widgets.text("extra", "1")
_sqldf.first()[0] + int(dbutils.widgets.get("extra"))
"""
JUPYTER = json.dumps(
    {
        "cells": [
            {"cell_type": "markdown", "source": ["# Größen\n", "text"]},
            {
                "cell_type": "code",
                "source": ["%pip install nothing\n", "n = (7\n", "% 4)\n", "if n:\n", "  !ls"],
            },
            {"cell_type": "code", "source": "%%time\nspark.range(n).createTempView('sizes')", "outputs": []},
            {"cell_type": "code", "source": "%%sql\nSELECT max(id) AS `größe` FROM sizes"},
            {"cell_type": "code", "source": "%time n * 2"},
            {"cell_type": "code", "source": "n;"},
        ],
        "nbformat": 4,
    },
    indent=1,
    ensure_ascii=False,
)
SQL = """\
-- Sizes
CREATE TEMP VIEW v AS SELECT ';' AS s;

SELECT length(s) + 1 AS `größe`
FROM v;
-- The end
"""
SQL_NOTEBOOK = """\
-- Databricks notebook source
SELECT 2 AS `größe`

-- COMMAND ----------

-- MAGIC %python
-- MAGIC 1 + 2
"""
TABLE = "+-----+\n|größe|\n+-----+\n|2    |\n+-----+\n\n"
FORMS = {
    "job.py": (HEADER, "größe 4\n", [11], 0),
    "notebook.py": (DATABRICKS, TABLE + "3\n", [7, 11, 17, 19, 24, 27, 28, 29], 3),
    "notebook.ipynb": (JUPYTER, TABLE + "6\n", [6, 7, 9, 14, 18, 21, 24], 2),
    "query.sql": (SQL, TABLE, [2, 4], 0),
    "notebook.sql": (SQL_NOTEBOOK, TABLE + "3\n", [2, 7], 0),
}
SAVED = {
    "clean": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no last newline": lambda text: text.rstrip("\n").encode(),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", FORMS)
def test_form(name, saved, tmp_path):
    text, output, lines, not_run = FORMS[name]
    (tmp_path / "setup.py").write_text("# Databricks notebook source\nspark.range(5).createTempView('sizes')")
    (tmp_path / f"é {name}").write_bytes(SAVED[saved](text))
    [run] = trace_of([str(tmp_path / f"é {name}")], ["classic"], {}).runs
    assert [step.error for step in run.steps if step.error] == []
    assert "".join(step.stdout for step in run.steps) == output
    assert list(dict.fromkeys(step.statement for step in run.steps)) == lines
    assert sum(notice.kind == "not run" for step in run.steps for notice in step.notices) == not_run


@pytest.mark.parametrize(
    ("magic", "message"),
    [("%scala val x = 1", "%scala"), ("%run ./absent", "absent"), ("%run ./script", "already")],
)
def test_cell_that_cannot_run(simulate, tmp_path, monkeypatch, magic, message):
    monkeypatch.chdir(tmp_path)
    Path("script.py").write_text(source := f"# Databricks notebook source\n# MAGIC {magic}")
    assert message in simulate(source).steps[0].error.message


def test_widget_takes_its_value_from_the_arguments(simulate):
    run = simulate("dbutils.widgets.text('day', '1')\nprint(dbutils.widgets.get('day'))", argv=("day=5",))
    assert run.steps[1].stdout == "5\n"


def test_command_line_wins_over_the_header():
    typed = parse_options({"executors": 2, "conf": ["spark.sql.shuffle.partitions=9"]}, Path())
    options = options_of(load_script(Path("job.py"), HEADER.encode()), typed)
    assert (options.executors, options.storage_memory, options.limits.rows) == (2, 65536, 5000)
    assert options.conf == {"spark.sql.adaptive.enabled": "false", "spark.sql.shuffle.partitions": "9"}
    assert options.kill_executors == ((1, 11),)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.py", b"x = 1\ndef f(:\n", "a.py, line 2: SyntaxError"),
        ("a.py", b"x = 1\nreturn x\n", "line 2: SyntaxError"),
        ("a.py", b"# Databricks notebook source\n1\n# COMMAND ----------\nx = = 1", "line 4"),
        ("a.py", "print('é')".encode("cp1252"), "not UTF-8"),
        ("a.sql", "SELECT 1".encode("utf-16"), "not UTF-8"),
        ("a.py", b"x = " + b"-" * 100_000 + b"1", "nested too deeply"),
        ("a.ipynb", b'{"worksheets": []}', "not a Jupyter notebook"),
        ("a.py", b"# /// cachelab\n# cores = 2\n", "no closing"),
        ("a.py", b"\n# /// cachelab\n# cores 2\n# ///", "line 3"),
        ("a.py", b"# /// cachelab\n# core = 2\n# ///", "no option `core`"),
        ("a.py", b"# /// cachelab\n# cores = 0\n# ///", "from 1 to"),
        ("a.py", b"# /// cachelab\n# baseline = 'emr'\n# ///", "bad value for `baseline`"),
        ("a.py", b"# /// cachelab\n# allow-side-effects = true\n# ///", "only the command line"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file(name, content, message):
    with pytest.raises(UsageError, match=message):
        options_of(load_script(Path(name), content), {})


def mutated(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        start, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        scraps = [
            b"",
            b"\n",
            b"\r",
            b"%",
            b"%%",
            b'"',
            b"'",
            b"[",
            b"{}",
            b"\\",
            b"\xff",
            b"\x0c",
            b"-1",
            b"9" * 5000,
        ]
        data[start : start + rng.choice([0, 1, 9])] = rng.choice([*scraps, data[other : other + 20]])
    return bytes(data)


@pytest.mark.parametrize("name", FORMS)
def test_damaged_script_is_loaded_or_refused(name):
    rng, loaded = random.Random(name), 0
    for _ in range(400):
        try:
            script = load_script(Path(name), mutated(rng, FORMS[name][0].encode()))
            options_of(script, {})
        except UsageError:
            continue
        loaded += 1
        assert all(
            0 < each.line <= each.last_line <= script.source.count("\n") + 1 for each in script.statements
        )
    assert loaded > 10


@pytest.mark.parametrize("option", ["storage-memory", "limit", "kill-executor", "conf", "table", "executors"])
def test_any_value_is_taken_or_refused(option):
    rng, messages = random.Random(option), set()
    for _ in range(300):
        text = mutated(rng, rng.choice([b"64k", b"rows=10", b"1@2", b"a=.\0"])).decode(
            errors="surrogateescape"
        )
        try:
            parse_options({option: rng.choice([text, [text], {text: text}, 1.5, True, [[]]])}, Path())
        except UsageError as error:
            messages.add(str(error))
    assert messages
    assert all(message.startswith(f"bad value for `{option}`") for message in messages)


def test_damaged_trace_is_read_or_refused(simulate):
    trace = Trace(VERSION, [simulate("print(spark.range(3).cache().count(), '\\ud800')")])
    data, rng, refused = codec.encode(trace), random.Random(1), 0
    assert codec.decode(b"\xef\xbb\xbf" + data) == trace
    for _ in range(300):
        try:
            codec.decode(mutated(rng, data))
        except codec.TraceError:
            refused += 1
    assert 100 < refused < 300
