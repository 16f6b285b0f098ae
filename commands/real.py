"""`cachelab replay` and `cachelab verify`"""

import sys
from typing import Annotated

from typer import Argument, Exit, Option

from commands.options import AsJson, Overrides, Verbose, shapes_a_run
from commands.simulate import stray_output_to_stderr
from commands.terminal import prepare_screen


def replay(
    log: Annotated[str, Argument(metavar="EVENTLOG", help="A file, or a rolling eventlog_v2_* folder.")],
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Show a real Spark run, from its event log.

    `tui`, `compare` and `export` take event logs too.
    """
    from commands.printing import reading_bar, show
    from simulator.script.api import trace_of_log

    with reading_bar() as on_read:
        trace = trace_of_log(log, on_read)
    show(trace, as_json=as_json, verbose=verbose)


@shapes_a_run
def verify(
    target: Annotated[str, Argument(metavar="TARGET", help="A scenario's name, a script or a notebook.")],
    overrides: Overrides,
    master: Annotated[str | None, Option(metavar="URL", help="A cluster, in place of this machine.")] = None,
    as_json: AsJson = False,
    interactive: Annotated[bool, Option("--tui", help="Step through the two runs side by side.")] = False,
) -> None:
    """Check the simulation against Apache Spark.

    It needs the [spark] extra and Java 17 or later.
    """
    from commands.printing import show
    from simulator.real import verify as checking
    from simulator.script.header import options_of
    from simulator.script.targets import load_target
    from simulator.trace.outcome import exit_status
    from visualize.progress import progress
    from visualize.text import plain

    if interactive:
        prepare_screen()
    script = load_target(target)
    options = options_of(script, overrides)
    if sys.stderr.isatty():
        print("Simulating, then starting Apache Spark...", file=sys.stderr)
    with progress() as on_step, stray_output_to_stderr():
        trace = checking.verify(script, options, master, on_step)
    if as_json:
        show(trace, as_json=True, verbose=False)
    if interactive:
        from tui import Cachelab

        Cachelab(trace).run()
    for aspect, difference in checking.differences(*trace.runs).items():
        print(f"{aspect:8} " + (f"differs at line {difference.line}" if difference else "agrees"))
        for row in difference.rows() if difference else ():
            print(f"{'':8}   {plain(row)}")
    if trace.verdict:
        print(f"\n{plain(trace.verdict.summary)}")
    raise Exit(exit_status(trace))
