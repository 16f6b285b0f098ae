"""Tables that stand in for a cache, as the trace shows them: stores that are read and go stale."""

from typing import TYPE_CHECKING

import polars as pl

from simulator.catalog.catalog import Table
from simulator.catalog.relation import FileRelation, Versions, changed
from simulator.plan.logical import LogicalPlan
from simulator.plan.relations import relations_in
from simulator.trace.events import StoreCreated, StoreDropped, StoreKind, StoreRead
from simulator.trace.model import StorageEntry

if TYPE_CHECKING:
    from simulator.execution.application import Application
    from simulator.execution.session import Session
    from simulator.pipelines.flows import Flow

TEMPORARY_TABLE_LIFETIME_MS = 7 * 24 * 3_600_000


class StoredTable:
    """Also a timer on the clock: a flow may have a schedule, and a temporary table expires."""

    def __init__(self, session: Session, table: Table, kind: StoreKind) -> None:
        self.session, self.table, self.kind = session, table, kind
        self.id = next(session.cluster.ids.rdds)
        self.flow: Flow | None = None
        self.sources: Versions = {}  # As they were when it was last filled.
        self.line, self.filled_ms = 0, 0.0
        self.expired = False
        self._rows: dict[str, int] = {}  # By file.

    @property
    def exists(self) -> bool:
        return self.session.catalog.find(self.table.name) is self.table

    def entry(self) -> StorageEntry:
        files = self.table.log.latest().files if self.table.log and self.table.log.exists else ()
        for file in files:
            if file.path not in self._rows:
                scan = pl.scan_parquet(self.session.app.files.source(file.path))
                self._rows[file.path] = scan.select(pl.len()).collect().item()
        return StorageEntry(
            self.id,
            self.kind,
            cached_partitions=0,
            partitions=len(files),
            level="Delta table",
            name=self.table.full_name,
            disk_bytes=sum(file.status.size for file in files),
            rows=sum(self._rows[file.path] for file in files),
            line=self.line,
            created_ms=self.filled_ms,
        )

    def due(self, until_ms: float) -> float | None:
        if not self.exists:
            return None
        return self.flow.due(until_ms) if self.flow else self.filled_ms + TEMPORARY_TABLE_LIFETIME_MS

    def fire(self) -> None:
        if self.flow:
            self.flow.run_scheduled()
        else:
            self.expired = True
            self.session.catalog.drop(self.table)


class StoredTables:
    def __init__(self, app: Application) -> None:
        self.app = app
        self._stores: dict[str, StoredTable] = {}  # By location.

    def find(self, table: Table) -> StoredTable | None:
        store = self._stores.get(table.location)
        return store if store and store.table is table else None

    def note_filled(self, session: Session, table: Table, sources: Versions) -> StoredTable:
        self._forget_dropped()
        store = self.find(table)
        if store is None:
            assert table.kind != "table"
            store = self._stores[table.location] = StoredTable(session, table, table.kind)
            self.app.clock.timers.append(store)
            self.app.recorder.emit(StoreCreated(store.id, store.kind))
        store.sources, store.line, store.filled_ms = sources, self.app.recorder.line(), self.app.clock.now_ms
        return store

    def id_of(self, relation: FileRelation) -> int | None:
        return next((self._stores[path].id for path in relation.root_paths if path in self._stores), None)

    def note_reads(self, plan: LogicalPlan) -> None:
        if self._stores:
            paths = {path for relation in relations_in(plan) for path in relation.root_paths}
            for store in (store for path, store in self._stores.items() if path in paths):
                self.app.recorder.emit(StoreRead(store.id, stale=changed(store.sources)))

    def entries(self) -> list[StorageEntry]:
        self._forget_dropped()
        return [store.entry() for store in self._stores.values()]

    def _forget_dropped(self) -> None:
        """A table can go in many ways, such as with its schema, so this looks instead of being told."""
        for location, store in list(self._stores.items()):
            if store.session.stopped and not store.flow:
                self.app.recorder.emit(StoreDropped(store.id, "session ended"))
            elif not store.exists:
                self.app.recorder.emit(
                    StoreDropped(store.id, "expired" if store.expired else "table dropped")
                )
            else:
                continue
            del self._stores[location]
            self.app.clock.timers.remove(store)
