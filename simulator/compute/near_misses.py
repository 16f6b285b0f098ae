"""Why a query did not find a stored plan that looks like a part of it."""

import re
from collections.abc import Hashable, Sequence

from simulator.plan.logical import LogicalPlan, Relation, Wrapper
from simulator.plan.relations import LocalRelation, LogicalRDD, LogicalRelation
from simulator.trace.model import NearMiss

MAX_COMPARED_NODES = 100
MAX_DIFFERENT_NODES = 4
MAX_TEXT = 100


def nearest(store: int, stored: LogicalPlan, query: LogicalPlan) -> NearMiss | None:
    """A subtree of the query that does much the same to the same sources, and where the two first part."""
    if max(stored.size, query.size) > MAX_COMPARED_NODES:
        return None
    theirs, sources = _operators(stored), _sources(stored)
    if not sources <= _sources(query) or any(node.canonical is stored.canonical for node in query.walk()):
        return None
    for candidate in _operators(query):
        if abs(candidate.size - stored.size) <= MAX_DIFFERENT_NODES and _sources(candidate) == sources:
            mine = _operators(candidate)
            extra, missing = _not_in(mine, theirs), _not_in(theirs, mine)
            if extra and missing and _look_alike(extra, missing):
                return NearMiss(
                    store, "plan differs", _text(extra[0])[:MAX_TEXT], _text(missing[0])[:MAX_TEXT]
                )
    return None


def _operators(plan: LogicalPlan) -> list[LogicalPlan]:
    """Inputs first."""
    return sorted(
        (node for node in plan.walk() if not isinstance(node, Wrapper)), key=lambda node: node.depth
    )


def _not_in(nodes: Sequence[LogicalPlan], others: Sequence[LogicalPlan]) -> list[LogicalPlan]:
    known = {node.canonical for node in others}
    return [node for node in nodes if node.canonical not in known]


def _sources(plan: LogicalPlan) -> set[Hashable]:
    return set(map(_source, plan.collect(Relation)))


def _source(leaf: Relation) -> Hashable:
    """Looser than Spark: two lists with the same columns are one source, and so are two reads of a path."""
    match leaf:
        case LogicalRelation(relation=relation):
            return tuple(relation.root_paths)
        case LogicalRDD(rdd=rdd) if rdd.checkpoint_data:
            return leaf.canonical
        case LocalRelation() | LogicalRDD():
            return tuple(column.name for column in leaf.output)
    return leaf.canonical


def _text(node: LogicalPlan) -> str:
    """Without the ids and the casts that the analyzer added."""
    return re.sub(r"cast\((-?[\d.]+) as \w+\)", r"\1", re.sub(r"#\d+L?", "", str(node)))


def _look_alike(extra: Sequence[LogicalPlan], missing: Sequence[LogicalPlan]) -> bool:
    """The same kinds of operator, written with mostly the same words."""
    if {node.name for node in extra} != {node.name for node in missing}:
        return False
    mine, theirs = _words(extra), _words(missing)
    return 3 * len(mine & theirs) >= 2 * len(mine | theirs)


def _words(nodes: Sequence[LogicalPlan]) -> set[str]:
    return {word for node in nodes for word in re.findall(r"\w+", _text(node))}
