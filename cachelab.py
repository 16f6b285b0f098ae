"""The `cachelab` command. Each of its subcommands is a function in the package `commands`."""

import gc
import importlib
import os
import sys
from contextlib import suppress
from typing import Annotated

import typer

from commands.quick import QuickCommand, QuickGroup

# Name -> "module:function" (or a Typer of subcommands), in the order that the help lists them.
COMMANDS = {
    "list": "scenarios:list_scenarios",
    "run": "simulate:run",
    "compare": "simulate:compare",
    "tui": "view:tui",
    "export": "view:export",
    "lint": "lint:lint",
    "advise": "advise:advise",
    "learn": "learn:learn",
    "workshop": "workshop:workshop",
    "verify": "real:verify",
    "replay": "real:replay",
}


def print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("cachelab", version("spark-cache-lab"))
        raise typer.Exit


def start(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """See why Spark ran your DataFrame again: PySpark scripts on a simulated cluster, with no JVM.

    Start with: cachelab compare count-then-groupby
    """
    if context.invoked_subcommand:
        return

    from commands.terminal import is_interactive

    if is_interactive():
        from commands.learn import learn

        learn()
    else:
        print(context.get_help())


def build(wanted: str) -> typer.Typer:
    """Only the command that was called is loaded. Plain help saves importing rich."""
    app = typer.Typer(
        cls=QuickGroup,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(start)
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        module, _, attribute = COMMANDS[name].partition(":")
        command = getattr(importlib.import_module(f"commands.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, cls=QuickCommand)(command)
    return app


def call(arguments: list[str]) -> int:
    """Run a command line and give its exit status. What follows `--` is for the script."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    try:
        if arguments and arguments[0].endswith((".py", ".ipynb", ".sql")):
            from simulator.errors import UsageError

            raise UsageError(f"Say what to do with the file, such as: cachelab run {arguments[0]}")
        app = build(arguments[0] if arguments else "")
        typer.main.get_command(app).main(arguments[:end], "cachelab", obj=tuple(arguments[end + 1 :]))
    except SystemExit as finished:
        return int(finished.code or 0)
    except Exception as error:
        from commands.printing import complain

        return complain(error)
    return 0


def main() -> None:
    # Imports make most of a short run's objects, and none of them is garbage.
    gc.set_threshold(1_000_000)
    status = call(sys.argv[1:])
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError, ValueError):  # The reader of a pipe has gone.
            stream.flush()
    os._exit(status)  # Taking polars and the plans apart takes longer than a small script runs.


if __name__ == "__main__":
    main()
