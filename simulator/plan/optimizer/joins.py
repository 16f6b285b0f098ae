"""Makes joins cheaper: a stricter type, a better order, or an earlier place."""

from simulator.errors import PySparkException
from simulator.plan import logical as op
from simulator.plan.compound import PythonUDF, Subquery
from simulator.plan.conditions import conjoin, predicate
from simulator.plan.distinct_keys import is_unique_on
from simulator.plan.expressions import (
    Attribute,
    Call,
    Expression,
    Literal,
    aliases_in,
    by_position,
    references_of,
    split,
)
from simulator.plan.join_keys import join_keys
from simulator.plan.join_types import INNER_LIKE, SEMI_OR_ANTI
from simulator.plan.logical import Aggregate, Filter, Join, JoinType, LogicalPlan, Project
from simulator.plan.optimizer.aggregates import ignores_duplicates
from simulator.plan.optimizer.build import filtered, null_of
from simulator.plan.optimizer.constraints import constraints
from simulator.plan.optimizer.filters import input_of
from simulator.plan.optimizer.folding import simplify
from simulator.plan.optimizer.rule import rule
from simulator.plan.statistics import Estimator


def _rejects_nulls(condition: Expression, side: LogicalPlan) -> bool:
    if not condition.references <= side.output_ids or condition.contains(Subquery, PythonUDF):
        return False
    try:
        nulls = {column.expr_id: null_of(column) for column in condition.collect(Attribute)}
        result = simplify(condition.substitute(nulls))
    except PySparkException:
        return False
    return isinstance(result, Literal) and not result.value


@rule(Filter, Project, Aggregate, over=[Join])
def eliminate_outer_join(plan: Filter | Project | Aggregate) -> LogicalPlan:
    """An outer join is an inner one if a filter drops its null rows, and needless if one side is unread."""
    below = plan.child
    if isinstance(plan, Aggregate) and isinstance(below, Project) and isinstance(below.child, Join):
        kept = _only_side_read(below.child, below, ignores_duplicates(plan) and below.deterministic)
        return plan.with_children([below.with_children([kept])])
    if not (isinstance(below, Join) and below.how.endswith("Outer")):
        return plan
    if not isinstance(plan, Filter):
        duplicates_ignored = isinstance(plan, Aggregate) and ignores_duplicates(plan)
        return plan.with_children([_only_side_read(below, plan, duplicates_ignored)])
    how = _strictest_type(below, [*split(plan.condition), *constraints(plan).values()])
    return plan if how == below.how else plan.with_children([below.copy(how=how)])


def _strictest_type(join: Join, tests: list[Expression]) -> JoinType:
    """An unmatched row has nulls on its other side, and is of no use if a test above rejects those."""
    keeps_left = join.how != "RightOuter" and not any(_rejects_nulls(test, join.right) for test in tests)
    keeps_right = join.how != "LeftOuter" and not any(_rejects_nulls(test, join.left) for test in tests)
    if keeps_left:
        return "FullOuter" if keeps_right else "LeftOuter"
    return "RightOuter" if keeps_right else "Inner"


def _only_side_read(join: Join, reader: LogicalPlan, duplicates_ignored: bool) -> LogicalPlan:
    if join.how not in ("LeftOuter", "RightOuter"):
        return join
    kept, other = join.children if join.how == "LeftOuter" else join.children[::-1]
    if not reader.references <= kept.output_ids:
        return join
    keys = join_keys(join)
    one_match = keys.left and is_unique_on(other, keys.right if other is join.right else keys.left)
    return kept if duplicates_ignored or one_match else join


def _flatten(plan: LogicalPlan) -> tuple[list[tuple[LogicalPlan, JoinType]], list[Expression]]:
    match plan:
        case Join(left, right, "Inner" | "Cross" as how, condition, hints=(None, None)):
            inputs, conditions = _flatten(left)
            return [*inputs, (right, how)], conditions + split(condition)
        case Filter(condition, Join(how="Inner" | "Cross", hints=(None, None)) as join):
            inputs, conditions = _flatten(join)
            return inputs, conditions + split(condition)
    return [(plan, "Inner")], []


