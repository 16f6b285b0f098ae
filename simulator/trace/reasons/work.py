"""Work that no store held: why not, and how often it has been done."""

from collections.abc import Iterator

from simulator.trace.events import LineageCut
from simulator.trace.ledger import CHECKPOINTS, Ledger, costly, source_of, source_rows, stages_run
from simulator.trace.model import NearMiss, Piece, Query, Reason, Step
from simulator.trace.wording import counted, listed, on, times

DEEP = 10  # Operators. A shallower lineage is mentioned only if there is more to say of it.
MOST_NAMED = 3

_GONE = {
    "unpersist": "was unpersisted",
    "clear cache": "was cleared",
    "view dropped": "went with its view",
    "table dropped": "went with its table",
}


def near_misses(step: Step, ledger: Ledger) -> Iterator[Reason]:
    for query in step.queries:
        for miss in query.near_misses if query.pieces or not query.frames else ():
            if store := ledger.stores.get(miss.store):
                text = _near_miss(miss, ledger.store_name(store), store.kind, ledger.made_on(store))
                yield Reason("miss", text, [store.line], miss.cause)


def _near_miss(miss: NearMiss, name: str, kind: str, made_on: str) -> str:
    if miss.cause == "not derived":
        return (
            f"{name} was taken of the same query, but this DataFrame was not made from it. "
            "Serverless does not match plans, so it computed the rows from the source."
        )
    if miss.cause == "planned before" and kind == "snapshot":
        return (
            f"this DataFrame was built before {name} was taken{made_on}, "
            "so in cachelab's model of serverless it still reads the source."
        )
    if miss.cause == "planned before":
        return (
            f"{name} came too late: "
            f"this DataFrame was planned before it was made{made_on}, by an earlier action "
            "or explain(), and keeps that plan. A new DataFrame made from this one would find the cache."
        )
    if miss.wanted == miss.stored:
        return f"{name} looks the same, but it starts from a source of its own, so Spark does not match it."
    return (
        f"{name} nearly matches, but Spark needs the very same plan. "
        f"Where the cache has `{miss.stored}`, this query has `{miss.wanted}`."
    )


def uncached(step: Step, ledger: Ledger) -> Iterator[Reason]:
    for query in step.queries if step.jobs else ():
        pieces = [piece for piece in query.pieces if piece.fills is None]
        once_stored = [reason for piece in pieces if (reason := _once_stored(piece, ledger))]
        if once_stored:
            yield once_stored[-1]
        elif pieces and not query.near_misses:
            yield from _never_cached(pieces, query, step, ledger)
    if not any(query.plan_size for query in step.queries):
        yield from _rdds_read_again(step, ledger)


def _once_stored(piece: Piece, ledger: Ledger) -> Reason | None:
    store = ledger.store_of(piece)
    if store is None or store.index == ledger.index or store in ledger.uses:
        return None
    name = ledger.piece_name(piece)
    if store.kind in CHECKPOINTS:
        holder = ledger.variable(ledger.holder(store))
        result = f"`{holder}`, which it returned," if holder else "the DataFrame that it returned"
        text = (
            f"{name} was computed again{_reading(piece)}. "
            f"The {store.kind}{on(store.line)} did not change it: "
        )
        return Reason(
            "miss", f"{text}only {result} reads the stored rows.", [store.line], "not the checkpoint"
        )
    if store.dropped and store.dropped.cause in _GONE and store.dropped_at != ledger.index:
        line = store.dropped.line
        text = f"{name} had to be computed{_reading(piece)}: its {store.kind} "
        return Reason("miss", f"{text}{_GONE[store.dropped.cause]}{on(line)}.", [line], "unpersisted")
    return None


def _reading(piece: Piece) -> str:
    return f", reading {counted(piece.source_rows, 'source row')}" if piece.source_rows else ""


def _never_cached(pieces: list[Piece], query: Query, step: Step, ledger: Ledger) -> Iterator[Reason]:
    worth_naming = [piece for piece in pieces if piece.source_rows or costly(piece)]
    repeated = [piece for piece in worth_naming if ledger.counts[piece.work] > 1]
    repeated = [piece for piece in repeated if piece.source_rows or ledger.is_named(piece)]
    if not repeated:
        if named := list(filter(ledger.is_named, worth_naming)):
            text = f"{ledger.piece_name(named[-1])} was computed for the first time{_reading(named[-1])}."
            yield Reason("miss", text, [], "first time")
        return
    piece = max(reversed(repeated), key=lambda each: (bool(costly(each)), ledger.is_named(each)))
    computations = ledger.computations[piece.work]
    if len(computations) == 1:
        piece = max(reversed(repeated), key=lambda each: (ledger.is_named(each), each.times))
        name = ledger.piece_name(piece)
        text = (
            f"{name} is in this plan {times(piece.times)} and is not cached, "
            f"so it was computed {times(piece.times)}."
        )
        yield Reason("miss", text, [], "never cached")
        return
    name, line, before = ledger.piece_name(piece), computations[-2].step.line, computations[-2].piece
    work = [f"its {word}" for word in costly(piece)]
    work += [f"a read of {counted(piece.source_rows, 'source row')}"] * bool(piece.source_rows)
    if before.frames[:1] == piece.frames[:1] or piece.view:
        because = "" if step.action in ("cache", "persist") else " is not cached, so it"
        text = f"{name}{because} was computed again, with {listed(work)}. The last time was"
    else:
        text = f"{name} was computed, with {listed(work)}. The same plan already ran"
    text += on(line) + ", on other files" * (0 != before.data != piece.data != 0) + "."
    if piece.view:
        text += " A view is only a name for a plan: it stores no rows."
    if ledger.reused_shuffles.intersection(piece.frames):
        text += " This is a new query, so it cannot use the earlier shuffle files."
    yield Reason("miss", text, [line], "never cached")


