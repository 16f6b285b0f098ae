"""Work that needs no cluster: on rows that the driver holds, and on inputs that are known to be empty."""

from collections.abc import Callable

import polars as pl

from simulator.functions.evaluate import evaluate, matching
from simulator.plan import logical as op
from simulator.plan.compound import PythonUDF, Subquery
from simulator.plan.expressions import FALSE
from simulator.plan.join_types import SEMI_OR_ANTI
from simulator.plan.logical import Filter, GlobalLimit, Join, LogicalPlan, Project, Union
from simulator.plan.optimizer.build import named_like, null_of
from simulator.plan.optimizer.rule import rule
from simulator.plan.relations import LocalRelation, LocalRows, LogicalQueryStage, no_rows_of
from simulator.plan.rows import PARTITION, assemble, bind, positional


@rule(Project, Filter, GlobalLimit, op.LocalLimit, order="up")
def convert_to_local_relation(plan: Project | Filter | GlobalLimit | op.LocalLimit) -> LogicalPlan:
    """This is why showing SQL VALUES runs no job."""
    source = plan.child
    if not (isinstance(source, LocalRelation) and source.fixed):
        return plan
    if any(expression.contains(PythonUDF, Subquery) for expression in plan.expressions):
        return plan
    rows = source.rows.frame
    frame = bind(
        rows.with_columns(pl.zeros(rows.height, pl.UInt32, eager=True).alias(PARTITION)), source.output
    )
    if isinstance(plan, Project):
        frame = assemble(frame[PARTITION], plan.output, evaluate(frame, plan.columns))
    elif isinstance(plan, Filter):
        frame = frame.filter(matching(frame, plan.condition))
    else:
        frame = frame.head(plan.limit)
    return LocalRelation(plan.output, LocalRows(positional(frame, plan.output).drop(PARTITION)))


def _local_row_count(plan: LogicalPlan) -> int | None:
    return plan.rows.frame.height if isinstance(plan, LocalRelation) and plan.fixed else None


_EMPTY_IN_EMPTY_OUT = (
    Project, Filter, op.Sample, op.Sort, GlobalLimit, op.LocalLimit, op.Offset, op.Repartition,
    op.RepartitionByExpression, op.RebalancePartitions, op.Generate, op.Expand, op.Window,
)  # fmt: skip


@rule(LocalRelation, LogicalQueryStage, Join, order="whole")
def propagate_empty_relation(
    plan: LogicalPlan,
    row_count: Callable[[LogicalPlan], int | None] = _local_row_count,
    empty: Callable[[LogicalPlan], LogicalPlan] = no_rows_of,
    can_stand_alone: Callable[[LogicalPlan], bool] = lambda _: True,
) -> LogicalPlan:
    """AQE runs this rule too, with the row counts of finished stages."""
    top = plan
    while isinstance(top, Project | Filter):
        top = top.child
    source = top.replaced.value if isinstance(top, LogicalQueryStage) else top
    # The partitions that a final repartition() asks for are made, even if they are empty.
    kept = top if isinstance(source, op.Repartition | op.RepartitionByExpression) else None

    def visit(node: LogicalPlan) -> LogicalPlan:
        if isinstance(node, LogicalQueryStage):
            # A broadcast that gave way to an empty relation would only be broadcast again, for ever.
            stays = node is kept or node.physical.is_cache_stage or not can_stand_alone(node)
            return empty(node) if not stays and row_count(node) == 0 else node
        result = node.map_children(visit)
        counts = [None if node is kept or child is kept else row_count(child) for child in result.children]
        return _propagated(result, counts, empty, can_stand_alone)

    return visit(plan)


def _propagated(
    plan: LogicalPlan,
    counts: list[int | None],
    empty: Callable[[LogicalPlan], LogicalPlan],
    can_stand_alone: Callable[[LogicalPlan], bool],
) -> LogicalPlan:
    if isinstance(plan, Join):
        shortcut = _join_without_matches(plan, counts, empty)
        return shortcut if all(map(can_stand_alone, (shortcut, *shortcut.children))) else plan
    if 0 not in counts:
        return plan
    if isinstance(plan, Union):
        kept = tuple(child for child, count in zip(plan.inputs, counts, strict=True) if count != 0)
        if not kept:
            return empty(plan)
        rest = Union(kept) if len(kept) > 1 else kept[0]
        if kept[0] is plan.inputs[0]:
            return rest
        # The ids that the operators above read were those of the first input.
        return Project(tuple(map(named_like, plan.output, rest.output, strict=True)), rest)
    # An aggregate with no keys gives one row even so.
    if isinstance(plan, _EMPTY_IN_EMPTY_OUT) or (isinstance(plan, op.Aggregate) and plan.grouping):
        return empty(plan)
    return plan


def _join_without_matches(
    join: Join, counts: list[int | None], empty: Callable[[LogicalPlan], LogicalPlan]
) -> LogicalPlan:
    def padded(side: LogicalPlan) -> LogicalPlan:
        columns = (c if c.expr_id in side.output_ids else named_like(c, null_of(c)) for c in join.output)
        return Project(tuple(columns), side)

    left, right = counts
    if right and join.condition is None and join.how in SEMI_OR_ANTI:  # Every left row has a match.
        return join.left if join.how == "LeftSemi" else empty(join)
    if left != 0 and right != 0 and join.condition != FALSE:
        return join
    match join.how:
        case "Inner" | "Cross" | "LeftSemi":
            return empty(join)
        case "RightOuter":
            return empty(join) if right == 0 else padded(join.right)
        case "FullOuter" if left == 0:
            return empty(join) if right == 0 else padded(join.right)
        case _ if left == 0:
            return empty(join)
        case "LeftAnti":
            return join.left
        case "LeftOuter" | "LeftSingle":
            return padded(join.left)
    return padded(join.left) if join.how == "FullOuter" and right == 0 else join
