"""GROUP BY and HAVING: which keys are meant, and that each column has one value per group."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from simulator.errors import AnalysisException
from simulator.plan.analyzer.checks import as_condition, check_leftover, check_scalar, is_generator
from simulator.plan.analyzer.grouping_sets import expand_grouping_sets, over_expand
from simulator.plan.analyzer.markers import TimeWindow
from simulator.plan.analyzer.missing import DeepResolver, Lifter, expose, with_missing
from simulator.plan.analyzer.projections import SelectList, generate, project_resolved
from simulator.plan.analyzer.resolver import Resolver
from simulator.plan.analyzer.windows import WindowExtraction, group_aggregates
from simulator.plan.compound import AggregateExpression
from simulator.plan.expressions import (
    Alias,
    Attribute,
    Expression,
    NamedExpression,
    SortOrder,
    aliases_in,
    attributes,
    references_of,
    unaliased,
)
from simulator.plan.logical import Aggregate, Filter, LogicalPlan, Project
from simulator.plan.tree import Canonical
from simulator.plan.unresolved import GroupingSets, UnresolvedAttribute, UnresolvedOrdinal, UnresolvedStar

if TYPE_CHECKING:
    from simulator.plan.analyzer.analyzer import Analyzer


def aggregate(
    analyzer: Analyzer,
    grouping: Sequence[Expression],
    columns: Sequence[Expression],
    child: LogicalPlan,
    having: Expression | None = None,
) -> LogicalPlan:
    check_ordinals(grouping, columns)
    resolver = Resolver(analyzer, [child])
    select = SelectList(resolver, columns)
    listed = _without_lateral_aliases(select)

    def key(expression: Expression) -> Expression:
        if isinstance(expression, GroupingSets):
            return expression.map_children(key)
        if isinstance(expression, UnresolvedOrdinal):
            return _key_at(expression.position, listed)
        return resolver.resolve(expression).substitute(aliases)

    aliases = aliases_in(listed)
    if is_all(grouping, resolver):
        keys = [unaliased(c) for c in listed if not group_aggregates(c) and not unaliased(c).foldable]
    else:
        keys = [key(expression) for expression in grouping]
    return aggregate_resolved(analyzer, keys, select, child, having)


def check_ordinals(keys: Sequence[Expression], columns: Iterable[Expression]) -> None:
    if any(key.contains(UnresolvedOrdinal) for key in keys) and UnresolvedStar in map(type, columns):
        message = "GROUP BY a position cannot be used with a * in the select list."
        raise AnalysisException("STAR_GROUP_BY_POS", message, sqlstate="0A000")


def is_all(keys: Sequence[Expression], resolver: Resolver) -> bool:
    """GROUP BY ALL or ORDER BY ALL, unless a column has that name."""
    match keys:
        case [UnresolvedAttribute((name,), None) | SortOrder(UnresolvedAttribute((name,), None))]:
            return name.lower() == "all" and not resolver.scope.named(name)
    return False


def _key_at(position: int, columns: Sequence[NamedExpression]) -> Expression:
    if not 1 <= position <= len(columns):
        message = f"GROUP BY {position} is outside the select list, which has {len(columns)} columns."
        raise AnalysisException("GROUP_BY_POS_OUT_OF_RANGE", message, sqlstate="42805")
    key = unaliased(columns[position - 1])
    if group_aggregates(key):
        message = f"GROUP BY {position} points at the aggregate {key.sql}."
        raise AnalysisException("GROUP_BY_POS_AGGREGATE", message, sqlstate="42903")
    return key


def _without_lateral_aliases(select: SelectList) -> list[NamedExpression]:
    """The columns, with each use of an earlier alias written out."""
    inlined: dict[int, Alias] = {}
    for column in select.computed:
        earlier = {expr_id: inlined[expr_id].child for expr_id in column.references & inlined.keys()}
        inlined[column.expr_id] = column.copy(child=column.child.substitute(earlier))
    return [inlined.get(column.expr_id, column) for column in select.columns]


def aggregate_resolved(
    analyzer: Analyzer,
    keys: Sequence[Expression],
    select: SelectList,
    child: LogicalPlan,
    having: Expression | None = None,
) -> LogicalPlan:
    listed = _without_lateral_aliases(select)
    generators = [generator for generator, _ in select.generators]
    expressions: Sequence[Expression] = [*keys, *listed, *generators]
    child = expose(child, references_of(expressions))
    if any(expression.contains(TimeWindow) for expression in expressions):
        from simulator.plan.analyzer.time_windows import extract_time_window

        expressions, child = extract_time_window(expressions, child, analyzer.settings)
    empty = _grouped(expressions[: len(keys)], child)
    expressions = [over_expand(empty, expression) for expression in expressions[len(keys) :]]
    columns = [c for c in expressions[: len(select.columns)] if isinstance(c, NamedExpression)]
    generated = {column.expr_id for _, output in select.generators for column in output}
    inputs = [column for column in columns if column.expr_id not in generated]
    generators = [_over_inputs(generator, inputs) for generator in expressions[len(columns) :]]
    windows = WindowExtraction(inputs)
    grouped = pull_out_nondeterministic(empty.copy(columns=tuple(windows.inputs)), empty.grouping)
    meanings = {key.canonical for key in grouped.grouping}
    for column in grouped.columns:
        _check_grouped(column, meanings)
    if listed != select.columns and list(grouped.columns) == listed and not having:
        return _under_projections(analyzer, grouped, select)
    plan = windows.on_top_of(filter_rows(analyzer, having, grouped, "HAVING") if having else grouped)
    for generator, (_, output) in zip(generators, select.generators, strict=True):
        plan = generate(generator, output, plan)
    return Project(attributes(columns), plan) if generators else plan


def _under_projections(analyzer: Analyzer, grouped: Aggregate, select: SelectList) -> LogicalPlan:
    """With lateral aliases, the aggregate computes only keys and functions, and projections do the rest."""
    lifter = Lifter(grouped.copy(columns=()), grouped.output_ids - grouped.child.output_ids, lifts_calls=True)
    for column in select.columns:
        if isinstance(column, Attribute):
            lifter.lift(column)
    select.columns = [column.map_children(lifter.lift) for column in select.columns]
    select.computed = [column for column in select.columns if isinstance(column, Alias)]
    return project_resolved(analyzer, select, grouped.copy(columns=tuple(lifter.added)))


def _grouped(keys: Sequence[Expression], child: LogicalPlan) -> Aggregate:
    """An aggregate with no columns yet."""
    for key in keys:
        if found := group_aggregates(key):
            message = f"Rows cannot be grouped by an aggregate, such as {found[0].sql}."
            raise AnalysisException("GROUP_BY_AGGREGATE", message, sqlstate="42903")
    check_scalar(keys, "GROUP BY")
    if any(isinstance(key, GroupingSets) for key in keys):
        return expand_grouping_sets(keys, child)
    return Aggregate(tuple(keys), (), child)


def _over_inputs(generator: Expression, inputs: list[NamedExpression]) -> Expression:
    """In `explode(collect_list(a))`, the aggregate computes the generator's argument as one more column."""

    def as_input(argument: Expression) -> Expression:
        if is_generator(argument):
            return argument.map_children(as_input)
        if argument.foldable:
            return argument
        inputs.append(Alias.new(argument, f"_gen_input_{len(inputs)}"))
        return inputs[-1].attribute

    return as_input(generator)


