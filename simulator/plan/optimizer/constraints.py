"""What is known to be true of every row of a plan, and the filters that follow. Spark: QueryPlanConstraints.

This is where the `isnotnull(...)` in so many plans comes from.
"""

from collections.abc import Hashable, Iterable, Sequence

from simulator.plan import logical as op
from simulator.plan.compound import AggregateExpression, Subquery
from simulator.plan.conditions import conjoin, predicate
from simulator.plan.expressions import (
    FALSE,
    TRUE,
    Alias,
    Attribute,
    Call,
    Cast,
    Expression,
    Literal,
    NamedExpression,
    by_position,
    split,
)
from simulator.plan.join_types import INNER_LIKE
from simulator.plan.logical import Filter, Generate, Join, LogicalPlan
from simulator.plan.optimizer.build import call, filtered, replaced
from simulator.plan.optimizer.folding import is_null_intolerant
from simulator.plan.optimizer.rule import rule
from simulator.plan.relations import LogicalRDD, no_rows_of
from simulator.plan.tree import remembered
from simulator.plan.types import IntegerType

type Facts = dict[Hashable, Expression]  # By meaning, in the order in which they were learned.


def _facts(conditions: Iterable[Expression]) -> Facts:
    return {condition.canonical: condition for condition in conditions if _can_be_repeated(condition)}


def _can_be_repeated(condition: Expression) -> bool:
    """Each copy of an IN or an EXISTS would become one more join."""
    if Subquery in condition.kinds and any(s.kind != "scalar" for s in condition.collect(Subquery)):
        return False
    return condition.deterministic


@remembered
def constraints(plan: LogicalPlan) -> Facts:
    """Leaves out that a column which is not nullable is not null: `_is_known` sees to that."""
    stated = _stated(plan)
    if isinstance(plan, Filter | Join):
        stated = _with_not_null(_with_equalities(stated), constraints(plan.children[0]))
    return _about(stated, plan)


def _about(facts: Facts, plan: LogicalPlan) -> Facts:
    return {key: c for key, c in facts.items() if c.references and c.references <= plan.output_ids}


def _is_known(condition: Expression, plan: LogicalPlan) -> bool:
    match condition:
        case Call("isnotnull", (Attribute(expr_id=expr_id),)):
            if any(column.expr_id == expr_id and not column.nullable for column in plan.output):
                return True
    return condition.canonical in constraints(plan)


def _stated(plan: LogicalPlan) -> Facts:
    match plan:
        case Filter(condition, child):
            return constraints(child) | _facts(split(condition))
        case op.Project(columns, child):
            return _through_aliases(constraints(child), columns)
        case op.Aggregate((_, *_), columns, child):
            plain = [column for column in columns if not column.contains(AggregateExpression)]
            return _through_aliases(constraints(child), plain)
        case Join(left, right, "Inner" | "Cross" | "LeftSemi", condition):
            return constraints(left) | constraints(right) | _facts(split(condition))
        case Join(right=side, how="RightOuter") | Join(side, how="LeftOuter" | "LeftAnti" | "ExistenceJoin"):
            return constraints(side)
        case op.Union((first, *others)):
            shared = constraints(first)
            for other in others:
                renamed = by_position(other.output, first.output)
                theirs = _facts(fact.substitute(renamed) for fact in constraints(other).values())
                shared = {key: fact for key, fact in shared.items() if key in theirs}
            return shared
        case LogicalRDD():
            return _facts(plan.constraints)
        case op.Expand() | op.MapInPandas() | op.Aggregate():
            return {}
        case op.UnaryNode():
            return constraints(plan.child)
    return {}


def _through_aliases(facts: Facts, columns: Sequence[NamedExpression]) -> Facts:
    """From a > 1 and `a AS b`, b > 1."""
    before = facts
    for column in columns:
        if facts and isinstance(column, Alias) and column.references and column.deterministic:
            about = [fact for fact in facts.values() if column.references <= fact.references]
            facts = facts | _facts(replaced(fact, {column.canonical: column.attribute}) for fact in about)
    return _with_not_null(facts, before)


