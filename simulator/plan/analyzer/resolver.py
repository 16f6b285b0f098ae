"""Resolves the expressions of one operator against its inputs. Spark: ColumnResolutionHelper."""

import copy
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from simulator.errors import AnalysisException, NotSimulated
from simulator.functions.casts import check_cast
from simulator.functions.literals import literal
from simulator.functions.resolve import extract_value
from simulator.plan.analyzer import calls, dataset_columns, windows
from simulator.plan.analyzer.checks import check_not_nested
from simulator.plan.analyzer.names import DatasetColumn, DeferredExpression, UnresolvedRegex
from simulator.plan.analyzer.scope import Scope, unresolved
from simulator.plan.compound import OuterReference, PythonUDF, Subquery, WindowExpression
from simulator.plan.expressions import (
    Alias,
    Attribute,
    Cast,
    Expression,
    Literal,
    NamedExpression,
    new_expr_id,
)
from simulator.plan.logical import LogicalPlan
from simulator.plan.tree import identity
from simulator.plan.types import StructType
from simulator.plan.unresolved import (
    MultiAlias,
    UnresolvedAttribute,
    UnresolvedExtractValue,
    UnresolvedFunction,
    UnresolvedStar,
)
from simulator.sql.names import quoted

if TYPE_CHECKING:
    from simulator.plan.analyzer.analyzer import Analyzer

_NEED_NO_PARENTHESES = {"current_date", "current_timestamp", "current_user", "user", "session_user"}


