"""The loop of adaptive execution. Spark: AdaptiveSparkPlanExec.

Spark runs sibling stages at the same time, and plans again whenever some have ended, so its final plan can
hang on a race. Here they all end together, which is the outcome that agrees with it most often.
"""

import itertools
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from simulator.cluster.rdd import RDD
from simulator.conf import SQLConf
from simulator.plan.adaptive import stages
from simulator.plan.adaptive.reads import optimize_reads
from simulator.plan.adaptive.replanning import reoptimize, with_stages
from simulator.plan.adaptive.skew import optimize_skewed_joins
from simulator.plan.adaptive.stages import QueryStageExec
from simulator.plan.expressions import Attribute
from simulator.plan.logical import LogicalPlan
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.exchange import Exchange, ShuffleExchangeExec
from simulator.plan.physical.scans import InMemoryTableScanExec
from simulator.plan.planner.preparations import Exchanges, finish, prepare, reused
from simulator.plan.tree import Boxed

if TYPE_CHECKING:
    from simulator.execution.session import Session


class AdaptiveRun:
    """What changes while an adaptive plan runs."""

    def __init__(
        self,
        logical: LogicalPlan,
        planned: SparkPlan,
        replan: Callable[[LogicalPlan], SparkPlan],
        conf: SQLConf,
        exchanges: Exchanges,
        keeps_partitioning: bool,
    ) -> None:
        self.logical, self.replan, self.conf, self.exchanges = logical, replan, conf, exchanges
        self.keeps_partitioning = keeps_partitioning  # Of a cached plan, whose readers may rely on it.
        self.initial = self.current = prepare(planned, conf, keeps_partitioning)
        self.stage_numbers, self.codegen_numbers = itertools.count(), itertools.count(1)

    @property
    def is_final(self) -> bool:
        return self.current.is_result_stage

    def final_plan(self, session: Session) -> SparkPlan:
        """Runs every stage but the last."""
        self.conf, parallelism = session.conf, session.cluster.default_parallelism
        # Another action on the same DataFrame runs only the last stage, under a new number.
        if self.is_final:
            self.current = self.current.copy(number=next(self.stage_numbers))
        while not self.is_final:
            self.current = self._with_new_stages(self.current, parallelism)
            waiting = [stage for stage in self.current.collect(QueryStageExec) if not stage.has_ended]
            # A cache that is full needs no job, so it ends before its siblings.
            full = [s for s in waiting if isinstance(s, stages.TableCacheQueryStageExec) and s.was_filled]
            waiting = [*full] if full else waiting
            # Broadcasts start first, because they time out if they wait.
            for stage in sorted(waiting, key=lambda s: not isinstance(s, stages.BroadcastQueryStageExec)):
                stage.finish(stage.materialize(session))
            if waiting:
                self._plan_again(parallelism)
            else:
                self.current = self._result_stage(parallelism)
        return self.current

    def _plan_again(self, parallelism: int) -> None:
        """The new plan is taken unless it has more shuffles still to run."""
        logical = reoptimize(with_stages(self.logical, self.current))
        prepared = prepare(self.replan(logical), self.conf, self.keeps_partitioning)
        candidate = optimize_skewed_joins(prepared, self.conf, parallelism)
        if len(candidate.collect(ShuffleExchangeExec)) <= len(self.current.collect(ShuffleExchangeExec)):
            self.logical, self.current = logical, candidate

    def _with_new_stages(self, plan: SparkPlan, parallelism: int) -> SparkPlan:
        """An exchange becomes a stage once every stage under it has ended."""
        if isinstance(plan, InMemoryTableScanExec):
            number, is_filled = next(self.stage_numbers), plan.relation.cache.is_filled
            return _standing_for(plan, stages.TableCacheQueryStageExec(number, Boxed(plan), is_filled))
        plan = plan.map_children(lambda child: self._with_new_stages(child, parallelism))
        if isinstance(plan, Exchange) and all(stage.has_ended for stage in plan.collect(QueryStageExec)):
            return _standing_for(plan, self._exchange_stage(plan, parallelism))
        return plan

    def _exchange_stage(self, plan: Exchange, parallelism: int) -> QueryStageExec:
        child = finish(optimize_reads(plan.child, self.conf, parallelism), self.conf, self.codegen_numbers)
        exchange, number = plan.with_children([child]), next(self.stage_numbers)
        content = reused(exchange, self.exchanges, self.conf)
        if content is not exchange:  # Spark has numbered a stage by the time that it finds the equal one.
            number = next(self.stage_numbers)
        if isinstance(plan, ShuffleExchangeExec):
            return stages.ShuffleQueryStageExec(number, Boxed(content))
        return stages.BroadcastQueryStageExec(number, Boxed(content))

    def _result_stage(self, parallelism: int) -> QueryStageExec:
        plan = self.current
        if not self.keeps_partitioning:
            plan = optimize_reads(plan, self.conf, parallelism)
        plan = finish(plan, self.conf, self.codegen_numbers)
        return stages.ResultQueryStageExec(next(self.stage_numbers), Boxed(plan))


def _standing_for(plan: SparkPlan, stage: QueryStageExec) -> QueryStageExec:
    """An exchange that the planner added belongs to the logical operator under it."""
    stage.tags.logical = next(node.tags.logical for node in plan.walk() if node.tags.logical)
    return stage


class AdaptiveSparkPlanExec(SparkPlan, frozen=True):
    run: AdaptiveRun

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.run.initial.output

    @property
    def wrapped(self) -> Sequence[SparkPlan]:
        return [self.run.current]

    @property
    def initial_plan(self) -> SparkPlan:
        return self.run.initial

    def meaning(self) -> tuple[Hashable, ...]:
        return (self.run.initial.canonical,)

    def make_rdd(self, session: Session) -> RDD:
        return self.run.final_plan(session).execute(session)

    def execute_collect(self, session: Session) -> pl.DataFrame:
        return self.run.final_plan(session).execute_collect(session)

    def arguments(self) -> Sequence[object]:
        return [f"isFinalPlan={str(self.run.is_final).lower()}"]
