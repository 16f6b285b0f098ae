"""MERGE INTO: join the table with the source, and let each joined row meet the first clause that fits."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl
from msgspec import Struct

from simulator.catalog import assignment, delta_writing
from simulator.catalog.catalog import Table
from simulator.catalog.reading import as_plan
from simulator.catalog.write_job import Destination
from simulator.errors import NotSimulated, ParseException, UnsupportedOperationException
from simulator.functions.literals import literal
from simulator.functions.resolve import resolve_call
from simulator.plan.analyzer import resolve_expression
from simulator.plan.expressions import TRUE, Alias, Attribute, Expression, by_position
from simulator.plan.logical import Filter, Join, LogicalPlan, Project, SubqueryAlias
from simulator.plan.unresolved import AnalysisBarrier, UnresolvedAttribute
from simulator.sql.commands.base import answer
from simulator.sql.commands.delta import Assignments, aliased, by_column, delta_table
from simulator.sql.names import Name

if TYPE_CHECKING:
    from simulator.execution.session import Session

# A row of the join that meets no clause: it matched, or only the table has it, or only the source has it.
KEPT, UNMATCHED, SKIPPED = -1, -2, -3


class Clause(Struct):
    when: str  # "MATCHED", "NOT MATCHED" or "NOT MATCHED BY SOURCE"
    condition: Expression
    action: str  # "UPDATE", "DELETE" or "INSERT"
    values: Assignments | None  # None is *.


class MergeJoin:
    """The outer join of one scan of the table with the source, and expressions over it."""

    def __init__(
        self,
        session: Session,
        table: Table,
        target: LogicalPlan,
        source: LogicalPlan,
        on: Expression,
        clauses: Sequence[Clause],
    ) -> None:
        self.session, self.table, self.clauses = session, table, clauses
        self.target, self.source = session.analyze(target), source
        row = Alias.new(self.call("monotonically_increasing_id"), "_row")
        left = Project((*self.target.output, row), self.target)
        right = Project((*source.output, Alias.new(TRUE, "_in_source")), source)
        self.both = Join(self.target, source, "Inner")
        self.join = Join(left, right, "FullOuter", resolve_expression(on, self.both, session))
        self._nullable = by_position(self.join.output, self.join.output)
        self.row, self.in_source = self.join.output[len(left.output) - 1], self.join.output[-1]

    def call(self, name: str, *args: Expression) -> Expression:
        return resolve_call(name, args, self.session.conf.settings)

    def resolved(self, expression: Expression, side: LogicalPlan) -> Expression:
        return resolve_expression(expression, side, self.session).substitute(self._nullable)

    def visible_to(self, clause: Clause) -> LogicalPlan:
        return {"MATCHED": self.both, "NOT MATCHED": self.source}.get(clause.when, self.target)

    def outcome(self) -> Expression:
        """The position of the clause that applies to the row."""
        only_source, only_target = self.call("isnull", self.row), self.call("isnull", self.in_source)
        matched = self.call("not", self.call("or", only_source, only_target))
        cases = {"MATCHED": matched, "NOT MATCHED": only_source, "NOT MATCHED BY SOURCE": only_target}
        branches: list[Expression] = []
        for position, clause in enumerate(self.clauses):
            condition = self.resolved(clause.condition, self.visible_to(clause))
            branches += [self.call("and", cases[clause.when], condition), literal(position)]
        return self.call(
            "when", *branches, only_source, literal(SKIPPED), only_target, literal(UNMATCHED), literal(KEPT)
        )

    def outcomes(self, without: Sequence[int]) -> LogicalPlan:
        rows = Project((*self.join.output, Alias.new(self.outcome(), "_outcome")), self.join)
        return Filter(self.call("not", self.call("in", rows.output[-1], *map(literal, without))), rows)

    def rows(self, without: Sequence[int]) -> LogicalPlan:
        """The table's columns after the merge."""
        rows, assigned = self.outcomes(without), [self._values(clause) for clause in self.clauses]

        def column(old: Attribute) -> Alias:
            branches: list[Expression] = []
            for position, values in enumerate(assigned):
                if old.name in values:
                    branches += [self.call("=", rows.output[-1], literal(position)), values[old.name]]
            kept = self._nullable[old.expr_id]  # Null in a row that only the source has.
            return Alias.new(self.call("when", *branches, kept) if branches else kept, old.name)

        return Project(tuple(map(column, self.target.output)), rows)

    def _values(self, clause: Clause) -> dict[str, Expression]:
        values, side = clause.values, self.visible_to(clause)
        if values is None:
            values = [((name,), UnresolvedAttribute((name,))) for name in self.table.schema.names]
            side = self.source
        return {name: self.resolved(value, side) for name, value in by_column(self.table, values).items()}


