"""Turns subqueries into joins. Only a scalar subquery that reads nothing from outside runs by itself."""

from collections.abc import Callable

from simulator.errors import NotSimulated
from simulator.functions.evaluate import fold
from simulator.functions.grouping import aggregate
from simulator.functions.literals import literal_at
from simulator.plan import logical as op
from simulator.plan.compound import AggregateExpression, OuterReference, Subquery
from simulator.plan.conditions import conjoin, predicate
from simulator.plan.expressions import (
    TRUE,
    Alias,
    Attribute,
    Call,
    Cast,
    Expression,
    Literal,
    NamedExpression,
    aliases_in,
    attributes_in,
    by_position,
    split,
)
from simulator.plan.logical import Aggregate, Filter, Join, LogicalPlan, Project
from simulator.plan.optimizer.build import call, filtered, null_of, partition, renumbered
from simulator.plan.optimizer.rule import rule
from simulator.plan.rows import PARTITION, no_rows
from simulator.plan.statistics import max_rows
from simulator.plan.types import BooleanType, IntegerType


def map_subqueries(plan: LogicalPlan, change: Callable[[Subquery], Expression]) -> LogicalPlan:
    if not plan.subqueries:
        return plan
    return plan.transform_expressions(lambda e: change(e) if isinstance(e, Subquery) else e)


def _reads_outside(plan: LogicalPlan) -> bool:
    return any(e.contains(OuterReference) for node in plan.walk() for e in node.expressions)


def _pull_up(plan: LogicalPlan, kind: str) -> tuple[LogicalPlan, list[Expression]]:
    """The plan without its conditions on the outer query, now also giving the columns that those read."""
    if not _reads_outside(plan):
        return plan, []
    pulled = [_pull_up(child, kind) for child in plan.children]
    conditions = [condition for _, found in pulled for condition in found]
    plan = plan.with_children([child for child, _ in pulled])
    missing = tuple(column for column in attributes_in(conditions) if column.expr_id not in plan.output_ids)
    match plan:
        case Filter(condition, child):
            outside, inside = partition(split(condition), lambda part: part.contains(OuterReference))
            return filtered(inside, child), conditions + outside
        case Join(how="Inner" | "Cross", condition=condition):
            outside, inside = partition(split(condition or TRUE), lambda part: part.contains(OuterReference))
            return plan.copy(condition=conjoin(inside)), conditions + outside
        case _ if any(expression.contains(OuterReference) for expression in plan.expressions):
            pass  # Only a condition can move out.
        case Project(columns):
            return plan.copy(columns=columns + missing), conditions
        case Aggregate(grouping, columns) if all(map(_picks_one_group, conditions)):
            if grouping or kind == "scalar":
                grouping = (*grouping, *attributes_in(conditions))  # One answer for each outer value.
                return plan.copy(grouping=grouping, columns=columns + missing), conditions
        case op.Sort(child=child):
            return child, conditions
        case op.GlobalLimit(rows, child) | op.LocalLimit(rows, child) if kind == "exists" and rows:
            return child, conditions
        case op.Distinct() if kind != "scalar" or all(map(_picks_one_group, conditions)):
            return plan, conditions
        case Join(how="LeftOuter" | "LeftSemi" | "LeftAnti") if not pulled[1][1]:
            return plan, conditions
    raise NotSimulated(f"a subquery that uses a column of the outer query in or under its {plan.name}")


def _picks_one_group(condition: Expression) -> bool:
    match condition:
        case Call("=" | "<=>", (inner, outer)) if not (inner.references and outer.references):
            side = inner if inner.references else outer
            return isinstance(side.child if isinstance(side, Cast) else side, Attribute)
    return not condition.references


def _decorrelated(subquery: Subquery, around: LogicalPlan) -> Subquery:
    plan, conditions = _pull_up(subquery.plan, subquery.kind)
    # Both may read the same view, whose columns then need new ids on one side of the join.
    if any(node.output_ids & plan.output_ids for child in around.children for node in child.walk()):
        renamed = Project(tuple(map(renumbered, plan.output)), plan)
        conditions = [c.substitute(by_position(plan.output, renamed.output)) for c in conditions]
        plan = renamed
    unwrapped = (
        c.transform_up(lambda e: e.column if isinstance(e, OuterReference) else e) for c in conditions
    )
    return subquery.copy(plan=plan, outer=(), conditions=tuple(unwrapped))


@rule(order="up")
def pull_up_correlated_predicates(plan: LogicalPlan) -> LogicalPlan:
    """Also Spark's RewriteCorrelatedScalarSubquery and RewriteNonCorrelatedExists."""
    if not plan.subqueries:
        return plan
    source = plan.children[0]

    def rewrite(subquery: Subquery) -> Expression:
        nonlocal source
        if not _reads_outside(subquery.plan):
            if subquery.kind == "scalar" or subquery.conditions:  # It runs alone, or was pulled up before.
                return subquery
            if subquery.kind == "exists":
                return _has_a_row(subquery)
        if subquery.kind != "scalar":
            return _decorrelated(subquery, plan)
        _check_place(plan, subquery)
        source, value = _join_scalar(source, subquery, _decorrelated(subquery, plan))
        return value

    rewritten = map_subqueries(plan, rewrite)
    if source is plan.children[0]:
        return rewritten
    rewritten = rewritten.with_children([source])
    return Project(plan.output, rewritten) if isinstance(plan, Filter) else rewritten


