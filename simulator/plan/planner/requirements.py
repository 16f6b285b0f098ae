"""Puts an exchange or a sort wherever a child lacks what its parent needs. Spark: EnsureRequirements."""

from collections.abc import Sequence

from simulator.plan.expressions import Expression
from simulator.plan.partitioning import (
    BroadcastDistribution,
    ClusteredDistribution,
    Distribution,
    HashPartitioning,
    Partitioning,
    SinglePartition,
    meanings,
)
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.basic import SortExec
from simulator.plan.physical.exchange import BroadcastExchangeExec, ShuffleExchangeExec
from simulator.plan.statistics import Estimator

MAX_SINGLE_PARTITION_BYTES = 128 << 20


def ensure_requirements(root: SparkPlan, num_partitions: int) -> SparkPlan:
    def ensure(plan: SparkPlan) -> SparkPlan:
        match plan:
            case ShuffleExchangeExec(
                HashPartitioning() as wanted, child, "REPARTITION_BY_COL" | "REPARTITION_BY_NUM"
            ):
                if any(layout.canonical is wanted.canonical for layout in child.partitioning.alternatives):
                    return child
        if not plan.children:
            return plan
        if _needs_co_partitioning(plan):
            plan = _with_keys_in_child_order(plan)
        required = plan.required_distributions()
        children = [
            _distributed(c, need, num_partitions) for c, need in zip(plan.children, required, strict=True)
        ]
        if _needs_co_partitioning(plan):
            children = _co_partitioned(children, _join_keys(plan), num_partitions)
        return plan.with_children([
            child if child.is_sorted_by(order) else SortExec(order, False, child)
            for child, order in zip(children, plan.required_orderings(), strict=True)
        ])  # fmt: skip

    return root.transform_up(ensure)


def requirements_hold(root: SparkPlan) -> bool:
    """AQE checks its own changes with this. Spark: ValidateRequirements."""
    for plan in root.walk():
        needs = zip(plan.children, plan.required_distributions(), plan.required_orderings(), strict=True)
        if not all(
            child.partitioning.satisfies(need) and child.is_sorted_by(order) for child, need, order in needs
        ):
            return False
        if _needs_co_partitioning(plan):
            shapes = [
                _shape(child, keys) for child, keys in zip(plan.children, _join_keys(plan), strict=True)
            ]
            if None in shapes or len(set(shapes)) > 1:
                return False
    return True


def _distributed(child: SparkPlan, required: Distribution | None, num_partitions: int) -> SparkPlan:
    if required is None or child.partitioning.satisfies(required):
        return child
    if isinstance(required, BroadcastDistribution):
        return BroadcastExchangeExec.satisfying(required, child)
    return ShuffleExchangeExec(required.partitioning(num_partitions), child)


def _join_keys(plan: SparkPlan) -> list[tuple[Expression, ...]]:
    return [need.keys for need in plan.required_distributions() if isinstance(need, ClusteredDistribution)]


def _needs_co_partitioning(plan: SparkPlan) -> bool:
    return len(plan.children) > 1 and len(_join_keys(plan)) > 1


def _hash_of(child: SparkPlan, keys: Sequence[Expression]) -> HashPartitioning | None:
    layouts = (layout for layout in child.partitioning.alternatives if isinstance(layout, HashPartitioning))
    return next((layout for layout in layouts if meanings(layout.keys) == meanings(keys)), None)


def _shape(child: SparkPlan, keys: Sequence[Expression]) -> object:
    """Equal for two sides whose partitions line up."""
    layout = _hash_of(child, keys)
    if child.partitioning.num_partitions == 1 and (layout or isinstance(child.partitioning, SinglePartition)):
        return 1
    return layout and (layout.num_partitions, layout.coalesced)


def _co_partitioned(
    children: list[SparkPlan], keys: list[tuple[Expression, ...]], default: int
) -> list[SparkPlan]:
    """A side that is hashed already sets the number of partitions, unless that took a shuffle of its own."""
    if all(isinstance(child.partitioning, SinglePartition) and _is_small(child) for child in children):
        return children
    layouts = [
        layout if layout and not layout.coalesced else None
        for layout in map(_hash_of, children, keys, strict=True)
    ]
    counts = [
        (layout.num_partitions, isinstance(c, ShuffleExchangeExec))
        for c, layout in zip(children, layouts, strict=True)
        if layout
    ]
    in_place = [n for n, shuffles in counts if not shuffles]
    n = max(in_place or [default, *(n for n, _ in counts)])

    def fitted(child: SparkPlan, layout: Partitioning | None, own_keys: tuple[Expression, ...]) -> SparkPlan:
        if layout and layout.num_partitions == n:
            return child
        if isinstance(child, ShuffleExchangeExec):
            return child.copy(layout=HashPartitioning(own_keys, n))
        return ShuffleExchangeExec(HashPartitioning(own_keys, n), child)

    return list(map(fitted, children, layouts, keys, strict=True))


def _is_small(plan: SparkPlan) -> bool:
    measured = plan.runtime_statistics() or (plan.tags.logical and Estimator()(plan.tags.logical))
    return not measured or measured.size <= MAX_SINGLE_PARTITION_BYTES


def _with_keys_in_child_order(join: SparkPlan) -> SparkPlan:
    """A join on (a, b) can use a side that is hashed by (b, a)."""
    sides = _join_keys(join)
    for child, keys in zip(join.children, sides, strict=True):
        for layout in child.partitioning.alternatives:
            if isinstance(layout, HashPartitioning) and sorted(map(id, meanings(layout.keys))) == sorted(
                map(id, meanings(keys))
            ):
                order = sorted(range(len(keys)), key=lambda i: meanings(layout.keys).index(keys[i].canonical))
                left, right = (tuple(side[i] for i in order) for side in sides)
                return (
                    join
                    if left == sides[0]
                    else join.copy(left_keys=left, right_keys=right).tagged_like(join)
                )
    return join