class Resolver:
    def __init__(self, analyzer: Analyzer, inputs: Sequence[LogicalPlan]) -> None:
        self.analyzer, self.inputs = analyzer, inputs
        self.fold, self.settings = analyzer.fold, analyzer.settings
        self.scope = Scope.of(inputs, self.fold)
        self.variables: dict[str, Expression] = {}  # Of the lambdas around the expression.
        self.lateral: list[Alias] = []  # The aliases so far in the select list.
        self.detects_self_joins = True
        self.is_naming = False  # An alias inside a call does nothing, except that it shows in a made-up name.
        self._done: dict[int, tuple[Expression, Expression]] = {}

    def scopes(self) -> Iterator[Scope]:
        """Where to look for a column, in order."""
        yield self.scope

    def for_arguments_of(self, function: str) -> Resolver:
        return self

    def with_variables(self, variables: dict[str, Expression]) -> Resolver:
        inner = copy.copy(self)
        inner.variables, inner._done = self.variables | variables, {}
        return inner

    def resolve(self, expression: Expression) -> Expression:
        """The expression with its types, and with no alias around it."""
        if identity(expression) not in self._done:  # A loop over Columns can use one twice in each round.
            self._done[identity(expression)] = expression, self._resolve(expression)
        return self._done[identity(expression)][1]

    def _resolve(self, expression: Expression) -> Expression:
        match expression:
            case Literal() | OuterReference():
                return expression
            case UnresolvedAttribute(parts, None):
                return self.lookup(parts)
            case UnresolvedAttribute():
                return dataset_columns.resolve_by_plan_id(self, expression)
            case DatasetColumn():
                return dataset_columns.resolve_bound(self, expression)
            case Attribute():
                return self.by_id(expression) or dataset_columns.refuse_missing(expression, self.scope)
            case Alias(child):
                return self.resolve(child)
            case UnresolvedFunction():
                return calls.resolve_function(self, expression)
            case UnresolvedExtractValue(child, key):
                return extract_value(self.resolve(child), self.resolve(key), self.settings)
            case Cast(child):
                cast = expression.copy(child=self.resolve(child), settings=self.settings)
                check_not_nested(cast.children)
                check_cast(cast)
                return cast
            case WindowExpression():
                inner = self.with_variables({})
                inner.detects_self_joins = False  # Spark has moved the window away before it checks.
                return windows.with_frame(expression.map_children(inner.resolve))
            case PythonUDF(args=args):
                return expression.copy(args=self.resolve_all(args), result_id=new_expr_id())
            case Subquery():
                from simulator.plan.analyzer.subqueries import resolve_subquery

                return resolve_subquery(self, expression)
            case DeferredExpression(_, build, args):
                return self.resolve(build(*map(self.resolve, args)))
            case UnresolvedStar() | UnresolvedRegex():
                message = "A * stands for many columns, and only one value fits here."
                raise AnalysisException("INVALID_USAGE_OF_STAR_OR_REGEX", message, sqlstate="42000")
            case MultiAlias(_, names):
                message = f"Only a generator, such as explode, can take several names: {', '.join(names)}."
                raise AnalysisException("MULTI_ALIAS_WITHOUT_GENERATOR", message, sqlstate="42K0E")
        return expression.map_children(self.resolve)

    def resolve_all(self, expressions: Iterable[Expression]) -> tuple[Expression, ...]:
        return tuple([self.resolve(expression) for expression in self.expand_stars(expressions)])

    def named(self, expression: Expression) -> NamedExpression:
        """As a column of the output, under its own name or the one that Spark makes up."""
        resolved = self.resolve(expression)
        match expression:
            case Alias(_, name, expr_id, qualifier):
                is_ready = expr_id >= 0 and resolved == expression.child  # Its id may be in use above.
                return Alias(resolved, name, expr_id if is_ready else new_expr_id(), qualifier)
            case UnresolvedAttribute(parts) if not isinstance(resolved, Attribute):
                return Alias.new(resolved, parts[-1])
        return resolved if isinstance(resolved, Attribute) else Alias.new(resolved, self._name(expression))

    def _name(self, expression: Expression) -> str:
        match expression, self.resolve(expression):
            case (Cast(Alias(_, name)), _) | (_, Cast(Attribute(name), explicit=True)):
                return name
            case DeferredExpression(args=args, named=str(template)), _:
                return template.format(*map(self._name, args))
            case _, resolved:
                if expression.contains(Alias):
                    naming = self.with_variables({})
                    naming.is_naming = True
                    resolved = naming.resolve(expression)
                lateral = {
                    alias.expr_id: alias.attribute.copy(name=f"lateralAliasReference({alias.name})")
                    for alias in self.lateral
                    if alias.expr_id in resolved.references
                }
                return resolved.substitute(lateral).sql

    def by_id(self, column: Attribute) -> Attribute | None:
        """The column as it is in the input, where an outer join may have made it nullable."""
        for scope in self.scopes():
            if found := scope.by_id.get(column.expr_id):
                return column.with_nullable(found.nullable)
        return None

    def find_column(self, parts: Sequence[str]) -> Expression | None:
        for scope in self.scopes():
            if found := scope.find(parts):
                return self.extract(*found)
        return None

    def extract(self, value: Expression, fields: Sequence[str]) -> Expression:
        for field in fields:
            value = extract_value(value, literal(field), self.settings)
        return value

    def lookup(self, parts: Sequence[str]) -> Expression:
        """A lambda's variable, a column, an earlier alias, a column of the outer query, or a SQL variable."""
        first = self.fold(parts[0])
        if first in self.variables:
            return self.extract(self.variables[first], parts[1:])
        if column := self.find_column(parts):
            return column
        if len(parts) == 1 and parts[0].lower() in _NEED_NO_PARENTHESES:
            return self.resolve(UnresolvedFunction(parts[0].lower(), ()))
        if aliases := [alias for alias in self.lateral if self.fold(alias.name) == first]:
            if len(aliases) > 1:
                message = f"{len(aliases)} earlier columns of this select are called `{parts[0]}`."
                raise AnalysisException("AMBIGUOUS_LATERAL_COLUMN_ALIAS", message, sqlstate="42702")
            return self.extract(aliases[0].attribute, parts[1:])
        if self.analyzer.outer and (column := self.analyzer.outer.find_column(parts)):
            return column.transform_up(lambda e: OuterReference(e) if isinstance(e, Attribute) else e)
        lower = [part.lower() for part in parts]
        for prefix in ([], ["session"], ["system", "session"]):
            name, *fields = parts[len(prefix) :] or [""]
            if lower[: len(prefix)] == prefix and name.lower() in self.analyzer.session.variables:
                return self.extract(self.analyzer.session.variables[name.lower()], fields)
        raise unresolved(parts, self.scope.columns)

    def expand_stars(self, expressions: Iterable[Expression]) -> list[Expression]:
        expanded: list[Expression] = []
        for expression in expressions:
            if type(expression) is UnresolvedStar:
                expanded += self._expand(expression)
            elif type(expression) is UnresolvedRegex:
                expanded += [c for c in self.scope.columns if re.fullmatch(expression.pattern, c.name, re.I)]
            else:
                expanded.append(expression)
        return expanded

    def _expand(self, star: UnresolvedStar) -> Sequence[Expression]:
        scope = self.scope
        if star.plan_id is not None:
            scope = dataset_columns.scope_of_star(self, star.plan_id)
        columns = scope.columns
        if star.target:
            columns = scope.qualified_by(star.target, [*scope.hidden, *columns])
            columns = list({column.expr_id: column for column in columns}.values())
            if not columns:
                return self._struct_fields(star, scope)
        for parts in star.excluded:
            found = Scope(columns, self.fold).find(parts)
            if not found:
                raise unresolved(parts, columns)
            if found[1]:
                raise NotSimulated("* EXCEPT of a nested field", "Use Column.dropFields.")
            columns = [column for column in columns if column.expr_id != found[0].expr_id]
        return columns

    def _struct_fields(self, star: UnresolvedStar, scope: Scope) -> Sequence[Expression]:
        found = scope.find(star.target)
        if not found:
            message = f"There is no table or struct column {quoted(star.target)} for the * to expand."
            raise AnalysisException("CANNOT_RESOLVE_STAR_EXPAND", message, sqlstate="42704")
        struct = self.extract(*found)
        if not isinstance(struct.data_type, StructType):
            message = f"A * expands only a struct, and {quoted(star.target)} is {struct.data_type.sql}."
            raise AnalysisException("_LEGACY_ERROR_TEMP_1050", message)
        excluded = {self.fold(parts[-1]) for parts in star.excluded}
        names = [name for name in struct.data_type.fieldNames() if self.fold(name) not in excluded]
        return [Alias.new(self.extract(struct, [name]), name) for name in names]
