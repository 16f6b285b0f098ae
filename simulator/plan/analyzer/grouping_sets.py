"""Rollups and cubes: each row is copied once per grouping set, with the keys outside that set nulled.

Spark: ResolveGroupingAnalytics.
"""

from collections.abc import Sequence
from itertools import product

from simulator.errors import AnalysisException
from simulator.functions.casts import cast
from simulator.functions.literals import literal
from simulator.functions.resolve import resolve_call
from simulator.plan.analyzer.markers import Grouping
from simulator.plan.compound import AggregateExpression, WindowExpression
from simulator.plan.expressions import Alias, Attribute, Expression, Literal, Settings, distinct
from simulator.plan.logical import Aggregate, Expand, LogicalPlan, Project
from simulator.plan.types import ByteType, IntegerType, LongType
from simulator.plan.unresolved import GroupingSets

_GROUPING_ID = "spark_grouping_id"  # One bit per key, set where the key is nulled.


def expand_grouping_sets(grouping: Sequence[Expression], child: LogicalPlan) -> Aggregate:
    """An aggregate with no columns yet."""
    choices = [element.sets if isinstance(element, GroupingSets) else ((element,),) for element in grouping]
    listed = [key for element in grouping if isinstance(element, GroupingSets) for key in element.listed]
    keys = distinct([*listed, *(key for sets in choices for keys in sets for key in keys)])
    sets = [frozenset(key.canonical for keys in chosen for key in keys) for chosen in product(*choices)]
    copies = [Alias.new(key, key.name if isinstance(key, Attribute) else key.sql) for key in keys]
    columns = [
        copy.attribute.new_instance().copy(
            nullable=copy.nullable or any(copy.canonical not in kept for kept in sets),
            qualifier=copy.child.qualifier if isinstance(copy.child, Attribute) else (),
        )
        for copy in copies
    ]
    columns.append(Attribute.new(_GROUPING_ID, LongType(), nullable=False))
    has_repeats = len(set(sets)) < len(sets)
    if has_repeats:
        columns.append(Attribute.new("_gen_grouping_pos", IntegerType(), nullable=False))
    projections = []
    for position, kept in enumerate(sets):
        values = [
            copy.attribute if copy.canonical in kept else Literal(None, copy.data_type) for copy in copies
        ]
        mask = sum(1 << bit for bit, copy in enumerate(reversed(copies)) if copy.canonical not in kept)
        projections.append(
            (*child.output, *values, Literal(mask, LongType()), *[literal(position)] * has_repeats)
        )
    expand = Expand(tuple(projections), (*child.output, *columns), Project((*child.output, *copies), child))
    return Aggregate(tuple(columns), (), expand)


def _copies(aggregate: Aggregate) -> tuple[Project, int] | None:
    """For a rollup, the projection that copies the keys, and their number."""
    match aggregate.child:
        case Expand(child=Project() as copying):
            for position, key in enumerate(aggregate.grouping):
                if isinstance(key, Attribute) and key.name == _GROUPING_ID:
                    return copying, position
    return None


def input_of(aggregate: Aggregate) -> LogicalPlan:
    """The plan that the script grouped."""
    rollup = _copies(aggregate)
    return rollup[0].child if rollup else aggregate.child


def over_expand(aggregate: Aggregate, expression: Expression) -> Expression:
    """Outside an aggregate function, a key of a rollup means its nulled copy."""
    rollup = _copies(aggregate)
    if not rollup:
        return expression
    copying, count = rollup
    positions = {copy.canonical: i for i, copy in enumerate(copying.columns[len(copying.columns) - count :])}
    positions |= {key.canonical: i for i, key in enumerate(aggregate.grouping[:count])}
    for column in aggregate.columns:
        if column.canonical in positions:
            positions[column.attribute.canonical] = positions[column.canonical]
    grouping_id = aggregate.grouping[count]

    def rewrite(part: Expression) -> Expression:
        match part:
            case AggregateExpression():
                return part
            case WindowExpression(AggregateExpression() as function):  # It runs over the grouped rows.
                return part.map_children(lambda e: e.map_children(rewrite) if e is function else rewrite(e))
            case Grouping("grouping", (key,)) if key.canonical in positions:
                shift = literal(count - 1 - positions[key.canonical])
                shifted = resolve_call("shiftright", [grouping_id, shift], Settings())
                return cast(
                    resolve_call("&", [shifted, Literal(1, LongType())], Settings()), ByteType(), Settings()
                )
            case Grouping("grouping_id", keys) if [positions.get(k.canonical) for k in keys] in (
                [],
                [*range(count)],
            ):
                return grouping_id
            case Grouping(function):
                message = f"The columns of {part} do not match the keys of the GROUP BY."
                raise AnalysisException(f"{function.upper()}_COLUMN_MISMATCH", message, sqlstate="42803")
            case _ if part.canonical in positions and not isinstance(part, Alias):
                return aggregate.grouping[positions[part.canonical]]
        return part.map_children(rewrite)

    return rewrite(expression)
