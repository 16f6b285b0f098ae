"""Hints: one for a join marks its side, and one for partitioning becomes an operator. Spark: ResolveHints."""

from simulator.errors import AnalysisException
from simulator.plan.analyzer.names import name_expression
from simulator.plan.analyzer.scope import Fold
from simulator.plan.expressions import Expression, Literal, SortOrder
from simulator.plan.logical import (
    JoinHint,
    LogicalPlan,
    RebalancePartitions,
    Repartition,
    RepartitionByExpression,
    ResolvedHint,
    SubqueryAlias,
)
from simulator.plan.unresolved import AnalysisBarrier, UnresolvedAttribute, UnresolvedHint

_STRATEGIES: dict[str, JoinHint] = {
    **dict.fromkeys(["broadcast", "broadcastjoin", "mapjoin"], "broadcast"),
    **dict.fromkeys(["merge", "shuffle_merge", "mergejoin"], "merge"),
    "shuffle_hash": "shuffle_hash",
    "shuffle_replicate_nl": "shuffle_replicate_nl",
}


def apply_hint(node: UnresolvedHint, child: LogicalPlan, fold: Fold) -> LogicalPlan:
    """A plan to analyze in the hint's place. Spark drops a hint that it does not know."""
    name = node.hint.lower()
    parameters = [
        name_expression(p.value) if isinstance(p, Literal) and isinstance(p.value, str) else p
        for p in node.parameters
    ]
    if name in ("coalesce", "repartition", "repartition_by_range", "rebalance"):
        return _partitioning(name, parameters, AnalysisBarrier(child))
    if name not in _STRATEGIES:
        return AnalysisBarrier(child)
    if not parameters:
        return AnalysisBarrier(ResolvedHint(_STRATEGIES[name], child))
    relations = [[fold(part) for part in p.parts] for p in parameters if isinstance(p, UnresolvedAttribute)]

    def mark(plan: LogicalPlan) -> LogicalPlan:
        if not isinstance(plan, SubqueryAlias):
            return plan.map_children(mark)
        qualifier = [fold(part) for part in plan.qualifier]
        is_meant = any(qualifier[-len(relation) :] == relation for relation in relations)
        return ResolvedHint(_STRATEGIES[name], plan) if is_meant else plan

    return AnalysisBarrier(mark(child))


def _partitioning(name: str, parameters: list[Expression], child: LogicalPlan) -> LogicalPlan:
    match parameters:
        case [Literal(int(number)), *keys]:
            count: int | None = number
        case keys:
            count = None
    if name == "coalesce" and (count is None or keys):
        raise AnalysisException(
            "_LEGACY_ERROR_TEMP_1048", "The COALESCE hint takes just a number of partitions."
        )
    if name == "rebalance":
        return RebalancePartitions(tuple(keys), child, count)
    if count is not None and not keys:
        return Repartition(count, name != "coalesce", child)
    if name == "repartition_by_range":
        keys = [key if isinstance(key, SortOrder) else SortOrder(key) for key in keys]
    return RepartitionByExpression(tuple(keys), child, count)
