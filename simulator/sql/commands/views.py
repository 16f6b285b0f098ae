"""Creating views, and dropping views and tables. A view keeps its query unresolved, and stores no rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from simulator.catalog.catalog import StoredView, Table
from simulator.catalog.reading import as_plan, check_distinct_names, inferring_for, relation_of_paths
from simulator.catalog.writing import table_exists_error
from simulator.errors import AnalysisException, NotSimulated, ParseException
from simulator.plan.compound import WindowExpression
from simulator.plan.expressions import Literal
from simulator.plan.logical import Aggregate, LogicalPlan, Project, View
from simulator.plan.optimizer.subqueries import map_subqueries
from simulator.plan.relations import LogicalRelation, SnapshotRelation, all_nodes
from simulator.plan.unresolved import (
    AnalysisBarrier,
    Deferred,
    ToDF,
    UnresolvedAttribute,
    UnresolvedFunction,
    UnresolvedRelation,
    UnresolvedWith,
)
from simulator.sql.names import Name, quoted

if TYPE_CHECKING:
    from simulator.execution.session import Session


def named(query: LogicalPlan, columns: Sequence[str]) -> LogicalPlan:
    def rename(analyzed: LogicalPlan) -> LogicalPlan:
        if len(analyzed.output) != len(columns):
            reason = "TOO_MANY" if len(analyzed.output) > len(columns) else "NOT_ENOUGH"
            message = f"The view names {len(columns)} columns, and its query has {len(analyzed.output)}."
            raise AnalysisException(
                f"CREATE_VIEW_COLUMN_ARITY_MISMATCH.{reason}_DATA_COLUMNS", message, sqlstate="21S01"
            )
        return ToDF(tuple(columns), AnalysisBarrier(analyzed))

    return Deferred("view", rename, (query,)) if columns else query


def files_as_query(source: str, options: Mapping[str, str]) -> Callable[[Session], LogicalPlan]:
    """CREATE TEMPORARY VIEW v USING csv OPTIONS (path '...')"""
    options = {key.lower(): value for key, value in options.items()}
    paths = [options.pop("path")] if "path" in options else []

    def read(session: Session) -> LogicalPlan:
        with inferring_for(session, "CreateTempViewUsing"):
            return AnalysisBarrier(as_plan(relation_of_paths(session, source, paths, None, options)))

    return read


def check_temporary_name(parts: Name) -> None:
    if len(parts) > 1:
        message = f"A temporary object has a name of one part, unlike {quoted(parts)}."
        raise ParseException("INVALID_TEMP_OBJ_QUALIFIER", message, sqlstate="42602")


def create_temporary(
    session: Session, parts: Name, query: LogicalPlan, replace: bool, is_global: bool
) -> None:
    check_temporary_name(parts)
    _check_query(session, ("global_temp",) * is_global + (parts[0].lower(),), query)
    session.catalog.create_temp_view(parts[0], _pinned(session, query), replace=replace, is_global=is_global)


def _pinned(session: Session, query: LogicalPlan) -> LogicalPlan:
    """With its tables' full names, so that a later temporary view, or this one, cannot hide them."""
    ctes = {
        name.lower() for node in all_nodes(query) if isinstance(node, UnresolvedWith) for name in node.names
    }

    def pin(node: LogicalPlan) -> LogicalPlan:
        match node:
            case UnresolvedRelation((name,)) if name.lower() not in (*ctes, *session.catalog.temporary):
                return UnresolvedRelation(session.catalog.qualify([name]))
        return map_subqueries(node, lambda subquery: subquery.copy(plan=subquery.plan.transform_up(pin)))

    return query.transform_up(pin)


def _check_query(session: Session, name: Name, query: LogicalPlan) -> LogicalPlan:
    analyzed = session.analyze(query)
    check_distinct_names(analyzed.schema.names)
    if any(isinstance(entry, StoredView) and entry.name == name for entry in _named_in(session, analyzed)):
        raise AnalysisException(
            "RECURSIVE_VIEW", f"The view {quoted(name)} would read itself.", sqlstate="42K0H"
        )
    return analyzed