def _check_grouped(expression: Expression, keys: set[Canonical]) -> None:
    if isinstance(expression, AggregateExpression):
        return _check_arguments(expression)
    if keys and expression.canonical in keys:
        return None
    if isinstance(expression, Attribute):
        raise AnalysisException(
            "MISSING_AGGREGATION" if keys else "MISSING_GROUP_BY",
            f"`{expression.name}` is neither grouped nor aggregated, so a group has many values of it.",
            hint="Group by it, or wrap it in an aggregate such as first, min or max.",
            sqlstate="42803",
        )
    check_leftover(expression)
    for child in expression.children:
        _check_grouped(child, keys)
    return None


def _check_arguments(function: AggregateExpression) -> None:
    for argument in function.call.args:
        if argument.contains(AggregateExpression):
            message, hint = f"{function.sql} has one aggregate inside another.", "Aggregate in two steps."
            raise AnalysisException("NESTED_AGGREGATE_FUNCTION", message, hint=hint, sqlstate="42607")
        if not argument.deterministic:
            raise AnalysisException(
                "AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION",
                f"The argument of {function.sql} is not deterministic.",
                hint="Add it as a column first.",
                sqlstate="42845",
            )
        check_scalar([argument], "an aggregate")


def pull_out_nondeterministic[P: LogicalPlan](plan: P, keys: Sequence[Expression]) -> P:
    """A key such as rand() is drawn once per row, underneath. Spark: PullOutNondeterministic."""
    draws = {
        part.canonical: Alias.new(part, "_nondeterministic")
        for key in keys
        if not key.deterministic
        for part in key.walk()
        if not part.deterministic and all(child.deterministic for child in part.children)
    }
    if not draws:
        return plan
    (child,) = plan.children
    plan = plan.transform_expressions(
        lambda e: draws[e.canonical].attribute if e.canonical in draws and not isinstance(e, Alias) else e
    )
    return plan.with_children([Project((*child.output, *draws.values()), child)])


def filter_rows(analyzer: Analyzer, condition: Expression, child: LogicalPlan, clause: str) -> LogicalPlan:
    resolver = DeepResolver(analyzer, child, clause)
    return with_missing(
        resolver,
        [resolver.resolve(condition)],
        lambda resolved, plan: Filter(as_condition(resolved[0], clause), plan),
    )
