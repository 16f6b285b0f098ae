"""Splits a join's oversized partitions between several tasks. Spark: OptimizeSkewedJoin."""

import itertools
import statistics

from simulator.cluster.shuffle import CoalescedPartitionSpec, PartialReducerPartitionSpec, PartitionSpec
from simulator.conf import SQLConf
from simulator.plan.adaptive.reads import pack, target_size
from simulator.plan.adaptive.stages import AQEShuffleReadExec, ShuffleQueryStageExec
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.basic import SortExec
from simulator.plan.physical.joins import ShuffledJoin
from simulator.plan.planner.requirements import requirements_hold


def optimize_skewed_joins(plan: SparkPlan, conf: SQLConf, parallelism: int) -> SparkPlan:
    if not conf.flag("spark.sql.adaptive.skewJoin.enabled"):
        return plan
    split = plan.transform_up(
        lambda node: _split_join(node, conf, parallelism) if isinstance(node, ShuffledJoin) else node
    )
    return (
        split if split is plan or requirements_hold(split) else plan
    )  # Not at the price of another shuffle.


def _split_join(join: ShuffledJoin, conf: SQLConf, parallelism: int) -> SparkPlan:
    inputs = (child.child if isinstance(child, SortExec) else child for child in join.children)
    stages = [s for s in inputs if isinstance(s, ShuffleQueryStageExec) and s.runtime_statistics()]
    if len(stages) < 2 or any(stage.shuffle.origin != "ENSURE_REQUIREMENTS" for stage in stages):
        return join
    # The other side's partition is read again by each piece, so an outer side must not be the one repeated.
    allowed = (
        join.how not in ("RightOuter", "FullOuter", "ExistenceJoin"),
        join.how in ("Inner", "Cross", "RightOuter"),
    )
    pieces = [_pieces(stage, conf) if ok else {} for stage, ok in zip(stages, allowed, strict=True)]
    if not any(pieces):
        return join

    sizes = list(map(sum, zip(*(stage.written.bytes_by_partition for stage in stages), strict=True)))
    tasks: list[tuple[PartitionSpec, ...]] = []
    for skewed, run in itertools.groupby(range(len(sizes)), lambda p: p in pieces[0] or p in pieces[1]):
        partitions = list(run)
        if skewed or not conf.flag("spark.sql.adaptive.coalescePartitions.enabled"):
            for p in partitions:
                tasks += itertools.product(
                    *(side.get(p, [CoalescedPartitionSpec(p, p + 1)]) for side in pieces)
                )
        else:
            packed = pack(
                [sizes[p] for p in partitions],
                target_size(sum(sizes), parallelism, conf),
                conf,
                partitions[0],
            )
            tasks += [(spec, spec) for spec in packed]
    reads = {
        id(stage): AQEShuffleReadExec(stage, specs)
        for stage, specs in zip(stages, zip(*tasks, strict=True), strict=True)
    }
    return join.copy(is_skewed=True).tagged_like(join).transform_up(lambda node: reads.get(id(node), node))


def _pieces(stage: ShuffleQueryStageExec, conf: SQLConf) -> dict[int, list[PartitionSpec]]:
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
