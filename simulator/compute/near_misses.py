"""Why a query did not find a stored plan that looks like a part of it."""

from collections.abc import Iterator

from simulator.plan.logical import LogicalPlan, Relation, Wrapper
from simulator.trace.model import NearMiss

MAX_COMPARED_NODES = 300


def _unwrapped(plan: LogicalPlan) -> LogicalPlan:
    return _unwrapped(plan.child) if isinstance(plan, Wrapper) else plan


def _sources(plan: LogicalPlan) -> set[object]:
    """Two lists with the same columns count as one source here, although they never match."""
    return {
        getattr(leaf, "relation", None) or (type(leaf), *(c.name for c in leaf.output))
        for leaf in plan.collect(Relation)
    }


def _operators(plan: LogicalPlan) -> Iterator[LogicalPlan]:
    """Inputs first."""
    return (node for node in reversed(list(plan.walk())) if not isinstance(node, Wrapper))


def nearest(store: int, stored: LogicalPlan, query: LogicalPlan) -> NearMiss | None:
    """A subtree of the query over the same sources with the same kinds of work, and where the two first part."""
    stored = _unwrapped(stored)
    if max(stored.size, query.size) > MAX_COMPARED_NODES:
        return None
    known = {node.canonical for node in _operators(query)}
    if stored.canonical in known:
        return None
    sources, theirs = _sources(stored), {node.canonical for node in _operators(stored)}
    missing = [node for node in _operators(stored) if node.canonical not in known]
    wanted_kinds = {node.name for node in missing}
    for candidate in _operators(query):
        extra = [node for node in _operators(candidate) if node.canonical not in theirs]
        if extra and _sources(candidate) == sources and {node.name for node in extra} >= wanted_kinds:
            return NearMiss(store, "plan differs", str(extra[0]), str(missing[0]))
    return None
