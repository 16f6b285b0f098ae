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
    Union,
    View,
)
from simulator.plan.tree import remembered

# No column can be fetched from beneath these: it would change their rows, or they hide what is inside.
OPAQUE = (Aggregate, Distinct, Expand, MapInPandas, SubqueryAlias, View)


type Output = tuple[Attribute, ...]


class Notes(Struct):
    hidden: Output  # The keys that a USING join left out. `right.key` still finds them.
    datasets: dict[int, Output] = {}  # The DataFrames that this node is, with their columns.
    occurrences: dict[int, list[Output]] = {}  # Searches of this subtree, by plan id.


@remembered
def notes(plan: LogicalPlan) -> Notes:
    return Notes(_inherited_hidden(plan))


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


def occurrences(plans: Sequence[LogicalPlan], plan_id: int) -> list[Output]:
    """A DataFrame's columns wherever it appears in these plans. In a self join their ids differ."""
    return list({id(output): output for plan in plans for output in _search(plan, plan_id)}.values())


def _search(plan: LogicalPlan, plan_id: int) -> list[Output]:
    known = notes(plan)
    if plan_id in known.datasets:
        return [known.datasets[plan_id]]
    # A union's columns belong to none of its inputs, and no DataFrame is built on a younger one.
    if isinstance(plan, Union) or (known.datasets and min(known.datasets) < plan_id):
        return []
    if plan_id not in known.occurrences:
        known.occurrences[plan_id] = occurrences(plan.children, plan_id)
    return known.occurrences[plan_id]
