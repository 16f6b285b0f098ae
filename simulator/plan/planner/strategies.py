"""One case for each logical operator. Spark: SparkStrategies."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from simulator.errors import NotSimulated
from simulator.plan import logical as op
from simulator.plan import relations as leaf
from simulator.plan.compound import Subquery
from simulator.plan.conditions import conjoin
from simulator.plan.expressions import (
    Attribute,
    Call,
    Expression,
    NamedExpression,
    SortOrder,
    attributes_in,
    split,
)
from simulator.plan.logical import GlobalLimit, LocalLimit, LogicalPlan, Offset
from simulator.plan.optimizer.projections import are_just, collapse_project
from simulator.plan.partitioning import (
    HashPartitioning,
    Partitioning,
    RangePartitioning,
    RoundRobinPartitioning,
    SinglePartition,
)
from simulator.plan.physical import basic, limits, scans
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.exchange import ShuffleExchangeExec, ShuffleOrigin
from simulator.plan.physical.windows import WindowExec, WindowGroupLimitExec
from simulator.plan.planner.aggregation import is_pandas_aggregate, plan_aggregate
from simulator.plan.statistics import Estimator

if TYPE_CHECKING:
    from simulator.execution.session import Session


class Planner:
    def __init__(self, session: Session, plan_subquery: Callable[[Subquery], Expression]) -> None:
        self.session, self.plan_subquery, self.statistics = session, plan_subquery, Estimator()

    def plan_answer(self, plan: LogicalPlan) -> SparkPlan:
        """At the very top, a limit can be left to the driver."""
        if isinstance(plan, op.Tail):
            return _linked(limits.CollectTailExec(plan.limit, self.plan(plan.child)), plan)
        limit, offset, child = _limit_and_offset(plan)
        if child is plan or (limit is not None and _sort_under(child)):
            return self.plan(plan)
        return _linked(limits.CollectLimitExec(limit, offset, self.plan(child)), plan)

    def plan(self, plan: LogicalPlan) -> SparkPlan:
        if isinstance(plan, leaf.LogicalQueryStage):
            return _fresh_copy(plan.physical)
        return self._with_subqueries(_linked(self._operator(plan), plan), plan)

    def _with_subqueries(self, physical: SparkPlan, source: LogicalPlan) -> SparkPlan:
        if physical.tags.logical is not source or not any(node.subqueries for node in _top(source)):
            return physical
        physical = physical.transform_expressions(
            lambda e: self.plan_subquery(e) if isinstance(e, Subquery) else e
        )
        return physical.map_children(lambda child: self._with_subqueries(child, source))

    def _operator(self, plan: LogicalPlan) -> SparkPlan:
        if scan := self._pruned_scan(plan):
            return scan
        match plan:
            case op.Project(columns, child):
                return basic.ProjectExec(columns, self.plan(child))
            case op.Filter(condition, child):
                return basic.FilterExec(condition, self.plan(child))
            case op.Aggregate(child=child):
                return plan_aggregate(plan, self.plan(child))
            case op.Join(left, right):
                from simulator.plan.planner.join_selection import JoinSelection

                sides = self.plan(left), self.plan(right)
                return JoinSelection(plan, *sides, self.statistics, self.session.conf).plan()
            case op.Sort(order, is_global, child):
                return basic.SortExec(order, is_global, self.plan(child))
            case GlobalLimit() | Offset():
                return self._limit(plan)
            case LocalLimit(limit, child):
                return limits.LocalLimitExec(limit, self.plan(child))
            case op.Union(inputs):
                return basic.UnionExec(tuple(map(self.plan, inputs)))
            case op.Repartition(count, shuffle=False, child=child):
                return basic.CoalesceExec(count, self.plan(child))
            case op.Repartition(count, shuffle=True, child=child):
                return ShuffleExchangeExec(_layout((), count), self.plan(child), "REPARTITION_BY_NUM")
            case op.RepartitionByExpression(num_partitions=given):
                return self._shuffle(plan, "REPARTITION_BY_NUM" if given else "REPARTITION_BY_COL")
            case op.RebalancePartitions(keys):
                return self._shuffle(
                    plan, "REBALANCE_PARTITIONS_BY_COL" if keys else "REBALANCE_PARTITIONS_BY_NONE"
                )
            case op.Sample(lower, upper, with_replacement, seed, child):
                return basic.SampleExec(lower, upper, with_replacement, seed, self.plan(child))
            case op.Generate(Call() as generator, outer, generated, child):
                kept = plan.output[: len(plan.output) - len(generated)]
                return basic.GenerateExec(generator, kept, outer, generated, self.plan(child))
            case op.Expand(projections, columns, child):
                return basic.ExpandExec(projections, columns, self.plan(child))
            case op.Window():
                return _windows(plan, self.plan(plan.child))
            case op.WindowGroupLimit(partition_by, order_by, rank, limit, child):
                partial = WindowGroupLimitExec(
                    partition_by, order_by, rank, limit, "Partial", self.plan(child)
                )
                return partial.copy(mode="Final", child=partial)
            case op.EvalPython() | op.MapInPandas():
                from simulator.plan.physical.python import plan_python

                return plan_python(plan, self.plan(plan.child))
        return self._leaf(plan)

    def _shuffle(
        self, plan: op.RepartitionByExpression | op.RebalancePartitions, origin: ShuffleOrigin
    ) -> SparkPlan:
        layout = _layout(plan.keys, plan.num_partitions or self.session.conf.shuffle_partitions)
        return ShuffleExchangeExec(layout, self.plan(plan.child), origin)

    def _leaf(self, plan: LogicalPlan) -> SparkPlan:
        match plan:
            case leaf.Range(num_slices=slices):
                return scans.RangeExec(plan, slices or self.session.cluster.default_parallelism)
            case leaf.LocalRelation():
                return scans.LocalTableScanExec(plan)
            case leaf.LogicalRDD():
                return scans.RDDScanExec(plan)
            case leaf.OneRowRelation():
                return scans.OneRowRelationExec(plan)
            case leaf.SnapshotRelation():
                return scans.SnapshotScanExec(plan)
            case leaf.EmptyRelation():
                return scans.EmptyRelationExec(plan)
        raise NotSimulated(f"the operator {plan.name} in this place of a query")

    def _pruned_scan(self, plan: LogicalPlan) -> SparkPlan | None:
        """Files and caches are planned with the Project and Filter above them, to read less."""
        # Two projections meet where AQE has removed a join.
        while isinstance(plan, op.Project) and isinstance(plan.child, op.Project):
            if (collapsed := collapse_project.rewrite(plan)) is plan:
                return None
            plan = collapsed
        *above, source = _project_and_filter(plan)
        if not isinstance(source, leaf.LogicalRelation | leaf.InMemoryRelation):
            return None
        columns: Sequence[NamedExpression] = plan.columns if isinstance(plan, op.Project) else source.output
        filters = [part for node in above if isinstance(node, op.Filter) for part in split(node.condition)]
        read = attributes_in([*columns, *filters])
        if isinstance(source, leaf.LogicalRelation):
            from simulator.plan.physical.files import plan_file_scan
            from simulator.plan.planner.schema_pruning import read_types

            read = read_types(read, columns, filters)
            scan, filters = plan_file_scan(source, read, filters, self.session)
        else:
            scan = scans.InMemoryTableScanExec(_cache_columns(read, columns), tuple(filters), source)
        condition = conjoin(filters)
        result = basic.FilterExec(condition, scan) if condition else scan
        return result if are_just(columns, scan.output) else basic.ProjectExec(tuple(columns), result)

    def _limit(self, plan: GlobalLimit | Offset) -> SparkPlan:
        limit, offset, child = _limit_and_offset(plan)
        if limit is not None and (sort := _sort_under(child)):
            columns = child.columns if isinstance(child, op.Project) else sort.output
            return limits.TakeOrderedAndProjectExec(limit, offset, sort.order, columns, self.plan(sort.child))
        if isinstance(plan, GlobalLimit) and not offset:
            return limits.GlobalLimitExec(plan.limit, 0, self.plan(plan.child))
        below = self.plan(child)
        return limits.GlobalLimitExec(
            limit, offset, below if limit is None else limits.LocalLimitExec(limit, below)
        )


def _cache_columns(read: list[Attribute], columns: Sequence[NamedExpression]) -> tuple[Attribute, ...]:
    """In the query's order if the scan alone can give its columns, and otherwise by name."""
    plain = [column for column in columns if isinstance(column, Attribute)]
    if len(plain) == len(columns) and len(read) == len(attributes_in(plain)):
        return tuple(plain)
    return tuple(sorted(read, key=lambda column: (column.name, column.expr_id)))


