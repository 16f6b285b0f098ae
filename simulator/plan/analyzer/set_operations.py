"""The inputs of a union, intersect or except must line up. Spark: WidenSetOperationTypes, ResolveUnion."""

from collections.abc import Sequence

from simulator.errors import AnalysisException
from simulator.functions.casts import cast
from simulator.functions.coercion import wider_type
from simulator.plan.analyzer.names import UNASSIGNED, select
from simulator.plan.analyzer.scope import Fold, Scope
from simulator.plan.analyzer.structs import conform, merged_by_name
from simulator.plan.expressions import Alias, Expression, Literal, Settings
from simulator.plan.logical import LogicalPlan, Project
from simulator.plan.types import DataType
from simulator.plan.unresolved import AnalysisBarrier


def widen(inputs: Sequence[LogicalPlan], operator: str, settings: Settings) -> list[LogicalPlan]:
    widths = [len(plan.output) for plan in inputs]
    if len(set(widths)) > 1:
        raise AnalysisException(
            "NUM_COLUMNS_MISMATCH",
            f"{operator} matches columns by position, and its inputs have {' and '.join(map(str, widths))}.",
            hint="unionByName(other, allowMissingColumns=True) matches by name and fills gaps with nulls.",
            sqlstate="42826",
        )
    targets: list[DataType] = []
    for position, columns in enumerate(zip(*[plan.output for plan in inputs], strict=True), 1):
        types = list(dict.fromkeys(column.data_type for column in columns))
        target = types[0] if len(types) == 1 else wider_type(types, settings)
        if target is None:
            found = " and ".join(data_type.sql for data_type in types)
            message = (
                f"Column {position} of the {operator} has the types {found}, which have nothing in common."
            )
            raise AnalysisException("INCOMPATIBLE_COLUMN_TYPE", message, sqlstate="42825")
        targets.append(target)
    return [cast_columns(plan, targets, settings) for plan in inputs]


def cast_columns(plan: LogicalPlan, types: Sequence[DataType], settings: Settings) -> LogicalPlan:
    if [column.data_type for column in plan.output] == types:
        return plan
    columns = [
        c if c.data_type == target else Alias.new(cast(c, target, settings), c.name)
        for c, target in zip(plan.output, types, strict=True)
    ]
    return Project(tuple(columns), plan)


def without_repeats(plan: LogicalPlan) -> LogicalPlan:
    """A union takes its first input's ids. One column twice there may be two different ones in the next."""
    if len(plan.output_ids) == len(plan.output):
        return plan
    first = {column.expr_id: position for position, column in reversed(list(enumerate(plan.output)))}
    columns = [c if first[c.expr_id] == i else Alias.new(c, c.name) for i, c in enumerate(plan.output)]
    return Project(tuple(columns), plan)


def by_name(
    left: LogicalPlan, right: LogicalPlan, fold: Fold, *, allow_missing: bool
) -> tuple[LogicalPlan, LogicalPlan]:
    """Inputs for a union by position: the right side's columns in the left side's order."""
    first, second = Scope(left.output, fold), Scope(right.output, fold)
    for scope in (first, second):
        for column in scope.columns:
            if len(scope.named(column.name)) > 1:
                message = f"unionByName cannot match `{column.name}`: one side has that name twice."
                raise AnalysisException("COLUMN_ALREADY_EXISTS", message, sqlstate="42711")
    extra = [column for column in right.output if not first.named(column.name)]
    lefts: list[Expression] = []
    rights: list[Expression] = []
    for column in left.output:
        if allow_missing and not second.named(column.name):
            lefts.append(column)
            rights.append(Alias.new(Literal(None, column.data_type), column.name))
            continue
        (other,) = second.require(column.name)
        for side, value in ((lefts, column), (rights, other)):
            target = merged_by_name(value.data_type, column.data_type, other.data_type, fold, allow_missing)
            side.append(
                value
                if target == value.data_type
                else Alias(conform(value, target, fold), value.name, UNASSIGNED)
            )
    if allow_missing:
        lefts += [Alias.new(Literal(None, column.data_type), column.name) for column in extra]
    kept: LogicalPlan = AnalysisBarrier(left)
    return kept if tuple(lefts) == left.output else select(lefts, kept), select(
        [*rights, *extra], AnalysisBarrier(right)
    )