def _are_linked(left: LogicalPlan, right: LogicalPlan, conditions: list[Expression]) -> bool:
    """Whether some condition reads both, and nothing else."""
    both = left.output_ids | right.output_ids
    reads = (condition.references for condition in conditions)
    return any(read <= both and read & left.output_ids and read & right.output_ids for read in reads)


@rule(Filter, Join, over=[Join])
def reorder_join(plan: LogicalPlan) -> LogicalPlan:
    """In a chain of inner joins, next take an input that some condition links, to avoid a cross product."""
    inputs, conditions = _flatten(plan)
    if len(inputs) < 3 or not conditions or not all(condition.deterministic for condition in conditions):
        return plan
    (joined, _), *waiting = inputs
    moved = False
    while waiting:
        linked = (i for i, (other, _) in enumerate(waiting) if _are_linked(joined, other, conditions))
        position = next(linked, 0)
        right, how = waiting.pop(position)
        moved |= position > 0
        available = joined.output_ids | right.output_ids
        used = [c for c in conditions if c.references <= available and not c.contains(Subquery)]
        conditions = [c for c in conditions if c not in used]
        joined = Join(joined, right, how, conjoin(used))
    return Project(plan.output, filtered(conditions, joined)) if moved else plan


@rule(Join)
def push_down_left_semi_anti_join(join: Join, broadcast_threshold: int) -> LogicalPlan:
    """A semi or anti join is a filter on its left side, and moves down like one."""
    if join.how not in SEMI_OR_ANTI or not join.condition or not join.deterministic:
        return join
    below, condition = join.left, join.condition
    read = condition.references - join.right.output_ids

    def onto(child: LogicalPlan, values: dict[int, Expression]) -> LogicalPlan:
        return join.copy(left=child, condition=condition.substitute(values))

    def onto_side(side: LogicalPlan, allowed: bool) -> LogicalPlan:
        return onto(side, {}) if allowed and read and read <= side.output_ids else side

    if any(child.output_ids & join.right.output_ids for child in below.children):
        return join  # Further down, the two sides would share ids.
    if isinstance(below, op.Union):
        return below.map_children(lambda child: onto(child, by_position(below.output, child.output)))
    if isinstance(below, Join):
        left = onto_side(below.left, below.how in (*INNER_LIKE, "LeftOuter"))
        right = onto_side(below.right, below.how in (*INNER_LIKE, "RightOuter"))
        return join if left is below.left and right is below.right else below.with_children([left, right])
    if isinstance(below, Project) and any(value.children for value in aliases_in(below.columns).values()):
        return join
    # Below an aggregate there are more rows to join, which pays only if the join needs no shuffle.
    if isinstance(below, Aggregate) and Estimator()(join.right).size > broadcast_threshold:
        return join
    values = {column.expr_id: input_of(below, column) for column in below.output if column.expr_id in read}
    moved = {key: value for key, value in values.items() if value and not value.contains(Subquery)}
    if not read or len(moved) < len(read) or not references_of(moved.values()):
        return join
    return below.with_children([onto(below.children[0], moved)])


@rule(Join)
def optimize_join_condition(join: Join) -> LogicalPlan:
    """a = b OR (a IS NULL AND b IS NULL) -> a <=> b, which can be hashed."""

    def null_safe(condition: Expression) -> Expression:
        match condition:
            case Call("and", _):
                return condition.map_children(null_safe)
            case Call("or", either):
                for equal, nulls in (either, either[::-1]):
                    if isinstance(equal, Call) and equal.name == "=":
                        both_null = predicate("and", *(predicate("isnull", side) for side in equal.args))
                        if nulls.canonical is both_null.canonical:
                            return predicate("<=>", *equal.args)
        return condition

    return join.map_expressions(null_safe)
