"""Two runs, and the verdict on them."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from simulator.execution.results import Evidence
from simulator.lint import is_suspect
from simulator.script.runner import simulate
from simulator.trace.model import VERSION, Result, Run, Trace, VerdictItem
from simulator.trace.outcome import own_errors
from simulator.trace.verdict import Comparison, verdict_from

if TYPE_CHECKING:
    from simulator.script.api import Side

BRANCHES = r"\b(def|if|for|while|try|match|class|lambda)\b"


def compared(sides: Sequence[Side], run_both: Callable[[], list[Run]]) -> Trace:
    evidence = Evidence()
    with evidence.gathering():
        runs = run_both()
    if len(runs) < 2 or runs[1].ended == "interrupted":
        return Trace(VERSION, runs)
    comparison = Comparison(runs[0], runs[1], evidence.contrast)
    if comparison.open_shows and all(map(can_run_again, sides, runs, strict=True)):
        for at, (side, run) in enumerate(zip(sides, runs, strict=True)):
            look_again(side, run, {pair[at].line for pair in comparison.open_shows})
        comparison = Comparison(runs[0], runs[1], evidence.contrast)
    return Trace(VERSION, runs, verdict_from(comparison, linted(sides[1], runs[1])))


def can_run_again(side: Side, run: Run) -> bool:
    leaves_files = any(
        output.what.startswith("file ") and "(temporary)" not in output.what for output in run.outputs
    )
    return not (isinstance(side, Run) or side[2].allow_side_effects or leaves_files)


def look_again(side: Side, run: Run, lines: set[int]) -> None:
    """Each side's show() chose other rows, as it may. Another run reads all that they chose from.

    It cannot be done in the first: the extra queries would show in the trace, and fill its caches.
    """
    assert not isinstance(side, Run)

    def shows(run: Run) -> Iterator[Result]:
        return (result for step in run.steps for result in step.results if result.what == "show")

    with Evidence(second_look=lines).gathering():
        again = simulate(*side)
    for result, twin in zip(shows(run), shows(again), strict=False):
        if result.digest == twin.digest:
            result.whole = twin.whole


def linted(side: Side, run: Run) -> list[VerdictItem]:
    if isinstance(side, Run) or side[1] != "serverless":
        return []
    script, _, options = side
    # Of a plain statement that ran and did not fail, the linter has nothing to add.
    passed = {step.statement for step in run.steps} - {step.statement for step in run.steps if step.error}
    unsure = (s.text for s in script.statements if s.line not in passed or re.search(BRANCHES, s.text))
    if not (any(map(is_suspect, unsure)) or (own_errors(run) and is_suspect(script.source))):
        return []

    from simulator.lint.files import lint_statements

    problems = lint_statements(script.source, [each.node for each in script.statements], options)
    return [
        VerdictItem(p.line, p.message, p.condition, p.fix, modelled=p.modelled, replacement=p.replacement)
        for p in problems
    ]
