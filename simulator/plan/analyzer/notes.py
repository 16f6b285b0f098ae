"""What the analyzer remembers about a node, which is no part of the node's meaning. Spark: TreeNodeTag."""

from collections.abc import Sequence

from msgspec import Struct

from simulator.plan.expressions import Attribute
from simulator.plan.logical import (
    Aggregate,
    Distinct,
    Expand,
    Join,
    LogicalPlan,
    MapInPandas,
    SubqueryAlias,
    UnaryNode,
    View,
)

# No column can be fetched from beneath these: it would change their rows, or they hide what is inside.
OPAQUE = (Aggregate, Distinct, Expand, MapInPandas, SubqueryAlias, View)


class Occurrence(Struct, frozen=True):
    """One place where a DataFrame appears in a plan. In a self join, each has its own ids."""

    output: tuple[Attribute, ...]
    outranked: bool = False  # The DataFrame is itself the other side of a join above this place.


class Notes(Struct):
    hidden: tuple[Attribute, ...]  # The keys that a USING join left out. `right.key` still finds them.
    datasets: dict[int, tuple[Attribute, ...]] = {}  # The DataFrames that this node is, with their columns.
    occurrences: dict[int, list[Occurrence]] = {}  # Searches of this subtree, by plan id.


def notes(plan: LogicalPlan) -> Notes:
    kept: Notes | None = vars(plan).get("notes")
    if kept is None:
        kept = vars(plan)["notes"] = Notes(_inherited_hidden(plan))
    return kept


def _inherited_hidden(plan: LogicalPlan) -> tuple[Attribute, ...]:
    match plan:
        case Join(left, _, "LeftSemi" | "LeftAnti"):
            return notes(left).hidden
        case Join(left, right):
            return notes(left).hidden + notes(right).hidden
        case UnaryNode() if not isinstance(plan, OPAQUE):
            return notes(plan.child).hidden
    return ()


def visible_ids(plan: LogicalPlan) -> frozenset[int]:
    hidden = notes(plan).hidden
    return plan.output_ids.union([column.expr_id for column in hidden]) if hidden else plan.output_ids


def occurrences(plans: Sequence[LogicalPlan], plan_id: int) -> list[Occurrence]:
    """Everywhere that a DataFrame appears in an operator's inputs."""
    has_it = any(plan_id in notes(plan).datasets for plan in plans)
    found: dict[int, Occurrence] = {}
    for plan in plans:
        outranked = has_it and plan_id not in notes(plan).datasets
        for occurrence in _search(plan, plan_id):
            found.setdefault(
                id(occurrence.output), Occurrence(occurrence.output, True) if outranked else occurrence
            )
    return list(found.values())


def _search(plan: LogicalPlan, plan_id: int) -> list[Occurrence]:
    known = notes(plan)
    if plan_id in known.datasets:
        return [Occurrence(known.datasets[plan_id])]
    if known.datasets and min(known.datasets) < plan_id:
        return []  # A DataFrame cannot be built on a younger one.
    if plan_id not in known.occurrences:
        known.occurrences[plan_id] = occurrences(plan.children, plan_id)
    return known.occurrences[plan_id]