def _with_equalities(facts: Facts) -> Facts:
    """From a = b and a > 1, b > 1."""
    usable = [fact for fact in facts.values() if not (isinstance(fact, Call) and fact.name == "isnotnull")]
    inferred: list[Expression] = []
    for equality in usable:
        match equality:
            case Call("=", (Attribute() | Cast(Attribute()), Attribute() | Cast(Attribute())) as sides):
                for old, new in (sides, sides[::-1]):
                    if isinstance(old, Attribute):
                        others = (f for f in usable if f is not equality and old.expr_id in f.references)
                        inferred += [fact.substitute({old.expr_id: new}) for fact in others]
    return facts | {key: fact for key, fact in _facts(inferred).items() if key not in facts}


def _with_not_null(facts: Facts, done: Facts) -> Facts:
    """a > 1 is not true of a null a. The facts in `done` have been through this before."""
    columns: list[Expression] = []
    for key, fact in facts.items():
        if key not in done:
            is_null_test = isinstance(fact, Call) and fact.name == "isnotnull"
            columns += _columns_that_null_it(fact.children[0] if is_null_test else fact)
    return facts | _facts(predicate("isnotnull", column) for column in columns)


def _columns_that_null_it(expression: Expression) -> list[Expression]:
    if _is_column(expression):
        return [expression]
    if not is_null_intolerant(expression):
        return []
    return [column for child in expression.children for column in _columns_that_null_it(child)]


def _is_column(expression: Expression) -> bool:
    if isinstance(expression, Call) and expression.name == "getfield":
        return _is_column(expression.args[0])
    return isinstance(expression, Attribute)


@rule(Filter, Join)
def infer_filters_from_constraints(plan: Filter | Join) -> LogicalPlan:
    """Says aloud what a filter or a join implies, so that it can be pushed down to the scans."""
    if isinstance(plan, Filter):
        said = _facts(split(plan.condition))
        facts = constraints(plan).items()
        new = conjoin(c for key, c in facts if key not in said and not _is_known(c, plan.child))
        return plan.copy(condition=predicate("and", new, plan.condition)) if new else plan

    stated = constraints(plan.left) | constraints(plan.right) | _facts(split(plan.condition))
    known = _with_not_null(_with_equalities(stated), done={})

    def narrow(side: LogicalPlan, *also: str) -> LogicalPlan:
        # An outer join keeps the unmatched rows of one side, so that side must not be filtered.
        if plan.how not in (*INNER_LIKE, "LeftSemi", *also):
            return side
        return filtered((c for c in _about(known, side).values() if not _is_known(c, side)), side)

    return plan.with_children([narrow(plan.left, "RightOuter"), narrow(plan.right, "LeftOuter", "LeftAnti")])


@rule(Generate, order="up")
def infer_filters_from_generate(plan: Generate) -> LogicalPlan:
    """A null or empty array explodes into nothing, so its row can be dropped early."""
    match plan:
        case Generate(Call("explode" | "posexplode" | "inline", (Attribute() as array,)), outer=False):
            size = predicate(">", call("size", IntegerType(), array), Literal(0, IntegerType()))
            wanted = (size, predicate("isnotnull", array))
            return plan.with_children(
                [filtered((c for c in wanted if not _is_known(c, plan.child)), plan.child)]
            )
    return plan


@rule(Filter)
def prune_filters(plan: Filter) -> LogicalPlan:
    """Drops the conditions that are true already, and everything under one that is never true."""
    if plan.condition == FALSE:
        return no_rows_of(plan)
    parts = split(plan.condition)
    kept = [
        part for part in parts if part != TRUE and not (part.deterministic and _is_known(part, plan.child))
    ]
    return plan if len(kept) == len(parts) else filtered(kept, plan.child)
