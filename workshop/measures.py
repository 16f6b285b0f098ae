"""What an exercise's goals can limit. Each is read from the trace, step by step."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from simulator.trace.events import BlockEvicted, BlockStored, DataWritten, LineageCut
from simulator.trace.ledger import stages_run
from simulator.trace.model import Run, Step

REPORTS = "main.reports."  # An exercise's results are the tables in this schema.
ROWS_READ = "rows-read"


class Measure(NamedTuple):
    label: str
    tab: str  # Of the TUI, where a learner can see it.
    of_step: Callable[[Step], int]
    over: Literal["all", "largest", "last"] = "all"

    def read(self, run: Run) -> tuple[int, dict[int, int]]:
        """The figure, and each line's part in it."""
        steps = run.steps[-1:] if self.over == "last" else run.steps
        parts = [(step.line, figure) for step in steps if (figure := self.of_step(step))]
        if self.over == "largest" and parts:
            parts = [max(parts, key=lambda part: part[1])]
        lines: dict[int, int] = {}
        for line, figure in parts:
            lines[line] = lines.get(line, 0) + figure
        return sum(lines.values()), lines


def rows_read(table: str) -> Measure:
    def of_step(step: Step) -> int:
        rdds = (rdd for stage in stages_run(step) for rdd in stage.rdds)
        scans = (rdd for rdd in rdds if rdd.name.startswith("Scan "))
        return sum(scan.rows or 0 for scan in scans if scan.name.endswith(f".{table.lower()}"))

    return Measure(f"Rows read from {table}", "SQL", of_step)


def rows_shuffled(step: Step) -> int:
    return sum(task.shuffle_write_records for stage in stages_run(step) for task in stage.tasks)


def rows_in_files(step: Step) -> int:
    """Rows put aside in a table, a folder or a reliable checkpoint. A report is not put aside."""
    written = (event for event in step.events if isinstance(event, DataWritten))
    cut = {event.rdd for event in step.events if isinstance(event, LineageCut) and event.reliable}
    return sum(event.rows for event in written if not event.target.startswith(REPORTS)) + sum(
        entry.rows for entry in step.storage if entry.rdd in cut
    )


def rows_on_disk(step: Step) -> int:
    stored = (event.rows for event in step.events if isinstance(event, BlockStored) and event.place == "disk")
    # An eviction does not say how many rows it moved, so a block counts as its store's average.
    average = {entry.rdd: -(-entry.rows // max(entry.cached_partitions, 1)) for entry in step.storage}
    evicted = (event.block[0] for event in step.events if isinstance(event, BlockEvicted) and event.to_disk)
    return sum(stored) + sum(average.get(rdd, 0) for rdd in evicted) + rows_in_files(step)


def held(step: Step) -> list[int]:
    """The rows of each store that takes up the cluster's or the session's room."""
    kinds = ("cache", "rdd cache", "local checkpoint", "snapshot")
    return [entry.rows for entry in step.storage if entry.kind in kinds]


def rows_collected(step: Step) -> int:
    return sum(
        result.rows for result in step.results if not result.what.startswith(("table ", "path ", "show"))
    )


def plan_nodes(step: Step) -> int:
    return max((query.plan_size for query in step.queries), default=0)


MEASURES = {
    "rows-shuffled": Measure("Rows shuffled", "Stages", rows_shuffled),
    "rows-stored": Measure("Rows cached at one time", "Storage", lambda step: sum(held(step)), "largest"),
    "rows-on-disk": Measure("Rows put on disk", "Storage", rows_on_disk),
    "rows-collected": Measure("Rows brought to the driver", "Output", rows_collected),
    "stores-left": Measure("Caches and snapshots left at the end", "Storage", lambda s: len(held(s)), "last"),
    "plan-nodes": Measure("Nodes in the largest plan", "Lineage", plan_nodes, "largest"),
    "jobs": Measure("Jobs", "Jobs", lambda step: len(step.jobs)),
    "tasks": Measure("Tasks", "Stages", lambda step: sum(len(stage.tasks) for stage in stages_run(step))),
}


def measure_named(name: str) -> Measure:
    kind, _, table = name.partition(".")
    return rows_read(table) if kind == ROWS_READ else MEASURES[name]
