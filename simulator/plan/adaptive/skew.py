"""Splits a join's oversized partitions between several tasks. Spark: OptimizeSkewedJoin."""

import itertools
import statistics

from simulator.cluster.shuffle import CoalescedPartitionSpec, PartialReducerPartitionSpec, PartitionSpec
from simulator.conf import SQLConf
from simulator.plan.adaptive.reads import pack, target_size, with_reads
from simulator.plan.adaptive.stages import AQEShuffleReadExec, ShuffleQueryStageExec
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.basic import SortExec
from simulator.plan.physical.joins import ShuffledJoin
from simulator.plan.planner.requirements import requirements_hold

type Pieces = dict[int, list[PartitionSpec]]  # By partition, for those that are split.


def optimize_skewed_joins(plan: SparkPlan, conf: SQLConf, parallelism: int) -> SparkPlan:
    if not conf.flag("spark.sql.adaptive.skewJoin.enabled"):
        return plan
    split = plan.transform_up(
        lambda node: _split_join(node, conf, parallelism) if isinstance(node, ShuffledJoin) else node
    )
    # Not at the price of another shuffle.
    return split if split is plan or requirements_hold(split) else plan


def _split_join(join: ShuffledJoin, conf: SQLConf, parallelism: int) -> SparkPlan:
    inputs = (child.child if isinstance(child, SortExec) else child for child in join.children)
    stages = [stage for stage in inputs if isinstance(stage, ShuffleQueryStageExec) and stage.has_ended]
    if len(stages) < 2 or any(stage.shuffle.origin != "ENSURE_REQUIREMENTS" for stage in stages):
        return join
    left, right = stages
    # The other side's partition is read again by each piece, so an outer side must not be the one repeated.
    left_pieces = _pieces(left, conf) if join.how not in ("RightOuter", "FullOuter", "ExistenceJoin") else {}
    right_pieces = _pieces(right, conf) if join.how in ("Inner", "Cross", "RightOuter") else {}
    if not (left_pieces or right_pieces):
        return join
    sizes = list(
        map(sum, zip(left.written.bytes_by_partition, right.written.bytes_by_partition, strict=True))
    )
    left_specs, right_specs = zip(*_tasks(sizes, left_pieces, right_pieces, conf, parallelism), strict=True)
    reads = [AQEShuffleReadExec(left, left_specs), AQEShuffleReadExec(right, right_specs)]
    return with_reads(join.copy(is_skewed=True).tagged_like(join), reads)


def _tasks(
    sizes: list[int], left: Pieces, right: Pieces, conf: SQLConf, parallelism: int
) -> list[tuple[PartitionSpec, PartitionSpec]]:
    """What each task reads of the two sides. The partitions between the skewed ones are merged as usual."""
    may_merge = conf.flag("spark.sql.adaptive.coalescePartitions.enabled")
    target = target_size(sum(sizes), parallelism, conf)
    tasks: list[tuple[PartitionSpec, PartitionSpec]] = []
    for skewed, run in itertools.groupby(range(len(sizes)), lambda p: p in left or p in right):
        partitions = list(run)
        if may_merge and not skewed:
            merged = pack([sizes[p] for p in partitions], target, conf, first=partitions[0])
            tasks += [(spec, spec) for spec in merged]
        else:
            for p in partitions:  # Each piece of one side meets each piece of the other.
                whole: list[PartitionSpec] = [CoalescedPartitionSpec(p, p + 1)]
                tasks += itertools.product(left.get(p, whole), right.get(p, whole))
    return tasks


def _pieces(stage: ShuffleQueryStageExec, conf: SQLConf) -> Pieces:
    """For each skewed partition, the ranges of map outputs that its tasks read."""
    sizes = stage.written.bytes_by_partition
    factor = float(conf.text("spark.sql.adaptive.skewJoin.skewedPartitionFactor"))
    limit = max(
        conf.size("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes"),
        max(statistics.median(sizes), 1) * factor,
    )
    normal = [size for size in sizes if size <= limit]
    target = max(
        conf.size("spark.sql.adaptive.advisoryPartitionSizeInBytes"), sum(normal) // max(len(normal), 1)
    )
    cuts = {p: _cuts(stage.written.bytes_by_map(p), target) for p, size in enumerate(sizes) if size > limit}
    return {
        p: [PartialReducerPartitionSpec(p, *maps) for maps in itertools.pairwise(starts)]
        for p, starts in cuts.items()
        if len(starts) > 2
    }


def _cuts(sizes: list[int], target: int) -> list[int]:
    """Where each piece starts, then the end. A piece that would be small joins the one before it."""
    starts, held, last = [0], 0, None
    for position, size in [*enumerate(sizes), (len(sizes), None)]:
        if size is None or (position and held + size > target):
            if last is not None and (held + last < target * 1.2 or min(held, last) < target * 0.2):
                starts.pop()
                held += last
            starts.append(position)
            last, held = held, 0
        held += size or 0
    return starts
