"""Filters and sorts may use what their input no longer has: a dropped column, or one more aggregate.

The analyzer fetches it from below, and drops it again above. That changes the plan underneath, which
is one way to miss a cache. Spark: resolveExprsAndAddMissingAttrs and ResolveAggregateFunctions.
"""

from collections.abc import Callable, Iterator, Sequence, Set
from typing import TYPE_CHECKING

from simulator.errors import AnalysisException
from simulator.functions.registry import lookup
from simulator.plan.analyzer.dataset_columns import refuse_missing
from simulator.plan.analyzer.grouping_sets import input_of, over_expand
from simulator.plan.analyzer.notes import OPAQUE, notes, visible_ids
from simulator.plan.analyzer.resolver import Resolver
from simulator.plan.analyzer.scope import Scope, unresolved
from simulator.plan.compound import AggregateExpression, WindowExpression
from simulator.plan.expressions import (
    Alias,
    Attribute,
    Expression,
    NamedExpression,
    attributes_in,
    references_of,
)
from simulator.plan.logical import Aggregate, Filter, Join, LogicalPlan, Project, UnaryNode

if TYPE_CHECKING:
    from simulator.plan.analyzer.analyzer import Analyzer


def _descend(plan: LogicalPlan) -> Iterator[LogicalPlan]:
    """The plan, then each operator beneath it that a column could be fetched from."""
    yield plan
    while isinstance(plan, UnaryNode) and not isinstance(plan, OPAQUE):
        plan = plan.child
        yield plan


class DeepResolver(Resolver):
    """Looks beneath the input too, as far as the input of an aggregate."""

    def __init__(self, analyzer: Analyzer, child: LogicalPlan, clause: str) -> None:
        super().__init__(analyzer, [child])
        self.clause = clause
        beneath = child.child if isinstance(child, Filter) else child
        self.aggregate = beneath if isinstance(beneath, Aggregate) else None

    def scopes(self) -> Iterator[Scope]:
        if self.clause == "HAVING" and self.aggregate:  # There, a key wins over an alias of the same name.
            yield Scope([key for key in self.aggregate.grouping if isinstance(key, Attribute)], self.fold)
        yield self.scope
        for plan in _descend(self.inputs[0]):
            yield Scope(plan.output, self.fold)
            if isinstance(plan, Aggregate):
                yield Scope.of([input_of(plan)], self.fold)

    def find_column(self, parts: Sequence[str]) -> Expression | None:
        if self.clause != "ORDER BY":
            return super().find_column(parts)
        ambiguity = None
        for scope in self.scopes():
            try:
                if found := scope.find(parts):
                    return self.extract(*found)
            except AnalysisException as error:
                # A sort passes over an ambiguous name, and looks further down.
                if error.condition != "AMBIGUOUS_REFERENCE":
                    raise
                ambiguity = error
        if ambiguity:
            condition = "UNRESOLVED_COLUMN.WITH_SUGGESTION"
            raise AnalysisException(condition, ambiguity.message, hint=ambiguity.hint, sqlstate="42703")
        return None

    def for_arguments_of(self, function: str) -> Resolver:
        if self.clause == "HAVING" and self.aggregate and lookup(function).kind == "aggregate":
            return Resolver(self.analyzer, [input_of(self.aggregate)])
        return self


def with_missing(
    resolver: DeepResolver,
    expressions: Sequence[Expression],
    operator: Callable[[Sequence[Expression], LogicalPlan], LogicalPlan],
) -> LogicalPlan:
    """The operator, over an input that has all that its resolved expressions need."""
    child = original = resolver.inputs[0]
    if resolver.aggregate or not references_of(expressions) <= visible_ids(child):
        levels = list(_descend(child))
        if isinstance(aggregate := levels[-1], Aggregate):
            available = frozenset[int]().union(*[level.output_ids for level in levels])
            lifter = Lifter(aggregate, available, lifts_calls=resolver.aggregate is not None)
            expressions = [lifter.lift(over_expand(aggregate, expression)) for expression in expressions]
            if lifter.added:
                child = _same_dataset(aggregate, aggregate.copy(columns=(*aggregate.columns, *lifter.added)))
                for level in reversed(levels[:-1]):
                    child = _same_dataset(level, level.with_children([child]))
    plan = operator(expressions, expose(child, references_of(expressions)))
    return plan if len(plan.output) == len(original.output) else Project(original.output, plan)


class Lifter:
    """Replaces each aggregate or key in an expression by a column of the `Aggregate`, added if need be."""

    def __init__(self, aggregate: Aggregate, available: Set[int], *, lifts_calls: bool) -> None:
        self.aggregate, self.available, self.lifts_calls = aggregate, available, lifts_calls
        self.columns = {column.canonical: column for column in reversed(aggregate.columns)}
        self.keys = {key.canonical for key in aggregate.grouping}
        self.added: list[NamedExpression] = []

    def lift(self, expression: Expression) -> Expression:
        is_aggregate = isinstance(expression, AggregateExpression)
        if isinstance(expression, Attribute) and expression.expr_id in self.available:
            return expression
        if expression.foldable or isinstance(expression, WindowExpression):
            return expression
        if not (self.lifts_calls or isinstance(expression, Attribute)):
            return expression.map_children(self.lift)
        inputs = self.aggregate.child
        for used in attributes_in([expression]) if is_aggregate else ():
            if used.expr_id not in inputs.output_ids:  # As in `sum(a) AS a ... ORDER BY sum(a)`.
                refuse_missing(used, Scope(inputs.output, str.lower), "Use the alias on its own.")
        if expression.canonical not in self.columns and (is_aggregate or expression.canonical in self.keys):
            column = (
                expression if isinstance(expression, Attribute) else Alias.new(expression, expression.sql)
            )
            self.columns[expression.canonical] = column
            self.added.append(column)
        if expression.canonical in self.columns:
            return self.columns[expression.canonical].attribute
        if isinstance(expression, Attribute):
            raise unresolved([expression.name], self.aggregate.output)
        return expression.map_children(self.lift)


def expose(plan: LogicalPlan, wanted: Set[int]) -> LogicalPlan:
    """The plan with those of these columns in its output that a projection inside it had dropped."""
    missing = wanted - plan.output_ids
    if not missing:
        return plan
    match plan:
        case Project(columns, child):
            child = expose(child, missing)
            fetched = {column.expr_id: column for column in child.output if column.expr_id in missing}
            return _same_dataset(plan, Project((*columns, *fetched.values()), child)) if fetched else plan
        case Join():
            return _same_dataset(
                plan, plan.map_children(lambda side: expose(side, missing & visible_ids(side)))
            )
        case UnaryNode() if not isinstance(plan, OPAQUE):
            return _same_dataset(plan, plan.with_children([expose(plan.child, missing)]))
    return plan


def _same_dataset(old: LogicalPlan, new: LogicalPlan) -> LogicalPlan:
    notes(new).datasets, notes(new).hidden = dict(notes(old).datasets), notes(old).hidden
    return new
