"""`cachelab tui` and `cachelab export`"""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Exit, Option

from commands.options import OneMode, Other, Overrides, Target, shapes_a_run, sides
from commands.simulate import simulated
from commands.terminal import prepare_screen


@shapes_a_run
def tui(target: Target, overrides: Overrides, other: Other = None, mode: OneMode = None) -> None:
    """Step through a run, forwards and backwards, as in the Spark UI."""
    from simulator.errors import UsageError
    from simulator.script.api import is_recorded, prepare
    from simulator.script.child import Request, Simulation
    from simulator.script.targets import STDIN

    targets, modes = sides(target, other, mode)
    if STDIN in targets:
        raise UsageError("`cachelab tui` reads keys from standard input. Save the script to a file first.")
    recorded = all(map(is_recorded, targets))
    if not recorded:
        prepare(targets, modes, overrides)
    prepare_screen()

    # The simulation runs in its own process while Textual is imported.
    source = (
        simulated(targets, modes, overrides)
        if recorded
        else Simulation(Request(targets, [*modes], overrides))
    )

    from tui import Cachelab

    Cachelab(source).run()


@shapes_a_run
def export(
    target: Target,
    overrides: Overrides,
    file: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="Ends in .html, .svg, .png, .dot or .json.")
    ],
    other: Other = None,
    mode: OneMode = None,
    view: Annotated[
        Literal["plan", "stages", "lineage"] | None, Option(help="What a drawing shows.  [default: plan]")
    ] = None,
    line: Annotated[int | None, Option(metavar="N", help="The line whose step is drawn.")] = None,
    side: Annotated[Literal["left", "right"] | None, Option(help="Draw one side only.")] = None,
    force: Annotated[bool, Option("--force", help="Overwrite the file if it exists.")] = False,
) -> None:
    """Save a run as a web page, a drawing or a trace."""
    from simulator.errors import UsageError
    from simulator.trace import outcome
    from visualize import export as exporting

    output = Path(file)
    try:
        exporting.check_destination(output, force)
        if view and output.suffix.lower() in (".html", ".json"):
            raise UsageError(f"A {output.suffix} file holds every view. --view is for .svg, .png and .dot.")
        trace = simulated(*sides(target, other, mode), overrides)
        if outcome.exit_status(trace) == outcome.INTERRUPTED:
            raise Exit(outcome.INTERRUPTED)
        index = None if side is None else ("left", "right").index(side)
        exporting.export(trace, output, view=view or "plan", line=line, side=index, overwrite=force)
    except exporting.ExportError as error:
        raise UsageError(str(error)) from None
    print(f"Wrote {output}", file=sys.stderr)
    if outcome.exit_status(trace):
        print("It shows a failure or a difference. `cachelab compare` prints it.", file=sys.stderr)
