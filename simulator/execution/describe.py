"""Writes a query that has run into the trace."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from simulator.execution.activity import Activity, inputs_of, is_leaf
from simulator.execution.pieces import Pieces, store_of
from simulator.plan.explain import tree_text
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.basic import FilterExec, ProjectExec
from simulator.plan.physical.scans import InMemoryTableScanExec
from simulator.trace.events import BlockMissed, Event, LineageCut, StoreCreated
from simulator.trace.model import Job, PlanNode, Query, StoreScan

if TYPE_CHECKING:
    from simulator.execution.query_execution import QueryExecution

MAX_PRINTED_NODES = 300  # A plan's text grows with the square of its depth.
MAX_DETAIL = 500


def describe_query(
    query: Query, execution: QueryExecution, jobs: Sequence[Job], events: Sequence[Event]
) -> None:
    session, analyzed, plan = execution.session, execution.analyzed, execution.executed_plan
    executions = [*_lazy_checkpoints_computed(execution, events), execution]
    activity = Activity([each.executed_plan for each in executions], [j for j in jobs if j.query == query.id])

    def node(operator: SparkPlan, ran: bool = True) -> PlanNode:
        stage = activity.stages.get(operator.id) if ran else None
        return PlanNode(
            operator.name,
            [node(child, ran) for child in inputs_of(operator)],
            str(operator).removeprefix(operator.name).strip()[:MAX_DETAIL],
            operator.id,
            activity.rows.get(operator.id) if ran else None,
            stage.id if stage else None,
            store_of(operator, session.app),
        )

    query.plan = node(plan)
    query.initial_plan = node(plan.initial_plan, ran=False) if plan.initial_plan else None
    query.plan_size, query.plan_depth = analyzed.size, analyzed.depth
    if analyzed.size <= MAX_PRINTED_NODES:
        query.texts = {
            "analyzed": tree_text(analyzed),
            "optimized": tree_text(execution.optimized),
            "physical": tree_text(plan),
        }
    found = Pieces(
        executions, activity, {event.block[0] for event in events if isinstance(event, BlockMissed)}
    )
    query.frames, query.pieces = list(found.uses.values()), list(found.pieces.values())
    query.scans = list(_store_scans(activity))
    query.near_misses = session.compute.near_misses(analyzed, execution.with_cached_data)
    session.compute.note_reads(execution.with_cached_data)
    session.app.stored_tables.note_reads(execution.with_cached_data)


def _lazy_checkpoints_computed(execution: QueryExecution, events: Sequence[Event]) -> list[QueryExecution]:
    """A lazy checkpoint is planned by one query, and computed by the first one that reads it."""
    waiting = execution.session.app.lineage.lazy_checkpoints
    cut = [event.rdd for event in events if isinstance(event, LineageCut)]
    computed = [waiting.pop(rdd) for rdd in cut if rdd in waiting]
    for event in events:
        if isinstance(event, StoreCreated) and event.kind.endswith("checkpoint") and event.rdd not in cut:
            waiting[event.rdd] = execution
    return computed


def _store_scans(activity: Activity) -> Iterator[StoreScan]:
    scans = [scan for scan in activity.ran if is_leaf(scan) and scan.store is not None]
    if not scans:
        return
    consumers = {below.id: above for above in activity.operators.values() for below in inputs_of(above)}

    def consumer(operator: SparkPlan) -> SparkPlan | None:
        above = consumers.get(operator.id)
        passes_rows_on = above and above.name.endswith(("QueryStage", "ColumnarToRow"))
        return consumer(above) if above and passes_rows_on else above

    for scan in scans:
        rows = kept = activity.rows[scan.id]
        above, needed = consumer(scan), set[int]()
        if isinstance(above, FilterExec):
            kept, needed = activity.rows.get(above.id, rows), set(above.references)
            above = consumer(above)
        needed |= above.references if isinstance(above, ProjectExec) else scan.output_ids
        stored = scan.relation.output if isinstance(scan, InMemoryTableScanExec) else scan.output
        columns = [position for position, column in enumerate(stored) if column.expr_id in needed]
        yield StoreScan(scan.store or 0, rows, kept, columns, len(stored))
