"""Skips the partition folders that a broadcast join cannot match. Spark: PlanDynamicPruningFilters.

It costs nothing, because the small side has to be broadcast before the scan starts anyway.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from simulator.functions.evaluate import evaluate
from simulator.functions.literals import literal_at
from simulator.plan.conditions import predicate
from simulator.plan.expressions import FALSE, Attribute, Call, Expression, aliases_in
from simulator.plan.logical import Filter
from simulator.plan.optimizer.booleans import COMPARISONS
from simulator.plan.physical.base import ScalarSubquery, SparkPlan
from simulator.plan.physical.basic import ColumnarToRowExec, FilterExec, ProjectExec
from simulator.plan.physical.exchange import Exchange, ReusedExchangeExec
from simulator.plan.physical.files import FileSourceScanExec
from simulator.plan.physical.joins import BroadcastHashJoinExec
from simulator.plan.relations import LogicalQueryStage
from simulator.plan.tree import Boxed
from simulator.plan.types import BooleanType, DataType

if TYPE_CHECKING:
    from simulator.execution.session import Session
    from simulator.plan.logical import LogicalPlan

_SELECTIVE = (*COMPARISONS, "in", "inset", "like", "rlike", "startswith", "endswith", "contains")


class SubqueryBroadcastExec(SparkPlan, frozen=True):
    key: Expression
    child: SparkPlan

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.child.output

    def arguments(self) -> Sequence[object]:
        return [f"dynamicpruning#{self.id}", "[0]", (self.key,), f"[id=#{self.id}]"]


class DynamicPruning(ScalarSubquery, frozen=True):
    plan: SubqueryBroadcastExec
    column: Expression

    @property
    def data_type(self) -> DataType:
        return BooleanType()

    def value(self, session: Session) -> Expression:
        keys = evaluate(self.plan.child.broadcast(session), [self.plan.key])[0].unique(maintain_order=True)
        values = [literal_at(keys.slice(i, 1), self.column.data_type) for i in range(len(keys))]
        return predicate("inset", self.column, *values) if values else FALSE

    def __str__(self) -> str:
        return f"dynamicpruningexpression({self.column} IN dynamicpruning#{self.plan.id})"


def prune_partitions(join: SparkPlan) -> SparkPlan:
    if not isinstance(join, BroadcastHashJoinExec) or join.how not in ("Inner", "Cross", "LeftSemi"):
        return join
    streamed, built = join.sides(join.left, join.right)
    source = next(node.tags.logical for node in built.walk() if node.tags.logical)
    if not (source and _is_selective(source)):
        return join
    # Under AQE the broadcast has run already. Otherwise the scan comes first, and the join reuses it.
    for_join, for_scan = (built, _again(built)) if built.wrapped else (_again(built), built)
    pruned = streamed
    for key, built_key in zip(*join.sides(join.left_keys, join.right_keys), strict=True):
        pruned = _with_filter(pruned, key, SubqueryBroadcastExec(built_key, for_scan))
    return join if pruned is streamed else join.with_children(join.sides(pruned, for_join))


def _again(built: SparkPlan) -> SparkPlan:
    """A second reader of the same broadcast."""
    [exchange] = built.wrapped or [built]
    if isinstance(exchange, ReusedExchangeExec):
        return ReusedExchangeExec(built.output, exchange.original)
    assert isinstance(exchange, Exchange)
    return ReusedExchangeExec(built.output, Boxed(exchange))


def _is_selective(plan: LogicalPlan) -> bool:
    """Whether it has a filter that is likely to drop rows. Without one, no folder would be skipped."""
    for node in plan.walk():
        match node:
            case LogicalQueryStage(replaced=Boxed(original)) if _is_selective(original):
                return True
            case Filter(condition) if any(call.name in _SELECTIVE for call in condition.collect(Call)):
                return True
    return False


def _with_filter(plan: SparkPlan, key: Expression, keys: SubqueryBroadcastExec) -> SparkPlan:
    """Follows the key down to the scan that it comes from, if it is a partition column there."""
    match plan:
        case FileSourceScanExec():
            folders = {
                column.expr_id for column in plan.output if column.name in plan.relation.partition_columns
            }
            if key.references and key.references <= folders:
                return plan.copy(
                    partition_filters=(*plan.partition_filters, DynamicPruning(keys, key))
                ).tagged_like(plan)
        case ProjectExec(columns):
            return plan.map_children(
                lambda child: _with_filter(child, key.substitute(aliases_in(columns)), keys)
            )
        case FilterExec() | ColumnarToRowExec() | BroadcastHashJoinExec():
            return plan.map_children(lambda child: _with_filter(child, key, keys))
    return plan
