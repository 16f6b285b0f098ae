"""The outcome of a comparison, its exit status, and the lines that it rests on."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from simulator.trace import outcome
from simulator.trace.model import Error, Run, Step, Verdict, VerdictItem
from simulator.trace.verdict.comparison import Comparison
from simulator.trace.verdict.work import total_work, work_by_line
from simulator.trace.wording import counted

MOST_ITEMS = 20
DECLARED_DIFFERENCE = r"#.*\bdiffers on serverless\b"
# What ANSI mode raises where Spark 3.5 gave a null or let a number wrap around, and what still does that.
LENIENT = {
    "CAST_INVALID_INPUT": 'F.col("c").try_cast("int")',
    "CAST_OVERFLOW": 'F.col("c").try_cast("int")',
    "NUMERIC_VALUE_OUT_OF_RANGE": 'F.col("c").try_cast("decimal(10, 2)")',
    "DIVIDE_BY_ZERO": "F.try_divide(a, b)",
    "REMAINDER_BY_ZERO": "F.try_mod(a, b)",
    "ARITHMETIC_OVERFLOW": "F.try_add(a, b)",
    "INVALID_ARRAY_INDEX": "F.get(array, index)",
    "INVALID_ARRAY_INDEX_IN_ELEMENT_AT": "F.try_element_at(array, index)",
    "CANNOT_PARSE_TIMESTAMP": "F.try_to_timestamp(text, format)",
}


def verdict_from(comparison: Comparison, lint: Sequence[VerdictItem] = ()) -> Verdict:
    """The first outcome that applies. `lint` is what the linter finds in the second run's script."""
    first, second = comparison.runs
    failures = [_failures(comparison, side, lint) for side in (0, 1)]
    failed = [step for step in second.steps if step.error]
    unmet = [
        replace(item, text=f"Found by lint, and not met in this run: {item.text}")
        for item in lint
        if not any(_is_met(item, second, step) for step in failed)
    ]
    one, other = comparison.labels
    if failures[0]:
        name, status = f"fails on {first.mode}", outcome.FAILED
        known = {(item.line, item.condition) for item in failures[0]} if comparison.one_script else set()
        where = f" (On {other}.)" if first.mode != second.mode else ""
        others = (item for item in failures[1] if (item.line, item.condition) not in known)
        items = failures[0] + [replace(item, text=item.text + where) for item in others]
        summary = _who_fails(comparison, failures)
    elif failures[1]:
        name, status = f"fails on {second.mode}", outcome.FAILED
        items = failures[1] + comparison.differences + comparison.doubts
        summary = f"{_who_fails(comparison, failures)} A real job would stop at line {failures[1][0].line}."
    elif comparison.differences:
        name, status, items = "different results", outcome.FAILED, comparison.differences + comparison.doubts
        summary = f"Both run, but {one} and {other} do not give the same answers."
    elif comparison.doubts:
        name, status, items = "cannot tell", outcome.CANNOT_TELL, comparison.doubts
        summary = "Nothing was found to differ, but not everything could be compared."
    else:
        work = list(work_by_line(comparison))
        declared = [{step.statement for step in run.steps if step.error} for run in (first, second)]
        name = "same results, different work" if work or declared[0] != declared[1] else "runs the same"
        status, items = outcome.FINE, work + comparison.notes
        summary = _what_was_compared(comparison) + (f" {total_work(comparison)}" if work else "")
    if not any(failures):
        if status and first.mode != second.mode and all(_is_declared(first, item.line) for item in items):
            status, summary = outcome.FINE, f"{summary} The script's comments expect this."
        items = items + _models(first, second)
    if len(items) > MOST_ITEMS and not any(failures):
        items = [*items[:MOST_ITEMS], VerdictItem(0, f"And {len(items) - MOST_ITEMS:,} more.")]
    if unmet and not status:
        summary += f" But lint finds {counted(len(unmet), 'blocker')} in code that did not run."
    if any(item.modelled for item in items):
        summary += " Part of this rests on cachelab's model."
    return Verdict(name, status, summary, first.settings.get("baseline", "spark"), items + unmet)