def _named_in(session: Session, analyzed: LogicalPlan) -> list[Table | StoredView]:
    """The views and temporary tables that a plan reads."""
    names: list[Name] = []
    for node in all_nodes(analyzed):
        if isinstance(node, View):
            names.append(node.identifier)
        elif isinstance(node, LogicalRelation) and node.relation.table_name in session.catalog.temporary:
            names.append((node.relation.table_name or "",))
    return [entry for name in names if (entry := session.catalog.find(name))]


def check_permanent(session: Session, name: Name, analyzed: LogicalPlan) -> None:
    """What outlives the session cannot be built on what does not."""
    temporary = [quoted(entry.name) for entry in _named_in(session, analyzed) if len(entry.name) < 3]
    if any(isinstance(node, SnapshotRelation) for node in all_nodes(analyzed)):
        temporary.append("a cached DataFrame")
    if temporary:
        message = f"{quoted(name)} outlives the session, so it cannot read {temporary[0]}, which does not."
        raise AnalysisException(
            "INVALID_TEMP_OBJ_REFERENCE", message, hint="Save that as a table.", sqlstate="42K0F"
        )


def _check_aliases(name: Name, query: LogicalPlan) -> None:
    """A generated name such as `sum(amount)` could change with Spark's version, so it is not stored."""
    while query.children and not isinstance(query, Project | Aggregate | Deferred):
        query = query.child if isinstance(query, UnresolvedWith) else query.children[0]
    columns = query.columns if isinstance(query, Project | Aggregate) else ()
    if any(isinstance(column, UnresolvedFunction | WindowExpression | Literal) for column in columns):
        message = f"Each computed column of the view {quoted(name)} needs a name: add AS."
        raise AnalysisException("CREATE_PERMANENT_VIEW_WITHOUT_ALIAS", message, sqlstate="0A000")


def create(
    session: Session,
    parts: Name,
    query: LogicalPlan,
    text: str,
    comment: str | None,
    replace: bool,
    if_not_exists: bool,
) -> None:
    name = session.catalog.qualify(parts)
    analyzed, old = _check_query(session, name, query), session.catalog.find(name)
    check_permanent(session, name, analyzed)
    _check_aliases(name, query)
    if old and if_not_exists:
        return
    if old and not replace:
        raise table_exists_error(name)
    if isinstance(old, Table):
        message = f"{quoted(name)} is a table, which a view cannot replace."
        raise AnalysisException("EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE", message, sqlstate="42809")
    if old:
        session.catalog.drop(old)
    # The view keeps the columns that it has now, even if it says * and the table gains more.
    columns: Any = tuple(UnresolvedAttribute((column,)) for column in analyzed.schema.names)
    session.catalog.put(
        StoredView(name, Project(columns, _pinned(session, query)), session.catalog.namespace, text, comment)
    )


def drop(session: Session, parts: Name, kind: str, if_exists: bool) -> None:
    """`kind` is the statement's words after DROP. As in Spark, DROP TABLE also drops a view."""
    if "TEMP" in kind:
        session.compute.require("temporary table")
    if if_exists and not session.catalog.find(parts):
        return
    entry = session.catalog.get(parts)
    if isinstance(entry, Table) and len(entry.name) == 2:
        raise NotSimulated("DROP TABLE of a path", "Use dbutils.fs.rm(path, True).")
    actual = "view" if isinstance(entry, StoredView) else entry.kind
    allowed = {"VIEW": ["view"], "TABLE": ["table", "view", "temporary table", "streaming table"]}
    if actual not in allowed.get(kind, ["temporary table"]):
        message = f"{quoted(entry.name)} is a {actual}, which DROP {kind} does not drop."
        hint = f"Use DROP {actual.upper().removeprefix('STREAMING ')}."
        raise AnalysisException("WRONG_COMMAND_FOR_OBJECT_TYPE", message, hint=hint, sqlstate="42809")
    session.catalog.drop(entry)
