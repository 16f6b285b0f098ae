"""One query on its way from an analyzed plan to rows. Each phase runs once, when it is first needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from simulator.cluster.rdd import RDD, Flow, Scope
from simulator.errors import NotSimulated
from simulator.execution.describe import describe_query
from simulator.execution.results import record_result
from simulator.execution.session_values import value_now
from simulator.plan.explain import Plan, formatted_text, tree_text, verbose
from simulator.plan.expressions import Attribute
from simulator.plan.logical import LogicalPlan
from simulator.plan.optimizer.batches import Optimizer
from simulator.plan.physical.base import SparkPlan
from simulator.plan.planner.pipeline import Pipeline, Wrap
from simulator.plan.relations import UnboundedRelation
from simulator.plan.rows import positional
from simulator.plan.statistics import Estimator
from simulator.trace.model import PlanNode, Query

if TYPE_CHECKING:
    from simulator.execution.session import Session


class QueryExecution:
    def __init__(
        self,
        session: Session,
        analyzed: LogicalPlan,
        wrap: Wrap | None = None,
        *,
        keeps_partitioning: bool = False,
    ) -> None:
        self.session, self.analyzed = session, analyzed
        self.wrap = wrap  # Puts a write on top of the physical plan.
        self.keeps_partitioning = keeps_partitioning

    @property
    def output(self) -> tuple[Attribute, ...]:
        return self.analyzed.output

    @property
    def _is_streaming(self) -> bool:
        return self.analyzed.contains(UnboundedRelation)

    @cached_property
    def with_cached_data(self) -> LogicalPlan:
        """The cache lookup. It happens once, so a cache that is made later is not seen."""
        if self._is_streaming:
            from simulator.streaming.relation import refuse_batch

            refuse_batch(self.analyzed)
        return self.session.compute.use_cached_data(self.session, self.analyzed)

    @cached_property
    def optimized(self) -> LogicalPlan:
        return Optimizer(self.session.conf, lambda call: value_now(self.session, call)).optimize(
            self.with_cached_data
        )

    @cached_property
    def executed_plan(self) -> SparkPlan:
        return Pipeline(self.session).executable(
            self.optimized, self.wrap, keeps_partitioning=self.keeps_partitioning
        )

    def to_rdd(self) -> RDD:
        """With AQE this runs every stage but the last."""
        return self._rdd

    @cached_property
    def _rdd(self) -> RDD:
        plan = self.executed_plan
        rdd = plan.execute(self.session)
        return rdd.map_partitions(
            Scope(rdd.scope.name), lambda f, _: positional(f, plan.output), Flow.ROW_FOR_ROW
        )

    def collect(self, record: bool = True) -> pl.DataFrame:
        """`record` is false for a query that Spark runs for its own purposes."""
        with self._recorded():
            rows = self.executed_plan.execute_collect(self.session)
        if record:
            action = self.session.recorder.step.action or "collect"
            record_result(self.session, action, rows, self.analyzed)
        return rows

    @contextmanager
    def running(self) -> Iterator[RDD]:
        """The jobs that the caller runs on the RDD belong to this query."""
        with self._recorded():
            yield self.to_rdd()

    @contextmanager
    def _recorded(self) -> Iterator[None]:
        recorder, outer = self.session.recorder, self.session.recorder.query
        with self.session.compute.running_query(self.session):
            name = self.executed_plan.name  # A query that cannot be planned never shows in the UI.
            query = Query(next(self.session.app.query_ids), PlanNode(name), action=recorder.step.action or "")
            step, first_event = recorder.step, len(recorder.step.events)
            step.queries.append(query)
            recorder.query = query
            try:
                yield
            finally:
                recorder.query = outer
                describe_query(query, self, step.jobs, step.events[first_event:])

    def explain(self, mode: str = "simple") -> str:
        if mode == "codegen":
            raise NotSimulated('explain("codegen"), which prints generated Java')
        if self._is_streaming:
            raise NotSimulated("explain() of a stream")
        plan = self.executed_plan
        if mode == "simple":
            return f"== Physical Plan ==\n{tree_text(plan)}\n"
        if mode == "formatted":
            return f"== Physical Plan ==\n{formatted_text(plan)}"
        estimate = Estimator()

        def with_cost(node: Plan, stage: int | None) -> str:
            return verbose(node, stage) + (f", {estimate(node)}" if isinstance(node, LogicalPlan) else "")

        sections = {
            "Optimized Logical Plan": tree_text(self.optimized, with_cost if mode == "cost" else verbose),
            "Physical Plan": tree_text(plan, verbose) + "\n" * (mode == "cost"),
        }
        if mode == "extended":
            schema = ", ".join(f"{column.name}: {column.data_type.simpleString()}" for column in self.output)
            analyzed = tree_text(self.analyzed)
            sections = {
                "Parsed Logical Plan": analyzed,
                "Analyzed Logical Plan": f"{schema}\n{analyzed}",
            } | sections
        return "\n".join(f"== {title} ==\n{body}" for title, body in sections.items())
