"""The last rules before a physical plan runs."""

from collections.abc import Iterator

from msgspec.structs import astuple

from simulator.conf import SQLConf
from simulator.plan.expressions import Attribute, Call, Expression
from simulator.plan.physical.aggregates import AggregateExec, SortAggregateExec
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.basic import ColumnarToRowExec, ExpandExec, FilterExec, ProjectExec, SortExec
from simulator.plan.physical.exchange import (
    Exchange,
    ReusedExchangeExec,
    ShuffleExchangeExec,
)
from simulator.plan.physical.limits import TakeOrderedAndProjectExec
from simulator.plan.physical.scans import LocalTableScanExec
from simulator.plan.physical.windows import WindowExec, WindowGroupLimitExec
from simulator.plan.planner.requirements import ensure_requirements
from simulator.plan.tree import Boxed, Canonical, identity, remembered

MAX_CODEGEN_FIELDS = 100
# Those that Spark generates no code for.
_INTERPRETED = ("from_json", "array_sort", "zip_with", "map_filter")


def prepare(plan: SparkPlan, conf: SQLConf, keeps_partitioning: bool) -> SparkPlan:
    """With AQE this runs again each time that the query is planned again."""
    plan = ensure_requirements(_without_redundant_projects(plan, True), conf.shuffle_partitions)
    plan = plan.transform_up(_simplify)
    if not keeps_partitioning and any(node.is_bucketed for node in plan.walk()):
        from simulator.plan.planner.bucketing import disable_unnecessary_bucketed_scans

        return disable_unnecessary_bucketed_scans(plan)
    return plan


def _without_redundant_projects(plan: SparkPlan, order_matters: bool) -> SparkPlan:
    """A Project that only reorders a scan's columns, under an operator that finds them by name."""
    match plan:
        case ProjectExec(_, child):
            if _is_redundant(plan, order_matters):
                return _without_redundant_projects(child, order_matters)
            order_matters = False
        case AggregateExec():
            order_matters = any(aggregate.mode in ("Final", "PartialMerge") for aggregate in plan.aggregates)
        case TakeOrderedAndProjectExec():
            order_matters = False
        case FilterExec() | WindowExec() | ExpandExec():
            pass  # These, and joins, hand on what the operator above needs.
        case _ if not plan.finds_columns_by_id:
            order_matters = True
    return plan.map_children(lambda child: _without_redundant_projects(child, order_matters))


def _is_redundant(project: ProjectExec, order_matters: bool) -> bool:
    if project.tags.logical is not project.child.tags.logical or project.computed:
        return False
    wanted = [column.expr_id for column in project.columns]
    given = [column.expr_id for column in project.child.output]
    return wanted == given if order_matters else sorted(wanted) == sorted(given)


def _simplify(plan: SparkPlan) -> SparkPlan:
    """What turns out to be needless once the exchanges are in place."""
    match plan:
        case SortExec(order, _, child):
            if child.is_sorted_by(order) and child.partitioning.satisfies(plan.required_distributions()[0]):
                return child
        case ShuffleExchangeExec(child=SortExec(is_global=False, child=child)):  # A shuffle keeps no order.
            return plan.with_children([child])
        case WindowGroupLimitExec(mode="Final", child=WindowGroupLimitExec(child=child)):
            return plan.with_children([child])
        case AggregateExec(clustering=tuple()):
            return _sorted_if_free(_merged_with_partial(plan))
        case AggregateExec():
            return _sorted_if_free(plan)
    return plan


def _merged_with_partial(final: AggregateExec) -> AggregateExec:
    """With no exchange between them, the two steps of an aggregate are one."""
    partial = final.child
    if not isinstance(partial, AggregateExec) or partial.tags.logical is not final.tags.logical:
        return final
    starts = partial.clustering is None and all(a.mode == "Partial" for a in partial.aggregates)
    ends = all(a.mode == "Final" for a in final.aggregates)
    if not (starts and ends):  # The steps in the middle of a DISTINCT stay apart.
        return final
    if not all(isinstance(key, Attribute) for key in partial.grouping):  # Such as a normalized double.
        return final
    complete = tuple(aggregate.copy(mode="Complete") for aggregate in partial.aggregates)
    return final.copy(grouping=partial.grouping, aggregates=complete, child=partial.child).tagged_like(final)


def _sorted_if_free(plan: AggregateExec) -> SparkPlan:
    """Input that is sorted by the keys needs no hash table. Spark: ReplaceHashWithSortAgg."""
    if plan.grouping and not isinstance(plan, SortAggregateExec) and plan.child.is_sorted_by(plan.key_order):
        return SortAggregateExec(*astuple(plan)).tagged_like(plan)
    return plan


def finish(plan: SparkPlan, conf: SQLConf, stage_numbers: Iterator[int]) -> SparkPlan:
    """For a plan, or with AQE a stage, that will not be planned again."""
    if conf.flag("spark.sql.codegen.wholeStage"):
        plan = _with_codegen_stages(plan, stage_numbers)
    if any(node.reads_partitioned_files for node in plan.walk()):
        from simulator.plan.planner.dynamic_pruning import prune_partitions

        return plan.transform_up(prune_partitions)
    return plan


def _with_codegen_stages(plan: SparkPlan, stage_numbers: Iterator[int]) -> SparkPlan:
    """Marks the operators that Spark would compile into one function: the `*(1)` of a plan."""
    plan = plan.transform_up(lambda node: ColumnarToRowExec(node) if node.columnar else node)

    def number(root: SparkPlan) -> None:
        fused = [] if isinstance(root, LocalTableScanExec) else _fused_with(root)
        members = set(map(identity, fused))
        for node in _inputs(root, members) if fused else root.children:
            number(node)
        stage = next(stage_numbers) if fused else None
        for node in fused:
            node.tags.codegen_stage = stage

    number(plan)
    return plan


def _inputs(plan: SparkPlan, members: set[int]) -> Iterator[SparkPlan]:
    """The operators that feed a fused group from outside it."""
    for child in plan.children:
        if identity(child) in members:
            yield from _inputs(child, members)
        else:
            yield child


def _fused_with(plan: SparkPlan) -> list[SparkPlan]:
    too_wide = any(len(node.output) > MAX_CODEGEN_FIELDS for node in (plan, *plan.children))
    if not plan.supports_codegen or too_wide or any(map(_is_interpreted, plan.computed)):
        return []
    if plan.zips_inputs:  # It pulls from two iterators, so neither input can be compiled into it.
        return [plan]
    return [plan, *(node for child in plan.children for node in _fused_with(child))]


@remembered
def _is_interpreted(expression: Expression) -> bool:
    return any(call.name in _INTERPRETED for call in expression.collect(Call))


type Exchanges = dict[Canonical, Exchange]


def reused(exchange: Exchange, seen: Exchanges, conf: SQLConf) -> SparkPlan:
    """The exchange, or a reference to an equal one that the query has already."""
    if not conf.flag("spark.sql.exchange.reuse"):
        return exchange
    first = seen.setdefault(exchange.canonical, exchange)
    return exchange if first is exchange else ReusedExchangeExec(exchange.output, Boxed(first))
