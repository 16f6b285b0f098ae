"""Every expression in `cases/` gives the name, type and values, or the error, that Spark gave."""

import json
import re
import runpy
from pathlib import Path

import pytest

CASES = Path(__file__).with_name("cases")
cases = runpy.run_path(str(CASES.with_name("expression_cases.py")))

KNOWN_DIFFERENCES = {
    # Java 17 prints some large floats with a digit too many. Java 21 and cachelab print the fewest.
    "cast(s AS float)",
    "try_cast(s AS float)",
    "cast(d AS float)",
    "try_cast(d AS float)",
    "cast('epoch' AS date)",  # Refused.
    "listagg(k, '-') WITHIN GROUP (ORDER BY i)",  # Refused.
    "INTERVAL 1 DAY + INTERVAL 1 MONTH",  # Another subclass of DATATYPE_MISMATCH.
    "collect_set(array(i))",  # In another order.
}
ANOTHER_NAME = re.compile(r"^(\(i, s\)|(try_)?cast\((array|struct)\()| PRECEDING|lag\(d, 0\)")
ANOTHER_LAST_DIGIT = re.compile(r"(a?(sin|cos|tan)h?|cot|sec|csc|atan2|hypot|cbrt|pow|power|expm1|log1p)\(")


def comparable(expression, answer):
    if isinstance(answer, str):
        return answer
    name, data_type, *values = answer
    if ANOTHER_LAST_DIGIT.match(expression):
        values = [value and f"{float(value):.13g}" for value in values]
    return [None if ANOTHER_NAME.search(expression) else name, data_type, *values]


def recorded_blocks():
    for path in sorted(CASES.glob("*.txt")):
        lines = iter(path.with_suffix(".jsonl").read_text(encoding="utf-8").splitlines())
        for number, (zone, source, expressions) in enumerate(cases["blocks"](path), 1):
            recorded = [json.loads(next(lines)) for _ in expressions]
            assert [expression for expression, *_ in recorded] == expressions, f"Record {path.name} again."
            yield pytest.param(zone, source, recorded, id=f"{path.stem}-{number}")


@pytest.mark.parametrize("ansi", [True, False], ids=["ansi", "legacy"])
@pytest.mark.parametrize(("zone", "source", "recorded"), list(recorded_blocks()))
def test_expressions_agree_with_spark(spark, zone, source, recorded, ansi):
    spark.conf.set("spark.sql.session.timeZone", zone)
    spark.conf.set("spark.sql.ansi.enabled", ansi)
    expected = {e: answers[0 if ansi else -1] for e, *answers in recorded if e not in KNOWN_DIFFERENCES}
    # One query serves for most, which is quicker. A window or DISTINCT would reorder the others' rows.
    together = [e for e in expected if isinstance(expected[e], list) and not re.search("OVER|DISTINCT", e)]
    found = dict(zip(together, cases["columns"](spark, together, source), strict=True)) if together else {}
    alone = [e for e, *answers in recorded if e in expected.keys() - found and (ansi or len(answers) == 2)]
    found |= {e: cases["answer"](spark, e, source) for e in alone}
    assert {e: comparable(e, found[e]) for e in found} == {e: comparable(e, expected[e]) for e in found}
