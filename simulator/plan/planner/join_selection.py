"""Which way a join runs: as a hint says, or by the estimated size of its sides. Spark: JoinSelection."""

from typing import Literal

from simulator.conf import SQLConf
from simulator.plan.join_keys import join_keys, null_aware_keys
from simulator.plan.join_types import BUILDS_LEFT, BUILDS_RIGHT, INNER_LIKE, SEMI_OR_ANTI
from simulator.plan.logical import Join, JoinHint, LogicalPlan
from simulator.plan.partitioning import BroadcastPartitioning
from simulator.plan.physical import joins
from simulator.plan.physical.base import SparkPlan
from simulator.plan.relations import LogicalQueryStage
from simulator.plan.statistics import Estimator

type Side = Literal["left", "right"]


class JoinSelection:
    """The side that is "built" is held in memory, and the rows of the other stream past it."""

    def __init__(
        self, join: Join, left: SparkPlan, right: SparkPlan, statistics: Estimator, conf: SQLConf
    ) -> None:
        self.join, self.left, self.right, self.conf = join, left, right, conf
        self.keys = join_keys(join)
        self.left_size, self.right_size = statistics(join.left).size, statistics(join.right).size
        small = _sides(
            self.left_size <= _threshold(join.left, conf), self.right_size <= _threshold(join.right, conf)
        )
        self.small = small - self._hinted("no_broadcast_hash")
        self.broadcastable = _sides(join.how in BUILDS_LEFT, join.how in BUILDS_RIGHT)
        self.hashable = _sides(join.how not in (*SEMI_OR_ANTI, "ExistenceJoin", "LeftSingle"), True)

    def plan(self) -> SparkPlan:
        if keys := null_aware_keys(self.join):
            return joins.BroadcastHashJoinExec(
                keys.left, keys.right, self.join.how, None, self.left, self.right, null_aware=True
            )
        # A side that AQE has broadcast already must be used as it is.
        if side := self._pick(_sides(_is_broadcast(self.left), _is_broadcast(self.right))):
            if self.keys.left:
                return self._on_keys(joins.BroadcastHashJoinExec, side)
            return self._on_condition(joins.BroadcastNestedLoopJoinExec, side)
        if self.keys.left and (chosen := self._by_hint() or self._by_size()):
            return chosen
        return self._every_pair()

    def _by_hint(self) -> SparkPlan | None:
        if side := self._pick(self._hinted("broadcast") & self.broadcastable):
            return self._on_keys(joins.BroadcastHashJoinExec, side)
        if self._hinted("merge") and (merge := self._sort_merge()):
            return merge
        if side := self._pick(self._hinted("shuffle_hash") & self.hashable):
            return self._on_keys(joins.ShuffledHashJoinExec, side)
        if self._hinted("shuffle_replicate_nl") and self.join.how in INNER_LIKE:
            return self._on_condition(joins.CartesianProductExec)
        return None

    def _by_size(self) -> SparkPlan | None:
        """A broadcast needs no shuffle, so it comes first."""
        if side := self._pick(self.small & self.broadcastable):
            return self._on_keys(joins.BroadcastHashJoinExec, side)
        if not self.conf.flag("spark.sql.join.preferSortMergeJoin"):
            # Each of its partitions must fit in a hash table, and the other side must be much larger.
            room = self.conf.size("spark.sql.autoBroadcastJoinThreshold") * self.conf.shuffle_partitions
            left, right = self.left_size, self.right_size
            fitting = _sides(left < room and left * 3 <= right, right < room and right * 3 <= left)
            if side := self._pick(fitting & self.hashable):
                return self._on_keys(joins.ShuffledHashJoinExec, side)
        return self._sort_merge()

    def _sort_merge(self) -> SparkPlan | None:
        if self.join.how == "LeftSingle":
            return None
        return self._on_keys(joins.SortMergeJoinExec, self._inner_side)

    def _every_pair(self) -> SparkPlan:
        """With no key to hash or sort by, each row is tested against each row of the other side."""
        how, hinted = self.join.how, self._hinted("broadcast")
        if how == "LeftSingle":
            return self._on_condition(joins.BroadcastNestedLoopJoinExec)
        if how in INNER_LIKE and not hinted and (self._hinted("shuffle_replicate_nl") or not self.small):
            return self._on_condition(joins.CartesianProductExec)
        wanted = hinted or self.small
        if len(wanted) == 1:
            [side] = wanted
        else:
            side = self._smaller_side if how in (*INNER_LIKE, "FullOuter") else self._inner_side
        return self._on_condition(joins.BroadcastNestedLoopJoinExec, side)

    def _hinted(self, hint: JoinHint) -> set[Side]:
        left, right = self.join.hints
        return _sides(left == hint, right == hint)

    def _pick(self, candidates: set[Side]) -> Side | None:
        return self._smaller_side if len(candidates) == 2 else next(iter(candidates), None)

    @property
    def _smaller_side(self) -> Side:
        return "left" if self.left_size < self.right_size else "right"

    @property
    def _inner_side(self) -> Side:
        """The one whose unmatched rows an outer join drops."""
        return "left" if self.join.how == "RightOuter" else "right"

    def _on_keys(self, kind: type[joins.JoinExec], built: Side) -> SparkPlan:
        keys, join = self.keys, self.join
        return kind(
            keys.left, keys.right, join.how, keys.rest, self.left, self.right, built == "left", join.exists
        )

    def _on_condition(self, kind: type[joins.JoinExec], built: Side = "right") -> SparkPlan:
        join = self.join
        return kind((), (), join.how, join.condition, self.left, self.right, built == "left", join.exists)


def _sides(left: bool, right: bool) -> set[Side]:
    sides: dict[Side, bool] = {"left": left, "right": right}
    return {side for side, chosen in sides.items() if chosen}


def _is_broadcast(plan: SparkPlan) -> bool:
    return isinstance(plan.partitioning, BroadcastPartitioning)


def _threshold(side: LogicalPlan, conf: SQLConf) -> int:
    measured = isinstance(side, LogicalQueryStage) and side.physical.runtime_statistics()
    adaptive = "spark.sql.adaptive.autoBroadcastJoinThreshold"
    return conf.size(adaptive if measured and conf.get(adaptive) else "spark.sql.autoBroadcastJoinThreshold")