def merge_into(
    session: Session,
    parts: Name,
    alias: str | None,
    source: LogicalPlan,
    on: Expression,
    clauses: Sequence[Clause],
) -> LogicalPlan:
    _check_clauses(clauses)
    table, analyzed = delta_table(session, parts, "MERGE"), session.analyze(source)
    if session.conf.flag("spark.databricks.delta.schema.autoMerge.enabled") and (
        assignment.merge_schemas(table.schema, analyzed.schema) != table.schema
    ):
        raise NotSimulated("a MERGE that adds columns to its table", "Add them with ALTER TABLE first.")

    def joined(scan: LogicalPlan) -> MergeJoin:
        return MergeJoin(session, table, aliased(scan, alias), analyzed, on, clauses)

    def involved(scan: LogicalPlan) -> LogicalPlan:
        return AnalysisBarrier(joined(scan).outcomes(without=[UNMATCHED, SKIPPED]))

    touched, rows = delta_writing.files_with(session, table, involved, ["_row", "_outcome"])
    counts = _counts(rows.select(row="_1", outcome="_2"), clauses)
    if any(clause.action != "INSERT" for clause in clauses):
        dropped = [SKIPPED, *(i for i, clause in enumerate(clauses) if clause.action == "DELETE")]
        delta_writing.rewrite(
            session, table, "MERGE", touched, lambda scan: AnalysisBarrier(joined(scan).rows(dropped))
        )
    elif counts["INSERT"]:  # No file is rewritten, so a stream can go on reading the table.
        new = joined(AnalysisBarrier(SubqueryAlias(table.name, as_plan(touched)))).rows(
            [KEPT, UNMATCHED, SKIPPED]
        )
        delta_writing.write(session, new, Destination.of(table, {}), overwrite=False, operation="MERGE")
    columns = ", ".join(f"num_{kind}_rows BIGINT" for kind in ("affected", "updated", "deleted", "inserted"))
    return answer(columns, [(sum(counts.values()), *counts.values())])


def _check_clauses(clauses: Sequence[Clause]) -> None:
    if not clauses:
        raise ParseException("MERGE_WITHOUT_WHEN", "MERGE needs at least one WHEN clause.", sqlstate="42601")
    for position, clause in enumerate(clauses):
        if clause.condition is TRUE and any(later.when == clause.when for later in clauses[position + 1 :]):
            kind = "NOT MATCHED BY TARGET" if clause.when == "NOT MATCHED" else clause.when
            condition = f"NON_LAST_{kind.replace(' ', '_')}_CLAUSE_OMIT_CONDITION"
            raise ParseException(
                condition, f"Only the last WHEN {kind} may lack a condition.", sqlstate="42613"
            )


def _counts(rows: pl.DataFrame, clauses: Sequence[Clause]) -> dict[str, int]:
    """Rows by action. A row of the table that matches twice is an error, unless it is deleted anyway."""
    always_deleted = [(c.action, c.condition) for c in clauses if c.when == "MATCHED"] == [("DELETE", TRUE)]
    only_inserts = all(clause.action == "INSERT" for clause in clauses)
    once = rows.filter(pl.col("row").is_null() | pl.col("row").is_first_distinct())
    if once.height < rows.height and not (always_deleted or only_inserts):
        raise UnsupportedOperationException(
            "DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE",
            "Several rows of the source match one row of the table, so MERGE cannot tell which to use.",
            hint="Keep one source row for each key first.",
            sqlstate="21506",
        )
    by_clause = dict(once["outcome"].value_counts().rows())
    return {
        action: sum(by_clause.get(i, 0) for i, clause in enumerate(clauses) if clause.action == action)
        for action in ("UPDATE", "DELETE", "INSERT")
    }
