"""Work that was done more than once, or that grows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise

from simulator.trace.findings.registry import Found, finds
from simulator.trace.ledger import CHECKPOINTS, Computation, Ledger, costly, source_rows
from simulator.trace.model import Call, Piece, Query, Step
from simulator.trace.reasons.stages import repeated_for_checkpoint
from simulator.trace.wording import counted, listed, on, times

FEWEST_ROWS = 8  # Fewer are an example typed into the script.
CHEAP_TIMES, CHEAP_ROWS = 3, 100  # What it takes for work with no shuffle and no UDF to be worth a cache.
ROUNDS, SLOW_ROUNDS = 3, 5  # For a plan that multiplies, and for one that only adds.
UNSEEN_ROUNDS, UNSEEN_PROJECTIONS = 8, 20  # For a loop with no action in it.
_IDENTIFIERS = ("monotonically_increasing_id", "uuid")


def _full_computations(computations: list[Computation]) -> list[Computation]:
    """Those that read the same files, and most of their rows. Filling one cache counts once."""
    by_data: dict[tuple[int, bool], dict[object, Computation]] = defaultdict(dict)
    for each in computations:
        if not each.step.error:
            key = each if each.piece.fills is None else each.piece.fills
            group = by_data[each.piece.data, bool(each.piece.source_rows)]
            group[key] = max(group.get(key, each), each, key=lambda c: c.piece.rows)
    same = list(max(by_data.values(), key=len, default={}).values())
    most = max((each.piece.rows for each in same), default=0)
    return [each for each in same if 2 * each.piece.rows > most]


def _repeated_operations(full: list[Computation]) -> list[str]:
    """A count() may have pruned a UDF or a sort away, which then ran less often than the rest."""
    counts: Counter[str] = Counter()
    for each in full:
        counts.update(dict.fromkeys(costly(each.piece), each.piece.times))
    return [word for word, count in counts.items() if count > 1]


def _is_worth_a_cache(full: list[Computation], count: int) -> bool:
    if _repeated_operations(full):
        return count >= 2 and full[0].piece.rows >= FEWEST_ROWS
    return count >= CHEAP_TIMES and full[0].piece.source_rows >= CHEAP_ROWS and bool(full[0].piece.operations)


def _repeated(
    ledger: Ledger, is_candidate: Callable[[list[Computation]], bool]
) -> Iterator[list[Computation]]:
    """From the top down, so that an input is blamed only for what a cache above it would not save."""
    # By query and work: how often the pieces above still need it.
    demand: Counter[tuple[int, int]] = Counter()
    for work in sorted(ledger.computations, reverse=True):
        every = ledger.computations[work]
        needed = {c: min(c.piece.times, demand.get((c.query.id, work), c.piece.times)) for c in every}
        full = _full_computations(every) if ledger.counts[work] > 1 else []
        if full and is_candidate(full) and _is_worth_a_cache(full, sum(needed[each] for each in full)):
            yield full
            needed |= {each: int(each is full[0]) for each in full}
        for each in every:
            for below in each.piece.inputs:
                demand[each.query.id, below] += needed[each]


def worth_caching(ledger: Ledger) -> list[list[Computation]]:
    """Most rows first. What has no name is blamed only in queries where nothing with a name is."""
    named = list(_repeated(ledger, lambda full: any(ledger.is_named(each.piece) for each in full)))
    explained = {each.query.id for full in named for each in full}
    unnamed = _repeated(
        ledger, lambda full: all(each.piece.source_rows and each.query.id not in explained for each in full)
    )
    return sorted([*named, *unnamed], key=lambda full: -sum(c.piece.rows * c.piece.times for c in full))


@finds
def repeated_work(ledger: Ledger) -> Found:
    for full in worth_caching(ledger):
        pieces = [each.piece for each in full]
        piece = next(filter(ledger.is_named, pieces), pieces[0])
        name, count = ledger.piece_name(piece), sum(each.times for each in pieces)
        if any(each.frames[:1] != piece.frames[:1] for each in pieces) and ledger.is_named(piece):
            name = f"the plan of {name}"
        lines = [each.step.line for each in full]
        work = listed(_repeated_operations(full))
        rows = [each.source_rows for each in pieces]
        total = sum(each.source_rows * each.times for each in pieces)
        evidence = f"It was computed{on(*lines)}" + ", more than once in a plan" * (count > len(full))
        evidence += f", repeating its {work}." if work else "."
        if total:
            evidence += f" That read {counted(total, 'source row')}, where {max(rows):,} would do."
        else:
            evidence += f" Each time it went through {counted(max(p.rows for p in pieces), 'stored row')}."
        line = ledger.run.frames[piece.frames[0]].line if piece.frames else lines[0]
        yield line, f"{name} is computed {times(count)}", evidence, _where_to_cache(piece, full, ledger)


def _where_to_cache(piece: Piece, full: list[Computation], ledger: Ledger) -> str:
    first, last = full[0].step.line, full[-1].step.line
    variable = ledger.variable(*piece.frames)
    store = next(iter(ledger.stores_of_work[piece.work]), None) or ledger.store_of(piece)
    if store and store.kind in CHECKPOINTS and store.line <= first < last:
        return f"From line {store.line} on, use the DataFrame that the {store.kind} returns."
    if store and store.dropped and store.dropped.line < last and store.line <= first:
        return f"Its {store.kind} is gone after line {store.dropped.line}. Keep it until after line {last}."
    if store and store.kind not in CHECKPOINTS and store.line > first:
        return f"Caching it on line {store.line} is too late. Do that before line {first}."
    if store and any(each.query.near_misses for each in full):
        return f"Build what line {last} uses from the cached DataFrame, after line {store.line}."
    if piece.view and not variable:
        if ledger.run.mode == "serverless":
            return (
                f"Before line {first}, make `{piece.view}` a temporary table, "
                "or a view of a cached DataFrame."
            )
        return f"Run `CACHE TABLE {piece.view}` before line {first}."
    if variable and all(piece.frames[0] in each.piece.frames for each in full):
        return (
            f"Cache it where it is made, with `{variable} = {variable}.cache()`, "
            f"and unpersist it after line {last}."
        )
    return (
        "Build it once, call `.cache()` on it, "
        f"and use that DataFrame{on(*(each.step.line for each in full))}."
    )


@finds
def nondeterministic_recomputed(ledger: Ledger) -> Found:
    for computations in ledger.computations.values():
        runs: dict[tuple[str, str], list[tuple[Computation, Call]]] = defaultdict(list)
        for each in computations:
            for call in each.piece.calls:
                if call.ran and not call.deterministic and not each.step.error and _is_again(each, ledger):
                    runs[call.name, call.column].append((each, call))
        for (function, column), found in runs.items():
            first = found[0][0]
            count = sum(each.piece.times for each, _ in found)
            if count > 1 and (why := _why_it_differs(found)):
                name, lines = ledger.piece_name(first.piece), [each.step.line for each, _ in found]
                what = f"the column `{column}`" if column else f"`{function}()`"
                yield (
                    ledger.run.frames[first.piece.frames[0]].line if first.piece.frames else lines[0],
                    f"{what} can differ from one computation to the next",
                    f"`{function}()` in {name} was computed {times(count)},{on(*lines)}. {why}",
                    "Write it out and read it back, or use `localCheckpoint()`. "
                    "A cache can be computed again.",
                )


def _is_again(computation: Computation, ledger: Ledger) -> bool:
    """Filling more of a cache computes other rows, not the same ones again."""
    store = ledger.stores.get(computation.piece.fills) if computation.piece.fills is not None else None
    if store is None or store.uses[0].step is computation.step:
        return True
    return any(use.step is computation.step and any(use.misses.values()) for use in store.uses)


def _why_it_differs(found: list[tuple[Computation, Call]]) -> str | None:
    first, call = found[0]
    if call.udf:
        return "It is marked as nondeterministic."
    if any(other.seed != call.seed for _, other in found):
        return "Each query gave it a new seed."
    if call.seed is None and call.name not in _IDENTIFIERS:
        return "Each query reads the clock anew." if len(found) > 1 else None
    for each, other in found:
        if other.tasks != call.tasks and each.piece.rows == first.piece.rows and each.piece.fills is None:
            return (
                "Its value depends on a row's partition and position, "
                f"and the rows were in {counted(call.tasks, 'partition')}"
                f"{on(first.step.line)} but in {other.tasks:,}{on(each.step.line)}."
            )
    if call.name in _IDENTIFIERS or any(not word.startswith("UDF") for word in costly(first.piece)):
        return "Its value depends on a row's partition and position, which can change between queries."
    return None  # A seeded function over rows that never move.


@finds
def growing_plan(ledger: Ledger) -> Found:
    fix = "End each round, or every few, with `localCheckpoint()`, which cuts the plan."
    by_line: dict[int, dict[int, Query]] = defaultdict(dict)  # The first query on each DataFrame from a line.
    for step in ledger.run.steps:
        if step.frame is not None and step.queries:
            by_line[ledger.run.frames[step.frame].line].setdefault(step.frame, step.queries[0])
    seen = False
    for line, queries in by_line.items():
        sizes = [query.plan_size for query in queries.values()]
        grows = len(sizes) >= ROUNDS and all(before < after for before, after in pairwise(sizes))
        if grows and (len(sizes) >= SLOW_ROUNDS or sizes[-1] - sizes[-2] > sizes[1] - sizes[0]):
            shown = [f"{size:,}" for size in sizes]
            if len(shown) > 4:
                shown[3:-1] = ["…"]
            evidence = (
                f"In {len(sizes)} rounds it had {', '.join(shown)} operators, "
                "and Spark works through all of them each time."
            )
            cached = any(query.scans for query in queries.values())
            seen = True
            yield (
                line,
                "the plan grows in every round",
                evidence + " A cache does not shorten a plan." * cached,
                fix,
            )
    steps = [step for step in ledger.run.steps if step.queries and step.frame is not None]
    if not seen and (largest := max(steps, key=lambda each: each.queries[0].plan_size, default=None)):
        yield from _grown_unseen(largest, ledger, fix)


def _grown_unseen(step: Step, ledger: Ledger, fix: str) -> Found:
    query, frames = step.queries[0], ledger.run.frames
    made = Counter((frames[use.frame].line, frames[use.frame].operation) for use in query.frames)
    for (line, operation), rounds in made.most_common(1):
        projects = operation.startswith("withColumn")
        doubles = query.plan_size >= 8 * query.plan_depth and rounds > ROUNDS
        if doubles or query.plan_depth > rounds >= (UNSEEN_PROJECTIONS if projects else UNSEEN_ROUNDS):
            evidence = (
                f"Line {line} added to it {times(rounds)}, "
                f"so the plan on line {step.line} has {query.plan_size:,} operators."
            )
            one_call = "Give all the columns to one `select()` or `withColumns()`."
            yield (
                line,
                "the plan grows in every round",
                evidence,
                one_call if projects and not doubles else fix,
            )


@finds
def checkpoint_computed_twice(ledger: Ledger) -> Found:
    for step in ledger.run.steps:
        for job in repeated_for_checkpoint(step, ledger) if len(step.jobs) > 1 else ():
            stage = job.stages[-1]
            store, rows = ledger.stores[stage.rdds[-1].id], source_rows(stage)
            over = f" over {counted(rows, 'source row')}" if rows else ""
            again = f"{counted(len(stage.tasks), 'task')}{over}"
            yield (
                store.line,
                f"{ledger.store_name(store)} is computed twice",
                f"It is lazy: the action{on(step.line)} computed its rows, "
                f"and then job {job.id} ran {again} to write them.",
                "Cache it first." if store.frame is None else "Drop `eager=False`, or cache it first.",
            )
