"""A query's clauses, applied in the order in which SQL evaluates them."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from sqlglot import exp

from simulator.errors import NotSimulated, ParseException
from simulator.functions.registry import find
from simulator.plan import logical
from simulator.plan.analyzer.names import UNASSIGNED
from simulator.plan.compound import WindowExpression
from simulator.plan.expressions import Alias, Expression, Literal, SortOrder
from simulator.plan.logical import Aggregate, Distinct, Filter, LogicalPlan, Project, Sort
from simulator.plan.relations import OneRowRelation
from simulator.plan.types import INT
from simulator.plan.unresolved import (
    GroupingSets,
    UnresolvedAttribute,
    UnresolvedFunction,
    UnresolvedHaving,
    UnresolvedHint,
    UnresolvedOrdinal,
    UnresolvedStar,
    UnresolvedWith,
)
from simulator.sql.dialect import Node
from simulator.sql.expressions import only
from simulator.sql.names import syntax_error
from simulator.sql.relations import RelationTranslator, counted

_ORDERINGS = ("order", "sort", "distribute", "cluster")
_AROUND_A_QUERY = ("with_", *_ORDERINGS, "limit", "offset")
_IN_A_SELECT = (
    "hint",
    "distinct",
    "from_",
    "joins",
    "laterals",
    "where",
    "group",
    "having",
    "windows",
    "qualify",
)

type Sets = list[tuple[Expression, ...]]


class QueryTranslator(RelationTranslator):
    def query(self, tree: exp.Expr) -> LogicalPlan:
        outer = self.windows
        self.windows = _by_name(tree.args.get("windows") or ())
        plan = self._limited(tree, self._ordered(tree, self._body(tree)))
        self.windows = outer
        return self.with_ctes(tree.args.get("with_"), plan)

    def with_ctes(self, tree: exp.With | None, plan: LogicalPlan) -> LogicalPlan:
        if tree is None:
            return plan
        only(tree, "expressions")
        names, definitions = list[str](), []
        for cte in tree.expressions:
            only(cte, "this", "alias")
            if cte.alias.lower() in map(str.lower, names):
                raise ParseException(
                    "DUPLICATED_CTE_NAMES", f"WITH defines `{cte.alias}` twice.", sqlstate="42602"
                )
            names.append(cte.alias)
            definition = self.query(cte.this)
            definitions.append(self.aliased(definition, exp.TableAlias(columns=cte.args["alias"].columns)))
        return UnresolvedWith(tuple(names), tuple(definitions), plan)

    def _body(self, tree: exp.Expr) -> LogicalPlan:
        match tree:
            case exp.Select():
                only(tree, "expressions", *_IN_A_SELECT, *_AROUND_A_QUERY)
                return self._select(tree)
            case exp.SetOperation():
                only(tree, "this", "expression", "distinct", *_AROUND_A_QUERY)
                left = self.query(tree.this)
                right = self.query(tree.expression)
                distinct = tree.args["distinct"]
                if isinstance(tree, exp.Union):
                    return (
                        Distinct(logical.Union((left, right))) if distinct else logical.Union((left, right))
                    )
                return (logical.Except if isinstance(tree, exp.Except) else logical.Intersect)(
                    left, right, not distinct
                )
            case exp.Subquery():
                only(tree, "this", *_AROUND_A_QUERY)
                return self.query(tree.this)
            case exp.Values():
                only(tree, "expressions", "alias", *_AROUND_A_QUERY)
                return self.relation(tree)
        raise syntax_error(tree.key.upper(), self.text)

    def _select(self, tree: exp.Select) -> LogicalPlan:
        clauses = tree.args
        source = clauses.get("from_")
        plan = self.joined(tree, self.relation(source.this) if source else OneRowRelation(()))
        if where := clauses.get("where"):
            plan = Filter(self.expression(where.this), plan)
        windows: dict[WindowExpression, str] = {}
        qualify = self._without_windows(clauses["qualify"].this, windows) if clauses.get("qualify") else None
        columns: Any = self.expressions(tree.expressions)
        columns += tuple(Alias(window, name, UNASSIGNED) for window, name in windows.items())
        group, having = clauses.get("group"), clauses.get("having")
        if group or having:
            plan = Aggregate(self._grouping(group) if group else (), columns, plan)
        else:
            plan = Project(columns, plan)
        if having:
            plan = UnresolvedHaving(self.expression(having.this), plan)
        if qualify:
            kept: Any = UnresolvedStar(excluded=tuple((name,) for name in windows.values()))
            plan = Project((kept,), Filter(qualify, plan))
        if distinct := clauses.get("distinct"):
            only(distinct)
            plan = Distinct(plan)
        return self._hinted(clauses["hint"], plan) if clauses.get("hint") else plan

    def _without_windows(self, tree: exp.Expr, windows: dict[WindowExpression, str]) -> Expression:
        """QUALIFY's window functions are computed as hidden columns of the SELECT, and dropped afterwards."""

        def as_column(part: Expression) -> Expression:
            keys = (*part.partition_by, *part.order_by) if isinstance(part, WindowExpression) else ()
            if _is_aggregate(part) or any(_is_aggregate(inner) for key in keys for inner in key.walk()):
                raise NotSimulated(
                    "an aggregate function inside QUALIFY", "Name it in the SELECT, and use the name."
                )
            if isinstance(part, WindowExpression):
                return UnresolvedAttribute((windows.setdefault(part, f"_qualify{len(windows)}"),))
            return part

        return self.expression(tree).transform_down(as_column)

    def _hinted(self, tree: exp.Hint, plan: LogicalPlan) -> LogicalPlan:
        for hint in reversed(tree.expressions):
            if isinstance(hint, str):
                raise syntax_error(hint.strip(), self.text)
            plan = UnresolvedHint(hint.name, self.expressions(hint.expressions), plan)
        return plan

    def _grouping(self, tree: exp.Group) -> tuple[Expression, ...]:
        only(tree, "expressions", "all", "rollup", "cube", "grouping_sets")
        if tree.args.get("all"):
            return (UnresolvedAttribute(("all",)),)
        elements = tree.expressions
        if not elements:
            raise syntax_error("GROUP BY", self.text)
        if suffix := tree.args.get("rollup") or tree.args.get("cube"):  # GROUP BY a, b WITH ROLLUP
            elements = [type(suffix[0])(expressions=elements)]
        if sets := tree.args.get("grouping_sets"):  # GROUP BY a, b GROUPING SETS (...)
            return (GroupingSets(tuple(map(self._key, elements)), tuple(self._sets(sets[0]))),)
        return tuple(
            GroupingSets((), tuple(self._sets(element)))
            if isinstance(element, exp.Rollup | exp.Cube | exp.GroupingSets)
            else self._key(element)
            for element in elements
        )

    def _sets(self, tree: exp.Expr) -> Sets:
        if not isinstance(tree, exp.Rollup | exp.Cube | exp.GroupingSets):
            return [
                tuple(map(self._key, tree.expressions if isinstance(tree, exp.Tuple) else [tree.unnest()]))
            ]
        items = [keys for item in tree.expressions for keys in self._sets(item)]
        if isinstance(tree, exp.Rollup):
            return [sum(items[:n], ()) for n in range(len(items), -1, -1)]
        return _cube(items) if isinstance(tree, exp.Cube) else items

    def _key(self, tree: exp.Expr) -> Expression:
        """In GROUP BY and ORDER BY, a whole number is the position of a column."""
        match self.expression(tree):
            case Literal(int(position), data_type) if data_type == INT and isinstance(tree, Node | exp.Neg):
                return UnresolvedOrdinal(position)
            case key:
                return key

    def _ordered(self, tree: exp.Expr, plan: LogicalPlan) -> LogicalPlan:
        clauses = {name: tree.args[name].expressions for name in _ORDERINGS if tree.args.get(name)}
        if len(clauses) > 1 and clauses.keys() != {"sort", "distribute"}:
            raise ParseException(
                "UNSUPPORTED_FEATURE.COMBINATION_QUERY_RESULT_CLAUSES",
                "Of the clauses that order or distribute rows, only SORT BY and DISTRIBUTE BY go together.",
                sqlstate="0A000",
            )
        if keys := clauses.get("cluster"):
            by = self.expressions(keys)
            return Sort(tuple(map(SortOrder, by)), False, logical.RepartitionByExpression(by, plan))
        if keys := clauses.get("distribute"):
            if any(key.args.get("desc") is not None for key in keys):
                raise syntax_error("DISTRIBUTE BY", self.text, "Only SORT BY takes ASC or DESC.")
            plan = logical.RepartitionByExpression(self.expressions(key.this for key in keys), plan)
        if keys := clauses.get("order") or clauses.get("sort"):
            order = tuple(self.sort_order(key).copy(child=self._key(key.this)) for key in keys)
            plan = Sort(order, "order" in clauses, plan)
        return plan

    def _limited(self, tree: exp.Expr, plan: LogicalPlan) -> LogicalPlan:
        for clause, node in (("offset", logical.Offset), ("limit", logical.limit)):
            if (count := tree.args.get(clause)) and not isinstance(count.expression, exp.Var):  # LIMIT ALL
                only(count, "expression")
                plan = counted(clause.upper(), self.expression(count.expression), node, plan)
        return plan


def _by_name(windows: Sequence[exp.Window]) -> dict[str, exp.Window]:
    named = {window.name.lower(): window for window in windows}
    if len(named) < len(windows):
        condition = "INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION"
        raise ParseException(condition, "The WINDOW clause defines one name twice.", sqlstate="42000")
    return named


def _is_aggregate(expression: Expression) -> bool:
    function = find(expression.name) if isinstance(expression, UnresolvedFunction) else None
    return function is not None and function.kind == "aggregate"


def _cube(items: Sequence[tuple[Expression, ...]]) -> Sets:
    if len(items) > 12:
        raise NotSimulated("a CUBE of more than 12 columns")
    return [sum(kept, ()) for kept in product(*[(keys, ()) for keys in items])]
