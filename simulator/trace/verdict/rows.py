"""The rows in which two results differ."""

import re
from collections import Counter
from collections.abc import Callable

from simulator.trace.model import Result
from simulator.trace.texts import TEXT, same_text

type Table = list[list[str]]
# Given two results: the rows that only each has, and whether those are all of them.
type Contrast = Callable[[Result, Result], tuple[Table, Table, bool] | None]

ROWS_SHOWN = 3


def differing_rows(a: Result, b: Result, contrast: Contrast | None) -> tuple[Table, Table] | None:
    """The first few of each side, or None if they hold the same rows. They have the same columns."""
    if (a.digest, a.rows) == (b.digest, b.rows):
        return None
    left, right, is_all = (contrast and contrast(a, b)) or _contrast_samples(a, b)
    names, _, types = zip(*(column.rpartition(" ") for column in a.columns or [TEXT]), strict=True)
    is_summary = a.columns[:1] == ["summary string"]  # describe() gives its doubles as text.
    inexact = [is_summary or bool(re.search(r"\b(double|float|text)\b", name)) for name in types]

    def is_close(one: list[str], other: list[str]) -> bool:
        return all(
            same_text(x, y) if loose else x == y for x, y, loose in zip(one, other, inexact, strict=False)
        )

    def exact_first(row: list[str]) -> list[tuple[bool, str]]:
        return sorted(zip(inexact, row, strict=False), key=lambda pair: pair[0])

    def shown(rows: Table) -> Table:
        if a.columns == [TEXT]:
            return [[row[0][:200]] for row in rows[:ROWS_SHOWN]]
        return [
            [f"{n}={cell[:80]}" for n, cell in zip(names, row, strict=False)] for row in rows[:ROWS_SHOWN]
        ]

    left, right = sorted(left, key=exact_first), sorted(right, key=exact_first)
    if left and len(left) == len(right):
        if apart := [pair for pair in zip(left, right, strict=True) if not is_close(*pair)]:
            left, right = [one for one, _ in apart], [other for _, other in apart]
        # Rows that print alike and hash apart do differ, as a null and the text NULL do.
        elif is_all and all(one != other for one, other in zip(left, right, strict=True)):
            return None
    return shown(left), shown(right)


def _contrast_samples(a: Result, b: Result) -> tuple[Table, Table, bool]:
    left, right = (Counter(map(tuple, result.sample)) for result in (a, b))
    is_all = all(len(each.sample) == each.rows and "…" not in str(each.sample) for each in (a, b))
    return list(map(list, (left - right).elements())), list(map(list, (right - left).elements())), is_all
