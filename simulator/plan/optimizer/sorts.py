"""Drops sorts and repartitions whose effect nothing above them can see."""

from simulator.plan import logical as op
from simulator.plan.compound import AggregateExpression
from simulator.plan.logical import (
    LogicalPlan,
    RebalancePartitions,
    Repartition,
    RepartitionByExpression,
    Sort,
)
from simulator.plan.optimizer.aggregates import only_groups
from simulator.plan.optimizer.rule import rule
from simulator.plan.partitioning import meanings
from simulator.plan.statistics import max_rows, max_rows_per_partition
from simulator.plan.types import DoubleType, FloatType

_SUMS = ("sum", "avg", "stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop")


def _ignores_order(aggregate: AggregateExpression) -> bool:
    if aggregate.call.name in _SUMS:  # Floating-point addition depends on its order.
        return not isinstance(aggregate.call.args[0].data_type, FloatType | DoubleType)
    return aggregate.call.name in ("count", "min", "max")


def _unsorted(plan: LogicalPlan, may_move_rows: bool) -> LogicalPlan:
    match plan:
        case Sort(order, True, child) if not may_move_rows:  # Its order is lost, but not its ranges.
            return RepartitionByExpression(order, _unsorted(child, True))
        case Sort(child=child):
            return _unsorted(child, may_move_rows)
        case op.Project() | op.Filter() | Repartition() | RepartitionByExpression() | RebalancePartitions():
            if Sort in plan.kinds and all(expression.deterministic for expression in plan.expressions):
                moves = may_move_rows or not isinstance(plan, op.Project | op.Filter)
                return plan.with_children([_unsorted(plan.child, moves)])
    return plan


@rule(Sort, op.Join, op.Aggregate, order="up")
def eliminate_sorts(plan: LogicalPlan) -> LogicalPlan:
    """This is why `orderBy(...).count()` does not sort."""
    match plan:
        case Sort(order, False, Sort(given) as below) if meanings(given[: len(order)]) == meanings(order):
            return below
        case Sort(order, is_global, child):
            keys = tuple(key for key in order if not key.child.foldable)
            return Sort(keys, is_global, _unsorted(child, is_global)) if keys else child
        case op.Aggregate(columns=columns):
            if not all(_ignores_order(a) for column in columns for a in column.collect(AggregateExpression)):
                return plan
    return plan.map_children(lambda child: _unsorted(child, True))


@rule(Repartition, RepartitionByExpression, RebalancePartitions, order="up")
def collapse_repartition(plan: LogicalPlan, default_partitions: int) -> LogicalPlan:
    """Of two repartitions in a row, only the last decides where a row ends up."""
    below = plan.children[0]
    match plan, below:
        case Repartition(wanted, False), Repartition(count, True) | RepartitionByExpression(_, _, count):
            return below if wanted >= (count or default_partitions) else plan
        case (
            (_, Repartition() | RepartitionByExpression())
            | (RepartitionByExpression(), Sort(is_global=True))
            | (RebalancePartitions(), Sort() | RebalancePartitions())
        ):
            return plan.with_children(below.children)
        case RepartitionByExpression(keys, num_partitions=None), _ if keys and all(k.foldable for k in keys):
            return plan.copy(num_partitions=1)
    return plan


@rule(Sort, op.Aggregate, order="up")
def optimize_one_row_plan(plan: Sort | op.Aggregate) -> LogicalPlan:
    """One row is sorted and distinct already."""
    if isinstance(plan, Sort):
        rows = max_rows(plan.child) if plan.is_global else max_rows_per_partition(plan.child)
        return plan.child if rows <= 1 else plan
    return op.Project(plan.columns, plan.child) if only_groups(plan) and max_rows(plan.child) <= 1 else plan
