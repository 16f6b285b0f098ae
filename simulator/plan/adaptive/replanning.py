"""What a logical plan learns from the stages that have run. Spark: AQEOptimizer."""

from simulator.plan.adaptive.stages import BroadcastQueryStageExec, QueryStageExec, ShuffleQueryStageExec
from simulator.plan.join_keys import JoinKeys, join_keys, null_aware_keys
from simulator.plan.join_types import BUILDS_LEFT, BUILDS_RIGHT
from simulator.plan.logical import Join, JoinHint, LogicalPlan
from simulator.plan.optimizer.limits import eliminate_limits
from simulator.plan.optimizer.local_relations import EmptyPropagation
from simulator.plan.optimizer.rule import Batch, rule, run_batches
from simulator.plan.optimizer.sorts import optimize_one_row_plan
from simulator.plan.physical.aggregates import AggregateExec
from simulator.plan.physical.base import SparkPlan
from simulator.plan.relations import EmptyRelation, LogicalQueryStage
from simulator.plan.tree import Boxed, identity

MIN_FILLED_SHARE = 0.2  # spark.sql.adaptive.nonEmptyPartitionRatioForBroadcastJoin


def with_stages(logical: LogicalPlan, physical: SparkPlan) -> LogicalPlan:
    """Each operator that has a stage in its physical form is replaced by that form, as a leaf."""
    started = {identity(stage.tags.logical) for stage in physical.collect(QueryStageExec)}
    forms: dict[int, SparkPlan] = {}
    for node in physical.walk():
        if identity(node.tags.logical) in started:
            forms.setdefault(identity(node.tags.logical), node)

    def replace(plan: LogicalPlan) -> LogicalPlan:
        original = plan.replaced.value if isinstance(plan, LogicalQueryStage) else plan
        form = forms.get(identity(original))
        return LogicalQueryStage(plan.output, Boxed(original), form) if form else plan

    return logical.transform_down(replace)


class _StagePropagation(EmptyPropagation):
    """Spark: AQEPropagateEmptyRelation."""

    def is_repartition(self, plan: LogicalPlan) -> bool:
        return super().is_repartition(plan.replaced.value if isinstance(plan, LogicalQueryStage) else plan)

    def row_count(self, plan: LogicalPlan) -> int | None:
        match plan:
            case EmptyRelation():
                return 0
            case (
                LogicalQueryStage(physical=QueryStageExec() as stage)
                | LogicalQueryStage(physical=AggregateExec(grouping=(_, *_), child=QueryStageExec() as stage))
            ):
                return measured.rows if (measured := stage.runtime_statistics()) else None
        return None

    def empty(self, plan: LogicalPlan) -> LogicalPlan:
        return EmptyRelation(plan.output, Boxed(plan))

    def visit(self, node: LogicalPlan) -> LogicalPlan:
        if not isinstance(node, LogicalQueryStage):
            return super().visit(node)
        # A broadcast that gave way to an empty relation would only be broadcast again, for ever.
        stays = node is self.kept or node.physical.is_cache_stage or _is_broadcast(node)
        return self.empty(node) if not stays and self.row_count(node) == 0 else node

    def join(self, join: Join, left: int | None, right: int | None) -> LogicalPlan:
        """A broadcast can be read only by a join, so a join that would leave one behind stays."""
        shortcut = super().join(join, left, right)
        return join if any(map(_is_broadcast, (shortcut, *shortcut.children))) else shortcut


@rule(order="whole")
def propagate_empty_relation(plan: LogicalPlan) -> LogicalPlan:
    return _StagePropagation(plan).visit(plan)


def _is_broadcast(plan: LogicalPlan) -> bool:
    return isinstance(plan, LogicalQueryStage) and isinstance(plan.physical, BroadcastQueryStageExec)


def _finished_shuffle(plan: LogicalPlan) -> ShuffleQueryStageExec | None:
    match plan:
        case LogicalQueryStage(physical=ShuffleQueryStageExec(has_ended=True) as stage):
            return stage
    return None


def _is_mostly_empty(plan: LogicalPlan) -> bool:
    stage = _finished_shuffle(plan)
    if stage is None:
        return False
    rows = stage.written.rows_by_partition
    return 0 < sum(map(bool, rows)) / len(rows) < MIN_FILLED_SHARE


@rule(Join)
def dynamic_join_selection(join: Join) -> LogicalPlan:
    """Most tasks of a shuffled join end at once if their side is empty, which can beat a broadcast."""
    if not join_keys(join).left:
        return join

    def hint_for(side: LogicalPlan, other: LogicalPlan, builds: tuple[str, ...]) -> JoinHint | None:
        if join.how not in builds or not _finished_shuffle(side):
            return None
        # A task has work as long as `other` has rows.
        if join.how in ("LeftOuter", "RightOuter", "LeftAnti"):
            shuffle_wins = _is_mostly_empty(other) and not _is_mostly_empty(side)
        else:
            shuffle_wins = _is_mostly_empty(side)
        return "no_broadcast_hash" if shuffle_wins else None

    left = join.hints[0] or hint_for(join.left, join.right, BUILDS_LEFT)
    right = join.hints[1] or hint_for(join.right, join.left, BUILDS_RIGHT)
    return join if (left, right) == join.hints else join.copy(hints=(left, right))


@rule(Join)
def eliminate_not_in_with_null(join: Join) -> LogicalPlan:
    """`a NOT IN (1, NULL)` is never true, so the left side need not be read."""
    match join.right, null_aware_keys(join):
        case LogicalQueryStage(physical=BroadcastQueryStageExec() as stage), JoinKeys(right=(key,)):
            if stage.sent_null_in(key):
                return EmptyRelation(join.output, Boxed(join))
    return join


def reoptimize(plan: LogicalPlan) -> LogicalPlan:
    rules = [
        eliminate_not_in_with_null,
        propagate_empty_relation,
        dynamic_join_selection,
        eliminate_limits,
        optimize_one_row_plan,
    ]
    return run_batches([Batch("Adaptive", rules, once=True)], plan)
