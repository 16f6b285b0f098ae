"""Join conditions, and USING joins, which become a join on equal keys under a projection."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from simulator.errors import AnalysisException
from simulator.functions.resolve import resolve_call
from simulator.plan.analyzer.checks import as_condition
from simulator.plan.analyzer.missing import expose
from simulator.plan.analyzer.names import DatasetColumn
from simulator.plan.analyzer.notes import notes, visible_ids
from simulator.plan.analyzer.resolver import Resolver
from simulator.plan.analyzer.scope import Scope, unresolved
from simulator.plan.analyzer.self_joins import apart_from
from simulator.plan.conditions import conjoin
from simulator.plan.expressions import Alias, Attribute, Expression, Literal, NamedExpression
from simulator.plan.logical import Join, JoinType, LogicalPlan, Project
from simulator.plan.unresolved import UnresolvedFunction

if TYPE_CHECKING:
    from simulator.plan.analyzer.analyzer import Analyzer


def join(analyzer: Analyzer, node: Join, left: LogicalPlan, original_right: LogicalPlan) -> LogicalPlan:
    right = apart_from(left, original_right)
    plan = node.copy(left=left, right=right)
    if node.condition is None:
        return plan
    condition = node.condition
    if right is not original_right:
        condition = condition.transform_up(lambda e: _one_per_side(analyzer, e, plan, left is original_right))
    condition = as_condition(Resolver(analyzer, [left, right]).resolve(condition), "JOIN")
    if not condition.deterministic:
        raise AnalysisException(
            "INVALID_NON_DETERMINISTIC_EXPRESSIONS",
            f"The join condition {condition.sql} is not deterministic.",
            hint="Add the random value as a column of one side first.",
            sqlstate="42K0E",
        )
    exposed = plan.map_children(lambda side: expose(side, condition.references & visible_ids(side)))
    joined = exposed.copy(condition=condition)
    return joined if exposed is plan else Project(plan.output, joined)


def _one_per_side(analyzer: Analyzer, expression: Expression, plan: Join, is_direct: bool) -> Expression:
    """`df.a == df2.a` has one id twice and would always hold, so classic takes one from each side."""

    def from_side(side: LogicalPlan, name: str) -> Expression:
        found = Scope(side.output, analyzer.fold).find([name])
        if not found:
            raise unresolved([name], side.output)
        return found[0]

    match expression:
        case UnresolvedFunction("=" | "<=>", (DatasetColumn(a), DatasetColumn(b))) if a.expr_id == b.expr_id:
            return expression.copy(args=(from_side(plan.left, a.name), from_side(plan.right, b.name)))
        case UnresolvedFunction("=" | "<=>", (DatasetColumn(column), Literal() as value)) if is_direct:
            return expression.copy(args=(column, value))
    return expression


def using_join(
    analyzer: Analyzer, left: LogicalPlan, right: LogicalPlan, how: JoinType, names: Sequence[str] | None
) -> LogicalPlan:
    right = apart_from(left, right)
    scopes = {"left": Scope(left.output, analyzer.fold), "right": Scope(right.output, analyzer.fold)}
    if names is None:
        names = list(dict.fromkeys(c.name for c in left.output if scopes["right"].named(c.name)))
    left_keys, right_keys = ([_key(name, side, scope) for name in names] for side, scope in scopes.items())
    equal = [resolve_call("=", pair, analyzer.settings) for pair in zip(left_keys, right_keys, strict=True)]
    joined = Join(left, right, how, conjoin(equal))
    output = {column.expr_id: column for column in joined.output}
    key_ids = {key.expr_id for key in (*left_keys, *right_keys)}
    left_keys, right_keys = (
        [output[k.expr_id] for k in keys if k.expr_id in output] for keys in (left_keys, right_keys)
    )
    kept: Sequence[NamedExpression]
    if how == "FullOuter":
        pairs = zip(left_keys, right_keys, strict=True)
        kept = [Alias.new(resolve_call("coalesce", pair, analyzer.settings), pair[0].name) for pair in pairs]
        hidden = left_keys + right_keys
    else:
        kept, hidden = (right_keys, left_keys) if how == "RightOuter" else (left_keys, right_keys)
    plan = Project((*kept, *(column for column in joined.output if column.expr_id not in key_ids)), joined)
    notes(plan).hidden = (*hidden, *notes(joined).hidden)
    return plan


def _key(name: str, side: str, scope: Scope) -> Attribute:
    if found := scope.named(name):
        return found[0]
    raise unresolved(
        [name], scope.columns, "UNRESOLVED_USING_COLUMN_FOR_JOIN", f"on the {side} side of the join"
    )
