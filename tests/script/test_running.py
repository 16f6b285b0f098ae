"""A script's steps, its errors and its exit, and the fresh state that each run starts from."""

import logging
import os
import sys
import textwrap
from pathlib import Path

import pytest

from simulator.script.api import trace_of
from simulator.trace import codec, outcome
from simulator.trace.events import ExecutorLost
from simulator.trace.model import VERSION, Trace

BOTH = ["classic", "serverless"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed(run):
    return "".join(step.stdout for step in run.steps)


def errors(run):
    return [step.error for step in run.steps if step.error]


def status(run):
    return outcome.exit_status(Trace(VERSION, [run]))


def test_each_action_in_a_function_is_a_step_with_its_own_line_and_output(simulate):
    run = simulate("""
        def report(df):
            print(df.count())
        def main():
            rides = spark.range(5)
            for limit in (2, 3):
                short = rides.where(f"id < {limit}")
                report(short)
        if __name__ == "__main__":
            main()
    """)
    assert [(step.statement, step.line, step.stdout) for step in run.steps[2:]] == [
        (8, 2, "2\n"),
        (8, 2, "3\n"),
    ]
    assert [frame.name for frame in run.frames if frame.name] == ["rides", "short", "short"]


@pytest.mark.parametrize(
    ("source", "condition", "kind", "line", "exit_status"),
    [
        ("def f():\n    return 1 / 0\nf()", None, "ZeroDivisionError", 2, 1),
        ("import json\njson.loads('{')", None, "JSONDecodeError", 2, 1),
        ("def f(): f()\nf()", None, "RecursionError", 1, 1),
        ("spark.range(1).select('idd')", "UNRESOLVED_COLUMN.WITH_SUGGESTION", "AnalysisException", 1, 1),
        ("spark.range(1).first()[3]", None, "IndexError", 1, 1),
        ("spark.range(1).first()['x']", None, "PySparkValueError", 1, 1),
        ("sc.range(3).collectAsMap()", None, "TypeError", 1, 1),
        ("import sys\nsys.exit(4)", None, "SystemExit", 2, 1),
        ("import os\nos._exit(4)", None, "SystemExit", 2, 1),
        ("from pyspark.sql import Sparksession", None, "ImportError", 1, 1),
        ("import pyspark.sqll", None, "ModuleNotFoundError", 1, 1),
        ("from pyspark.ml.feature import Binarizer", "NOT_SIMULATED", "NotSimulated", 1, 3),
        ("from pyspark import ml", "NOT_SIMULATED", "NotSimulated", 1, 3),
        (
            "try:\n    from pyspark import Profiler\nexcept Exception: pass",
            "NOT_SIMULATED",
            "NotSimulated",
            2,
            3,
        ),
        ("dbutils.secrets.list('a')", "NOT_SIMULATED", "NotSimulated", 1, 3),
        ("dbutils.fs.ls('nowhere')", None, "FileNotFoundError", 1, 1),
        ("import dlt", "NOT_SIMULATED", "ModuleNotFoundError", 1, 3),
        ("lab.kill_executor(2)", "CACHELAB_NO_SUCH_EXECUTOR", "PySparkValueError", 1, 1),
    ],
)
def test_errors(simulate, source, condition, kind, line, exit_status):
    run = simulate(source + "\nprint('not reached')")
    [error] = errors(run)
    assert (error.type, error.line, status(run), run.ended, printed(run)) == (
        kind,
        line,
        exit_status,
        "stopped",
        "",
    )
    assert condition is None or error.condition == condition


def test_fault_of_ours_is_reported_as_such(simulate, monkeypatch, capsys):
    monkeypatch.setattr("simulator.execution.session.analyze", None)
    run = simulate("spark.range(1).count()")
    assert (errors(run)[0].condition, status(run)) == (outcome.INTERNAL_ERROR, 3)
    assert capsys.readouterr().err == ""
    monkeypatch.setenv("CACHELAB_TRACEBACK", "1")
    simulate("spark.range(1).count()")
    assert "session.py" in capsys.readouterr().err


def test_clean_exit_ends_even_a_run_that_keeps_going(simulate):
    run = simulate("import atexit, sys\natexit.register(print, 'bye')\nsys.exit()\nprint(1)", keep_going=True)
    assert (printed(run), run.ended, status(run)) == ("bye\n", "finished", 0)


def test_failure_that_only_follows_from_another(simulate):
    run = simulate(
        """
        df = spark.range(3)
        wide = df.select("nope")
        wide.write.saveAsTable("wide_rows")
        spark.table("wide_rows").count()
        df = df.withColumn("twice", df.id.nope())
        df.select("twice")
        spark.table("unrelated").count()
        df = spark.range(1)
        df.select("twice")
        """,
        keep_going=True,
    )
    assert {error.line: error.follows for error in errors(run)} == {
        2: None,
        3: 2,
        4: 2,
        5: None,
        6: 5,
        7: None,
        9: None,
    }


@pytest.mark.parametrize(
    ("comment", "goes_on"),
    [
        ("fails on classic: UNRESOLVED_COLUMN", True),
        ("fails on both: UNRESOLVED_COLUMN.WITH_SUGGESTION", True),
        ("fails on serverless: UNRESOLVED_COLUMN", False),
        ("fails on classic: UNRESOLVED", False),
    ],
)
def test_declared_error(simulate, comment, goes_on):
    run = simulate(f"spark.range(1).select('x')  # {comment}\nprint('on')")
    assert (printed(run), status(run)) == (("on\n", 0) if goes_on else ("", 1))


def test_only_the_serverless_side_keeps_going_and_not_with_side_effects():
    Path("job.py").write_text("1 / 0\nprint('on')")
    assert list(map(printed, trace_of(["job.py"], BOTH, {}).runs)) == ["", "on\n"]
    assert list(map(printed, trace_of(["job.py"], BOTH, {"allow_side_effects": True}).runs)) == ["", ""]


def test_each_mode_starts_from_fresh_state():
    Path("lib").mkdir()
    Path("lib/far.py").write_text("calls = []")
    Path("near.py").write_text("calls = []")
    source = """
        import logging, os, sys, tempfile
        sys.path.append("lib")
        import far, near
        far.calls.append(1), near.calls.append(1)
        logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(message)s")
        logging.info("%s %s %s %s", far.calls, near.calls, os.environ.get("SEEN"), sys.argv[1:])
        os.environ["SEEN"] = "yes"
        os.mkdir("made")
        os.chdir("made")
        print(tempfile.mkdtemp())
    """
    Path("job.py").write_text(textwrap.dedent(source))
    before = os.getcwd(), list(sys.path), list(logging.root.handlers), sys.modules["__main__"]
    classic, serverless = trace_of(["job.py"], BOTH, {"argv": ("-n", "3")}).runs
    assert errors(classic) == errors(serverless) == []
    assert printed(classic) == printed(serverless)
    assert printed(classic).startswith("[1] [1] None ['-n', '3']\n")
    assert before == (os.getcwd(), sys.path, logging.root.handlers, sys.modules["__main__"])


def test_modules_named_like_ours_are_the_scripts_own(simulate):
    Path("simulator").mkdir()
    Path("simulator/__init__.py").write_text("from simulator import sql")
    Path("simulator/sql.py").write_text("QUERY = 'SELECT 7'")
    Path("scenarios.py").write_text("from simulator.sql import QUERY")
    Path("delta.py").write_text("STEP = 1")
    run = simulate("""
        import delta, scenarios, simulator.sql
        print(spark.sql(scenarios.QUERY).first()[0] + delta.STEP, simulator.sql.QUERY)
    """)
    assert printed(run) == "8 SELECT 7\n"


def test_python_as_a_module_has_it(simulate):
    run = simulate('''
        """The docstring."""
        from __future__ import annotations
        import dataclasses, io, pickle, signal, sys
        "A remark."
        signal.signal(signal.SIGTERM, print)
        sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8")
        @dataclasses.dataclass
        class Café:
            size: Unknown
        print(__doc__, pickle.loads(pickle.dumps(Café(1))), Café.__annotations__)
    ''')
    assert printed(run) == "The docstring. Café(size=1) {'size': 'Unknown'}\n"


def test_shipped_function_can_mention_a_pyspark_module(simulate):
    run = simulate("import pyspark.sql\nprint(sc.range(1).map(lambda n: pyspark.sql.Row(n=n)).collect())")
    assert printed(run) == "[Row(n=0)]\n"


def test_sleep_moves_the_clock(simulate):
    step = simulate("import time\ntime.sleep(0.01)").steps[1]
    assert step.end_ms - step.start_ms == 10


def test_every_name_that_pyspark_offers_is_there(simulate):
    from simulator.api.modules import NAMES, WHOLE

    modules = (NAMES | WHOLE).keys() - {"pyspark.pipelines"}
    run = simulate("\n".join(f"from {module} import *" for module in modules), keep_going=True)
    assert errors(run) == []
    assert "pyspark" not in sys.modules or "site-packages" in sys.modules["pyspark"].__file__


def test_same_script_gives_the_same_trace(simulate):
    source = """
        import tempfile
        out = tempfile.mkdtemp() + "/out"
        spark.range(9).write.parquet(out)
        spark.read.parquet(out).explain()
        print(spark.read.parquet(out).count(), out)
    """
    first, second = (codec.encode(Trace(VERSION, [simulate(source)])) for _ in range(2))
    assert first == second
    assert b"9 /" in first


@pytest.mark.parametrize(("line", "lost_at"), [(5, [5]), (4, [5]), (3, [3]), (7, [6]), (2, [2])])
def test_executor_is_killed_once_just_before_its_line(simulate, line, lost_at):
    run = simulate(
        """
        def count():
            df = spark.range(4)
            return df.count()

        count(), count()
        print(
            count())
        """,
        kill_executors=((1, line),),
    )
    losses = [
        (step.statement, e.line) for step in run.steps for e in step.events if isinstance(e, ExecutorLost)
    ]
    assert losses == [(max(lost_at[0], 5), lost_at[0])]


def test_limit_on_steps_ends_a_loop_even_when_keeping_going(simulate):
    run = simulate("while True: spark.range(1).collect()\nprint('on')", limits={"steps": 5}, keep_going=True)
    assert "--limit steps=" in errors(run)[0].hint
    assert (len(run.steps), status(run)) == (6, 3)


def test_stack_holds_calls_through_c_thirty_thousand_deep(simulate):
    run = simulate("def depth(n): return sum(map(depth, [n - 1])) + 1 if n else 0\nprint(depth(30_000))")
    assert printed(run) == "30000\n"
