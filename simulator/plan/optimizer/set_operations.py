"""DISTINCT, INTERSECT and EXCEPT have no operators of their own: they become aggregates and joins."""

from simulator.plan.conditions import conjoin, predicate
from simulator.plan.expressions import (
    FALSE,
    TRUE,
    Alias,
    Attribute,
    Expression,
    Literal,
    NamedExpression,
    by_position,
)
from simulator.plan.logical import (
    Aggregate,
    Deduplicate,
    Distinct,
    Except,
    Filter,
    Generate,
    Intersect,
    Join,
    LogicalPlan,
    Project,
    SetOperation,
    Union,
)
from simulator.plan.optimizer.build import aggregate_call, call, filtered, named_like, null_of, renumbered
from simulator.plan.optimizer.rule import rule
from simulator.plan.types import BooleanType, IntegerType, LongType


@rule(Distinct, Deduplicate, order="up")
def replace_distinct_with_aggregate(plan: Distinct | Deduplicate) -> LogicalPlan:
    keys = plan.keys if isinstance(plan, Deduplicate) else plan.output
    ids = {key.expr_id for key in keys}
    columns = tuple(c if c.expr_id in ids else named_like(c, aggregate_call("first", c)) for c in plan.output)
    return Aggregate(keys or (Literal(1, IntegerType()),), columns, plan.child)


@rule(Intersect, Except)
def replace_set_operation(plan: SetOperation) -> LogicalPlan:
    if plan.is_all:
        return _intersect_all(plan) if isinstance(plan, Intersect) else _except_all(plan)
    left, right = plan.left, plan.right
    if isinstance(plan, Except) and (rest := _except_as_filter(left, right)):
        return Distinct(rest)
    if left.output_ids & right.output_ids:
        right = Project(tuple(map(renumbered, right.output)), right)
    same = conjoin(predicate("<=>", a, b) for a, b in zip(left.output, right.output, strict=True))
    return Distinct(Join(left, right, "LeftSemi" if isinstance(plan, Intersect) else "LeftAnti", same))


def _except_as_filter(left: LogicalPlan, right: LogicalPlan) -> LogicalPlan | None:
    """t EXCEPT (t WHERE c) is t WHERE NOT c."""
    base = left
    while isinstance(base, Filter):
        base = base.child
    conditions: list[Expression] = []
    while isinstance(right, Filter):
        conditions.insert(0, right.condition)
        right = right.child
    condition = conjoin(conditions)
    if not (
        condition and condition.deterministic and base.deterministic and base.canonical is right.canonical
    ):
        return None
    on_left = condition.substitute(by_position(right.output, left.output))
    return Filter(predicate("not", call("coalesce", BooleanType(), on_left, FALSE)), left)


def _counted(plan: SetOperation, marks: dict[str, tuple[Literal, Literal]]) -> tuple[Union, list[Attribute]]:
    """Both sides as one, with columns in front that mark the side of each row."""
    inputs = []
    for side, child in enumerate(plan.children):
        columns = [Alias.new(values[side], name) for name, values in marks.items()]
        inputs.append(Project((*columns, *child.output), child))
    union = Union(tuple(inputs))
    return union, list(union.output[: len(marks)])


def _repeated(times: Attribute, plan: SetOperation, child: LogicalPlan) -> LogicalPlan:
    columns = plan.left.output
    generator = call("replicaterows", times.data_type, times, *columns)
    return Project(columns, Generate(generator, False, tuple(c.new_instance() for c in columns), child))


def _except_all(plan: SetOperation) -> LogicalPlan:
    """A row counts 1 on the left and -1 on the right, and comes out as often as its sum says."""
    union, (mark,) = _counted(plan, {"vcol": (Literal(1, LongType()), Literal(-1, LongType()))})
    keys, surplus = union.output[1:], Alias.new(aggregate_call("sum", mark), "sum")
    groups = Aggregate(keys, (*keys, surplus), union)
    return _repeated(
        surplus.attribute, plan, Filter(predicate(">", surplus.attribute, Literal(0, LongType())), groups)
    )


def _intersect_all(plan: SetOperation) -> LogicalPlan:
    """A row comes out as often as it is on the side that has fewer of it."""
    union, marks = _counted(plan, {"vcol1": (TRUE, null_of(TRUE)), "vcol2": (null_of(TRUE), TRUE)})
    keys = union.output[2:]
    counts: list[NamedExpression] = [Alias.new(aggregate_call("count", m), f"{m.name}_count") for m in marks]
    left, right = (count.attribute for count in counts)
    in_both: list[Expression] = [predicate(">=", count, Literal(1, LongType())) for count in (left, right)]
    fewer = Alias.new(call("if", LongType(), predicate(">", left, right), right, left), "min_count")
    groups = filtered(in_both, Aggregate(keys, (*counts, *keys), union))
    return _repeated(fewer.attribute, plan, Project((*keys, fewer), groups))


def _union_made_distinct(plan: LogicalPlan) -> Union | None:
    whole_rows = isinstance(plan, Distinct) or (
        isinstance(plan, Deduplicate) and plan.references == plan.output_ids
    )
    return plan.children[0] if whole_rows and isinstance(plan.children[0], Union) else None


@rule(Union, Distinct, Deduplicate)
def combine_unions(plan: LogicalPlan) -> LogicalPlan:
    """Union(Union(a, b), c) -> Union(a, b, c). Under a DISTINCT, the DISTINCTs in between go too."""
    union = plan if isinstance(plan, Union) else _union_made_distinct(plan)
    if union is None:
        return plan
    under_distinct = union is not plan
    inputs, waiting = [], list(reversed(union.inputs))
    while waiting:
        child = waiting.pop()
        if isinstance(child, Union):
            waiting += reversed(child.inputs)
        elif under_distinct and (nested := _union_made_distinct(child)):
            waiting += reversed(nested.inputs)
        else:
            inputs.append(child)
    if len(inputs) == len(union.inputs):
        return plan
    return plan.with_children([Union(tuple(inputs))]) if under_distinct else Union(tuple(inputs))


@rule(Distinct, Deduplicate)
def remove_noop_union(plan: LogicalPlan) -> LogicalPlan:
    """Under a DISTINCT, an input that is there twice adds nothing."""
    union = _union_made_distinct(plan)
    if union is None or not union.deterministic:
        return plan
    first: dict[object, LogicalPlan] = {}
    for child in union.inputs:
        first.setdefault(child.canonical, child)
    inputs = tuple(first.values())
    if len(inputs) == len(union.inputs):
        return plan
    return plan.with_children([Union(inputs) if len(inputs) > 1 else inputs[0]])
