"""UPDATE, DELETE and the other statements that only a Delta table takes.

Like Delta, they first find the files that hold a row to change, and then write those files anew.
"""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from simulator.catalog import assignment, delta_writing
from simulator.catalog.catalog import Table
from simulator.catalog.reading import check_distinct_names, relation_of_table, version_wanted
from simulator.catalog.write_job import Destination
from simulator.errors import AnalysisException, IllegalArgumentException, NotSimulated
from simulator.plan.expressions import TRUE, Alias, Cast, Expression, SortOrder
from simulator.plan.logical import Filter, LogicalPlan, Project, Repartition, Sort, SubqueryAlias
from simulator.plan.types import STRING, StructType
from simulator.plan.unresolved import UnresolvedAttribute, UnresolvedFunction
from simulator.sql.commands.base import answer
from simulator.sql.commands.tables import column_named, unsupported, writable
from simulator.sql.commands.variables import value_of
from simulator.sql.names import Name

if TYPE_CHECKING:
    from simulator.execution.session import Session

type Assignments = Sequence[tuple[Name, Expression]]

RETENTION_HOURS = 168
_RETENTION_CHECK = "spark.databricks.delta.retentionDurationCheck.enabled"


def delta_table(session: Session, parts: Name, operation: str) -> Table:
    table = writable(session, parts)
    delta_writing.log_of(table, operation)
    return table


def aliased(scan: LogicalPlan, alias: str | None) -> LogicalPlan:
    return SubqueryAlias((alias,), scan) if alias else scan


def by_column(table: Table, values: Assignments) -> dict[str, Expression]:
    """The assigned values under their columns' own names. `t.units` is `units`."""
    assigned: dict[str, Expression] = {}
    structs = {field.name.lower() for field in table.schema.fields if isinstance(field.dataType, StructType)}
    for parts, value in values:
        if any(part.lower() in structs for part in parts[:-1]):
            raise NotSimulated(
                f"assigning to {'.'.join(parts)}, a field of a struct", "Assign the whole column."
            )
        column = column_named(table, parts[-1])
        if column.name in assigned:
            message = f"`{column.name}` is given two values."
            raise AnalysisException("DELTA_CONFLICT_SET_COLUMN", message, sqlstate="42701")
        assigned[column.name] = Cast(value, column.dataType.toNullable())
    return assigned


def _change_rows(
    session: Session,
    table: Table,
    operation: str,
    alias: str | None,
    condition: Expression,
    change: Callable[[LogicalPlan], LogicalPlan],
) -> LogicalPlan:
    touched, rows = delta_writing.files_with(
        session, table, lambda scan: Filter(condition, aliased(scan, alias))
    )
    delta_writing.rewrite(session, table, operation, touched, lambda scan: change(aliased(scan, alias)))
    return answer("num_affected_rows BIGINT", [(rows.height,)])


def update(
    session: Session, parts: Name, alias: str | None, values: Assignments, condition: Expression
) -> LogicalPlan:
    table = delta_table(session, parts, "UPDATE")
    assigned = by_column(table, values)

    def column(name: str) -> Any:
        old = UnresolvedAttribute((name,))
        return (
            Alias.new(UnresolvedFunction("if", (condition, assigned[name], old)), name)
            if name in assigned
            else old
        )

    columns = tuple(map(column, table.schema.names))
    return _change_rows(session, table, "UPDATE", alias, condition, lambda scan: Project(columns, scan))


def delete(session: Session, parts: Name, alias: str | None, condition: Expression) -> LogicalPlan:
    table = writable(session, parts)
    if not table.log:
        raise unsupported(table.name, "DELETE")
    # A row for which the condition is null stays.
    kept = UnresolvedFunction("not", (UnresolvedFunction("<=>", (condition, TRUE)),))
    return _change_rows(session, table, "DELETE", alias, condition, lambda scan: Filter(kept, scan))


def replace_where(
    session: Session, parts: Name, condition: Expression, query: LogicalPlan, by_name: bool
) -> None:
    table, analyzed = delta_table(session, parts, "REPLACE WHERE"), session.analyze(query)
    names = (analyzed if by_name else table).schema.names
    check_distinct_names(names)
    values = assignment.by_position(table, analyzed.output, names)
    rows = assignment.assign(session, table, values, analyzed)
    delta_writing.write(session, rows, Destination.of(table, {}), overwrite=True, replace_where=condition)


def optimize(session: Session, parts: Name, keys: Sequence[Name]) -> LogicalPlan:
    """One file for each partition. A Z-order is modelled as a plain sort."""
    table = delta_table(session, parts, "OPTIMIZE")
    relation = relation_of_table(session, table, {})
    order = tuple(SortOrder(UnresolvedAttribute(k)) for k in keys)
    files = relation.index.files()

    def compacted(scan: LogicalPlan) -> LogicalPlan:
        merged = Repartition(1, False, scan)
        return Sort(order, False, merged) if order else merged

    if order or len(files) > len({file.partition for file in files}):
        delta_writing.rewrite(session, table, "OPTIMIZE", relation, compacted)
    return answer("path STRING", [(table.location,)])


def vacuum(session: Session, parts: Name, hours: float) -> LogicalPlan:
    """Deletes the files that only versions older than this need, which ends time travel to them."""
    table = delta_table(session, parts, "VACUUM")
    if hours < RETENTION_HOURS and session.conf.flag(_RETENTION_CHECK):
        message = f"A retention of under {RETENTION_HOURS} hours could delete files that a query is reading."
        hint = f"If none can be, set {_RETENTION_CHECK} to false."
        raise IllegalArgumentException(
            "DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT", message, hint=hint, sqlstate="22003"
        )
    history = delta_writing.log_of(table, "VACUUM").history()
    since_ms = (session.app.clock.wall_time().timestamp() - hours * 3600) * 1000 if hours else math.inf
    needed = {file.path for file in history[-1].files}
    needed |= {file.path for commit in history if commit.timestamp_ms > since_ms for file in commit.removed}
    for path in {file.path for commit in history for file in commit.removed} - needed:
        session.app.files.delete(path)
    return answer("path STRING", [(table.location,)])


def restore(session: Session, parts: Name, by_version: bool, point: Expression) -> None:
    table, text = delta_table(session, parts, "RESTORE"), value_of(session, Cast(point, STRING)).value
    log = delta_writing.log_of(table, "RESTORE")
    version = version_wanted(session, log, *((text, None) if by_version else (None, text)))
    delta_writing.restore(session, table, log.at(version).version)
