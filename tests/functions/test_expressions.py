"""Every expression in `cases/` gives the name, type and values, or the error, that Spark gave."""

import json
import runpy
from pathlib import Path

import pytest

CASES = Path(__file__).with_name("cases")
cases = runpy.run_path(str(CASES.with_name("expression_cases.py")))


def recorded_blocks():
    for path in sorted(CASES.glob("*.txt")):
        lines = iter(path.with_suffix(".jsonl").read_text(encoding="utf-8").splitlines())
        for number, (zone, source, expressions) in enumerate(cases["blocks"](path), 1):
            recorded = [json.loads(next(lines)) for _ in expressions]
            assert [expression for expression, *_ in recorded] == expressions, f"Record {path.name} again."
            yield pytest.param(zone, source, recorded, id=f"{path.stem}-{number}")


@pytest.mark.parametrize(("zone", "source", "recorded"), list(recorded_blocks()))
def test_expressions_agree_with_spark(spark, zone, source, recorded):
    spark.conf.set("spark.sql.session.timeZone", zone)
    expected, found = {}, {}
    for expression, *answers in recorded:
        for ansi, answer in zip(("true", "false"), answers, strict=False):
            spark.conf.set("spark.sql.ansi.enabled", ansi)
            expected[expression, ansi] = answer
            found[expression, ansi] = cases["answer"](spark, expression, source)
    assert found == expected
