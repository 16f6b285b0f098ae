"""What the planner can guess about a plan's rows before it runs. Spark: SizeInBytesOnlyStatsPlanVisitor.

The guesses are crude on purpose, as Spark's are: a filter changes nothing, and most joins multiply.
"""

import math
from collections.abc import Sequence

from msgspec import Struct

from simulator.plan import logical as op
from simulator.plan import relations as leaf
from simulator.plan.distinct_keys import is_unique_on
from simulator.plan.expressions import Attribute
from simulator.plan.join_keys import join_keys
from simulator.plan.join_types import PADS_LEFT, PADS_RIGHT
from simulator.plan.logical import LogicalPlan
from simulator.plan.tree import identity, remembered

UNKNOWN_SIZE = 2**63 - 1  # So that it is never broadcast.


class Statistics(Struct, frozen=True):
    size: int
    rows: int | None = None

    def __str__(self) -> str:
        rows = "" if self.rows is None else f", rowCount={_three_digits(self.rows)}"
        return f"Statistics(sizeInBytes={_bytes_text(self.size)}{rows})"


def _three_digits(number: int) -> str:
    return str(number) if number < 1000 else f"{number:.2E}".replace("E+0", "E+")


def _bytes_text(size: int) -> str:
    if size >= 1 << 71:
        return f"{_three_digits(min(size, 10**300))} B"
    power = max(((size // 2).bit_length() - 1) // 10, 0)
    return f"{size / 1024**power:.1f} {['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'][min(power, 6)]}"


def row_width(output: Sequence[Attribute]) -> int:
    return 8 + sum(column.data_type.default_size for column in output)


class Estimator:
    """Remembers its answers, so use a new one after a cache has filled or a stage has finished."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[LogicalPlan, Statistics]] = {}

    def __call__(self, plan: LogicalPlan) -> Statistics:
        if identity(plan) not in self._known:
            self._known[identity(plan)] = plan, self._operator(plan) if plan.children else self._leaf(plan)
        return self._known[identity(plan)][1]

    def _leaf(self, plan: LogicalPlan) -> Statistics:
        match plan:
            case leaf.Range():
                return Statistics(8 * plan.count, plan.count)
            case leaf.LocalRelation(output, rows):
                return Statistics(row_width(output) * rows.frame.height)
            case leaf.LogicalRDD(size_in_bytes=size):
                return Statistics(UNKNOWN_SIZE if size is None else size)
            case leaf.LogicalRelation(relation=relation):
                return Statistics(relation.size_in_bytes)
            case leaf.InMemoryRelation(cache=cache):
                return cache.statistics()
            case leaf.SnapshotRelation(snapshot=snapshot):
                return snapshot.statistics
            case leaf.LogicalQueryStage():
                return plan.physical.runtime_statistics() or self(plan.replaced.value)
            case leaf.EmptyRelation():
                return Statistics(0, 0)
        return Statistics(1)

    def _operator(self, plan: LogicalPlan) -> Statistics:
        first = self(plan.children[0])
        match plan:
            case op.Aggregate(grouping=()):
                return Statistics(row_width(plan.output), 1)
            case op.GlobalLimit(limit) | op.Tail(limit):
                rows = limit if first.rows is None else min(limit, first.rows)
                return Statistics(max(rows * row_width(plan.output), 1), rows)
            case op.Sample(lower, upper):
                return Statistics(max(math.ceil(first.size * (upper - lower)), 1))
            case op.Union(inputs):
                return Statistics(sum(self(child).size for child in inputs))
            case op.Sort() | op.Wrapper() | op.Join(how="LeftSemi" | "LeftAnti") | op.Except():
                return first
            case op.Join(left, right, how) if how != "ExistenceJoin" and (keys := join_keys(plan)).left:
                # With a unique key on one side, no row of the other is multiplied.
                if is_unique_on(left, keys.left) or is_unique_on(right, keys.right):
                    return Statistics(first.size + self(right).size)
            case op.Repartition() | op.RepartitionByExpression() | op.RebalancePartitions():
                return first
            case op.Project() | op.Filter() | op.Aggregate() | op.Window() | op.Expand():
                copies = len(plan.projections) if isinstance(plan, op.Expand) else 1
                size = first.size * row_width(plan.output) // row_width(plan.child.output)
                return Statistics(max(size, 1) * copies)
        return Statistics(math.prod(self(child).size or 1 for child in plan.children))


@remembered
def max_rows(plan: LogicalPlan) -> float:
    """Not a guess: the plan cannot give more rows than this. Infinite if nothing is known."""
    match plan:
        case leaf.Range():
            return plan.count
        case leaf.LocalRelation(rows=rows, fixed=True):
            return rows.frame.height
        case leaf.OneRowRelation() | op.Aggregate(grouping=()):
            return 1
        case leaf.LogicalQueryStage():
            measured = Estimator()(plan).rows
            return math.inf if measured is None else measured
        case op.GlobalLimit(limit) | op.Tail(limit):
            return limit
        case op.Offset(offset, child):
            return max(max_rows(child) - offset, 0)
        case op.Union(inputs):
            return sum(map(max_rows, inputs))
        case op.Join(left, how="LeftSemi" | "LeftAnti"):
            return max_rows(left)
        case op.Join(left, right, how) if how != "ExistenceJoin":
            lefts, rights = max_rows(left), max_rows(right)
            if math.inf in (lefts, rights):
                return math.inf
            unmatched = (lefts if how in PADS_RIGHT else 0) + (rights if how in PADS_LEFT else 0)
            return max(lefts * rights, unmatched)
        case op.Sample(with_replacement=True) | op.Generate() | op.MapInPandas() | op.LocalLimit():
            return math.inf
        case op.Expand(projections, _, child):
            return len(projections) * max_rows(child)
        case op.UnaryNode():
            return max_rows(plan.child)
    return math.inf


def max_rows_per_partition(plan: LogicalPlan) -> float:
    match plan:
        case op.LocalLimit(limit):
            return limit
        case op.Project() | op.Filter() | op.Sort(is_global=False) | op.EvalPython():
            return max_rows_per_partition(plan.child)
        case op.Union(inputs):
            return sum(map(max_rows_per_partition, inputs))
        case leaf.Range(num_slices=int(slices)):
            return -(-plan.count // slices)
    return max_rows(plan)
