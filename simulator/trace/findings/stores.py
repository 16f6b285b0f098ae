"""Caches, and the stores like them, that do not pay their way."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from simulator.trace.findings.registry import Found, finds
from simulator.trace.ledger import CACHES, CHECKPOINTS, Ledger, Store, Use, plan_nodes
from simulator.trace.model import PlanNode
from simulator.trace.wording import counted, listed, on, share, times

IDLE_ACTIONS = 3
MANY_BLOCKS, FEW_ROWS_A_BLOCK = 50, 10
_PEEKS = ("take", "first", "head", "isEmpty")
_PLUMBING = ("AdaptiveSparkPlan", "WholeStageCodegen", "InputAdapter", "ColumnarToRow", "ResultQueryStage")
_STALE_FIXES = {
    "cache": "Spark did not see the change. "
    "Run `spark.catalog.refreshByPath(path)` or `REFRESH TABLE` after it.",
    "snapshot": "A snapshot never follows its source. "
    "Build the DataFrame again after the change, and cache that.",
    "temporary table": "Create it again after the change.",
    "materialized view": "Run `REFRESH MATERIALIZED VIEW` after the change, or give it a schedule.",
    "streaming table": "Run `REFRESH STREAMING TABLE` after the change, or give it a schedule.",
}


def _lives(ledger: Ledger, *kinds: str) -> Iterator[tuple[Store, list[Use]]]:
    """Each store with its uses, and with those of the stores that it replaced."""
    for store in ledger.stores.values():
        if store.kind in kinds and not (store.dropped and store.dropped.successor is not None):
            chain = [store]
            while chain[-1].predecessor:
                chain.append(chain[-1].predecessor)
            yield store, [use for each in reversed(chain) for use in each.uses]


def _ran_to_the_end(ledger: Ledger) -> bool:
    """If not, a line that never ran might have read or released the store."""
    return ledger.run.ended == "finished" and not any(step.error for step in ledger.run.steps)


def _reads(store: Store, uses: list[Use]) -> int:
    later = [use for use in uses if use.index > store.index or store.kind not in CHECKPOINTS]
    return sum(max(len(use.scans), 1) for use in later)


def _best_of_each_line(ledger: Ledger, *kinds: str) -> list[tuple[Store, list[Use]]]:
    """A line in a loop makes many stores. It pays if any of them does, though the last may not."""
    best: dict[tuple[int, str], tuple[Store, list[Use]]] = {}
    for life in _lives(ledger, *kinds):
        key = life[0].line or -life[0].id, life[0].kind
        best[key] = max(best.get(key, life), life, key=lambda each: _reads(*each))
    return list(best.values())


@finds
def cache_never_read(ledger: Ledger) -> Found:
    if not _ran_to_the_end(ledger) or ledger.run.measured:
        return
    for store, uses in _best_of_each_line(ledger, *CACHES, *CHECKPOINTS, "temporary table"):
        if _reads(store, uses) or (store.kind in CHECKPOINTS and store.frame is None):
            continue
        rows = store.entry.rows if store.entry else 0
        evidence = (
            f"It stored {counted(rows, 'row')}, and no action read them." if rows else "No action used it."
        )
        fix = "Remove it, or check that the later actions use this very DataFrame."
        if store.kind in CHECKPOINTS:
            fix = "A checkpoint returns a new DataFrame. Keep that and use it, or remove the call."
        elif store.kind == "temporary table":
            fix = "Remove it."
        elif store.dropped and store.dropped.cause == "unpersist":
            evidence = f"{evidence[:-1]} before it was released{on(store.dropped.line)}."
            fix = "Release it only after the actions that need it, or remove it."
        yield store.line, f"{ledger.store_name(store)} is never read", evidence, fix


@finds
def cache_read_once(ledger: Ledger) -> Found:
    for store, uses in _best_of_each_line(ledger, *CACHES) if _ran_to_the_end(ledger) else ():
        if _reads(store, uses) == 1 and not _is_used_by_two_jobs(uses[0]):
            rows = uses[0].entry.rows if uses[0].entry else 0
            stored = f"Storing {counted(rows, 'row')}" if rows else "Storing it"
            yield (
                store.line,
                f"{ledger.store_name(store)} is used only once",
                f"{stored} saved nothing: only the action{on(uses[0].step.line)} used it.",
                "Remove it. It pays from the second action on.",
            )


def _is_used_by_two_jobs(use: Use) -> bool:
    """A sort samples its input before it shuffles it, and a lazy checkpoint computes it again."""
    return any(
        job.purpose in ("sampling", "checkpoint") for job in use.step.jobs[use.step.action == "checkpoint" :]
    )


def _stored_plan(store: Store, uses: list[Use], ledger: Ledger) -> list[PlanNode]:
    """The operators whose work it saves."""
    if store.kind == "snapshot":
        plans = [query.plan for query in ledger.run.steps[store.index].queries[-1:]]
    else:
        nodes = (
            n for use in uses[-1:] for q in use.step.queries for n in plan_nodes(q.plan, under_caches=True)
        )
        plans = next((node.children for node in nodes if node.store == store.id), [])
    return [node for plan in plans for node in plan_nodes(plan) if not node.name.startswith(_PLUMBING)]


def _only_reads_parquet(nodes: list[PlanNode], *other_operators: str) -> bool:
    return bool(nodes) and all(node.name.startswith(("Scan parquet", *other_operators)) for node in nodes)


def _waste(uses: list[Use]) -> str | None:
    """What the readers threw away, if a scan of the files would have skipped most of what was stored."""
    scans = [scan for use in uses for scan in use.scans if scan.columns]  # Not a count() that only fills it.
    if not scans:
        return None
    rows, kept = max(scan.rows for scan in scans), sum(scan.kept_rows for scan in scans)
    if rows and 2 * kept <= rows and all(scan.kept_rows < scan.rows for scan in scans):
        return f"It stores {counted(rows, 'row')}, and the filters on it kept {kept:,} in all."
    needed, stored = len({column for scan in scans for column in scan.columns}), scans[0].of_columns
    if 2 * needed <= stored and stored - needed >= 3:
        return (
            f"It stores {counted(stored, 'column')}, "
            f"and only {needed} of them {'is' if needed == 1 else 'are'} ever used."
        )
    return None


@finds
def cache_blocks_pushdown(ledger: Ledger) -> Found:
    for store, uses in _lives(ledger, "cache", "snapshot"):
        waste = _waste(uses)
        if waste and _only_reads_parquet(_stored_plan(store, uses, ledger), "Project", "Filter"):
            yield (
                store.line,
                f"{ledger.store_name(store)} keeps filters and column pruning from reaching the files",
                f"{waste} Without it, Spark would push that down to the Parquet scan.",
                "Filter and select first and cache the result, or do not cache.",
            )


@finds
def cache_of_bare_read(ledger: Ledger) -> Found:
    for store, uses in _lives(ledger, "cache", "snapshot"):
        nodes = _stored_plan(store, uses, ledger) if _reads(store, uses) > 1 and not _waste(uses) else []
        computes = any(node.name == "Project" and "(" in node.detail for node in nodes)
        if _only_reads_parquet(nodes, "Project") and not computes:
            rows = max((use.entry.rows for use in uses if use.entry), default=0)
            evidence = (
                f"It holds {counted(rows, 'row') if rows else 'the rows'} "
                "just as the Parquet files have them."
            )
            filtered = [
                use.step.line for use in uses if any(scan.kept_rows < scan.rows for scan in use.scans)
            ]
            lost = f", and the filter{on(*filtered)} cannot be pushed down through it" * bool(filtered)
            yield (
                store.line,
                f"{ledger.store_name(store)} only copies a table",
                f"{evidence} It saves only a scan{lost}.",
                "Read the table directly, or cache after the joins and aggregations.",
            )


@finds
def cache_partly_filled(ledger: Ledger) -> Found:
    for store in ledger.stores.values():
        if store.kind not in ("cache", "rdd cache") or not store.uses or store.uses[0].step.error:
            continue
        first, name = store.uses[0], ledger.store_name(store)
        part = share(len(first.misses), store.partitions, "partition")
        never_full = len(store.filled_on) < store.partitions
        # A look at a few rows does no harm if the next action fills the rest, unless it was meant to.
        meant_to_fill = first.step.action in _PEEKS and first.step.frame == store.frame
        if 0 < len(first.misses) < store.partitions and (never_full or meant_to_fill):
            action = f"`{first.step.action}()`" if first.step.action else "the action"
            rest = [use.step.line for use in store.uses[1:] if use.misses]
            later = (
                "The rest never was." if never_full and not rest else f"More had to be computed{on(*rest)}."
            )
            yield (
                first.step.line,
                f"{name} is only partly filled",
                f"{action} stored {part}, as it needed no more. {later}",
                "To fill a cache, use `count()`, which needs every partition.",
            )


@finds
def cache_thrashing(ledger: Ledger) -> Found:
    for store in ledger.stores.values():
        losses = [
            (use, loss)
            for use in store.uses
            for loss in use.misses.values()
            if loss and loss.cause in ("evicted", "did not fit")
        ]
        rivals = [
            ledger.stores[loss.by] for _, loss in losses if loss.by in ledger.stores and loss.by is not None
        ]
        name, lines = ledger.store_name(store), [use.step.line for use, _ in losses]
        again = f"{counted(len(losses), 'block')} had to be computed again{on(*lines)}"
        fix = "Use a level with disk, such as `MEMORY_AND_DISK`, or cache fewer rows and columns."
        if rivals and len({use.index for use, _ in losses}) + _evicts_back(store, rivals) > 1:
            names = listed(ledger.rival_name(store, rival.id) for rival in dict.fromkeys(rivals))
            evidence = f"{again}, after being evicted for {names}."
            yield (
                store.line,
                f"{name} keeps being evicted",
                evidence,
                f"Finish with one before you use the other. Or: {fix[0].lower()}{fix[1:]}",
            )
        elif losses and not rivals:
            yield store.line, f"{name} does not fit in memory", f"{again}, for want of room.", fix


def _evicts_back(store: Store, rivals: list[Store]) -> bool:
    losses = (loss for rival in set(rivals) for use in rival.uses for loss in use.misses.values())
    return any(loss and loss.cause == "evicted" and loss.by == store.id for loss in losses)


@finds
def cache_never_released(ledger: Ledger) -> Found:
    if not _ran_to_the_end(ledger):
        return
    actions = [index for index, step in enumerate(ledger.run.steps) if step.jobs]
    by_line: dict[int, list[tuple[Store, Use, int]]] = defaultdict(list)
    for store, uses in _lives(ledger, *CACHES):
        if uses and (store.dropped is None or store.dropped.cause in ("clear cache", "session ended")):
            end = len(ledger.run.steps) if store.dropped_at is None else store.dropped_at
            idle = bisect_right(actions, end) - bisect_right(actions, uses[-1].index)
            by_line[store.line].append((store, uses[-1], idle))
    for line, held in by_line.items():
        store, last, idle = held[0]
        if sum(idle > 0 for *_, idle in held) > 1:
            rows = sum(use.entry.rows for _, use, _ in held if use.entry)
            in_all = f", with {counted(rows, 'row')} in all" if rows else ""
            evidence = f"This line made {len(held)} of them{in_all}"
            yield (
                line,
                f"{store.kind.removeprefix('rdd ')}s pile up",
                f"{evidence}, and none was unpersisted. Losing its variable does not release one.",
                "Keep the very DataFrame that was cached, and call `unpersist()` on it after its last use.",
            )
        elif idle >= IDLE_ACTIONS and len(store.uses) > 1:
            yield (
                line,
                f"{ledger.store_name(store)} is never released",
                f"It was last read{on(last.step.line) or ' early'}, "
                f"and kept its space through {idle:,} more actions.",
                f"Unpersist it after {f'line {last.step.line}' if last.step.line else 'its last use'}.",
            )


@finds
def stale_rows(ledger: Ledger) -> Found:
    for store in ledger.stores.values():
        uses = [use for use in store.uses if use.stale and (use.hits or use.read) and not use.step.error]
        if uses and store.kind in _STALE_FIXES:
            entry = uses[0].entry
            held = f"the {counted(entry.rows, 'row')}" if entry else "the rows"
            filled = [entry.line] if entry and store.kind != "cache" else store.filled_on.values()
            yield (
                uses[0].step.line,
                f"{ledger.store_name(store)} served old rows",
                f"It was read {times(len(uses))} after its source "
                f"had changed,{on(*(use.step.line for use in uses))}, "
                f"and gave {held} stored{on(*filled)}.",
                _STALE_FIXES[store.kind],
            )


def has_tiny_blocks(store: Store) -> bool:
    entry = store.entry
    if not (entry and entry.cached_partitions >= MANY_BLOCKS):
        return False
    return 0 < entry.rows < FEW_ROWS_A_BLOCK * entry.cached_partitions


@finds
def cache_of_tiny_blocks(ledger: Ledger) -> Found:
    for store in filter(has_tiny_blocks, ledger.stores.values()):
        rows = store.entry.rows if store.entry else 0
        yield (
            store.line,
            f"{ledger.store_name(store)} has {counted(store.partitions, 'block')} for {counted(rows, 'row')}",
            "It keeps the partitions that it was computed with, "
            f"so every read of it takes {counted(store.partitions, 'task')}.",
            "Call `coalesce(1)` before storing it, or lower `spark.sql.shuffle.partitions`.",
        )
