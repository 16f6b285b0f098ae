"""How the elements of a Python RDD are pickled and placed."""

import ast
import datetime
import os
import subprocess
import sys

from simulator.cluster.pickled import portable_hash


def test_a_task_cannot_reach_the_scripts_class_through_an_element(simulate):
    run = simulate("""
        class Reading:
            seen = []

        readings = sc.parallelize([Reading()], 1)
        print(readings.map(lambda reading: reading.seen.append(1)).count(), Reading.seen)
    """)
    assert run.steps[-1].stdout == "1 []\n"


def test_an_element_may_be_a_function(spark):
    assert spark.sparkContext.parallelize([lambda: 7]).map(lambda function: function()).collect() == [7]


def test_keys_hash_as_on_an_executor():
    keys = ["", "dock", "café", "中", "🚲", b"dock", -1, 2.5, datetime.date(2026, 10, 4)]
    command = [sys.executable, "-c", f"import datetime; print(list(map(hash, {keys!a})))"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "0"}, text=True)
    assert list(map(portable_hash, keys)) == ast.literal_eval(printed)
