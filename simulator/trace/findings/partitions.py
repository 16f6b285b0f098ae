"""Shuffles that spread their rows badly. The tasks are what counts, since AQE may have evened them out."""

from collections import defaultdict
from collections.abc import Iterator

from simulator.trace.findings.registry import Found, finds
from simulator.trace.findings.stores import has_tiny_blocks
from simulator.trace.ledger import Ledger
from simulator.trace.model import Stage, Step
from simulator.trace.wording import counted, on

# Times the median of the other tasks, as in AQE; and at least this many rows.
SKEW_FACTOR, SKEW_ROWS = (
    5,
    500,
)
MANY_EMPTY = 20
FEW_TASKS, ENOUGH_ROWS = 4, 100  # With fewer rows than this, a few idle tasks are no surprise.


def _shuffle_reads(ledger: Ledger) -> Iterator[tuple[Step, Stage, list[int]]]:
    """The rows that each task of a stage fetched, fewest first."""
    for step in ledger.run.steps:
        for job in step.jobs:
            for stage in job.stages if job.purpose != "sampling" else ():
                if len(stage.tasks) > 2 and not any(
                    task.input_records or task.source_rows for task in stage.tasks
                ):
                    rows = sorted(task.shuffle_read_records for task in stage.tasks)
                    if rows[-1]:
                        yield step, stage, rows


@finds
def skewed_partitions(ledger: Ledger) -> Found:
    seen = set()
    for step, stage, rows in _shuffle_reads(ledger):
        *others, most = [count for count in rows if count]
        median = others[len(others) // 2] if others else 0
        if most >= max(SKEW_ROWS, SKEW_FACTOR * median) and others and (most, sum(rows)) not in seen:
            seen.add((most, sum(rows)))
            yield (
                step.line,
                "one task gets far more rows than the others",
                f"In stage {stage.id}, one of {counted(len(rows), 'task')} "
                f"read {most:,} of {counted(sum(rows), 'row')}, "
                f"and a typical one {median:,}. The stage lasts as long as that task.",
                "Look for a key that is very common, such as null. "
                "Filter it out, salt it, or broadcast the join.",
            )


@finds
def empty_partitions(ledger: Ledger) -> Found:
    reported = {store.id for store in ledger.stores.values() if has_tiny_blocks(store)}
    by_tasks: dict[int, list[tuple[Step, Stage, int]]] = defaultdict(list)
    for step, stage, rows in _shuffle_reads(ledger):
        empty = rows.count(0)
        notable = empty >= MANY_EMPTY or (len(rows) >= FEW_TASKS and sum(rows) >= ENOUGH_ROWS)
        if notable and 2 * empty > len(rows) and reported.isdisjoint(rdd.id for rdd in stage.rdds):
            by_tasks[len(rows)].append((step, stage, empty))
    for tasks, ((step, stage, empty), *others) in by_tasks.items():
        again = (
            f" The same happens in {counted(len(others), 'more stage')}{on(*(s.line for s, *_ in others))}."
        )
        fix = "Ask for fewer partitions, or partition by a column with more distinct values."
        if tasks == 200:
            fix = (
                "200 is the default of `spark.sql.shuffle.partitions`. "
                "Lower it, or let adaptive execution merge them."
            )
        yield (
            step.line,
            "most tasks after a shuffle have nothing to do",
            f"In stage {stage.id}, {empty:,} of {counted(tasks, 'task')} got no rows." + again * bool(others),
            fix,
        )
