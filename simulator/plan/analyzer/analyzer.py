"""The pass itself: each operator is resolved once its inputs are."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING

from simulator.catalog.metadata import resolve_with_file, wants_file
from simulator.errors import AnalysisException
from simulator.plan.analyzer import aggregates, checks, joins, projections
from simulator.plan.analyzer.missing import DeepResolver, with_missing
from simulator.plan.analyzer.names import DeferredExpression
from simulator.plan.analyzer.notes import notes, visible_ids
from simulator.plan.analyzer.resolver import Resolver
from simulator.plan.analyzer.scope import Fold
from simulator.plan.analyzer.self_joins import apart_from, with_new_ids
from simulator.plan.expressions import Attribute, Expression, Settings, SortOrder
from simulator.plan.logical import (
    Aggregate,
    Command,
    Deduplicate,
    Distinct,
    Filter,
    GlobalLimit,
    Join,
    LogicalPlan,
    MapInPandas,
    Offset,
    Project,
    RebalancePartitions,
    Relation,
    Repartition,
    RepartitionByExpression,
    SetOperation,
    Sort,
    SubqueryAlias,
    Tail,
    Union,
)
from simulator.plan.tree import identity
from simulator.plan.unresolved import (
    AnalysisBarrier,
    Deferred,
    LateralView,
    Pivot,
    ToDF,
    Unpivot,
    UnresolvedHaving,
    UnresolvedHint,
    UnresolvedInlineTable,
    UnresolvedOrdinal,
    UnresolvedRelation,
    UnresolvedWith,
    UsingJoin,
    WithPlanId,
)

if TYPE_CHECKING:
    from simulator.execution.session import Session


def name_folding(session: Session) -> Fold:
    return str if session.conf.flag("spark.sql.caseSensitive") else str.lower


class Analyzer:
    def __init__(self, session: Session) -> None:
        self.session, self.limits = session, session.app.options.limits
        self.settings: Settings = session.conf.settings
        self.fold: Fold = name_folding(session)
        self.ctes: dict[str, LogicalPlan] = {}
        self.outer: Resolver | None = None  # In a subquery: the operator that has it.
        self._done: dict[int, tuple[LogicalPlan, LogicalPlan]] = {}

    def inside(self, outer: Resolver | None) -> Analyzer:
        """For a part of the query where names mean something else."""
        inner = copy.copy(self)
        inner.ctes, inner.outer, inner._done = dict(self.ctes), outer, {}
        return inner

    def analyze(self, node: LogicalPlan) -> LogicalPlan:
        if (key := identity(node)) not in self._done:  # A shared subtree is analyzed once.
            self.limits.check("expression_nodes", sum([expression.size for expression in node.computed]))
            plan = self._analyze(node)
            self.limits.check("plan_nodes", plan.size)
            self.limits.check("plan_depth", plan.depth)
            visible_ids(plan)  # Worked out now, its output needs no deep recursion later.
            self._done[key] = node, plan
        return self._done[key][1]

    def _analyze(self, node: LogicalPlan) -> LogicalPlan:
        """The operators that decide for themselves how their inputs are analyzed."""
        match node:
            case WithPlanId(plan_id, child):
                plan = self.analyze(child)
                notes(plan).datasets.setdefault(plan_id, plan.output)
                self.session.app.lineage.note(plan_id, plan)
                return plan
            case AnalysisBarrier(plan):
                return self._leaf(plan)
            case Relation():
                return self._leaf(node)
            case Command():
                return node
            case UnresolvedRelation((name,)) if self.fold(name) in self.ctes:
                return self._leaf(SubqueryAlias((name,), self.ctes[self.fold(name)]))
            case UnresolvedRelation(parts):
                return self._leaf(self.session.catalog.lookup_relation(parts))
            case UnresolvedWith(names, definitions, child):
                # Each use of a name gets the definition's plan, so it is computed as often as it is used.
                inner = self
                for name, definition in zip(names, definitions, strict=True):
                    plan, inner = inner.analyze(definition), inner.inside(self.outer)
                    inner.ctes[self.fold(name)] = plan
                return inner.analyze(child)
            case UnresolvedHaving(condition, Aggregate(grouping, columns, child)):
                return aggregates.aggregate(self, grouping, columns, self.analyze(child), condition)
            case UnresolvedHaving(condition, Project(columns, child)):
                return aggregates.aggregate(self, (), columns, self.analyze(child), condition)
            case Deferred(_, build, inputs):
                return self._built(build(*[self.analyze(plan) for plan in inputs]))
        inputs = tuple([self.analyze(child) for child in node.children])
        # Before a self join copies one of its sides, which is slow for a plan that has kept doubling.
        self.limits.check("plan_nodes", 1 + sum([plan.size for plan in inputs]))
        return self._operator(_parsed(node).with_children(inputs))

    def _leaf(self, plan: LogicalPlan) -> LogicalPlan:
        """A subquery may read the same table as the query around it, and their ids must differ."""
        return with_new_ids(plan, visible_ids(plan)) if self.outer else plan

    def _built(self, plan: LogicalPlan) -> LogicalPlan:
        """A plan that was made from analyzed inputs, whose ids must stay as they are."""
        return (self.inside(None) if self.outer else self).analyze(plan)

    def _operator(self, node: LogicalPlan) -> LogicalPlan:
        """`node` has analyzed inputs, and expressions that are still unresolved."""
        if wants_file(node):
            return resolve_with_file(node, self.session, self._operator)
        match node:
            case Project(columns, child):
                return projections.project(self, columns, child)
            case Filter(condition, child):
                return aggregates.filter_rows(self, condition, child, "WHERE")
            case Aggregate(grouping, columns, child):
                return aggregates.aggregate(self, grouping, columns, child)
            case UnresolvedHaving(condition, child):
                return aggregates.filter_rows(self, condition, child, "HAVING")
            case Join(left, right):
                return joins.join(self, node, left, right)
            case UsingJoin(left, right, how, names):
                return joins.using_join(self, left, right, how, names)
            case Sort(keys, _, child):
                return self._by_keys(node, keys, child)
            case RepartitionByExpression(keys, child, count) | RebalancePartitions(keys, child, count):
                checks.check_partition_count(count)
                return self._by_keys(node, keys, child)
            case Union() | SetOperation():
                return self._set_operation(node)
            case ToDF(names, child):
                return projections.rename(names, child)
            case LateralView(child=child):
                return projections.lateral_view(self, node, child)
            case Repartition(count):
                checks.check_partition_count(count)
            case GlobalLimit(rows) | Offset(rows) | Tail(rows):
                checks.check_row_count(rows)
            case Distinct(child):
                checks.check_comparable(child.output)
            case Deduplicate(keys, child):
                node = node.map_expressions(Resolver(self, [child]).resolve)
                checks.check_comparable(node.expressions)
            case MapInPandas(grouping, udf, columns, child):
                resolver = Resolver(self, [child])
                return node.copy(
                    grouping=grouping and resolver.resolve_all(grouping),
                    udf=resolver.resolve(udf),
                    columns=tuple(column.new_instance() for column in columns),
                )
            case UnresolvedHint() | Pivot() | Unpivot() | UnresolvedInlineTable():
                return self._rewrite(node)
        return node

    def _rewrite(self, node: UnresolvedHint | Pivot | Unpivot | UnresolvedInlineTable) -> LogicalPlan:
        from simulator.plan.analyzer import hints, inline_tables, reshape

        match node:
            case UnresolvedHint(child=child):
                return self._built(hints.apply_hint(node, child, self.fold))
            case Pivot(child=child):
                return reshape.pivot(self, node, child)
            case Unpivot(child=child):
                return reshape.unpivot(self, node, child)
        return inline_tables.inline_table(self, node)

    def _set_operation(self, node: Union | SetOperation) -> LogicalPlan:
        from simulator.plan.analyzer.set_operations import widen, without_repeats

        inputs = widen(node.children, node.name.upper(), self.settings)
        if isinstance(node, SetOperation):  # The optimizer turns it into a join.
            checks.check_comparable(inputs[0].output)
            inputs[1] = apart_from(*inputs)
        else:
            inputs[0] = without_repeats(inputs[0])
        return node.with_children(inputs)

    def _by_keys(self, node: LogicalPlan, keys: Sequence[Expression], child: LogicalPlan) -> LogicalPlan:
        """A sort or a repartition."""
        clause = "ORDER BY" if isinstance(node, Sort) else "DISTRIBUTE BY"
        resolver = DeepResolver(self, child, clause)
        if isinstance(node, Sort) and aggregates.is_all(keys, resolver):
            keys = [keys[0].copy(child=column) for column in child.output]
        resolved = resolver.resolve_all([key.map_children(lambda e: _column_at(e, child)) for key in keys])

        def operator(keys: Sequence[Expression], child: LogicalPlan) -> LogicalPlan:
            checks.check_scalar(keys, clause)
            checks.check_orderable(key for key in keys if isinstance(key, SortOrder))
            plan = node.copy(**{"order" if isinstance(node, Sort) else "keys": tuple(keys)}, child=child)
            return aggregates.pull_out_nondeterministic(plan, keys)

        return with_missing(resolver, resolved, operator)


def _parsed(node: LogicalPlan) -> LogicalPlan:
    """Spark Connect sends SQL text as it is. It may turn out to be a star, an alias or a generator."""
    texts = {
        identity(part): part
        for expression in node.expressions
        if type(expression) is not Attribute
        for part in expression.collect(DeferredExpression)
        if not part.args
    }
    parsed = {key: text.build() for key, text in texts.items()}
    return node.transform_expressions(lambda part: parsed.get(identity(part), part)) if parsed else node


def _column_at(key: Expression, plan: LogicalPlan) -> Expression:
    if not isinstance(key, UnresolvedOrdinal):
        return key
    if not 1 <= key.position <= len(plan.output):
        message = f"ORDER BY {key.position} is outside the select list, which has {len(plan.output)} columns."
        raise AnalysisException("ORDER_BY_POS_OUT_OF_RANGE", message, sqlstate="42805")
    return plan.output[key.position - 1]
