"""Caching a table or a view by name. It is the same cache that `df.cache()` uses."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from simulator.catalog.catalog import StoredView, Table
from simulator.catalog.store import resolve
from simulator.cluster.storage_level import StorageLevel
from simulator.errors import IllegalArgumentException
from simulator.plan.logical import LogicalPlan
from simulator.plan.relations import relations_in
from simulator.sql.commands import tables, views
from simulator.sql.names import Name, quoted_if_needed

if TYPE_CHECKING:
    from simulator.execution.session import Session


def cache_table(session: Session, parts: Name, level: StorageLevel | None = None) -> None:
    manager = session.compute.cache_manager("CACHE TABLE")
    plan = session.catalog.lookup_relation(parts)
    manager.cache_query(session, plan, level or _level("MEMORY_AND_DISK"), name=quoted_if_needed(parts))


def _level(name: str) -> StorageLevel:
    """SQL uses Scala's names, where memory holds objects unless the name says SER."""
    level = getattr(StorageLevel, name.upper().replace("_SER", ""), None)
    if not isinstance(level, StorageLevel):
        raise IllegalArgumentException(None, f"There is no storage level {name}.")
    deserialized = level.useMemory and not level.useOffHeap and "_SER" not in name.upper()
    return StorageLevel(level.useDisk, level.useMemory, level.useOffHeap, deserialized, level.replication)


def cache_statement(
    session: Session, parts: Name, lazy: bool, options: Mapping[str, str], query: LogicalPlan | None
) -> None:
    session.compute.cache_manager("CACHE TABLE")
    if query:
        views.create_temporary(session, parts, query, replace=False, is_global=False)
    levels = [value for key, value in options.items() if key.lower() == "storagelevel"]
    cache_table(session, parts, _level(levels[0]) if levels else None)
    if not lazy:  # Unlike every other way to cache, this one fills the cache, with a count.
        tables.count_rows(session, parts)


def uncache_table(session: Session, parts: Name, if_exists: bool = False) -> None:
    manager = session.compute.cache_manager("UNCACHE TABLE")
    if if_exists and not session.catalog.find(parts):
        return
    entry = session.catalog.get(parts)
    is_temporary_view = isinstance(entry, StoredView) and len(entry.name) < 3
    manager.uncache_query(session.catalog.lookup_relation(parts), cascade=not is_temporary_view)


def is_cached(session: Session, parts: Name) -> bool:
    return (
        session.compute.cache_manager("IS CACHED").lookup(session.catalog.lookup_relation(parts)) is not None
    )


def clear(session: Session) -> None:
    session.compute.cache_manager("CLEAR CACHE").clear()


def refresh_table(session: Session, parts: Name) -> None:
    """List the files again, and empty the caches that read them. They fill at their next use."""
    manager = session.compute.cache_manager("REFRESH TABLE")
    plan = session.catalog.lookup_relation(parts)
    for relation in relations_in(plan):
        relation.refresh()
    if isinstance(entry := session.catalog.get(parts), Table):
        session.catalog.refresh_table(entry)
    manager.recache_by_plan(plan)


def refresh_path(session: Session, path: str) -> None:
    session.compute.cache_manager("REFRESH").recache_by_path(resolve(path))
