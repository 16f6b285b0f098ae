"""Which way a join runs: as a hint says, or by the estimated size of its sides. Spark: JoinSelection."""

from simulator.conf import SQLConf
from simulator.plan.join_keys import BUILDS_LEFT, BUILDS_RIGHT, join_keys, null_aware_keys
from simulator.plan.logical import Join, LogicalPlan
from simulator.plan.partitioning import BroadcastPartitioning
from simulator.plan.physical import joins
from simulator.plan.physical.base import SparkPlan
from simulator.plan.relations import LogicalQueryStage
from simulator.plan.statistics import Estimator


def plan_join(
    join: Join, left: SparkPlan, right: SparkPlan, statistics: Estimator, conf: SQLConf
) -> SparkPlan:
    sizes = statistics(join.left).size, statistics(join.right).size
    keys, inner = join_keys(join), join.how in ("Inner", "Cross")

    def build_side(wanted: list[bool], allowed: tuple[bool, bool] = (True, True)) -> bool | None:
        """True for the left. If both would do, the smaller, and the right on a tie."""
        can_left, can_right = (want and ok for want, ok in zip(wanted, allowed, strict=True))
        return sizes[0] < sizes[1] if can_left and can_right else can_left if can_left or can_right else None

    def hinted(hint: str) -> list[bool]:
        return [given == hint for given in join.hints]

    def make[J: joins.JoinExec](kind: type[J], builds_left: bool = False) -> J:
        if kind in (joins.BroadcastNestedLoopJoinExec, joins.CartesianProductExec):
            return kind((), (), join.how, join.condition, left, right, builds_left, join.exists)
        return kind(keys.left, keys.right, join.how, keys.rest, left, right, builds_left, join.exists)

    small = [
        size <= _threshold(side, conf) and hint != "no_broadcast_hash"
        for side, size, hint in zip(join.children, sizes, join.hints, strict=True)
    ]
    broadcastable = join.how in BUILDS_LEFT, join.how in BUILDS_RIGHT
    hashable = keys.left and join.how != "LeftSingle"
    if aware := null_aware_keys(join):
        return joins.BroadcastHashJoinExec(
            aware.left, aware.right, join.how, None, left, right, null_aware=True
        )
    # A side that AQE has broadcast already must be used as it is.
    if (
        side := build_side([isinstance(c.partitioning, BroadcastPartitioning) for c in (left, right)])
    ) is not None:
        return make(joins.BroadcastHashJoinExec if keys.left else joins.BroadcastNestedLoopJoinExec, side)

    if keys.left:
        shuffle_hashable = join.how not in ("LeftSemi", "LeftAnti", "ExistenceJoin", "LeftSingle"), True
        if (side := build_side(hinted("broadcast"), broadcastable)) is not None:
            return make(joins.BroadcastHashJoinExec, side)
        if any(hinted("merge")) and hashable:
            return make(joins.SortMergeJoinExec, join.how == "RightOuter")
        if (side := build_side(hinted("shuffle_hash"), shuffle_hashable)) is not None:
            return make(joins.ShuffledHashJoinExec, side)
        if any(hinted("shuffle_replicate_nl")) and inner:
            return make(joins.CartesianProductExec)
        if (side := build_side(small, broadcastable)) is not None:
            return make(joins.BroadcastHashJoinExec, side)
        if not conf.flag("spark.sql.join.preferSortMergeJoin"):
            room = conf.size("spark.sql.autoBroadcastJoinThreshold") * conf.shuffle_partitions
            much_smaller = [mine < room and mine * 3 <= theirs for mine, theirs in (sizes, sizes[::-1])]
            if (side := build_side(much_smaller, shuffle_hashable)) is not None:
                return make(joins.ShuffledHashJoinExec, side)
        if hashable:
            return make(joins.SortMergeJoinExec, join.how == "RightOuter")

    either = inner or join.how == "FullOuter"
    preferred = sizes[0] < sizes[1] if either else join.how == "RightOuter"
    if join.how == "LeftSingle":
        return make(joins.BroadcastNestedLoopJoinExec)
    if not any(hinted("broadcast")) and inner and (any(hinted("shuffle_replicate_nl")) or not any(small)):
        return make(joins.CartesianProductExec)
    wanted = hinted("broadcast") if any(hinted("broadcast")) else small
    return make(joins.BroadcastNestedLoopJoinExec, wanted[0] if wanted[0] != wanted[1] else preferred)


def _threshold(side: LogicalPlan, conf: SQLConf) -> int:
    measured = isinstance(side, LogicalQueryStage) and side.physical.runtime_statistics()
    adaptive = "spark.sql.adaptive.autoBroadcastJoinThreshold"
    return conf.size(adaptive if measured and conf.get(adaptive) else "spark.sql.autoBroadcastJoinThreshold")
