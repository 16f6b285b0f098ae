"""The query behind a materialized view or a streaming table, and the updates that run it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

from simulator.catalog import assignment, delta_writing, writing
from simulator.catalog.catalog import Table
from simulator.catalog.relation import Versions, changed, versions_of
from simulator.catalog.write_job import Destination
from simulator.errors import AnalysisException, Py4JJavaError, PySparkException
from simulator.pipelines import refusals
from simulator.pipelines.schedules import OnUpdate, Schedule, invalid_schedule
from simulator.plan.expressions import Call, Expression
from simulator.plan.logical import Filter, LogicalPlan
from simulator.plan.relations import all_nodes, relations_in
from simulator.plan.tree import Canonical
from simulator.plan.types import StructType
from simulator.plan.unresolved import AnalysisBarrier
from simulator.sql.commands.tables import TableSpec
from simulator.sql.commands.views import check_permanent
from simulator.sql.names import Name, quoted
from simulator.streaming.batches import batch_of, new_rows, sources_of
from simulator.streaming.relation import Offset, is_streaming
from simulator.trace.model import Notice

if TYPE_CHECKING:
    from simulator.execution.session import Session

type Kind = Literal["materialized view", "streaming table"]

MOST_TRIGGER_SOURCES = 10
_CLOCKS = ("current_date", "current_timestamp", "localtimestamp")


class Flow:
    def __init__(
        self,
        session: Session,
        name: Name,
        kind: Kind,
        query: LogicalPlan,
        spec: TableSpec,
        *,
        replace_where: Expression | None = None,
        schedule: Schedule | None = None,
        conf: Mapping[str, str] | None = None,
        by_decorator: bool = False,
    ) -> None:
        self.session, self.name, self.kind, self.query, self.spec = session, name, kind, query, spec
        self.replace_where, self.schedule, self.by_decorator = replace_where, schedule, by_decorator
        self.namespace, self.conf = session.catalog.namespace, session.conf.overlaid(conf or {})
        # What the last update did:
        self.offsets: dict[str, Offset] = {}
        self.computed: Canonical | None = None  # None if the same query could give other rows next time.
        self.sources: Versions = {}
        self.attempted: Versions = {}  # A scheduled update that failed is not tried again on the same data.
        self.updated_ms = 0.0

    @contextmanager
    def _as_defined(self) -> Iterator[None]:
        """An update sees the schema and the configuration of the definition, and no temporary view."""
        catalog = self.session.catalog
        before = catalog.namespace, catalog.temporary
        catalog.namespace, catalog.temporary = self.namespace, {}
        try:
            with self.session.using(self.conf):
                yield
        finally:
            catalog.namespace, catalog.temporary = before

    def update(self, *, full: bool = False) -> None:
        session = self.session
        with self._as_defined():
            plan = self._analyzed()
            old = session.catalog.table(self.name) if session.catalog.find(self.name) else None
            sources = versions_of([s.relation for s in sources_of(plan)] or relations_in(plan))
            table = old or writing.new_table(session, self.name, plan.schema, "delta", self.spec.partition_by)
            table.kind = self.kind
            self._fill(table, plan, full=full or old is None)
        self.spec.describe(table)
        session.catalog.put(table)
        self.sources = self.attempted = sources
        self.updated_ms = session.app.clock.now_ms
        session.app.stored_tables.note_filled(session, table, sources).flow = self

    def _analyzed(self) -> LogicalPlan:
        plan = self.session.analyze(self.query)
        if is_streaming(plan) != (self.kind == "streaming table" and not self.replace_where):
            wanted, hint = (
                ("a batch query", "Remove STREAM.")
                if is_streaming(plan)
                else ("a stream", "Read FROM STREAM.")
            )
            message = f"The query of the {self.kind} {quoted(self.name)} must be {wanted}."
            raise AnalysisException("INVALID_FLOW_QUERY_TYPE", message, hint=hint, sqlstate="42000")
        if self.spec.columns:
            schema = StructType(self.spec.columns)
            if sorted(map(str.lower, schema.names)) != sorted(map(str.lower, plan.schema.names)):
                message = (
                    f"The schema has {', '.join(schema.names)}, and the query {', '.join(plan.schema.names)}."
                )
                raise AnalysisException(
                    "USER_SPECIFIED_AND_INFERRED_SCHEMA_NOT_COMPATIBLE", message, sqlstate="42000"
                )
            plan = assignment.project_onto(self.session, schema, assignment.by_name(plan), plan)
        return (
            self.session.analyze(Filter(self.replace_where, AnalysisBarrier(plan)))
            if self.replace_where
            else plan
        )

    def _fill(self, table: Table, plan: LogicalPlan, *, full: bool) -> None:
        if not is_streaming(plan):
            self._recompute(table, plan, full=full)
            return
        if not full:
            assignment.merge_schemas(table.schema, plan.schema)  # A changed type fails even with no new rows.
        rows, offsets = new_rows(self.session, plan, {} if full else self.offsets)
        if rows or full:
            nothing = batch_of(plan, list(offsets.values()), [[] for _ in offsets]).plan
            self._write(table, rows or nothing, overwrite=full)
        self.offsets = offsets

    def _recompute(self, table: Table, plan: LogicalPlan, *, full: bool) -> None:
        if self.replace_where:
            self._write(table, plan, overwrite=True, replace_where=None if full else self.replace_where)
        elif full or plan.canonical is not self.computed or changed(self.sources):
            if not full:
                message = (
                    "cachelab recomputes a materialized view in full. Databricks may update it incrementally."
                )
                self.session.recorder.notice(Notice("model", message))
            self._write(table, plan, overwrite=True)
        self.computed = plan.canonical if _is_repeatable(plan) else None

    def _write(
        self, table: Table, rows: LogicalPlan, *, overwrite: bool, replace_where: Expression | None = None
    ) -> None:
        option = "overwriteschema" if overwrite and not replace_where else "mergeschema"
        to = Destination.of(
            table, {option: "true"}, writing.partition_columns(rows.schema, self.spec.partition_by)
        )
        operation = "WRITE" if overwrite else "STREAMING UPDATE"
        delta_writing.write(
            self.session, rows, to, overwrite=overwrite, replace_where=replace_where, operation=operation
        )

    def set_schedule(self, schedule: Schedule | None) -> None:
        _check_trigger(schedule, len(self.sources))
        self.schedule = schedule

    def due(self, until_ms: float) -> float | None:
        """The next scheduled update that has anything to do."""
        if self.schedule is None:
            return None
        now_ms = self.session.app.clock.now_ms
        if changed(self.attempted):
            return self.schedule.next_after(now_ms, self.updated_ms)
        reads_the_clock = self.kind == "materialized view" and self.computed is None
        if not reads_the_clock or isinstance(self.schedule, OnUpdate):
            return None
        return self._last_tick(self.schedule, now_ms, until_ms)

    def _last_tick(self, schedule: Schedule, after_ms: float, until_ms: float) -> float | None:
        """Each update overwrites the one before, so only the last of a long wait is run."""
        last, span = None, until_ms - after_ms
        while span >= 1:  # A binary search, since a wait may hold millions of ticks.
            tick = schedule.next_after(after_ms + span / 2 if last else after_ms, self.updated_ms)
            if tick is not None and tick <= until_ms:
                last, after_ms, span = tick, tick, until_ms - tick
            elif last:
                span /= 2
            else:
                break
        return last

    def run_scheduled(self) -> None:
        """It runs in the background, so its failure is no error in the script."""
        self.attempted = versions_of(self.sources)
        with self.session.recorder.action("scheduled refresh"):
            try:
                self.update()
            except (PySparkException, Py4JJavaError) as error:
                self.session.recorder.notice(
                    Notice("model", f"The scheduled refresh of {quoted(self.name)} failed: {error}")
                )


def _is_repeatable(plan: LogicalPlan) -> bool:
    calls = [
        call
        for node in all_nodes(plan)
        for expression in node.expressions
        for call in expression.collect(Call)
    ]
    return plan.deterministic and not any(call.name in _CLOCKS for call in calls)


def _check_trigger(schedule: Schedule | None, sources: int) -> None:
    if isinstance(schedule, OnUpdate) and sources > MOST_TRIGGER_SOURCES:
        raise invalid_schedule(f"TRIGGER ON UPDATE can watch {MOST_TRIGGER_SOURCES} tables, not {sources}.")


def flow_of(session: Session, parts: Name, kind: Kind) -> Flow:
    entry = session.catalog.get(parts)
    store = session.app.stored_tables.find(entry) if isinstance(entry, Table) else None
    if not (store and store.flow and store.kind == kind):
        raise refusals.wrong_kind(kind, ".".join(entry.name))
    return store.flow


def define(flow: Flow, *, full: bool = False) -> None:
    """Create the table, or give it this definition and refresh it. If the update fails, the old one stays."""
    session = flow.session
    plan = session.analyze(flow.query)
    check_permanent(session, flow.name, plan)
    flow.spec.check(plan.schema.names)
    _check_trigger(
        flow.schedule, len({*relations_in(plan), *(source.relation for source in sources_of(plan))})
    )
    if session.catalog.find(flow.name):
        old = flow_of(session, flow.name, flow.kind)
        flow.offsets, flow.computed, flow.sources = old.offsets, old.computed, old.sources
    flow.update(full=full)
