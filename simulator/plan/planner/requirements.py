"""Puts an exchange or a sort wherever a child lacks what its parent needs. Spark: EnsureRequirements."""

from collections import Counter
from collections.abc import Sequence

from simulator.plan.expressions import Expression, SortOrder
from simulator.plan.partitioning import (
    BroadcastDistribution,
    ClusteredDistribution,
    Distribution,
    HashPartitioning,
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
        if not plan.children:
            return plan
        if _repartitions_in_vain(plan):
            return plan.children[0]
        if _needs_co_partitioning(plan):
            plan = _with_keys_in_child_order(plan)
        needs = zip(plan.children, plan.required_distributions(), strict=True)
        children = [_distributed(child, need, num_partitions) for child, need in needs]
        if _needs_co_partitioning(plan):
            children = _co_partitioned(children, _join_keys(plan), num_partitions)
        return plan.with_children(list(map(_sorted, children, plan.required_orderings(), strict=True)))

    return root.transform_up(ensure)


def requirements_hold(root: SparkPlan) -> bool:
    """AQE checks its own changes with this. Spark: ValidateRequirements."""
    for plan in root.walk():
        needs = zip(plan.children, plan.required_distributions(), plan.required_orderings(), strict=True)
        for child, distribution, order in needs:
            if not (child.partitioning.satisfies(distribution) and child.is_sorted_by(order)):
                return False
        if _needs_co_partitioning(plan):
            left, right = map(_shape, plan.children, _join_keys(plan), strict=True)
            if left is None or left != right:
                return False
    return True


def _repartitions_in_vain(plan: SparkPlan) -> bool:
    """Whether the script asks for the very hashing that the rows have."""
    match plan:
        case ShuffleExchangeExec(
            HashPartitioning() as wanted, child, "REPARTITION_BY_COL" | "REPARTITION_BY_NUM"
        ):
            return any(layout.canonical is wanted.canonical for layout in child.partitioning.alternatives)
    return False


def _sorted(child: SparkPlan, order: tuple[SortOrder, ...]) -> SparkPlan:
    return child if child.is_sorted_by(order) else SortExec(order, False, child)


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
    counts = list(map(_hashed_into, children, keys, strict=True))
    in_place = [
        count
        for child, count in zip(children, counts, strict=True)
        if count and not isinstance(child, ShuffleExchangeExec)
    ]
    wanted = max(in_place or [default, *filter(None, counts)])

    def fitted(child: SparkPlan, count: int | None, own_keys: tuple[Expression, ...]) -> SparkPlan:
        if count == wanted:
            return child
        if isinstance(child, ShuffleExchangeExec):
            return child.copy(layout=HashPartitioning(own_keys, wanted))
        return ShuffleExchangeExec(HashPartitioning(own_keys, wanted), child)

    return list(map(fitted, children, counts, keys, strict=True))


def _hashed_into(child: SparkPlan, keys: Sequence[Expression]) -> int | None:
    """Its number of partitions, if a shuffle of the other side could line up with them."""
    layout = _hash_of(child, keys)
    return layout.num_partitions if layout and not layout.coalesced else None


def _is_small(plan: SparkPlan) -> bool:
    measured = plan.runtime_statistics() or (plan.tags.logical and Estimator()(plan.tags.logical))
    return not measured or measured.size <= MAX_SINGLE_PARTITION_BYTES


def _with_keys_in_child_order(join: SparkPlan) -> SparkPlan:
    """A join on (a, b) can use a side that is hashed by (b, a)."""
    sides = _join_keys(join)
    for child, keys in zip(join.children, sides, strict=True):
        if order := _hashed_order(child, keys):
            left, right = (tuple(side[i] for i in order) for side in sides)
            return join if left == sides[0] else join.copy(left_keys=left, right_keys=right).tagged_like(join)
    return join


def _hashed_order(child: SparkPlan, keys: Sequence[Expression]) -> list[int] | None:
    """The positions of the keys in the order in which the child is hashed by them, if it is."""
    wanted = meanings(keys)
    for layout in child.partitioning.alternatives:
        if isinstance(layout, HashPartitioning) and Counter(hashed := meanings(layout.keys)) == Counter(
            wanted
        ):
            return sorted(range(len(keys)), key=lambda position: hashed.index(wanted[position]))
    return None
