"""`df["a"]`: a column of one particular DataFrame.

Classic binds it to an id at once, so after a self join it can mean the wrong side, and Spark refuses it.
Spark Connect sends the DataFrame's plan id, and looks for that DataFrame inside the plan.
"""

from typing import TYPE_CHECKING, NoReturn

from simulator.errors import AnalysisException
from simulator.plan.analyzer.names import DatasetColumn
from simulator.plan.analyzer.notes import Occurrence, occurrences
from simulator.plan.analyzer.scope import Scope
from simulator.plan.expressions import Attribute, Expression
from simulator.plan.unresolved import UnresolvedAttribute
from simulator.sql.names import quoted

if TYPE_CHECKING:
    from simulator.plan.analyzer.resolver import Resolver

_USE_ALIASES = 'Name the sides with df.alias("a") and df.alias("b"), then write F.col("a.x").'


def resolve_bound(resolver: Resolver, reference: DatasetColumn) -> Attribute:
    """Spark: DetectAmbiguousSelfJoin."""
    column = reference.column
    copies = {o.output[reference.position].expr_id for o in occurrences(resolver.inputs, reference.plan_id)}
    if (
        resolver.detects_self_joins
        and any(not plan.output_ids.isdisjoint(copies - {column.expr_id}) for plan in resolver.inputs)
        and resolver.analyzer.session.conf.flag("spark.sql.analyzer.failAmbiguousSelfJoin")
    ):
        message = f"`{column.name}` comes from a DataFrame that is on both sides of a join."
        raise AnalysisException("_LEGACY_ERROR_TEMP_1182", message, hint=_USE_ALIASES)
    return resolver.by_id(column) or refuse_missing(column, resolver.scope)


def refuse_missing(column: Attribute, scope: Scope, hint: str | None = None) -> NoReturn:
    if scope.named(column.name):
        kind, reason = "APPEAR_IN_OPERATION", "Another column has taken its name"
    else:
        kind, reason = "MISSING_FROM_INPUT", "It was dropped, or it belongs to another DataFrame"
    raise AnalysisException(
        f"MISSING_ATTRIBUTES.RESOLVED_ATTRIBUTE_{kind}",
        f"The column {column} is not in this operator's input. {reason}.",
        hint=hint or f'Take it from the latest DataFrame, or write F.col("{column.name}").',
        sqlstate="XX000",
    )


def resolve_by_plan_id(resolver: Resolver, reference: UnresolvedAttribute) -> Expression:
    assert reference.plan_id is not None
    candidates: dict[int, tuple[Occurrence, Expression]] = {}
    for occurrence in occurrences(resolver.inputs, reference.plan_id):
        found = Scope(occurrence.output, resolver.fold).find(reference.parts)
        if found and (column := resolver.by_id(found[0])):
            candidates.setdefault(column.expr_id, (occurrence, resolver.extract(column, found[1])))
    return _only(list(candidates.values()), quoted(reference.parts))


def scope_of_star(resolver: Resolver, plan_id: int) -> Scope:
    """The columns of `df["*"]`."""
    candidates = [
        (occurrence, Scope(occurrence.output, resolver.fold))
        for occurrence in occurrences(resolver.inputs, plan_id)
        if all(column.expr_id in resolver.scope.by_id for column in occurrence.output)
    ]
    return _only(candidates, "*")


def _only[T](candidates: list[tuple[Occurrence, T]], name: str) -> T:
    if not candidates:
        raise AnalysisException(
            "CANNOT_RESOLVE_DATAFRAME_COLUMN",
            f"The column {name} is not in the DataFrame that it was taken from, or that DataFrame is no "
            "part of this plan. A snapshot or a checkpoint forgets what it was built from.",
            hint="Take the column from the latest DataFrame, or give its name as a string.",
            sqlstate="42704",
        )
    best = [candidate for candidate in candidates if not candidate[0].outranked] or candidates
    if len(best) > 1:
        message = f"The column {name} comes from a DataFrame that appears {len(best)} times in this plan."
        raise AnalysisException("AMBIGUOUS_COLUMN_REFERENCE", message, hint=_USE_ALIASES, sqlstate="42702")
    return best[0][1]
