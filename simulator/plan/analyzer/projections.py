"""A select list. It may hide an aggregate, a generator or a window, each of which needs an operator."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from simulator.errors import AnalysisException, NotSimulated
from simulator.plan.analyzer.checks import check_leftover, check_not_nested, check_scalar, is_generator
from simulator.plan.analyzer.markers import OuterGenerator, TimeWindow
from simulator.plan.analyzer.missing import expose
from simulator.plan.analyzer.notes import notes
from simulator.plan.analyzer.resolver import Resolver
from simulator.plan.analyzer.windows import WindowExtraction, group_aggregates
from simulator.plan.compound import WindowExpression
from simulator.plan.expressions import (
    Alias,
    Attribute,
    Call,
    Expression,
    NamedExpression,
    SortOrder,
    references_of,
)
from simulator.plan.logical import Generate, LogicalPlan, Project
from simulator.plan.unresolved import LateralView, MultiAlias

if TYPE_CHECKING:
    from simulator.plan.analyzer.analyzer import Analyzer


class SelectList:
    """The resolved columns of a `Project` or an `Aggregate`."""

    def __init__(self, resolver: Resolver, expressions: Sequence[Expression]) -> None:
        self.columns: list[NamedExpression] = []
        self.computed: list[Alias] = []
        self.generators: list[tuple[Expression, tuple[Attribute, ...]]] = []
        inputs = resolver.inputs[0].output_ids
        for expression in resolver.expand_stars(expressions):
            if type(expression) is Attribute and expression.expr_id in inputs:
                self.columns.append(expression)
            elif generated := self._generator(resolver, expression):
                self.columns += generated
                resolver.lateral += [Alias(column, column.name, column.expr_id) for column in generated]
            else:
                column = resolver.named(expression)
                self.columns.append(column)
                if isinstance(column, Alias):
                    _check_column(column)
                    self.computed.append(column)
                    if isinstance(expression, Alias):
                        resolver.lateral.append(column)

    def _generator(self, resolver: Resolver, expression: Expression) -> tuple[Attribute, ...]:
        names: tuple[str, ...] = ()
        while isinstance(expression, Alias | MultiAlias):
            names = names or ((expression.name,) if isinstance(expression, Alias) else expression.names)
            expression = expression.child
        if not is_generator(resolver.resolve(expression)):
            return ()
        generator = resolver.resolve(expression)
        self.generators.append((generator, _generated(generator, names)))
        return self.generators[-1][1]


def _check_column(column: Alias) -> None:
    if isinstance(column.child, SortOrder):
        raise NotSimulated("asc() or desc() in a select list", "They belong in orderBy().")
    check_not_nested(column.walk())


def _generated(
    generator: Expression, names: Sequence[str], qualifier: tuple[str, ...] = ()
) -> tuple[Attribute, ...]:
    from simulator.functions.generators import generated_schema

    outer = isinstance(generator, OuterGenerator)
    call = generator.children[0] if outer else generator
    assert isinstance(call, Call)
    fields = generated_schema(call).fields
    if names and len(names) != len(fields):
        message = f"{call.name} makes {len(fields)} columns here, and got {len(names)} names for them."
        raise AnalysisException("UDTF_ALIAS_NUMBER_MISMATCH", message, sqlstate="42802")
    return tuple(
        Attribute.new(name, field.dataType, field.nullable or outer).copy(qualifier=qualifier)
        for name, field in zip(names or [field.name for field in fields], fields, strict=True)
    )


def generate(generator: Expression, generated: tuple[Attribute, ...], child: LogicalPlan) -> LogicalPlan:
    outer = isinstance(generator, OuterGenerator)
    generator = generator.children[0] if outer else generator
    check_scalar(generator.children, "a generator")
    return Generate(generator, outer, generated, expose(child, generator.references))


def lateral_view(analyzer: Analyzer, view: LateralView, child: LogicalPlan) -> LogicalPlan:
    generator = Resolver(analyzer, [child]).resolve(view.generator)
    if not is_generator(generator):
        message = f"LATERAL VIEW needs a generator such as explode, not {generator.sql}."
        raise AnalysisException("UNSUPPORTED_GENERATOR.NOT_GENERATOR", message, sqlstate="42K0E")
    if view.outer and not isinstance(generator, OuterGenerator):
        generator = OuterGenerator(generator)
    qualifier = (view.qualifier,) if view.qualifier else ()
    return generate(generator, _generated(generator, view.names, qualifier), child)


def project(analyzer: Analyzer, expressions: Sequence[Expression], child: LogicalPlan) -> LogicalPlan:
    from simulator.plan.analyzer.aggregates import aggregate_resolved

    select = SelectList(Resolver(analyzer, [child]), expressions)
    generators = [generator for generator, _ in select.generators]
    if any(map(group_aggregates, [*select.computed, *generators])):
        return aggregate_resolved(analyzer, [], select, child)
    return project_resolved(analyzer, select, child)


def project_resolved(analyzer: Analyzer, select: SelectList, child: LogicalPlan) -> LogicalPlan:
    columns, generators = select.columns, [generator for generator, _ in select.generators]
    needed = references_of([*columns, *generators]) if notes(child).hidden else frozenset[int]()
    child = expose(child, needed)
    pending = list(select.generators)
    while True:
        unavailable = {column.expr_id for column in select.computed} - child.output_ids
        while pending and pending[0][0].references.isdisjoint(unavailable):
            child = generate(*pending.pop(0), child)
        # A lateral alias, as in `a + 1 AS b, b * 2`, is computed in a projection underneath.
        lateral = references_of([*select.computed, *(generator for generator, _ in pending)]) & unavailable
        ready = [c for c in select.computed if c.expr_id in lateral and c.references <= child.output_ids]
        if not ready:
            return _one_layer(
                analyzer, columns, [c for c in select.computed if c.expr_id in unavailable], child
            )
        child = _one_layer(analyzer, [*child.output, *ready], ready, child)
        columns = [c.attribute if c.expr_id in child.output_ids else c for c in columns]


def _one_layer(
    analyzer: Analyzer, columns: Sequence[NamedExpression], computed: Sequence[Alias], child: LogicalPlan
) -> LogicalPlan:
    parts = [part for column in computed for part in column.walk()]
    if any(isinstance(part, TimeWindow) for part in parts):
        from simulator.plan.analyzer.time_windows import extract_time_window

        rewritten, child = extract_time_window(columns, child, analyzer.settings)
        return project(analyzer, rewritten, child)
    if not any(isinstance(part, WindowExpression) for part in parts):
        for part in parts:
            check_leftover(part)
        return Project(tuple(columns), child)
    extraction = WindowExtraction(columns)
    check_scalar(extraction.inputs, "a select")
    return extraction.on_top_of(Project(tuple(extraction.inputs), child))


def rename(names: Sequence[str], child: LogicalPlan) -> LogicalPlan:
    if len(names) != len(child.output):
        message = f"There are {len(child.output)} columns, and {len(names)} names for them."
        raise AnalysisException("ASSIGNMENT_ARITY_MISMATCH", message, sqlstate="42802")
    return Project(tuple(map(Alias.new, child.output, names, strict=True)), child)
