"""The script's functions on the executors. The recordings cover what they return."""

import datetime
import os
import subprocess
import sys

import pytest

from simulator.cluster.pickled import portable_hash


def printed(run):
    assert [step.error for step in run.steps if step.error] == []
    return "".join(step.stdout for step in run.steps)


@pytest.mark.parametrize(("mode", "expected"), [("classic", "2 2\n"), ("serverless", "3 2\n")])
def test_when_a_udf_captures_its_variables(simulate, mode, expected):
    script = """
        from pyspark.sql import functions as F
        n = 1
        plain = F.udf(lambda: n, "int")
        n = 2
        registered = spark.udf.register("registered", lambda: n, "int")
        frame = spark.range(1).select(plain(), F.expr("registered()"))
        n = 3
        print(*frame.first())
    """
    assert printed(simulate(script, mode)) == expected


def test_a_function_leaves_the_driver_as_it_was(simulate):
    run = simulate("""
        import random
        seen = []
        class Box:
            def size(self):
                return len(seen)
        def meddle(n):
            seen.append(Box().size())
            random.seed(n)
            print("working on", n)
        random.seed(5)
        sc.range(3).foreach(meddle)
        seen.append(random.random() == random.Random(5).random())
        print(seen, Box().size())
    """)
    assert printed(run) == "[True] 1\n"
    [notice] = [notice for step in run.steps for notice in step.notices]
    assert "working on 0" in notice.message


def test_executors_import_the_scripts_modules_for_themselves(simulate, tmp_path, monkeypatch):
    (tmp_path / "jobs").mkdir()
    (tmp_path / "jobs" / "tally.py").write_text(
        "RATE, seen = 1, []\ndef add(n): seen.append(n); return n * RATE"
    )
    monkeypatch.chdir(tmp_path)
    run = simulate("""
        import jobs.tally
        jobs.tally.RATE = 10
        print(sc.range(3).map(jobs.tally.add).collect(), jobs.tally.seen, jobs.tally.add(1))
    """)
    assert printed(run) == "[0, 1, 2] [1] 10\n"


def test_stop_iteration_does_not_cut_a_partition_short(simulate):
    run = simulate("sc.range(9).map(lambda n: next(iter([]))).collect()")
    assert run.steps[-1].error.condition == "PYTHON_EXCEPTION"


def test_keys_hash_as_they_do_with_the_seed_that_executors_have():
    keys = ["", "fig", "é", "台灣", "😀a", b"raw", 7, -1, 2.5, datetime.date(2026, 1, 2)]
    command = [sys.executable, "-c", f"import datetime; print(list(map(hash, {keys!a})))"]
    worker = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "0"}, text=True)
    assert str(list(map(portable_hash, keys))) == worker.strip()


@pytest.mark.parametrize("splits", [1, 2, 7, 50])
def test_text_file_gives_each_line_once_however_it_was_saved(simulate, tmp_path, splits):
    path = tmp_path / "lines.txt"
    path.write_bytes("\ufeffone\r\ntwo é\r\n\r\n台灣\nlast".encode())
    run = simulate(f"print(sc.textFile({str(path)!r}, {splits}).collect())")
    assert printed(run) == "['one', 'two é', '', '台灣', 'last']\n"


def test_a_lineage_two_thousand_rdds_deep(simulate):
    run = simulate("""
        numbers = sc.parallelize([1, 2, 3], 1)
        for _ in range(1000):
            numbers = numbers.map(abs).coalesce(1)
        print(numbers.sum())
    """)
    assert printed(run) == "6\n"
