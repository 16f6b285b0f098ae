"""Hits and misses: what a step found in each store that its plan reads."""

from collections import Counter
from collections.abc import Iterator

from simulator.trace.ledger import CHECKPOINTS, TABLES, Ledger, Loss, Store, Use, plan_nodes
from simulator.trace.model import Reason, Step
from simulator.trace.wording import counted, on, share

_EMPTIED = {"write": "the write", "refresh": "the refresh"}


def hits_and_misses(step: Step, ledger: Ledger) -> Iterator[Reason]:
    for store, use in ledger.uses.items():
        if use.hits or use.read:
            yield _hit(store, use, ledger)
        for loss, blocks in Counter(use.misses.values()).items():
            if loss:
                yield _lost_blocks(store, use, loss, blocks, ledger)
            elif store.kind not in CHECKPOINTS or store.index < ledger.index:
                yield _first_fill(store, use, blocks, ledger)


def _hit(store: Store, use: Use, ledger: Ledger) -> Reason:
    name = ledger.store_name(store)
    if use.hits:
        lines = sorted({store.filled_on.get(partition, 0) for partition in use.hits})
        on_disk = sum(place == "disk" for place in use.hits.values())
        where = f" ({on_disk:,} on disk)" * bool(on_disk)
        text = f"found {share(len(use.hits), store.partitions, 'partition')} in {name}{where}"
        text += _since("filled", lines, name)
    else:
        line = store.cut.line if store.cut else store.entry.line if store.entry else store.line
        verb = "taken" if store.kind == "snapshot" else "filled" if store.kind in TABLES else "written"
        lines, text = [line], f"read {name}{_since(verb, [line], name)}"
    if use.stale:
        text += " Its source has changed since, so these are the old rows."
    frames = [use.step.frame] if store.kind == "cache" and use.step.frame is not None else []
    if frames and store.frame is not None and _is_found_by_plan(store.frame, use.step, ledger):
        text += " Spark finds a cache by its plan, whichever DataFrame asks."
    return Reason("hit", text, lines, store.kind)


def _since(verb: str, lines: list[int], name: str) -> str:
    is_told = len(lines) == 1 and name.endswith(f" from line {lines[0]}")
    return f", {verb}{on(*lines)}." if any(lines) and not is_told else "."


def _is_found_by_plan(cached: int, step: Step, ledger: Ledger) -> bool:
    """Another DataFrame stood for the cache, and it was not made from the cached one."""
    store = ledger.store_of_frame[cached].id
    twins = {use.frame for query in step.queries for use in query.frames if use.store == store}
    return any(frame != cached and twins.isdisjoint(ledger.run.frames[frame].parents) for frame in twins)


def _first_fill(store: Store, use: Use, blocks: int, ledger: Ledger) -> Reason:
    name, part = ledger.store_name(store), share(blocks, store.partitions, "partition")
    old, is_first = store.predecessor, len(store.uses) == 1
    while old and not old.filled_on and old.predecessor:
        old = old.predecessor
    if is_first and old and old.dropped and old.filled_on and old.dropped.cause in _EMPTIED:
        line = old.dropped.line
        text = f"{_EMPTIED[old.dropped.cause]}{on(line)} emptied {name}, so {part} had to be computed again"
        text += ", from the source as it is now." + _rows_then_and_now(old, store)
        return Reason("miss", text, [line], f"emptied by a {old.dropped.cause}")
    if _came_back(store, use, ledger):
        text = (
            f"this DataFrame was planned while {name} existed, and it keeps that plan. So it computed {part}"
        )
        return Reason("miss", f"{text} and stored them again, despite unpersist().", [], "unpersisted")
    # Blocks that did not fit have a reason of their own.
    did = "computed" if any(partition in store.losses for partition in use.misses) else "computed and stored"
    if store.kind in CHECKPOINTS:
        text = f"{name} is lazy, so this first action {did} {part}."
    elif not is_first:
        text = f"{name} was only partly filled, so this action {did} {counted(blocks, 'more partition')}."
    elif store.index == ledger.index:
        text = f"{name} was empty, so this action {did} {part}."
    else:
        text = f"{name} was still empty, as caching{ledger.made_on(store)} only marks the plan. "
        text += f"This action {did} {part}."
    if is_first and len(store.filled_on) < store.partitions and not use.step.error:
        text += " It needed no more, so the rest stays empty."
    return Reason("miss", text, [store.line], "not filled yet")


def _came_back(store: Store, use: Use, ledger: Ledger) -> bool:
    """No call made the store: an action did, from a plan that still had it."""
    is_new = store.kind == "cache" and store.index == ledger.index and not store.predecessor
    return is_new and store.frame is not None and use.step.action not in ("cache", "persist")


def _rows_then_and_now(old: Store, new: Store) -> str:
    then, now = old.entry, new.entry
    if not (then and now) or then.rows == now.rows:
        return ""
    if then.cached_partitions < then.partitions or now.cached_partitions < now.partitions:
        return ""
    return f" It held {counted(then.rows, 'row')}, and now holds {now.rows:,}."


def _lost_blocks(store: Store, use: Use, loss: Loss, blocks: int, ledger: Ledger) -> Reason:
    were = "was" if blocks == 1 else "were"
    match loss.cause:
        case "evicted":
            room, block = ledger.rival_name(store, loss.by), use.evicted_for[loss]
            if block:
                room = f"block rdd_{block[0]}_{block[1]}{' and others' * (blocks > 1)} of {room}"
            why = f"{were} evicted{on(loss.line)} to make room for {room}"
        case "did not fit":
            why = f"did not fit in memory{on(loss.line)}, and this storage level has no disk"
        case "lost":
            why = f"{were} lost with executor {loss.by}{on(loss.line)}"
        case "unpersisted":
            why = f"{were} unpersisted{on(loss.line)}"
    part = share(blocks, store.partitions, "partition")
    text = f"computed {part} of {ledger.store_name(store)} again: {'it' if blocks == 1 else 'they'} {why}."
    return Reason("miss", text, [loss.line], loss.cause)


def failures(step: Step, ledger: Ledger) -> Iterator[Reason]:
    """A task that fails records no miss, so this looks at what the stores in the plan lack."""
    if not (step.error and any(job.failed for job in step.jobs)):
        return
    nodes = (node for query in step.queries for node in plan_nodes(query.plan))
    in_plan = [ledger.stores[node.store] for node in nodes if node.store in ledger.stores]
    if step.error.condition == "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND":
        for store in in_plan or ledger.stores.values():
            if store.kind == "local checkpoint" and (loss := next(iter(store.losses.values()), None)):
                how = f"with executor {loss.by}" if loss.cause == "lost" else "to unpersist()"
                part = share(len(store.losses), store.partitions, "partition")
                text = f"{ledger.store_name(store)} lost {part} {how}{on(loss.line)}. "
                text += "It cut the lineage, so nothing can compute them again."
                yield Reason("miss", text, [loss.line], loss.cause)
        return
    for store in in_plan:
        if store.kind == "cache" and store.entry and 0 < store.entry.cached_partitions < store.partitions:
            part = share(store.entry.cached_partitions, store.partitions, "partition")
            lines = list(store.filled_on.values())
            text = f"{ledger.store_name(store)} holds only {part}, filled{on(*lines)}. "
            text += "The rest still has to be computed from the source."
            yield Reason("miss", text, lines, "not filled yet")
