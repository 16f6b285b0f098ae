"""What every command calls: targets and options in, a trace out."""

import gc
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from simulator.errors import UsageError
from simulator.options import Mode, Options
from simulator.real.log_files import OnRead, is_event_log
from simulator.script.header import FIELDS, ONE_MODE, options_of
from simulator.script.statements import Script
from simulator.script.targets import is_saved_trace, load_script, load_target, load_trace, locate
from simulator.trace.explain import annotate
from simulator.trace.model import VERSION, Notice, Run, Trace

type Side = Run | tuple[Script, Mode, Options]


def trace_of(
    targets: Sequence[str],
    modes: Sequence[Mode],
    overrides: Mapping[str, Any],
    on_step: Callable[[Run], None] | None = None,
    *,
    on_read: OnRead | None = None,
    leave_files: bool = False,
    source: str | None = None,
) -> Trace:
    """One target in each of the modes, or two targets in one. `overrides` are fields of `Options`.

    With `leave_files`, new files that the last run makes with plain Python stay.
    A `source` is run in place of the target's own text.
    """
    if len(targets) == 1 and is_recorded(targets[0]):
        return recorded(targets[0], overrides, on_read)
    sides = prepare(targets, modes, overrides, on_read, source)
    if len(sides) == 1:
        trace = Trace(VERSION, runs_of(sides, on_step, leave_files))
    else:
        from simulator.script.comparing import compared

        trace = compared(sides, lambda: runs_of(sides, on_step, leave_files))
    for option, mode in ONE_MODE.items():
        if FIELDS[option] in overrides and mode not in modes:
            trace.runs[0].notices.append(Notice("ignored", f"--{option} is for {mode}, which did not run."))
    return trace


def runs_of(sides: Sequence[Side], on_step: Callable[[Run], None] | None, leave_files: bool) -> list[Run]:
    runs: list[Run] = []
    for side in sides:
        if isinstance(side, Run):
            runs.append(side)
            continue
        simulate = engine()
        runs.append(annotate(simulate(*side, on_step, leave_files=leave_files and side is sides[-1])))
        if runs[-1].ended == "interrupted":
            break
    return runs


@cache
def engine() -> Callable[..., Run]:
    """Imported only when a script is about to run, so that a wrong call is answered at once."""
    from simulator.script.runner import simulate

    gc.freeze()  # Modules are never garbage, and each collection would spend most of its time on them.
    return simulate


def prepare(
    targets: Sequence[str],
    modes: Sequence[Mode],
    overrides: Mapping[str, Any],
    on_read: OnRead | None = None,
    source: str | None = None,
) -> list[Side]:
    """Everything that can be wrong with the call is found here, before anything runs."""
    sides: list[Side] = []
    for target in targets:
        if is_recorded(target):
            runs = recorded(target, overrides, on_read).runs
            sides.append(next((run for run in runs if run.mode == modes[0]), runs[0]))
            continue
        script = load_target(target) if source is None else load_script(locate(target), source.encode())
        options = options_of(script, overrides)
        for mode in modes if len(targets) == 1 else modes[:1]:
            # The second of two modes shows every blocker, unless the script's side effects are real.
            goes_on = len(targets) == 1 and bool(sides) and not options.allow_side_effects
            sides.append((script, mode, replace(options, keep_going=options.keep_going or goes_on)))
    return sides


def is_recorded(target: str) -> bool:
    return is_saved_trace(target) or is_event_log(target)


def recorded(target: str, overrides: Mapping[str, Any], on_read: OnRead | None) -> Trace:
    if overrides:
        raise UsageError(f"{target} holds a finished run, which no option can change. Name the script.")
    return trace_of_log(target, on_read) if is_event_log(target) else load_trace(target)


def trace_of_log(log: str, on_read: OnRead | None = None) -> Trace:
    from simulator.real.replay import read_log

    return Trace(VERSION, [annotate(read_log(Path(log), on_read))])
