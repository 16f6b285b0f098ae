"""Where two runs with the same results did different work."""

from collections import Counter
from collections.abc import Iterator

from simulator.trace.model import Run, VerdictItem
from simulator.trace.verdict.comparison import Comparison
from simulator.trace.wording import sentence


def _counts_by_line(run: Run) -> dict[int, Counter[str]]:
    lines: dict[int, Counter[str]] = {}
    for step in run.steps:
        for task in (task for job in step.jobs for stage in job.stages for task in stage.tasks):
            work = lines.setdefault(step.line, Counter())
            work["read"] += task.source_rows
            work["shuffled"] += task.shuffle_write_records
    return lines


def _in_words(comparison: Comparison, one: Counter[str], other: Counter[str]) -> str:
    names = {"read": "source rows read", "shuffled": "rows shuffled"}
    first, second = comparison.labels
    word = "on" if comparison.runs[0].mode != comparison.runs[1].mode else "in"
    return "; ".join(
        f"{name} {one[key]:,} {word} {first}, {other[key]:,} {word} {second}"
        for key, name in names.items()
        if one[key] != other[key]
    )


def total_work(comparison: Comparison) -> str:
    words = _in_words(comparison, *(sum(_counts_by_line(run).values(), Counter()) for run in comparison.runs))
    return f"In all: {words}." if words else "In all the work is the same, but other lines do it."


def work_by_line(comparison: Comparison) -> Iterator[VerdictItem]:
    """Lines of two scripts face each other if they read the same."""
    sides: list[dict[int | str, Counter[str]]] = [{}, {}]
    numbers: dict[int | str, tuple[int, str]] = {}
    for run, label, side in zip(comparison.runs, comparison.labels, sides, strict=True):
        source = dict(enumerate(run.source.split("\n"), 1))
        for line, work in _counts_by_line(run).items():
            key = line if comparison.one_script else source.get(line, "").strip()
            side.setdefault(key, Counter()).update(work)
            numbers.setdefault(key, (line, "" if comparison.one_script else f"In {label}: "))
    totals = [sum(side.values(), Counter[str]()) for side in sides]
    if not comparison.one_script and totals[0] == totals[1]:
        return
    for key, (line, where) in sorted(numbers.items(), key=lambda pair: pair[1]):
        if words := _in_words(comparison, *(side.get(key, Counter()) for side in sides)):
            yield VerdictItem(line, f"{where}{words}." if where else f"{sentence(words)}.")
