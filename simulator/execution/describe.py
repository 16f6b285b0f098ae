"""Writes a query that has run into the trace."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from simulator.execution.lineage import frame_uses
from simulator.plan.explain import tree_text
from simulator.plan.logical import Relation
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.scans import InMemoryTableScanExec, RDDScanExec
from simulator.plan.relations import LogicalRelation
from simulator.trace.events import BlockMissed, Event
from simulator.trace.model import Job, PlanNode, Query

if TYPE_CHECKING:
    from simulator.execution.query_execution import QueryExecution

MAX_PRINTED_NODES = 300  # A plan's text grows with the square of its depth.
MAX_DETAIL = 500


def describe_query(
    query: Query, execution: QueryExecution, jobs: Sequence[Job], events: Sequence[Event]
) -> None:
    session, analyzed, plan = execution.session, execution.analyzed, execution.executed_plan
    rows: dict[int, int] = {}
    stages: dict[int, int] = {}
    for job in jobs:
        for stage in job.stages if job.query == query.id else ():
            for rdd in stage.rdds:
                if rdd.operator is not None and (not stage.skipped or rdd.operator not in stages):
                    stages[rdd.operator] = stage.id
                    if rdd.rows is not None and job.purpose not in ("sampling", "checkpoint"):
                        rows[rdd.operator] = rows.get(rdd.operator, 0) + rdd.rows
                    elif rdd.rows is not None:  # These jobs compute the same rows as another one.
                        rows.setdefault(~rdd.operator, rdd.rows)
    scanned: set[int] = set()

    def node(operator: SparkPlan, ran: bool = True) -> PlanNode:
        below = [*operator.children, *operator.wrapped, *(subquery.plan for subquery in operator.subqueries)]
        store, logical = operator.store, operator.tags.logical
        count = rows.get(operator.id, rows.get(~operator.id)) if ran else None
        if (
            not operator.children
            and not operator.wrapped
            and logical
            and (count is not None or not query.job_ids)
        ):
            for leaf in logical.collect(Relation):
                scanned.update(leaf.output_ids)
                if isinstance(leaf, LogicalRelation):
                    store = session.app.stored_tables.id_of(leaf.relation)
        if isinstance(operator, InMemoryTableScanExec):
            below = [operator.relation.cache.plan]
        if isinstance(operator, RDDScanExec) and operator.relation.origin:
            below = [operator.relation.origin.value]
        detail = str(operator).removeprefix(operator.name).strip()[:MAX_DETAIL]
        stage = stages.get(operator.id) if ran else None
        return PlanNode(
            operator.name, [node(child, ran) for child in below], detail, operator.id, count, stage, store
        )

    query.plan = node(plan)
    query.initial_plan = plan.initial_plan and node(plan.initial_plan, ran=False)
    query.plan_size, query.plan_depth = analyzed.size, analyzed.depth
    if analyzed.size <= MAX_PRINTED_NODES:
        query.texts = {
            "analyzed": tree_text(analyzed),
            "optimized": tree_text(execution.optimized),
            "physical": tree_text(plan),
        }
    filled = {event.block[0] for event in events if isinstance(event, BlockMissed)}
    query.frames = frame_uses(analyzed, execution.with_cached_data, scanned, filled)
    query.near_misses = session.compute.near_misses(analyzed, execution.with_cached_data)
    session.compute.note_reads(execution.with_cached_data)
    session.app.stored_tables.note_reads(execution.with_cached_data)
