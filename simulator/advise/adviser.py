"""Runs the script as it is, then with each change, and ranks the changes by the rows that they saved."""

import gc
from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from simulator.advise.changes import Source, additions, removals
from simulator.advise.trials import baseline_trial, compared, results_compared, work_of
from simulator.errors import UsageError
from simulator.options import Mode, Options
from simulator.script.runner import OnStep, simulate
from simulator.script.statements import Script
from simulator.trace.advice import Advice, Suggestion, Trial
from simulator.trace.model import VERSION, Run

MOST_PLACES = 8  # To add a store at, and as many to remove one from.
# Without its checkpoint a loop's plan may double in each round. That is an answer too, and should come soon.
PLAN_GROWTH, SMALL_PLAN = 10, 500
MANY_ROWS = 100_000


def advise(script: Script, modes: Sequence[Mode], options: Options, on_step: OnStep | None = None) -> Advice:
    if options.allow_side_effects:
        raise UsageError("advise runs the script many times, so it cannot allow side effects.")

    def run(version: Script, mode: Mode, chosen: Options = options) -> Run:
        finished = simulate(version, mode, chosen, on_step)
        if finished.ended == "interrupted":
            raise KeyboardInterrupt
        if work_of(finished).rows > MANY_ROWS:  # They hang on cycles, which would outlast several more runs.
            gc.collect()
        return finished

    @cache
    def is_repeatable(mode: Mode) -> bool:
        return not results_compared(as_it_is[mode], run(script, mode)).differences

    def trial(changed: Script, mode: Mode) -> Trial:
        result = compared(as_it_is[mode], run(changed, mode, _with_bounded_plans(options, as_it_is[mode])))
        if result.outcome == "changes results" and not is_repeatable(mode):
            result.outcome, result.note = "cannot tell", "The script's results differ from run to run anyway."
        return result

    as_it_is = {mode: run(script, mode) for mode in modes}
    source, runs = Source(script), list(as_it_is.values())
    advice = Advice(VERSION, script.name, [baseline_trial(each) for each in runs])
    for places in (additions(source, runs), removals(source, runs)):
        advice.untried += len(places[MOST_PLACES:])
        for change in (change for place in places[:MOST_PLACES] for change in place):
            changed = change.applied_to(script)
            change.suggestion.trials = [trial(changed, mode) for mode in modes]
            advice.suggestions.append(change.suggestion)
    advice.suggestions.sort(key=_rank)
    return advice


def _with_bounded_plans(options: Options, baseline: Run) -> Options:
    largest = max((query.plan_size for step in baseline.steps for query in step.queries), default=0)
    most = min(options.limits.plan_nodes, max(PLAN_GROWTH * largest, SMALL_PLAN))
    return replace(options, limits=replace(options.limits, plan_nodes=most))


def _rank(suggestion: Suggestion) -> tuple[bool, bool, int, bool, int]:
    """At equal savings a cache comes before a local checkpoint, which does not survive a lost executor."""
    saved = suggestion.saved_rows
    return saved <= 0, not suggestion.is_safe, -saved, suggestion.kind == "local checkpoint", suggestion.line
