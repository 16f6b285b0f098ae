"""The analyzer: from what a script asked for to a plan in which every name has an id and a type.

Spark applies its rules again and again until nothing changes. Here one pass from the leaves up is
enough, since each operator is resolved against inputs that are resolved already:

    analyzer        the pass: one case for each operator
    scope           which column a name means
    resolver        the inside of an expression: names, functions, casts, lambdas, subqueries
    projections     select lists, with generators; `windows` and `time_windows` move theirs into operators
    aggregates      GROUP BY and HAVING; `grouping_sets` turns rollups and cubes into an Expand
    missing         sorting or filtering by a column that a select dropped
    joins           USING; `self_joins` gives one side new ids
    set_operations  common types for a union; `reshape` has pivot and unpivot; `hints` has hints

Nothing is simplified yet. That matters: classic Spark looks for a cache by comparing analyzed plans.
"""

from typing import TYPE_CHECKING

from simulator.plan.analyzer.analyzer import Analyzer
from simulator.plan.analyzer.names import UNASSIGNED, DatasetColumn, name_expression
from simulator.plan.analyzer.resolver import Resolver
from simulator.plan.expressions import Alias, Attribute, Expression
from simulator.plan.logical import LogicalPlan
from simulator.plan.unresolved import UnresolvedAttribute

if TYPE_CHECKING:
    from simulator.execution.dataset import Dataset
    from simulator.execution.session import Session


def analyze(plan: LogicalPlan, session: Session) -> LogicalPlan:
    return Analyzer(session).analyze(plan)


def resolve_expression(expression: Expression, plan: LogicalPlan, session: Session) -> Expression:
    """An expression over the output of an analyzed plan."""
    return Resolver(Analyzer(session), [plan]).resolve(expression)


def bind_column(dataset: Dataset, name: str) -> Expression:
    """Classic `df[name]`, which is looked up at once."""
    reference = name_expression(name, dataset.id)
    if not isinstance(reference, UnresolvedAttribute):
        return reference
    plan = dataset.analyzed()
    found = resolve_expression(UnresolvedAttribute(reference.parts), plan, dataset.session)
    positions = {column.expr_id: position for position, column in enumerate(plan.output)}
    if not isinstance(found, Attribute):
        return Alias(found, reference.parts[-1], UNASSIGNED)
    return DatasetColumn(found, dataset.id, positions[found.expr_id]) if found.expr_id in positions else found
