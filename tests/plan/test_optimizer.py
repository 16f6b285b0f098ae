"""Each case in rules.txt names a rule, gives a query, and shows the plan before and after the rule fires.

To add a case, add a `-- name` line and a query, and run pytest with UPDATE_GOLDEN=1.
"""

import os
import re
from pathlib import Path

import pytest

from simulator.plan.explain import tree_text
from simulator.plan.optimizer.batches import Optimizer

GOLDEN = Path(__file__).with_name("rules.txt")
CASES = re.findall(r"^-- (\w+)\n(.*)\n((?:(?!-- ).*\n)*)", GOLDEN.read_text(encoding="utf-8"), re.MULTILINE)


@pytest.mark.parametrize(("rule", "query", "expected"), CASES, ids=[case[0] for case in CASES])
def test_rule_rewrites_the_plan(spark, rule, query, expected):
    spark.createDataFrame([], "id long, k long, s string").createOrReplaceTempView("t")
    spark.createDataFrame([], "k long, name string").createOrReplaceTempView("u")
    fired = []
    optimizer = Optimizer(spark._session.conf, lambda _: None, lambda *step: fired.append(step))
    optimizer.optimize(spark.sql(query)._dataset.analyzed())

    before, after = next(plans for name, *plans in fired if name == rule)
    story = re.sub(r"#\d+L?", "", f"\n{tree_text(before)}  becomes\n{tree_text(after)}\n")
    if os.environ.get("UPDATE_GOLDEN"):
        head = f"-- {rule}\n{query}\n"
        GOLDEN.write_text(
            GOLDEN.read_text(encoding="utf-8").replace(head + expected, head + story), encoding="utf-8"
        )
    else:
        assert story == expected
