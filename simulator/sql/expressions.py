"""sqlglot's expressions to ours, still unresolved. Spark: AstBuilder."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

from sqlglot import exp

from simulator.errors import AnalysisException, NotSimulated, ParseException
from simulator.functions.literals import literal
from simulator.plan import types as t
from simulator.plan.analyzer.names import UNASSIGNED
from simulator.plan.compound import Subquery, WindowExpression, WindowFrame
from simulator.plan.expressions import Alias, Cast, Expression, Literal, SortOrder
from simulator.plan.logical import LogicalPlan
from simulator.plan.unresolved import (
    MultiAlias,
    UnresolvedAttribute,
    UnresolvedExtractValue,
    UnresolvedFunction,
    UnresolvedLambda,
    UnresolvedStar,
)
from simulator.sql import literals
from simulator.sql.dialect import Node
from simulator.sql.names import syntax_error

_OPERATORS: dict[type[exp.Expr], str] = {
    exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%", exp.IntDiv: "div",
    exp.EQ: "=", exp.NullSafeEQ: "<=>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">=",
    exp.And: "and", exp.Or: "or", exp.Like: "like", exp.ILike: "ilike", exp.RegexpLike: "rlike",
    exp.DPipe: "concat",
}  # fmt: skip
_NEGATED: dict[type[exp.Expr], str] = {exp.NEQ: "=", exp.NullSafeNEQ: "<=>"}
# With three arguments, the first of these is a unit such as DAY.
_WITH_UNIT = {
    "timestampadd": "timestampadd", "dateadd": "timestampadd", "date_add": "timestampadd",
    "timestampdiff": "timestampdiff", "datediff": "timestampdiff", "date_diff": "timestampdiff",
    "timediff": "timestampdiff",
}  # fmt: skip


def function(name: str, *args: Expression) -> UnresolvedFunction:
    return UnresolvedFunction(name, args)


def only(tree: exp.Expr, *translated: str) -> None:
    """Refuse whatever else sqlglot found in this node, so that nothing is dropped."""
    for part, value in tree.args.items():
        if value and part not in translated:
            raise NotSimulated(f"`{part.strip('_').replace('_', ' ').upper()}` in SQL's {tree.key.upper()}")


class ExpressionTranslator(ABC):
    def __init__(self, text: str, parameters: Mapping[str, Expression]) -> None:
        self.text, self.parameters = text, parameters  # Positional parameters are named "0", "1", ...
        self.windows: dict[str, exp.Window] = {}  # The WINDOW clause of the SELECT being translated.

    @abstractmethod
    def query(self, tree: exp.Expr) -> LogicalPlan: ...

    def expressions(self, trees: Iterable[exp.Expr]) -> tuple[Expression, ...]:
        return tuple([self.expression(tree) for tree in trees])

    def expression(self, tree: exp.Expr | None) -> Expression:
        match tree:
            case None:
                raise syntax_error("", self.text)
            case Node():
                return self._own_node(tree)
            case exp.Column() | exp.Dot() | exp.Star():
                return self._reference(tree)
            case exp.Literal():
                return literal(tree.this) if tree.is_string else literals.number(tree.this)
            case exp.Null() | exp.Boolean():
                return literal(tree.this)
            case exp.HexString():
                return literal(bytes.fromhex("0" * (len(tree.this) % 2) + tree.this))
            case exp.Paren():
                return self.expression(tree.this)
            case exp.Alias():
                return Alias(self.expression(tree.this), tree.alias, UNASSIGNED)
            case exp.Aliases():
                return MultiAlias(self.expression(tree.this), tuple(name.name for name in tree.expressions))
            case exp.Tuple() if len(tree.expressions) > 1:
                return function("struct", *self.expressions(tree.expressions))
            case exp.Bracket() if len(tree.expressions) == 1:
                return UnresolvedExtractValue(
                    self.expression(tree.this), self.expression(tree.expressions[0])
                )
            case exp.And() | exp.Or():
                return self._connected(tree)
            case exp.Lambda():
                return UnresolvedLambda(self.expression(tree.this), tuple(v.name for v in tree.expressions))
            case exp.Anonymous() | exp.WithinGroup() | exp.Filter() | exp.IgnoreNulls() | exp.RespectNulls():
                return self._call(tree)
            case exp.Window():
                return self._window(tree)
            case exp.Subquery():
                return Subquery("scalar", self.query(tree), UNASSIGNED)
            case exp.Exists():
                return Subquery("exists", self.query(tree.this), UNASSIGNED)
            case exp.Kwarg():
                raise NotSimulated(f"the named argument `{tree.name} =>`", "Pass the arguments by position.")
            case exp.Collate():
                raise NotSimulated("COLLATE")
        return self._operator(tree)

    def _connected(self, tree: exp.And | exp.Or) -> Expression:
        """Spark reads `a AND b AND c AND d` as `(a AND b) AND (c AND d)`, so a long chain stays shallow."""
        name, kind, operands, rest = _OPERATORS[type(tree)], type(tree), list[exp.Expr](), tree
        while type(rest) is kind:
            operands.append(rest.expression)
            rest = rest.this

        def balanced(parts: tuple[Expression, ...]) -> Expression:
            half = (len(parts) + 1) // 2
            return function(name, balanced(parts[:half]), balanced(parts[half:])) if parts[1:] else parts[0]

        return balanced(self.expressions([rest, *reversed(operands)]))

    def _own_node(self, tree: Node) -> Expression:
        detail, operands = tree.args["detail"], tree.expressions
        match tree.this:
            case "number":
                return literals.number(detail)
            case "typed literal":
                return literals.typed_literal(*detail)
            case "interval":
                return literals.interval(detail)
            case "parameter":
                return self.parameter(detail)
            case "not":
                return function("not", self.expression(operands[0]))
            case "escape":
                return self._like(operands[0], self.expression(operands[1]))
        target = operands[1].args["detail"]
        target = t.STRING if isinstance(target, t.CharType | t.VarcharType) else target
        return Cast(self.expression(operands[0]), target, is_try=tree.this == "try_cast", explicit=True)

    def parameter(self, name: str) -> Expression:
        if name not in self.parameters:
            raise AnalysisException(
                "UNBOUND_SQL_PARAMETER",
                f"The parameter {f'number {int(name) + 1}' if name.isdigit() else f':{name}'} has no value.",
                hint="Give it one in spark.sql(text, args=...).",
                sqlstate="42P02",
            )
        return self.parameters[name]

    def _reference(self, tree: exp.Column | exp.Dot | exp.Star) -> Expression:
        match tree:
            case exp.Star():
                return self._star(tree, ())
            case exp.Column():
                parts = tuple(part.name for part in tree.parts)
                return self._star(tree.this, parts[:-1]) if tree.is_star else UnresolvedAttribute(parts)
        field = tree.expression
        if not isinstance(field, exp.Identifier):
            raise NotSimulated(f"`{field.name}` after a dot, other than as the name of a field")
        match self.expression(tree.this):
            case UnresolvedAttribute(parts):
                return UnresolvedAttribute((*parts, field.name))
            case child:
                return UnresolvedExtractValue(child, literal(field.name))

    def _star(self, tree: exp.Expr, target: tuple[str, ...]) -> UnresolvedStar:
        only(tree, "except_")
        return UnresolvedStar(target, tuple(self.column_name(c) for c in tree.args.get("except_") or ()))

    def column_name(self, tree: exp.Expr) -> tuple[str, ...]:
        column = self.expression(tree)
        if not isinstance(column, UnresolvedAttribute):
            raise syntax_error(tree.name, self.text)
        return column.parts

    def _operator(self, tree: exp.Expr) -> Expression:
        kind = type(tree)
        match tree:
            case exp.Like() | exp.ILike():
                return self._like(tree)
            case exp.Neg(this=Node(this="number") as digits):
                return literals.number(digits.args["detail"], "-")
            case exp.Neg() | exp.Not() | exp.BitwiseNot():
                name = {"neg": "unary -", "not": "not", "bitwisenot": "~"}[tree.key]
                return function(name, self.expression(tree.this))
            case exp.Is():
                return self._is(tree)
            case exp.In():
                return self._in(tree)
            case _ if kind in _OPERATORS:
                return function(_OPERATORS[kind], *self.expressions([tree.this, tree.expression]))
            case _ if kind in _NEGATED:
                return function(
                    "not", function(_NEGATED[kind], *self.expressions([tree.this, tree.expression]))
                )
        raise syntax_error(tree.key.upper(), self.text)  # Another database's syntax, which sqlglot allows.

    def _is(self, tree: exp.Is) -> UnresolvedFunction:
        value, wanted = self.expression(tree.this), tree.expression
        if isinstance(wanted, exp.Boolean):
            return function("<=>", value, literal(wanted.this))
        if isinstance(wanted, exp.Null) or wanted.name.upper() == "UNKNOWN":
            return function("isnotnull" if tree.args.get("negate") else "isnull", value)
        raise syntax_error(wanted.name, self.text)

    def _in(self, tree: exp.In) -> Expression:
        if query := tree.args.get("query"):
            values = tree.this.expressions if isinstance(tree.this, exp.Tuple) else [tree.this]
            return Subquery("in", self.query(query), UNASSIGNED, self.expressions(values))
        if not tree.expressions:
            raise syntax_error("IN", self.text)
        return function("in", *self.expressions([tree.this, *tree.expressions]))

    def _like(self, tree: exp.Expr, *escape: Expression) -> Expression:
        name, value, pattern = _OPERATORS[type(tree)], self.expression(tree.this), tree.expression
        quantifier = pattern.name.upper() if isinstance(pattern, exp.Anonymous) else None
        if quantifier not in ("ANY", "SOME", "ALL") or not pattern.expressions or escape:
            return function(name, value, self.expression(pattern), *escape)
        tests: list[Expression] = [
            function(name, value, each) for each in self.expressions(pattern.expressions)
        ]
        if isinstance(tree.parent, Node) and tree.parent.this == "not":
            # NOT LIKE ANY negates each test, and by De Morgan the NOT around this one will do that.
            quantifier = "ANY" if quantifier == "ALL" else "ALL"
        return reduce(
            lambda left, right: function("and" if quantifier == "ALL" else "or", left, right), tests
        )

    def _call(self, tree: exp.Expr) -> UnresolvedFunction:
        match tree:
            case exp.Filter():
                return self._call(tree.this).copy(filter=self.expression(tree.expression.this))
            case exp.IgnoreNulls() | exp.RespectNulls():
                return self._call(tree.this).copy(ignore_nulls=isinstance(tree, exp.IgnoreNulls))
            case exp.WithinGroup():
                call = self._call(tree.this)
                first, *others = map(self.sort_order, tree.expression.expressions)
                if call.name in ("listagg", "string_agg"):
                    value, delimiter = (*call.args, Literal(None, t.STRING))[:2]
                    return call.copy(args=(value, delimiter, *call.args[2:], first, *others))
                if others or not first.ascending or not call.name.startswith("percentile_"):
                    raise NotSimulated(f"{call.name} with this WITHIN GROUP")
                return call.copy(args=(first.child, *call.args))
        name, args = tree.name.lower(), list(tree.expressions)
        ignore_nulls = bool(args) and isinstance(args[-1], exp.IgnoreNulls)
        if args and isinstance(args[-1], exp.IgnoreNulls | exp.RespectNulls):
            args[-1] = args[-1].this
        if is_distinct := bool(args) and isinstance(args[0], exp.Distinct):
            args = args[0].expressions
        if name in _WITH_UNIT and len(args) == 3 and isinstance(args[0], exp.Column):
            name, args[0] = _WITH_UNIT[name], exp.Literal.string(args[0].name)
        return UnresolvedFunction(name, self.expressions(args), is_distinct, None, ignore_nulls)

    def sort_order(self, tree: exp.Expr) -> SortOrder:
        only(tree, "this", "desc", "nulls_first")
        return SortOrder(self.expression(tree.this), not tree.args.get("desc"), tree.args["nulls_first"])

    def _window(self, tree: exp.Window) -> WindowExpression:
        spec, followed = tree, set()
        while name := spec.alias.lower():
            if any(spec.args.get(part) for part in ("partition_by", "order", "spec")):
                raise syntax_error(spec.alias, self.text)
            if name not in self.windows or name in followed:
                message = f"No WINDOW clause defines `{name}`."
                raise AnalysisException("MISSING_WINDOW_SPECIFICATION", message, sqlstate="42P20")
            followed.add(name)
            spec = self.windows[name]
        only(spec, "this", "partition_by", "order", "spec", "over")
        order, frame = spec.args.get("order"), spec.args.get("spec")
        return WindowExpression(
            self.expression(tree.this),
            self.expressions(spec.args.get("partition_by") or ()),
            tuple(map(self.sort_order, order.expressions if order else ())),
            self._frame(frame) if frame else None,
        )

    def _frame(self, tree: exp.WindowSpec) -> WindowFrame:
        only(tree, "kind", "start", "start_side", "end", "end_side")
        kind = tree.args["kind"].lower()
        if kind not in ("rows", "range"):
            raise syntax_error(kind, self.text)
        return WindowFrame(kind, self._bound(tree, "start"), self._bound(tree, "end"))

    def _bound(self, tree: exp.WindowSpec, end: str) -> Any:
        bound, side = tree.args.get(end), tree.text(f"{end}_side").upper()
        if bound is None or bound == "CURRENT ROW":
            return 0
        if bound == "UNBOUNDED":
            if side != ("PRECEDING" if end == "start" else "FOLLOWING"):
                condition = "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_INVALID_BOUND"
                raise AnalysisException(
                    condition, f"A frame cannot {end} at UNBOUNDED {side}.", sqlstate="42K09"
                )
            return None
        if not side:
            raise syntax_error(")", self.text)
        offset = self.expression(bound)
        if isinstance(offset, UnresolvedAttribute):
            message = "The bound of a window frame must be a constant."
            raise ParseException("INVALID_SQL_SYNTAX.INVALID_WINDOW_FRAME_BOUND", message, sqlstate="42000")
        if not isinstance(offset, Literal) or not isinstance(
            offset.data_type, t.NumericType | t.DayTimeIntervalType
        ):
            raise NotSimulated(
                "a window frame whose bound is not a plain number or an interval of days or times"
            )
        return -offset.value if side == "PRECEDING" else offset.value
