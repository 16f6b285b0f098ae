"""Which tasks read a finished shuffle. Spark: CoalesceShufflePartitions and OptimizeShuffleWithLocalRead."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

from simulator.cluster.shuffle import (
    CoalescedMapperPartitionSpec,
    CoalescedPartitionSpec,
    PartialMapperPartitionSpec,
    PartitionSpec,
)
from simulator.conf import SQLConf
from simulator.plan.adaptive.stages import (
    AQEShuffleReadExec,
    BroadcastQueryStageExec,
    ShuffleQueryStageExec,
)
from simulator.plan.partitioning import SinglePartition
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.joins import BroadcastHashJoinExec, ShuffledJoin
from simulator.plan.planner.requirements import requirements_hold
from simulator.plan.tree import identity

# The user named no keys for these.
_LOCALLY_READABLE = (
    "ENSURE_REQUIREMENTS",
    "REBALANCE_PARTITIONS_BY_NONE",
)


def optimize_reads(plan: SparkPlan, conf: SQLConf, parallelism: int) -> SparkPlan:
    """A change is kept only if every operator still gets the partitioning that it needs."""
    if conf.flag("spark.sql.adaptive.coalescePartitions.enabled"):
        plan = _if_valid(_coalesce(plan, conf, parallelism), plan)
    if conf.flag("spark.sql.adaptive.localShuffleReader.enabled"):
        plan = _if_valid(_local_read(plan) or plan.transform_down(_read_probe_side_locally), plan)
    return plan


def _if_valid(changed: SparkPlan, plan: SparkPlan) -> SparkPlan:
    return changed if changed is plan or requirements_hold(changed) else plan


def _groups(plan: SparkPlan) -> list[list[ShuffleQueryStageExec]]:
    """The shuffles that must be cut in the same places, because a join zips their partitions."""
    if isinstance(plan, AQEShuffleReadExec):  # Split for skew, and merged then.
        return []
    if plan.children and not isinstance(plan, ShuffledJoin):
        return [group for child in plan.children for group in _groups(child)]
    leaves = [
        node for node in plan.walk() if not (node.children or isinstance(node, BroadcastQueryStageExec))
    ]
    stages = [node for node in leaves if isinstance(node, ShuffleQueryStageExec) and may_coalesce(node)]
    return [stages] if stages and len(stages) == len(leaves) and not plan.contains(AQEShuffleReadExec) else []


def may_coalesce(stage: ShuffleQueryStageExec) -> bool:
    """A number of partitions that the user asked for is kept."""
    is_single = isinstance(stage.partitioning, SinglePartition)
    return stage.shuffle.origin != "REPARTITION_BY_NUM" and not is_single


def with_reads(plan: SparkPlan, reads: Sequence[AQEShuffleReadExec]) -> SparkPlan:
    """Puts each read in the place of its stage."""
    by_stage = {identity(read.child): read for read in reads}
    return plan.transform_up(lambda node: by_stage.get(identity(node), node)) if reads else plan


def _coalesce(plan: SparkPlan, conf: SQLConf, parallelism: int) -> SparkPlan:
    groups = _groups(plan)
    totals = [sum(sum(stage.written.bytes_by_partition) for stage in group) for group in groups]
    reads: list[AQEShuffleReadExec] = []
    for group, total in zip(groups, totals, strict=True):
        # Cores are shared out between the groups by their size.
        cores = max(math.floor(parallelism * total / sum(totals) + 0.5), 1) if total else 1
        reads += _coalesced_reads(group, target_size(total, cores, conf), conf)
    return with_reads(plan, reads)


def _coalesced_reads(
    group: list[ShuffleQueryStageExec], target: int, conf: SQLConf
) -> list[AQEShuffleReadExec]:
    """None, if that would merge nothing."""
    sizes = [stage.written.bytes_by_partition for stage in group if stage.written.num_mappers]
    if len(set(map(len, sizes))) > 1:
        return []
    together = list(map(sum, zip(*sizes, strict=True)))
    specs = tuple(pack(together, target, conf))
    if together and len(specs) >= len(together):
        return []
    # With no bytes at all, one task still runs.
    return [
        AQEShuffleReadExec(
            stage, specs or (CoalescedPartitionSpec(0, len(stage.written.bytes_by_partition)),)
        )
        for stage in group
    ]


def target_size(total: int, cores: int, conf: SQLConf) -> int:
    if not conf.flag("spark.sql.adaptive.coalescePartitions.parallelismFirst"):
        cores = 1
    return min(math.ceil(total / cores), conf.size("spark.sql.adaptive.advisoryPartitionSizeInBytes"))


def pack(sizes: Sequence[int], target: int, conf: SQLConf, first: int = 0) -> list[CoalescedPartitionSpec]:
    """Packs neighbours until the next would pass the target. A tiny group joins its smaller neighbour."""
    smallest = conf.size("spark.sql.adaptive.coalescePartitions.minPartitionSize")
    target = max(target, smallest)
    specs: list[CoalescedPartitionSpec] = []
    start, end = first, first + len(sizes)
    held = previous = 0  # The bytes of the open group, and of the one before it.
    for position, size in enumerate(sizes, first):
        if position > start and held + size > target:
            if held >= smallest:
                specs.append(CoalescedPartitionSpec(start, position))
                start, previous, held = position, held, 0
            elif specs and previous < size:
                specs[-1] = CoalescedPartitionSpec(specs[-1].start, position)
                start, previous, held = position, previous + held, 0
        held += size
    if held < smallest and specs:
        specs[-1] = CoalescedPartitionSpec(specs[-1].start, end)
    elif held:
        specs.append(CoalescedPartitionSpec(start, end))
    return specs


def _read_probe_side_locally(plan: SparkPlan) -> SparkPlan:
    """The join was planned with shuffles and then became a broadcast, so its rows need not move after all."""
    if not isinstance(plan, BroadcastHashJoinExec):
        return plan
    streamed = plan.sides(plan.left, plan.right)[0]
    local = _local_read(streamed) or streamed
    return plan.map_children(lambda child: local if child is streamed else child)


def _local_read(plan: SparkPlan) -> SparkPlan | None:
    """Each task reads what one mapper wrote, on that mapper's executor. None, if the rows do have to move."""
    match plan:
        case AQEShuffleReadExec(stage, specs, is_skewed=False) if (
            stage.shuffle.origin == "ENSURE_REQUIREMENTS"
        ):
            tasks = len(specs)
        case ShuffleQueryStageExec() if plan.shuffle.origin in _LOCALLY_READABLE:
            stage, tasks = plan, plan.written.num_reducers
        case _:
            return None
    mappers, reducers = stage.written.num_mappers, stage.written.num_reducers
    if not mappers or isinstance(stage.partitioning, SinglePartition):
        return None
    local: list[PartitionSpec]
    if tasks >= mappers:
        cuts = _divide(reducers, tasks // mappers)
        local = [PartialMapperPartitionSpec(mapper, *cut) for mapper in range(mappers) for cut in cuts]
    else:
        local = [CoalescedMapperPartitionSpec(*cut) for cut in _divide(mappers, tasks)]
    return AQEShuffleReadExec(stage, tuple(local))


def _divide(items: int, parts: int) -> list[tuple[int, int]]:
    """The earlier parts take the extras."""
    each, extra = divmod(items, parts)
    return list(pairwise([0, *accumulate(each + (part < extra) for part in range(parts))]))
