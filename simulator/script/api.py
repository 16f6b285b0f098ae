"""What every command calls: targets and options in, a trace out."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from simulator.errors import UsageError
from simulator.options import Mode, Options
from simulator.script.header import options_of
from simulator.script.statements import Script
from simulator.script.targets import is_saved_trace, load_target, load_trace
from simulator.trace.model import VERSION, Run, Trace

type Side = Run | tuple[Script, Mode, Options]


def trace_of(
    targets: Sequence[str],
    modes: Sequence[Mode],
    overrides: Mapping[str, Any],
    on_step: Callable[[Run], None] | None = None,
    *,
    leave_files: bool = False,
) -> Trace:
    """One target in each of the modes, or two targets in one. `overrides` are fields of `Options`.

    With `leave_files`, new files that the last run makes with plain Python stay.
    """
    if len(targets) == 1 and is_saved_trace(targets[0]):
        return saved(targets[0], overrides)
    sides = prepare(targets, modes, overrides)
    runs: list[Run] = []
    for side in sides:
        if isinstance(side, Run):
            runs.append(side)
            continue

        from simulator.script.runner import simulate  # Only now, so that a wrong call is answered at once.

        runs.append(simulate(*side, on_step, leave_files=leave_files and side is sides[-1]))
        if runs[-1].ended == "interrupted":
            break
    return Trace(VERSION, runs)


def prepare(targets: Sequence[str], modes: Sequence[Mode], overrides: Mapping[str, Any]) -> list[Side]:
    """Everything that can be wrong with the call is found here, before anything runs."""
    sides: list[Side] = []
    for target in targets:
        if is_saved_trace(target):
            runs = saved(target, overrides).runs
            sides.append(next((run for run in runs if run.mode == modes[0]), runs[0]))
            continue
        script = load_target(target)
        options = options_of(script, overrides)
        for mode in modes if len(targets) == 1 else modes[:1]:
            # The second of two modes shows every blocker, unless the script's side effects are real.
            goes_on = len(targets) == 1 and bool(sides) and not options.allow_side_effects
            sides.append((script, mode, replace(options, keep_going=options.keep_going or goes_on)))
    return sides


def saved(target: str, overrides: Mapping[str, Any]) -> Trace:
    if overrides:
        raise UsageError(f"{target} is a saved trace, so no option can change its runs. Name the script.")
    return load_trace(target)
