"""Which part of a query's answer Spark does not promise, followed column by column up the plan."""

from collections.abc import Sequence

from msgspec import Struct

from simulator.functions.xorshift import was_picked
from simulator.plan import logical as op
from simulator.plan.compound import AggregateExpression, PythonUDF, Subquery, WindowExpression
from simulator.plan.expressions import Alias, Attribute, Call, Expression, SortOrder, references_of
from simulator.plan.relations import SnapshotRelation
from simulator.plan.tree import remembered
from simulator.trace.model import Luck

type Chance = tuple[Luck, str]

STRENGTH = ("order", "seed", "partitions", "run")
CLOCKS = {"current_timestamp", "localtimestamp", "now"}
POSITIONS = {"monotonically_increasing_id", "spark_partition_id"}
COLLECTING = {"collect_list", "collect_set", "array_agg"}
ORDER_OF_ROWS = COLLECTING | {
    "first", "first_value", "last", "last_value", "any_value", "listagg", "string_agg", "max_by", "min_by",
    "mode", "percentile_approx", "approx_percentile",
}  # fmt: skip
ORDER_OF_TIES = {"row_number", "ntile", "lag", "lead", "nth_value"}
KEEPS_ORDER = (op.Project, op.Filter, op.GlobalLimit, op.LocalLimit, op.Offset, op.Tail, op.Wrapper)


class Chances(Struct):
    rows: Chance | None = None  # Which rows there are.
    columns: dict[int, Chance] = {}  # By expression id.


def strongest(*chances: Chance | None) -> Chance | None:
    return max(filter(None, chances), key=lambda chance: STRENGTH.index(chance[0]), default=None)


def sort_order(plan: op.LogicalPlan) -> tuple[SortOrder, ...]:
    """The order that Spark promises for its rows."""
    while isinstance(plan, KEEPS_ORDER):
        plan = plan.child
    return plan.order if isinstance(plan, op.Sort) and plan.is_global else ()


def chances_of(plan: op.LogicalPlan, rows: int | None = None) -> Chances:
    """`rows` is how many it gave. A limit at the top that was not reached has left nothing out."""
    if rows is None or not isinstance(
        plan, op.Project | op.Wrapper | op.GlobalLimit | op.LocalLimit | op.Tail
    ):
        return _chances(plan)
    if isinstance(plan, op.GlobalLimit | op.Tail):
        return chances_of(plan.child, rows) if plan.limit > rows else _chances(plan)
    return _through(plan, [chances_of(plan.child, rows)])


@remembered
def _chances(plan: op.LogicalPlan) -> Chances:
    return _through(plan, [_chances(child) for child in plan.children])


def _through(node: op.LogicalPlan, below: list[Chances]) -> Chances:
    if isinstance(node, SnapshotRelation):
        return _by_position(node, [(node.snapshot.analyzed, node.snapshot.chances)])
    if isinstance(node, op.Union):
        return _by_position(node, list(zip(node.inputs, below, strict=True)))
    rows = strongest(*(each.rows for each in below))
    columns = {key: chance for each in below for key, chance in each.columns.items()}

    def of(*expressions: Expression) -> Chance | None:
        return strongest(*(_own(part, columns) for each in expressions for part in each.walk()))

    match node:
        case op.Project() | op.Window() | op.Aggregate():
            columns |= {c.expr_id: found for c in node.columns if isinstance(c, Alias) and (found := of(c))}
            if isinstance(node, op.Aggregate):
                rows = strongest(rows, of(*node.grouping))
        case op.Sort() | op.RepartitionByExpression() | op.RebalancePartitions() | op.Wrapper():
            pass
        case op.GlobalLimit() | op.Tail() | op.Offset():
            if order := sort_order(node):
                rows = strongest(rows, of(*order))
            elif not _is_one_row(node):
                rows = strongest(rows, ("order", "taking the first rows where there is no order"))
        case op.Sample():
            rows = strongest(rows, _random("sample", node.seed))
        case op.Deduplicate():
            rows, keys = strongest(rows, of(*node.keys)), references_of(node.keys)
            kept: Chance = ("order", "which row dropDuplicates() keeps")
            columns = dict.fromkeys(node.output_ids - keys, kept) | columns
        case op.Distinct() | op.SetOperation():
            rows = strongest(rows, *(of(*child.output) for child in node.children))
        case _ if node.children:
            rows = strongest(rows, of(*node.expressions))
    return Chances(rows, columns)


def _by_position(node: op.LogicalPlan, inputs: list[tuple[op.LogicalPlan, Chances]]) -> Chances:
    columns = {
        column.expr_id: found
        for at, column in enumerate(node.output)
        if (found := strongest(*(each.columns.get(plan.output[at].expr_id) for plan, each in inputs)))
    }
    return Chances(strongest(*(each.rows for _, each in inputs)), columns)


def _is_one_row(plan: op.LogicalPlan) -> bool:
    while isinstance(plan, KEEPS_ORDER):
        plan = plan.child
    return isinstance(plan, op.Aggregate) and not plan.grouping


def _random(name: str, seed: int) -> Chance:
    return ("run", f"{name}() without a seed") if was_picked(seed) else ("seed", f"{name}() with a seed")


def _own(part: Expression, columns: dict[int, Chance]) -> Chance | None:
    match part:
        case Attribute():
            return columns.get(part.expr_id)
        case Call(name) if name in CLOCKS:
            return "run", f"{name}()"
        case Call(name) if name in POSITIONS:
            return "partitions", f"{name}()"
        case Call(name) if not part.function.deterministic:
            return _random(name, part.detail) if isinstance(part.detail, int) else ("order", "a file's name")
        case AggregateExpression(Call(name)) if name in ORDER_OF_ROWS:
            return "order", f"the order of rows in {name}()"
        case WindowExpression(Call(name)) if name in ORDER_OF_TIES:
            return "order", f"the order of tied rows in {name}()"
        case PythonUDF(is_deterministic=False):
            return "run", f"the nondeterministic function {part.name}()"
        case Subquery():
            return overall(part.plan.output, chances_of(part.plan))
    return None


def overall(output: Sequence[Attribute], chances: Chances) -> Chance | None:
    return strongest(chances.rows, *(chances.columns.get(column.expr_id) for column in output))