def _has_a_row(subquery: Subquery) -> Expression:
    """EXISTS (q) -> (SELECT 1 FROM q LIMIT 1) IS NOT NULL"""
    one = Project((Alias.new(Literal(1, IntegerType()), "col"),), subquery.plan)
    return predicate("isnotnull", subquery.copy(kind="scalar", plan=op.limit(1, one)))


def _check_place(plan: LogicalPlan, subquery: Subquery) -> None:
    in_aggregate = isinstance(plan, Aggregate) and any(
        subquery in found.collect(Subquery) for c in plan.columns for found in c.collect(AggregateExpression)
    )
    if not (isinstance(plan, Filter | Project) or in_aggregate):
        raise NotSimulated(f"a correlated subquery in the {plan.name} of a query")


def _value_when_empty(plan: LogicalPlan, value: Expression) -> Expression:
    """What the subquery gives for an outer row that nothing matches. For a count that is 0, not null."""
    match plan:
        case Project(columns, child):
            return _value_when_empty(child, value.substitute(aliases_in(columns)))
        case Aggregate((), columns):

            def over_nothing(e: Expression) -> Expression:
                if not isinstance(e, AggregateExpression):
                    return e
                result = aggregate([no_rows(attributes_in([e])).clone], [PARTITION], [e], [0])
                return literal_at(result[e.result.key], e.data_type)

            empty = value.substitute(aliases_in(columns)).transform_up(over_nothing)
            return fold(empty) if empty.foldable else empty
        case Filter(condition, child) if (inner := _value_when_empty(child, value)) != null_of(value):
            return call("if", value.data_type, _value_when_empty(child, condition), inner, null_of(value))
    return null_of(value)


def _join_scalar(
    outer: LogicalPlan, original: Subquery, subquery: Subquery
) -> tuple[LogicalPlan, Expression]:
    """The outer query joined to the subquery, and what takes the place of the subquery in its expression."""
    inner, condition = subquery.plan, conjoin(subquery.conditions)
    value = inner.output[0].with_nullable(True)
    if max_rows(original.plan) > 1:
        return Join(outer, inner, "LeftSingle", condition), value
    default = _value_when_empty(original.plan, original.plan.output[0])
    if default == null_of(value):
        return Join(outer, inner, "LeftOuter", condition), value
    if any(isinstance(node, Filter) and Aggregate in node.kinds for node in original.plan.walk()):
        raise NotSimulated("a correlated subquery with HAVING that gives a value for no rows")
    marker: NamedExpression = Alias.new(TRUE, "alwaysTrue")
    unmatched = predicate("isnull", marker.attribute.with_nullable(True))
    joined = Join(outer, Project((*inner.output, marker), inner), "LeftOuter", condition)
    return joined, call("if", value.data_type, unmatched, default, value)


def _matches(subquery: Subquery, null_aware: bool = False) -> Expression | None:
    equal: list[Expression] = [
        predicate("=", *pair) for pair in zip(subquery.values, subquery.plan.output, strict=False)
    ]
    if null_aware:  # `a NOT IN (1, NULL)` is never true.
        equal = [predicate("or", e, predicate("isnull", e)) if e.nullable else e for e in equal]
    return conjoin([*equal, *subquery.conditions])


def _is_test(expression: Expression) -> bool:
    return isinstance(expression, Subquery) and expression.kind != "scalar"


@rule(order="up")
def rewrite_predicate_subquery(plan: LogicalPlan) -> LogicalPlan:
    """IN and EXISTS become semi joins, and their negations anti joins."""
    if not any(map(_is_test, plan.subqueries)):
        return plan
    match plan:
        case Filter():
            return _filter_as_joins(plan)
        case Join(how="Inner" | "Cross", condition=Expression() as condition):
            return _filter_as_joins(Filter(condition, plan.copy(condition=None)))
        case Join():
            raise NotSimulated("IN or EXISTS with a subquery in the condition of an outer join")
    return Project(plan.output, _with_existence_joins(plan))


def _filter_as_joins(plan: Filter) -> LogicalPlan:
    tests, others = partition(split(plan.condition), lambda part: any(map(_is_test, part.walk())))
    result = filtered(others, plan.child)
    for test in tests:
        match test:
            case Subquery():
                result = Join(result, test.plan, "LeftSemi", _matches(test))
            case Call("not", (Subquery() as subquery,)) if _is_test(subquery):
                result = Join(result, subquery.plan, "LeftAnti", _matches(subquery, null_aware=True))
            case _:
                result = Project(result.output, _with_existence_joins(Filter(test, result)))
    return result


def _with_existence_joins(plan: LogicalPlan) -> LogicalPlan:
    """Inside an OR or a SELECT list the answer is needed as a column, which this kind of join adds."""
    source = plan.children[0]

    def as_column(expression: Expression) -> Expression:
        nonlocal source
        negated = isinstance(expression, Call) and expression.name == "not"
        subquery = expression.children[0] if negated else expression
        if not (isinstance(subquery, Subquery) and _is_test(subquery)):
            return expression.map_children(as_column)
        if not subquery.references <= source.output_ids or subquery.contains(AggregateExpression):
            raise NotSimulated("IN with a subquery, applied to an aggregate")
        exists = Attribute.new("exists", BooleanType(), nullable=False)
        source = Join(source, subquery.plan, "ExistenceJoin", _matches(subquery, negated), exists=exists)
        return predicate("not", exists) if negated else exists

    return plan.map_expressions(as_column).with_children([source])
