"""A SQL execution in an event log: its plans, and the rows that came out of each operator."""

import sys

from simulator.real.log_events import (
    Accumulable,
    PlanInfo,
    SQLAdaptiveExecutionUpdate,
    SQLExecutionStart,
    without_secrets,
)
from simulator.trace.model import PlanNode, Query, Step

LONGEST_DETAIL, LONGEST_TEXT = 300, 50_000
# Over a whole log, so that one made of huge plans still fits in memory.
TEXT_BUDGET = 30_000_000
ROWS = ("number of output rows", "shuffle records written")
MEASURED = {*ROWS, "duration"}
CACHE_SCANS = ("InMemoryTableScan", "Scan In-memory table")


class TextBudget:
    def __init__(self) -> None:
        self.left = TEXT_BUDGET

    def keep(self, text: str, most: int) -> str:
        kept = without_secrets(text, most) if self.left > 0 else ""
        self.left -= len(kept)
        return kept


class Execution:
    def __init__(self, start: SQLExecutionStart, root: Execution | None) -> None:
        self.start = start
        self.latest: SQLAdaptiveExecutionUpdate = start
        self.root: Execution = root or self  # A write runs its query as an execution within its own.
        self.query = Query(start.execution_id, PlanNode(start.spark_plan_info.node_name))
        self.step: Step | None = None  # Opened by its first job.
        self.metrics: dict[int, tuple[int, int | None]] = {}  # Accumulator -> its value, and the stage.
        self.caches: set[int] = set()  # The outermost cached RDDs in its stages.
        self._nodes = 0

    def note_metrics(self, accumulables: list[Accumulable], stage: int, totals: dict[int, int]) -> None:
        """`totals` has each value as it last was: a cached plan keeps counting from query to query."""
        for each in accumulables:
            if (
                each.name in MEASURED
                and isinstance(each.value, str)
                and each.value.isdecimal()
                and len(each.value) < 19
            ):
                added = max(int(each.value) - totals.get(each.id, 0), 0)
                self.metrics[each.id] = self.metrics.get(each.id, (0,))[0] + added, stage
                totals[each.id] = int(each.value)

    def finish(self, budget: TextBudget) -> None:
        if not self.query.job_ids:
            return
        self.query.plan = self.node(self.latest.spark_plan_info, None, budget)
        if self.latest is not self.start:
            self.metrics.clear()
            self.query.initial_plan = self.node(self.start.spark_plan_info, None, budget)
        if text := budget.keep(self.latest.physical_plan_description, LONGEST_TEXT):
            self.query.texts["physical"] = text

    def node(self, info: PlanInfo, stage: int | None, budget: TextBudget, in_cache: bool = False) -> PlanNode:
        measured = {
            m.name: self.metrics[m.accumulator_id] for m in info.metrics if m.accumulator_id in self.metrics
        }
        rows, own_stage = next((measured[name] for name in ROWS if name in measured), (None, None))
        if info.node_name.startswith("WholeStageCodegen"):
            _, own_stage = measured.get("duration", (None, None))
        reads_cache = info.node_name.startswith(CACHE_SCANS)
        if own_stage is not None or reads_cache or "Exchange" in info.node_name:
            stage = own_stage
        detail = info.simple_string.removeprefix(info.node_name.strip()).strip()
        self._nodes += 1
        node = PlanNode(
            sys.intern(info.node_name), [], budget.keep(detail, LONGEST_DETAIL), self._nodes, rows, stage
        )
        below = None if reads_cache else stage
        node.children = [self.node(child, below, budget, in_cache or reads_cache) for child in info.children]
        # The log does not say which RDD a scan reads, so we know only when there is no choice.
        if reads_cache and not in_cache and len(self.caches) == 1:
            [node.store] = self.caches
        return node