def _is_met(found: VerdictItem, run: Run, step: Step) -> bool:
    """Whether this failure is what the linter found, which may be on another line of the statement."""
    error = step.error
    if error is None or found.condition != error.name:
        return False
    if found.line == error.line or (found.text == error.message and found.condition == "DBFS_DISABLED"):
        return True
    first = "".join(run.source.split("\n")[step.statement - 1 : step.statement])
    return step.statement <= found.line <= step.last_line and not first.rstrip().endswith(":")


def _is_declared(run: Run, line: int) -> bool:
    """Whether its statement has the comment that says the modes are meant to differ."""
    source = run.source.split("\n")
    spans = {
        (s.statement, s.last_line) for s in run.steps if line == s.line or s.statement <= line <= s.last_line
    }
    texts = [
        *source[max(line - 1, 0) : line],
        *(text for start, end in spans for text in source[start - 1 : end]),
    ]
    return any(re.search(DECLARED_DIFFERENCE, text) for text in texts)


def _who_fails(comparison: Comparison, failures: list[list[VerdictItem]]) -> str:
    failing = [label for label, items in zip(comparison.labels, failures, strict=True) if items]
    if comparison.runs[0].mode == comparison.runs[1].mode:
        return "Both scripts fail." if len(failing) == 2 else f"Of the two, {failing[0]} fails."
    if failures[0]:
        return (
            f"It fails on {'both' if failures[1] else failing[0]}, so there is no baseline to compare with."
        )
    count = len(failures[1])
    return f"{count} {'line fails' if count == 1 else 'lines fail'} on {failing[0]}."


def _failures(comparison: Comparison, side: int, lint: Sequence[VerdictItem]) -> list[VerdictItem]:
    run, items = comparison.runs[side], list[VerdictItem]()
    for step in run.steps:
        error = step.error
        if error is None or not outcome.is_own(error) or outcome.cannot_tell(error):
            continue
        text = error.message if error.condition else f"{error.type}: {error.message}"
        item = VerdictItem(error.line, text, error.condition, error.hint)
        if not comparison.one_script:
            item.text = f"{comparison.labels[side]}: {text}"
        if side and comparison.one_script:
            _compare_with_baseline(item, error, comparison.runs[0])
        met = [found for found in lint if side and _is_met(found, run, step)]
        if found := min(met, key=lambda each: each.text != error.message, default=None):
            item.fix, item.replacement = found.fix, found.replacement
        models = (notice.message for notice in step.notices if notice.kind == "model")
        item.modelled = any(error.name in message for message in models)
        if item not in items:
            items.append(item)
    return items


def _compare_with_baseline(item: VerdictItem, error: Error, baseline: Run) -> None:
    lenient = LENIENT.get((error.condition or "").partition(".")[0])
    settings = (result.settings for step in baseline.steps for result in step.results)
    if lenient and any(each.get("spark.sql.ansi.enabled") == "false" for each in settings):
        item.text += " ANSI mode is on here, and was off on classic, which let it pass."
        item.fix = f"Use {lenient} where a null is wanted, or keep the old rules for the whole job."
        item.replacement = 'spark.conf.set("spark.sql.ansi.enabled", "false")'


def _models(first: Run, second: Run) -> list[VerdictItem]:
    """What only serverless had to assume. The rest is assumed of both sides alike."""

    def assumed(run: Run) -> dict[str, int]:
        notices = (notice for step in reversed(run.steps) for notice in step.notices)
        return {notice.message: notice.line for notice in notices if notice.kind == "model"}

    shared = assumed(first) if first.mode != "serverless" else {}
    found = assumed(second) if second.mode == "serverless" else {}
    items = (VerdictItem(line, text, modelled=True) for text, line in found.items() if text not in shared)
    return sorted(items, key=lambda item: item.line)


def _what_was_compared(comparison: Comparison) -> str:
    parts = [counted(count, kind) for kind, count in comparison.compared.items() if count]
    if not parts:
        return "There was no result, printed line, table or file to compare."
    return f"Compared, and equal: {', '.join(parts)}."
