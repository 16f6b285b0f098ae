"""Compares printed text, leaving out what differs between any two runs."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from simulator.trace.model import Step

# In a syntax that both Python and polars read.
INCIDENTAL = {
    r"(?s)^== (?:Physical|Parsed Logical|Optimized Logical) Plan ==.*": "(a plan)",
    r"cachelab-scratch-[a-z0-9_]+": "(temporary)",
    r"spark_catalog": "main",
    r" at 0x[0-9a-f]+>": ">",
}
TEXT = "text text"  # The one column of a result that is not rows: the lines of a file, or Python objects.
DOUBLE = r"(-?\d+\.\d+(?:[eE][-+]?\d+)?)"
LOG_TIME = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}"  # As `logging` writes it.
PLAN = r"(?m)^== (?:Physical|Parsed Logical|Optimized Logical) Plan ==\n"
# A plan ends at an empty line after which nothing looks like more of it.
PLAN_TEXT = PLAN + r"(?:.+\n|\n+(?=\(\d+\) |== |===== |Subquery:))*\n*"
TABLE = (
    r"(?m)(?:\+[-+]*\+\n\|.*\n\+[-+]*\+\n(?:\|.*\n)*\+[-+]*\+\n"
    r"|-RECORD 0.*\n(?:(?:-RECORD| .* \| ).*\n)*|\(0 rows\))"
    r"(?:only showing top.*)?\n"
)


def printed(step: Step) -> list[str]:
    """Its lines. The table of a show() is left out, because the rows themselves are compared."""
    text = step.stdout
    if step.action == "show" and step.results:
        text = re.sub(TABLE, "", text, count=1)
    if "Plan ==" in text:
        text = re.sub(PLAN_TEXT, "", text)
    return without_incidentals(re.sub(LOG_TIME, "", text)).splitlines() if text else []


def without_incidentals(text: str) -> str:
    for pattern, replacement in INCIDENTAL.items():
        text = re.sub(pattern, replacement, text)
    return text


def same_text(one: str, other: str) -> bool:
    """A double that is printed in full may differ in its last digits, with the order of a sum."""
    if one == other:
        return True
    left, right = re.split(DOUBLE, one), re.split(DOUBLE, other)
    return left[::2] == right[::2] and all(
        a == b
        or (max(len(a), len(b)) > 14 and math.isclose(float(a), float(b), rel_tol=1e-11, abs_tol=1e-11))
        for a, b in zip(left[1::2], right[1::2], strict=True)
    )


def same_lines(one: Sequence[str], other: Sequence[str]) -> bool:
    return len(one) == len(other) and all(map(same_text, one, other, strict=True))


def same_in_any_order(one: Iterable[str], other: Iterable[str]) -> bool:
    """Whether the texts list the same things: a row on each line, or the items of a list or a dict."""

    def items(lines: Iterable[str]) -> Counter[str]:
        unnumbered = (re.sub(r"^\d+  +", "", line) for line in lines)  # As pandas prints rows.
        return Counter(
            " ".join(part.split()) for line in unnumbered for part in re.split(r"[\[\]{}]|, ", line)
        )

    left, right = items(one), items(other)
    return same_lines(sorted((left - right).elements()), sorted((right - left).elements()))
