"""Work that needs no cluster: on rows that the driver holds, and on inputs that are known to be empty."""

import polars as pl

from simulator.functions.evaluate import evaluate, matching
from simulator.plan import logical as op
from simulator.plan.compound import PythonUDF, Subquery
from simulator.plan.expressions import FALSE
from simulator.plan.join_types import SEMI_OR_ANTI
from simulator.plan.logical import Filter, GlobalLimit, Join, LogicalPlan, Project, Union
from simulator.plan.optimizer.build import named_like, null_of
from simulator.plan.optimizer.rule import rule
from simulator.plan.relations import LocalRelation, LocalRows, no_rows_of
from simulator.plan.rows import PARTITION, assemble, bind, positional


@rule(Project, Filter, GlobalLimit, op.LocalLimit, order="up", over=[LocalRelation])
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


_EMPTY_IN_EMPTY_OUT = (
    Project, Filter, op.Sample, op.Sort, GlobalLimit, op.LocalLimit, op.Offset, op.Repartition,
    op.RepartitionByExpression, op.RebalancePartitions, op.Generate, op.Expand, op.Window,
)  # fmt: skip


class EmptyPropagation:
    """Drops the operators over an input with no rows. Spark: PropagateEmptyRelationBase.

    AQE has a subclass, which knows the row counts of finished stages.
    """

    def __init__(self, root: LogicalPlan) -> None:
        top = root
        while isinstance(top, Project | Filter):
            top = top.child
        # The partitions that a final repartition() asks for are made, even if they are empty.
        self.kept = top if self.is_repartition(top) else None

    def is_repartition(self, plan: LogicalPlan) -> bool:
        return isinstance(plan, op.Repartition | op.RepartitionByExpression)

    def row_count(self, plan: LogicalPlan) -> int | None:
        return plan.rows.frame.height if isinstance(plan, LocalRelation) and plan.fixed else None

    def empty(self, plan: LogicalPlan) -> LogicalPlan:
        return no_rows_of(plan)

    def visit(self, node: LogicalPlan) -> LogicalPlan:
        plan = node.map_children(self.visit)
        if node is self.kept:
            return plan
        counts = [None if child is self.kept else self.row_count(child) for child in plan.children]
        if isinstance(plan, Join):
            return self.join(plan, *counts)
        if 0 not in counts:
            return plan
        if isinstance(plan, Union):
            return self.union(plan, counts)
        # An aggregate with no keys gives one row even so.
        if isinstance(plan, _EMPTY_IN_EMPTY_OUT) or (isinstance(plan, op.Aggregate) and plan.grouping):
            return self.empty(plan)
        return plan

    def union(self, union: Union, counts: list[int | None]) -> LogicalPlan:
        left = tuple(child for child, count in zip(union.inputs, counts, strict=True) if count != 0)
        if not left:
            return self.empty(union)
        rest = Union(left) if len(left) > 1 else left[0]
        if left[0] is union.inputs[0]:
            return rest
        # The ids that the operators above read were those of the first input.
        return Project(tuple(map(named_like, union.output, rest.output, strict=True)), rest)

    def join(self, join: Join, left: int | None, right: int | None) -> LogicalPlan:
        def padded(side: LogicalPlan) -> LogicalPlan:
            columns = (c if c.expr_id in side.output_ids else named_like(c, null_of(c)) for c in join.output)
            return Project(tuple(columns), side)

        if right and join.condition is None and join.how in SEMI_OR_ANTI:  # Every left row has a match.
            return join.left if join.how == "LeftSemi" else self.empty(join)
        if left != 0 and right != 0 and join.condition != FALSE:
            return join
        match join.how:
            case "Inner" | "Cross" | "LeftSemi":
                return self.empty(join)
            case "RightOuter":
                return self.empty(join) if right == 0 else padded(join.right)
            case "FullOuter" if left == 0:
                return self.empty(join) if right == 0 else padded(join.right)
            case _ if left == 0:
                return self.empty(join)
            case "LeftAnti":
                return join.left
            case "LeftOuter" | "LeftSingle":
                return padded(join.left)
        return padded(join.left) if join.how == "FullOuter" and right == 0 else join


@rule(LocalRelation, Join, order="whole")
def propagate_empty_relation(plan: LogicalPlan) -> LogicalPlan:
    return EmptyPropagation(plan).visit(plan)
