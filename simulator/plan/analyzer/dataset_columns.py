"""`df["a"]`: a column of one particular DataFrame.

Classic binds it to an id at once, so after a self join it can mean the wrong side, and Spark refuses it.
Spark Connect sends the DataFrame's plan id, and looks for that DataFrame inside the plan.
"""

from typing import TYPE_CHECKING, NoReturn

from simulator.compute.refusals import REFUSALS
from simulator.errors import AnalysisException
from simulator.plan.analyzer.names import DatasetColumn
from simulator.plan.analyzer.notes import Output, notes, occurrences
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
    copies = {
        output[reference.position].expr_id for output in occurrences(resolver.inputs, reference.plan_id)
    }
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
    candidates: dict[int, Expression] = {}
    for output in _places(resolver, reference.plan_id):
        found = Scope(output, resolver.fold).find(reference.parts)
        if found and (column := resolver.by_id(found[0])):
            candidates[column.expr_id] = resolver.extract(column, found[1])
    shown = [
        value for key, value in candidates.items() if any(key in plan.output_ids for plan in resolver.inputs)
    ]
    return _only(shown or list(candidates.values()), quoted(reference.parts))


def scope_of_star(resolver: Resolver, plan_id: int) -> Scope:
    """The columns of `df["*"]`."""
    whole = [
        o for o in _places(resolver, plan_id) if all(column.expr_id in resolver.scope.by_id for column in o)
    ]
    return Scope(_only(whole, "*"), resolver.fold)


def _places(resolver: Resolver, plan_id: int) -> list[Output]:
    """In a join's own condition, a side that is the DataFrame wins over a side that is built on it."""
    direct = [plan for plan in resolver.inputs if plan_id in notes(plan).datasets]
    return occurrences(direct or resolver.inputs, plan_id)


def _only[T](candidates: list[T], name: str) -> T:
    if not candidates:
        raise AnalysisException(
            "CANNOT_RESOLVE_DATAFRAME_COLUMN",
            f"The column {name} is not in the DataFrame that it was taken from, or that DataFrame is no "
            "part of this plan. A snapshot or a checkpoint forgets what it was built from.",
            hint=REFUSALS["ancestor column"].fix,
            sqlstate="42704",
        )
    if len(candidates) > 1:
        message = (
            f"The column {name} comes from a DataFrame that appears {len(candidates)} times in this plan."
        )
        raise AnalysisException("AMBIGUOUS_COLUMN_REFERENCE", message, hint=_USE_ALIASES, sqlstate="42702")
    return candidates[0]
