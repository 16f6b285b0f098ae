"""Several DISTINCT aggregates in one query. Spark: RewriteDistinctAggregates.

The planner can remove duplicates of one set of columns only. So each row is copied once per set, with the
other sets null and a `gid` that says which copy it is. One aggregate removes the duplicates, and a second
one counts each set from its own copies.
"""

from collections.abc import Callable, Hashable

from simulator.plan.compound import AggregateExpression
from simulator.plan.conditions import predicate
from simulator.plan.expressions import (
    Alias,
    Attribute,
    Call,
    Expression,
    Literal,
    NamedExpression,
    distinct,
    new_expr_id,
)
from simulator.plan.logical import Aggregate, Expand, LogicalPlan
from simulator.plan.optimizer.aggregates import aggregates_in
from simulator.plan.optimizer.build import aggregate_call, call, null_of, partition, replaced
from simulator.plan.optimizer.rule import rule
from simulator.plan.types import IntegerType


def distinct_inputs(aggregate: AggregateExpression) -> list[Expression]:
    return [arg for arg in aggregate.call.args if not arg.foldable] or [aggregate.call.args[0]]


def map_inputs(aggregate: AggregateExpression, change: Callable[[Expression], Expression]) -> Call:
    """By position: another constant stays one, even if it equals an input."""
    first, *others = aggregate.call.args
    first = change(first) if distinct_inputs(aggregate)[0] is first else first
    return aggregate.call.copy(args=(first, *(arg if arg.foldable else change(arg) for arg in others)))


def _without_filter(aggregate: AggregateExpression) -> AggregateExpression:
    """f(DISTINCT a) FILTER (c) is f(DISTINCT if(c, a, null)), because aggregates pass over nulls."""
    if not (aggregate.is_distinct and aggregate.filter):
        return aggregate
    test = aggregate.filter
    filtered = map_inputs(aggregate, lambda arg: call("if", arg.data_type, test, arg, null_of(arg)))
    return aggregate.copy(call=filtered, filter=None)


def _columns_for(values: list[Expression]) -> dict[object, Attribute]:
    return {value.canonical: Attribute.new(value.sql, value.data_type) for value in values}


@rule(Aggregate, order="up")
def rewrite_distinct_aggregates(plan: Aggregate) -> LogicalPlan:
    if not any(aggregate.is_distinct for aggregate in plan.find_expressions(AggregateExpression)):
        return plan
    plan = plan.transform_expressions(
        lambda e: _without_filter(e) if isinstance(e, AggregateExpression) else e
    )
    distincts, regulars = partition(aggregates_in(plan.columns), lambda aggregate: aggregate.is_distinct)
    sets: dict[frozenset[Hashable], list[AggregateExpression]] = {}
    for aggregate in distincts:
        sets.setdefault(frozenset(arg.canonical for arg in distinct_inputs(aggregate)), []).append(aggregate)
    of_constants = not plan.grouping and any(distinct_inputs(a)[0].foldable for a in distincts)
    return _with_expand(plan, sets, distincts, regulars) if len(sets) > 1 or of_constants else plan


def _with_expand(
    plan: Aggregate,
    sets: dict[frozenset[Hashable], list[AggregateExpression]],
    distincts: list[AggregateExpression],
    regulars: list[AggregateExpression],
) -> LogicalPlan:
    """Copy 0 of a row is for the regular aggregates, and copy n for the n-th set of DISTINCT columns."""
    gid = Attribute.new("gid", IntegerType(), nullable=False)
    keys = [
        key if isinstance(key, Attribute) else Attribute.new(key.sql, key.data_type) for key in plan.grouping
    ]
    set_values = distinct(arg for aggregate in distincts for arg in distinct_inputs(aggregate))
    other_values = distinct(e for a in regulars for e in (*a.call.args, a.filter) if e and not e.foldable)
    set_columns, other_columns = _columns_for(set_values), _columns_for(other_values)

    def copy_of_row(number: int, kept: frozenset[Hashable]) -> tuple[Expression, ...]:
        in_set = (value if value.canonical in kept else null_of(value) for value in set_values)
        others = other_values if number == 0 else map(null_of, other_values)
        return (*plan.grouping, *in_set, Literal(number, IntegerType()), *others)

    def is_copy(number: int) -> Expression:
        return predicate("=", gid, Literal(number, IntegerType()))

    results: dict[object, Expression] = {
        old.canonical: new for old, new in zip(plan.grouping, keys, strict=True)
    }
    for number, aggregates in enumerate(sets.values(), start=1):
        for aggregate in aggregates:
            over_copies = map_inputs(aggregate, lambda arg: set_columns[arg.canonical])
            results[aggregate.canonical] = AggregateExpression(
                over_copies, new_expr_id(), filter=is_copy(number)
            )
    partials: list[NamedExpression] = []
    for aggregate in regulars:
        partials.append(Alias.new(replaced(aggregate, {**other_columns}), aggregate.sql))
        results[aggregate.canonical] = _passed_on(aggregate, partials[-1].attribute, only=is_copy(0))

    copies = [copy_of_row(0, frozenset())] if regulars else []
    copies += [copy_of_row(number, kept) for number, kept in enumerate(sets, start=1)]
    grouping = (*keys, *set_columns.values(), gid)
    expand = Expand(tuple(copies), (*grouping, *other_columns.values()), plan.child)
    deduplicated = Aggregate(grouping, (*grouping, *partials), expand)
    return plan.map_expressions(lambda e: replaced(e, results)).with_children([deduplicated])


def _passed_on(regular: AggregateExpression, result: Attribute, only: Expression) -> Expression:
    """The first aggregate has computed it whole, so the second just picks it up."""
    picked = aggregate_call("first", result, only=only, ignore_nulls=True)
    if regular.call.name == "count":  # An empty input has no copy to take the 0 from.
        return call("coalesce", picked.data_type, picked, Literal(0, picked.data_type))
    return picked
