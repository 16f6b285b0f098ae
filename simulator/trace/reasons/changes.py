"""What a step did to the stores, which later steps will feel."""

from collections import Counter
from collections.abc import Iterator

from simulator.trace import events
from simulator.trace.ledger import CHECKPOINTS, Ledger, Store
from simulator.trace.model import Reason, Step
from simulator.trace.wording import counted, listed, on

MOST_ANCESTORS = 50

_DROPPED = {
    "unpersist": "{} is released.",
    "clear cache": "clearing the cache released {}.",
    "view dropped": "{} went with its view.",
    "table dropped": "{} went with its table.",
    "write": "this write emptied {}, which reads the same files. The next action fills it from the new rows.",
    "refresh": "this refresh emptied {}. The next action fills it again.",
    "replanned": "{} was not filled yet, so it is planned again without the cache that it was built on.",
    "expired": "{} has expired.",
}


def made(step: Step, ledger: Ledger) -> Iterator[Reason]:
    new = [ledger.stores[e.rdd] for e in step.events if isinstance(e, events.StoreCreated)]
    for store in new:
        name, rows = ledger.store_name(store), counted(store.entry.rows if store.entry else 0, "row")
        if store.kind == "snapshot":
            text = f"on serverless, caching runs the query at once: it wrote {rows} to {name}."
            yield Reason("store", text, [], "snapshot taken")
        elif store.kind in CHECKPOINTS and not store.cut:
            text = f"{name} is lazy: nothing is stored until the first action on it."
            if step.jobs and not step.error:
                text += " Adaptive execution ran the stages before its last one now, to settle the plan."
            if not step.error:
                yield Reason("store", text, [], "lazy checkpoint")
        elif store.kind in ("cache", "rdd cache") and not (step.jobs or store.predecessor or store.dropped):
            text = f"nothing runs yet: {name} stays empty until an action fills it."
            yield Reason("store", text, [], "marked")
    if step.action in ("cache", "persist") and step.frame is not None and not (new or step.error):
        store_now = _nearest_cache(step.frame, ledger, same_plan=True)
        since = f", since line {store_now.line}" if store_now else ""
        text = f"this changes nothing: the plan of {ledger.frame_name(step.frame)} is cached already{since}."
        if step.storage:  # Or else the level was NONE.
            yield Reason("store", text, [store_now.line] if store_now else [], "already cached")


def dropped(step: Step, ledger: Ledger) -> Iterator[Reason]:
    gone = [e for e in step.events if isinstance(e, events.StoreDropped) and e.rdd in ledger.stores]
    for cause, text in _DROPPED.items():
        stores = [ledger.stores[event.rdd] for event in gone if event.cause == cause]
        if cause in ("write", "refresh"):
            stores = [store for store in stores if store.filled_on]
        if cause == "clear cache" and len(stores) > 1:
            yield Reason("store", text.format(counted(len(stores), "cache")), [], cause)
            continue
        for store in stores:
            more = _shared(store, step, ledger) if cause == "unpersist" else ""
            yield Reason("store", text.format(ledger.store_name(store)) + more, [store.line], cause)
    if step.action == "unpersist" and step.frame is not None and not (gone or step.error):
        yield _nothing_released(step.frame, ledger)


def _shared(store: Store, step: Step, ledger: Ledger) -> str:
    if store.kind == "snapshot":
        return " A DataFrame that still needs it will fail."
    if step.frame is None or store.frame in (None, step.frame):
        return ""
    other = ledger.frame_name(step.frame)
    return (
        f" It is also the cache of {other}, which has the same plan, "
        "and Spark does not count a cache's users."
    )


def _nothing_released(frame: int, ledger: Ledger) -> Reason:
    text = f"nothing is released: {ledger.frame_name(frame)} is not cached."
    if ledger.run.frames[frame].operation == "localCheckpoint":
        text = "nothing is released: unpersist() does not reach the blocks of a local checkpoint."
    elif store := _nearest_cache(frame, ledger, same_plan=False):
        text += (
            f" The {store.kind} from line {store.line} belongs "
            "to a DataFrame that it was made from, and stays."
        )
        return Reason("store", text, [store.line], "nothing to release")
    return Reason("store", text, [], "nothing to release")


def _nearest_cache(frame: int, ledger: Ledger, *, same_plan: bool) -> Store | None:
    waiting = [frame]
    for at in waiting:
        store = ledger.store_of_frame.get(at)
        if store and not store.dropped and store.kind not in CHECKPOINTS:
            return store
        found = ledger.run.frames[at]
        if len(waiting) < MOST_ANCESTORS and (not same_plan or found.operation in ("alias", "hint", "table")):
            waiting += found.parents
    return None


def evictions(step: Step, ledger: Ledger) -> Iterator[Reason]:
    # By store, newcomer and whether it went to disk.
    counts: Counter[tuple[int, int | None, bool]] = Counter()
    rejected = {event.block for event in step.events if isinstance(event, events.BlockRejected)}
    for event in step.events:
        if isinstance(event, events.BlockEvicted):
            counts[event.block[0], event.to_make_room_for and event.to_make_room_for[0], event.to_disk] += 1
    for (rdd, newcomer, to_disk), blocks in counts.items():
        if rdd in ledger.stores:
            room = ledger.rival_name(ledger.stores[rdd], newcomer)
            victims = f"{counted(blocks, 'block')} of {ledger.store_name(ledger.stores[rdd])}"
            did = f"moved {victims} to disk" if to_disk else f"evicted {victims}"
            yield Reason("store", f"making room for {room} {did}.", [], "eviction")
    for store, use in ledger.uses.items():
        first_tries = [p for rdd, p in rejected if rdd == store.id and use.misses.get(p, True) is None]
        if first_tries:
            kept = "so they went to disk" if store.holders[first_tries[0]] else "and were not kept"
            text = (
                f"{counted(len(first_tries), 'block')} of "
                f"{ledger.store_name(store)} did not fit in memory, {kept}."
            )
            one = text.replace("they went", "it went").replace("were not", "was not")
            yield Reason("store", one if len(first_tries) == 1 else text, [], "did not fit")


def lost_executors(step: Step, ledger: Ledger) -> Iterator[Reason]:
    for lost in (event for event in step.events if isinstance(event, events.ExecutorLost)):
        blocks = Counter(
            event.block[0]
            for event in step.events
            if isinstance(event, events.BlockRemoved)
            and (event.cause, event.executor) == ("executor lost", lost.executor)
        )
        held = [
            f"{counted(count, 'block')} of {ledger.store_name(store)}"
            + " (the replicas are left)" * (not store.losses and not ledger.uses.get(store))
            for rdd, count in blocks.items()
            if (store := ledger.stores.get(rdd))
        ]
        held += [f"the shuffle files of {counted(lost.map_outputs, 'map task')}"] * bool(lost.map_outputs)
        text = f"executor {lost.executor} was lost{on(lost.line) * (lost.line != step.line)}"
        text += f", with {listed(held)}." if held else ". It held nothing."
        if safe := [
            e for e in step.storage if e.kind in ("snapshot", "checkpoint") and e.rdd in ledger.stores
        ]:
            names = listed(ledger.store_name(ledger.stores[entry.rdd]) for entry in safe)
            text += f" That does not touch the files of {names}."
        yield Reason("store", text, [lost.line], "executor lost")
