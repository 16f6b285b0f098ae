"""`cachelab run` and `cachelab compare`"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Option

from commands.options import AsJson, Mode, Other, Overrides, Target, Verbose, shapes_a_run, sides

if TYPE_CHECKING:
    from simulator.trace.model import Trace


@shapes_a_run
def run(
    target: Target,
    overrides: Overrides,
    mode: Annotated[Mode, Option(help="The compute to run it on.")] = "classic",
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Run a script, and show what each line made the cluster do.

    Arguments after -- become the script's sys.argv.
    """
    from commands.printing import show

    show(simulated([target], [mode], overrides), as_json=as_json, verbose=verbose)


@shapes_a_run
def compare(
    target: Target,
    overrides: Overrides,
    other: Other = None,
    mode: Annotated[Mode | None, Option(help="The mode for two scripts.  [default: classic]")] = None,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Show classic beside serverless, or one script beside another."""
    from commands.printing import show
    from simulator.errors import UsageError

    if mode and other is None:
        raise UsageError(
            "--mode is for comparing two scripts. For one script in one mode, use `cachelab run`."
        )
    show(simulated(*sides(target, other, mode), overrides), as_json=as_json, verbose=verbose)


def simulated(targets: list[str], modes: list[Mode], overrides: Overrides) -> Trace:
    from commands.printing import reading_bar
    from simulator.script.api import trace_of
    from visualize.progress import progress

    with progress() as on_step, reading_bar() as on_read, stray_output_to_stderr():
        return trace_of(targets, modes, overrides, on_step, on_read=on_read, leave_files=True)


@contextmanager
def stray_output_to_stderr() -> Iterator[None]:
    """Native code and child processes write past `sys.stdout`, and would spoil the JSON."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(stdout, 1)
        os.close(stdout)
