"""The FROM clause: tables, subqueries, VALUES, table functions, joins and pivots."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from sqlglot import exp

from simulator.errors import AnalysisException, IllegalArgumentException, NotSimulated, ParseException
from simulator.functions.evaluate import fold
from simulator.functions.registry import find
from simulator.plan import types as t
from simulator.plan.analyzer.names import UNASSIGNED
from simulator.plan.expressions import Alias, Attribute, Cast, Expression, Literal
from simulator.plan.logical import Filter, Join, JoinType, LogicalPlan, Project, Sample, SubqueryAlias, limit
from simulator.plan.relations import OneRowRelation, Range
from simulator.plan.unresolved import (
    AnalysisBarrier,
    Deferred,
    LateralView,
    Pivot,
    ToDF,
    Unpivot,
    UnresolvedAttribute,
    UnresolvedInlineTable,
    UnresolvedRelation,
    UsingJoin,
)
from simulator.sql.expressions import ExpressionTranslator, function, only
from simulator.sql.names import syntax_error

if TYPE_CHECKING:
    from simulator.execution.session import Session

_JOINS: dict[str, JoinType] = {
    "": "Inner", "INNER": "Inner", "CROSS": "Cross",
    "LEFT": "LeftOuter", "LEFT OUTER": "LeftOuter", "RIGHT": "RightOuter", "RIGHT OUTER": "RightOuter",
    "FULL": "FullOuter", "FULL OUTER": "FullOuter",
    "SEMI": "LeftSemi", "LEFT SEMI": "LeftSemi", "ANTI": "LeftAnti", "LEFT ANTI": "LeftAnti",
}  # fmt: skip
_AROUND_A_RELATION = ("alias", "pivots", "sample", "joins", "laterals")


def with_constants(what: str, values: Sequence[Expression], build: Callable[..., LogicalPlan]) -> LogicalPlan:
    """A plan that needs the values of some constant expressions. `build` gets each as a literal."""

    def folded(row: LogicalPlan) -> LogicalPlan:
        resolved = [column.children[0] for column in row.expressions]
        if not all(value.foldable for value in resolved):
            raise NotSimulated(f"{what} with an argument that is not a plain constant")
        return build(*map(fold, resolved))

    columns = tuple(Alias(value, what, UNASSIGNED) for value in values)
    return Deferred(what, folded, (Project(columns, OneRowRelation(())),))


def counted(
    clause: str, count: Expression, node: Callable[[int, LogicalPlan], LogicalPlan], plan: LogicalPlan
) -> LogicalPlan:
    def build(rows: Literal) -> LogicalPlan:
        problem = (
            "DATA_TYPE" if rows.data_type != t.INT else "IS_NULL" if rows.value is None else "IS_NEGATIVE"
        )
        if problem != "IS_NEGATIVE" or rows.value < 0:
            message = f"{clause} needs an INT of 0 or more, not {rows.sql}."
            raise AnalysisException(f"INVALID_LIMIT_LIKE_EXPRESSION.{problem}", message, sqlstate="42K0E")
        return node(rows.value, plan)

    return build(count) if isinstance(count, Literal) else with_constants(clause, [count], build)


def _range(*bounds: Literal) -> Range:
    given = [bound.value for bound in bounds]
    if len(given) == 1:
        given.insert(0, 0)
    start, end, step, slices = given + [1, None][len(given) - 2 :]
    if slices is not None and slices < 1:
        raise NotSimulated("range() with no partitions")
    if None in given or step == 0:
        raise AnalysisException(
            "FAILED_FUNCTION_CALL", "range() takes no NULL, and its step cannot be 0.", sqlstate="38000"
        )
    return Range((Attribute.new("id", t.LONG, nullable=False),), start, end, step, slices)


class RelationTranslator(ExpressionTranslator):
    def __init__(self, text: str, parameters: Mapping[str, Expression], session: Session | None) -> None:
        super().__init__(text, parameters)
        self.session = session  # An expression such as filter("a > 1") is parsed without one.

    def relation(self, tree: exp.Expr) -> LogicalPlan:
        alias = tree.args.get("alias")
        plan: LogicalPlan
        match tree:
            case exp.Stream():
                return self._around(tree.this, self._stream(tree.this))
            case exp.Table(this=exp.Values() as values):
                plan = self.values(values, alias)
            case exp.Table(this=exp.Anonymous() as call):
                only(tree, "this", *_AROUND_A_RELATION)
                plan = self._table_function(call)
            case exp.Table():
                only(tree, "this", "db", "catalog", "version", *_AROUND_A_RELATION)
                plan = self._table(tree)
            case exp.Values():
                plan = self.values(tree, alias)
            case exp.Subquery() if isinstance(tree.this, exp.Table | exp.Stream) or tree.this.alias:
                plan = self.relation(tree.this)  # Joins in brackets.
            case exp.Subquery():
                only(tree, "this", *_AROUND_A_RELATION)
                plan = self.query(tree.this)
                plan = plan if alias else SubqueryAlias(("__auto_generated_subquery_name",), plan)
            case _:
                raise syntax_error(tree.key.upper(), self.text)
        return self._around(tree, plan)

    def _around(self, tree: exp.Expr, plan: LogicalPlan) -> LogicalPlan:
        plan = self.aliased(plan, tree.args.get("alias"))
        if sample := tree.args.get("sample"):
            plan = self._sample(sample, plan)
        return self.joined(tree, self._pivoted(tree, plan))

    def aliased(self, plan: LogicalPlan, alias: exp.TableAlias | None) -> LogicalPlan:
        names = tuple(column.name for column in alias.columns) if alias else ()
        if names and not (isinstance(plan, UnresolvedInlineTable) and plan.names == names):
            plan = ToDF(names, plan)
        return SubqueryAlias((alias.name,), plan) if alias and alias.name else plan

    def joined(self, tree: exp.Expr, plan: LogicalPlan) -> LogicalPlan:
        """With the joins and lateral views that sqlglot hung on this node."""
        for join in tree.args.get("joins") or ():
            plan = self._pivoted(join, self._join(plan, join))
        for lateral in tree.args.get("laterals") or ():
            plan = self._lateral(plan, lateral)
        return plan

    def values(self, tree: exp.Values, alias: exp.TableAlias | None) -> UnresolvedInlineTable:
        rows = tuple(
            self.expressions(value.unalias() for value in row.expressions) for row in tree.expressions
        )
        if not rows or not all(rows):
            raise syntax_error("VALUES", self.text)
        names = [column.name for column in alias.columns] if alias else []
        return UnresolvedInlineTable(tuple(names or (f"col{i + 1}" for i in range(len(rows[0])))), rows)

    def _table(self, tree: exp.Table) -> LogicalPlan:
        name, version = tuple(part.name for part in tree.parts), tree.args.get("version")
        if not version:
            return UnresolvedRelation(name)
        if version.args["kind"] != "AS OF":
            raise syntax_error(version.args["kind"], self.text)
        session = self._session_for("time travel")
        point = Cast(self.expression(version.expression), t.STRING)

        def read() -> LogicalPlan:
            from simulator.sql.commands.variables import value_of

            options = {f"{version.name.lower()}asof": value_of(session, point).value}
            return AnalysisBarrier(session.catalog.lookup_relation(name, options))

        return Deferred("time travel", read)

    def _stream(self, tree: exp.Expr) -> LogicalPlan:
        from simulator.streaming.relation import stream_of_table

        if not isinstance(tree, exp.Table) or not isinstance(tree.this, exp.Identifier):
            raise NotSimulated(f"STREAM {tree.this.name or 'of anything but a table'}")
        only(tree, "this", "db", "catalog", *_AROUND_A_RELATION)
        session, name = self._session_for("STREAM"), [part.name for part in tree.parts]
        options = {key.lower(): value for key, value in tree.meta.get("options", {}).items()}
        return Deferred("stream", lambda: AnalysisBarrier(stream_of_table(session, name, options)))

    def _session_for(self, what: str) -> Session:
        if self.session is None:
            raise NotSimulated(f"{what} inside a column expression", "Use spark.sql(...).")
        return self.session

    def _table_function(self, tree: exp.Anonymous) -> LogicalPlan:
        name = tree.name.lower()
        if name == "range" and 1 <= len(tree.expressions) <= 4:
            return with_constants(
                name, [Cast(arg, t.LONG) for arg in self.expressions(tree.expressions)], _range
            )
        known = find(name)
        if known is None or known.kind != "generator":
            raise NotSimulated(f"the table function `{name}` with these arguments")
        return LateralView(self.expression(tree), False, None, (), OneRowRelation(()))

    def _join(self, left: LogicalPlan, tree: exp.Join) -> LogicalPlan:
        only(tree, "this", "side", "kind", "method", "on", "using", "pivots")
        words = f"{tree.side} {tree.kind}".strip()
        if words not in _JOINS:
            raise syntax_error(words, self.text)
        how, condition = _JOINS[words], tree.args.get("on")
        if tree.method and (condition or tree.args.get("using")):
            raise syntax_error("ON" if condition else "USING", self.text)
        if tree.method and how == "Cross":
            raise ParseException(
                "INCOMPATIBLE_JOIN_TYPES", "A join cannot be both NATURAL and CROSS.", sqlstate="42613"
            )
        if tree.method and how in ("LeftSemi", "LeftAnti"):
            raise IllegalArgumentException(None, f"A {words} join cannot be NATURAL. Give it USING (...).")
        if isinstance(tree.this, exp.Lateral):
            if condition or how not in ("Inner", "Cross"):
                raise NotSimulated("an outer or conditional LATERAL join", "Use LATERAL VIEW [OUTER].")
            return self._lateral(left, tree.this)
        right = self.relation(tree.this)
        if tree.method or tree.args.get("using"):
            names = None if tree.method else tuple(column.name for column in tree.args["using"])
            return UsingJoin(left, right, how, names)
        return Join(left, right, how, self.expression(condition) if condition else None)

    def _lateral(self, plan: LogicalPlan, tree: exp.Lateral) -> LogicalPlan:
        only(tree, "this", "view", "outer", "alias")
        if not isinstance(tree.this, exp.Anonymous):
            raise NotSimulated("a LATERAL subquery", "Write it as a join, or as a scalar subquery.")
        alias = tree.args.get("alias")
        names = tuple(column.name for column in alias.columns) if alias else ()
        return LateralView(
            self.expression(tree.this), bool(tree.args.get("outer")), tree.alias or None, names, plan
        )

    def _sample(self, tree: exp.TableSample, plan: LogicalPlan) -> LogicalPlan:
        only(tree, "percent", "size", "seed")
        if size := tree.args.get("size"):
            return counted("TABLESAMPLE", self.expression(size), limit, plan)
        seed = tree.args.get("seed")
        if not seed:
            raise NotSimulated("TABLESAMPLE without a seed", "Add REPEATABLE (42), or use df.sample().")

        def sample(percent: Literal) -> LogicalPlan:
            if not 0 <= percent.value <= 100:
                raise ParseException(None, "A sample is between 0 and 100 percent.")
            return Sample(0.0, float(percent.value) / 100, False, int(seed.name), plan)

        return with_constants("TABLESAMPLE", [self.expression(tree.args["percent"])], sample)

    def _pivoted(self, owner: exp.Expr, plan: LogicalPlan) -> LogicalPlan:
        for tree in owner.args.get("pivots") or ():
            if len(tree.fields) != 1 or tree.args.get("group") or tree.args.get("default_on_null"):
                raise syntax_error("FOR", self.text)
            plan = self._unpivot(tree, plan) if tree.unpivot else self._pivot(tree, plan)
            plan = self.aliased(plan, tree.args.get("alias"))
        return plan

    def _pivot(self, tree: exp.Pivot, plan: LogicalPlan) -> LogicalPlan:
        values = tree.fields[0].expressions
        column, aggregates = self.expression(tree.fields[0].this), self.expressions(tree.expressions)
        return Pivot(None, column, self.expressions(values), aggregates, plan)

    def _unpivot(self, tree: exp.Pivot, plan: LogicalPlan) -> LogicalPlan:
        value, field = tree.expressions[0], tree.fields[0]
        if len(tree.expressions) > 1 or isinstance(value, exp.Tuple):
            raise NotSimulated("UNPIVOT into several value columns")
        plan = Unpivot(None, self.expressions(field.expressions), field.this.name, value.name, plan)
        if tree.args.get("include_nulls"):
            return plan
        return Filter(function("isnotnull", function("coalesce", UnresolvedAttribute((value.name,)))), plan)