def _rdds_read_again(step: Step, ledger: Ledger) -> Iterator[Reason]:
    if any(use.misses for use in ledger.uses.values()):
        return
    if ledger.run.measured and not ledger.uses and any(r.cached for s in stages_run(step) for r in s.rdds):
        text = "this goes through a cache, but the log does not say whether its blocks were there."
        yield Reason("store", text, [], "not logged")
        return
    for job in step.jobs:
        for stage in job.stages if job.purpose == "result" else ():
            source = source_of(stage)
            if source is not None and (first := ledger.first_reads[source]) is not step:
                rows = counted(source_rows(*stages_run(step)), "source row")
                text = f"this RDD is not cached, so the action went back to the source and read {rows}, "
                yield Reason(
                    "miss", f"{text}as one did{on(first.line) or ' before'}.", [first.line], "never cached"
                )
                return


def udf_calls(step: Step, ledger: Ledger) -> Iterator[Reason]:
    pieces = [piece for query in step.queries for piece in query.pieces]
    calls = [call for piece in pieces for call in piece.calls if call.udf]
    if pruned := [f"`{call.name}`" for call in calls if not call.ran and not step.error]:
        text = f"the UDF {listed(pruned)} did not run: this action does not need its result."
        yield Reason("job", text, [], "pruned")
    for piece in pieces if calls and "accumulator" in ledger.run.source else ():
        *earlier, _ = ledger.computations[piece.work]
        for call in (call for call in piece.calls if call.udf and call.ran and piece.fills is None):
            lines = (
                c.step.line
                for c in reversed(earlier)
                if any(o.ran for o in c.piece.calls if o.name == call.name)
            )
            if line := next(lines, 0):
                text = (
                    f"the UDF `{call.name}` ran again, as on line {line}, "
                    "so what it adds to an accumulator is added again."
                )
                yield Reason("job", text, [line], "UDF again")


def lineage(step: Step, ledger: Ledger) -> Iterator[Reason]:
    query = max(step.queries, key=lambda each: each.plan_size, default=None)
    new_cuts = [
        event for event in step.events if isinstance(event, LineageCut) and event.rdd in ledger.stores
    ]
    for cut in new_cuts:
        store = ledger.stores[cut.rdd]
        depth = f" of {counted(query.plan_size, 'operator')}" if query and store.index == ledger.index else ""
        place = "files" if cut.reliable else "blocks on the executors"
        text = f"{ledger.store_name(store)} is complete, and cuts the lineage{depth}: "
        yield Reason("lineage", f"{text}what is built on it starts from its {place}.", [store.line], "cut")
    if new_cuts or not (query and query.plan_size and step.jobs):
        return
    read = [ledger.stores[scan.store] for scan in query.scans if scan.store in ledger.stores]
    cuts = [each for each in read if each.kind in (*CHECKPOINTS, "snapshot")]
    repeated = [piece for piece in query.pieces if ledger.is_named(piece) and ledger.times(piece) > 1]
    if not (cuts or (repeated and query.plan_depth > 2) or query.plan_size >= DEEP):
        return
    text = f"the lineage is {counted(query.plan_depth, 'operator')} deep"
    if query.plan_size >= max(DEEP, 2 * query.plan_depth):
        text += f", with {query.plan_size:,} in all"
    if cuts:
        text += f", cut{on(*(store.line for store in cuts))} by a {cuts[0].kind}"
    elif query.scans and query.plan_size >= DEEP:
        text += ": a cache does not shorten it"
    by_name = {ledger.piece_name(piece): ledger.times(piece) for piece in repeated}
    counts = [f"{name} {times(count)}" for name, count in by_name.items()][-MOST_NAMED:]
    text += f". Computed so far: {', '.join(counts)}." if counts else "."
    yield Reason("lineage", text, [store.line for store in cuts], "depth")


def otherwise(step: Step) -> Iterator[Reason]:
    """For a step that ran a job, of which there is nothing else to say."""
    if stages := list(stages_run(step)):
        rows = source_rows(*stages)
        work = f"read {counted(rows, 'source row')}" if rows else f"ran {counted(len(stages), 'stage')}"
        yield Reason("miss", f"Nothing that this needs is stored, so it {work}.", [], "first time")
    elif step.jobs:
        yield Reason("job", "There was no partition to compute, so the job ran no task.", [], "empty")