def _windows(plan: op.Window, child: SparkPlan) -> SparkPlan:
    """Pandas UDFs get an operator of their own."""
    for in_pandas, columns in groupby(plan.columns, is_pandas_aggregate):
        if in_pandas:
            from simulator.plan.physical.pandas_groups import ArrowWindowPythonExec

            child = ArrowWindowPythonExec(plan.partition_by, plan.order_by, tuple(columns), child)
        else:
            child = WindowExec(plan.partition_by, plan.order_by, tuple(columns), child)
    return child


def _top(plan: LogicalPlan) -> list[LogicalPlan]:
    """The nodes that may be planned as one with this one, down to the first that is not."""
    if isinstance(plan, GlobalLimit | Offset):
        child = _limit_and_offset(plan)[2]
        return [plan, child, *filter(None, [_sort_under(child)])]
    return _project_and_filter(plan)


def _project_and_filter(plan: LogicalPlan) -> list[LogicalPlan]:
    nodes = [plan]
    for kind in (op.Project, op.Filter):
        if isinstance(nodes[-1], kind):
            nodes.append(nodes[-1].children[0])
    return nodes


def _limit_and_offset(plan: LogicalPlan) -> tuple[int | None, int, LogicalPlan]:
    """(rows to read, rows to skip, their source). The source is the plan itself if it is neither."""
    match plan:
        case GlobalLimit(limit, Offset(offset, LocalLimit(_, child))):
            return limit + offset, offset, child
        case Offset(offset, GlobalLimit(limit, LocalLimit(_, child))):
            return limit, offset, child
        case GlobalLimit(limit, LocalLimit(local, child)) if local == limit:
            return limit, 0, child
        case Offset(offset, child):
            return None, offset, child
    return None, 0, plan


def _sort_under(plan: LogicalPlan) -> op.Sort | None:
    sort = plan.child if isinstance(plan, op.Project) else plan
    return sort if isinstance(sort, op.Sort) and sort.is_global else None


def _layout(keys: tuple[Expression, ...], n: int) -> Partitioning:
    if n == 1:
        return SinglePartition()
    if order := tuple(key for key in keys if isinstance(key, SortOrder)):
        return RangePartitioning(order, n)
    return HashPartitioning(keys, n) if keys else RoundRobinPartitioning(n)


def _linked(physical: SparkPlan, logical: LogicalPlan) -> SparkPlan:
    """Tags the new nodes with what they were planned from. Their inputs have been tagged already."""
    if physical.tags.logical is None:
        physical.tags.logical = logical
        for child in physical.children:
            _linked(child, logical)
    return physical


def _fresh_copy(plan: SparkPlan) -> SparkPlan:
    """Down to its query stages. What a node had worked out about its input may have changed since."""
    if not plan.children:
        return plan
    return plan.map_children(_fresh_copy).copy().tagged_like(plan)
