"""From an optimized plan to one that is ready to run, with AQE or without."""

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING

from simulator.plan.compound import Subquery
from simulator.plan.expressions import Expression
from simulator.plan.logical import LogicalPlan
from simulator.plan.physical.base import ScalarSubquery, SparkPlan
from simulator.plan.physical.exchange import Exchange
from simulator.plan.physical.scans import InMemoryTableScanExec, ReusedSubqueryExec, SubqueryExec
from simulator.plan.planner.preparations import Exchanges, finish, prepare, reused
from simulator.plan.planner.strategies import Planner
from simulator.plan.tree import Boxed, Canonical, identity

if TYPE_CHECKING:
    from simulator.execution.session import Session

type Wrap = Callable[[SparkPlan], SparkPlan]


class Pipeline:
    """Plans one query. Its subqueries share its exchanges."""

    def __init__(self, session: Session) -> None:
        self.session, self.conf = session, session.conf
        self.exchanges: Exchanges = {}
        self.subqueries: dict[Canonical, tuple[int, SparkPlan]] = {}
        self.finished_subqueries: dict[int, SparkPlan] = {}

    def executable(
        self,
        optimized: LogicalPlan,
        wrap: Wrap | None = None,
        *,
        keeps_partitioning: bool = False,
        is_subquery: bool = False,
    ) -> SparkPlan:
        """`wrap` puts a write on top of the query."""

        def plan(logical: LogicalPlan) -> SparkPlan:
            placed: set[int] = set()
            planner = Planner(self.session, lambda subquery: self._subquery(subquery, placed))
            return wrap(planner.plan(logical)) if wrap else planner.plan_answer(logical)

        logical = _unshared(optimized)
        physical = plan(logical)
        if self._is_adaptive and (is_subquery or any(map(_could_gain, physical.walk()))):
            from simulator.plan.adaptive.execution import AdaptiveRun, AdaptiveSparkPlanExec

            return AdaptiveSparkPlanExec(
                AdaptiveRun(logical, physical, plan, self.conf, self.exchanges, keeps_partitioning)
            )
        physical = finish(prepare(physical, self.conf, keeps_partitioning), self.conf, itertools.count(1))
        return physical if is_subquery else physical.transform_up(self._reuse)

    @property
    def _is_adaptive(self) -> bool:
        return self.conf.flag("spark.sql.adaptive.enabled")

    def _reuse(self, plan: SparkPlan) -> SparkPlan:
        """An operator's input comes before its subqueries, so those reuse the input's exchanges."""
        if plan.subqueries:
            plan = plan.transform_expressions(
                lambda e: e.copy(plan=self._reuse_within(e.plan)) if isinstance(e, ScalarSubquery) else e
            )
        return reused(plan, self.exchanges, self.conf) if isinstance(plan, Exchange) else plan

    def _reuse_within(self, subquery: SparkPlan) -> SparkPlan:
        if isinstance(subquery, ReusedSubqueryExec):
            return ReusedSubqueryExec(Boxed(self._reuse_within(subquery.original.value)))
        if subquery.id not in self.finished_subqueries:
            self.finished_subqueries[subquery.id] = subquery.transform_up(self._reuse)
        return self.finished_subqueries[subquery.id]

    def _subquery(self, subquery: Subquery, placed: set[int]) -> Expression:
        """Equal subqueries run once."""
        if subquery.plan.canonical not in self.subqueries:
            label = f"{'' if self._is_adaptive else 'scalar-'}subquery#{subquery.expr_id}"
            planned = SubqueryExec(label, self.executable(subquery.plan, is_subquery=True))
            self.subqueries[subquery.plan.canonical] = subquery.expr_id, planned
        owner, first = self.subqueries[subquery.plan.canonical]
        is_first = owner == subquery.expr_id and owner not in placed
        placed.add(subquery.expr_id)
        return ScalarSubquery(first if is_first else ReusedSubqueryExec(Boxed(first)))


def _could_gain(plan: SparkPlan) -> bool:
    """Whether AQE could have anything to decide here."""
    if isinstance(plan, InMemoryTableScanExec) and plan.relation.cache.plan.wrapped:
        return True
    return isinstance(plan, Exchange) or any(plan.required_distributions()) or bool(plan.subqueries)


def _unshared(plan: LogicalPlan) -> LogicalPlan:
    """A subtree that is in the plan twice runs twice, so from here on each use needs nodes of its own."""
    seen: set[int] = set()

    def visit(node: LogicalPlan) -> LogicalPlan:
        result = node.map_children(visit)
        if result is node and identity(node) in seen:
            return node.copy()
        seen.add(identity(node))
        return result

    return visit(plan)
