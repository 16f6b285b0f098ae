"""`cachelab advise`"""

import sys
from contextlib import suppress
from typing import Annotated

from typer import Argument, Exit, Option

from commands.options import OneMode, Overrides, shapes_a_run, sides


@shapes_a_run
def advise(
    target: Annotated[str, Argument(metavar="TARGET", help="A scenario's name, a script or a notebook.")],
    overrides: Overrides,
    mode: OneMode = None,
    as_json: Annotated[bool, Option("--json", help="Print the advice as JSON, and nothing else.")] = False,
) -> None:
    """Try adding and removing caches, and rank the changes by the work that they save."""
    import msgspec

    from commands.simulate import stray_output_to_stderr
    from simulator.advise import adviser
    from simulator.errors import UsageError
    from simulator.script.api import is_recorded
    from simulator.script.header import options_of
    from simulator.script.targets import load_target
    from simulator.trace import outcome
    from visualize.progress import progress

    if is_recorded(target):
        raise UsageError(f"{target} holds a finished run, which cannot be run again. Name the script.")
    script = load_target(target)
    with progress() as on_step, stray_output_to_stderr():
        advice = adviser.advise(script, sides(target, None, mode)[1], options_of(script, overrides), on_step)
    with suppress(BrokenPipeError):
        if as_json:
            sys.stdout.buffer.writelines([msgspec.json.encode(advice), b"\n"])
        else:
            from visualize.advice import print_advice

            print_advice(advice)
        sys.stdout.flush()
    outcomes = {trial.outcome for trial in advice.baseline}
    if "same results" not in outcomes:  # The script ran to its end in no mode.
        raise Exit(outcome.FAILED if "fails" in outcomes else outcome.CANNOT_TELL)
