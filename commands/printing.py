"""How a command ends: with a trace on standard output, or with one message on standard error."""

import os
import sys
from contextlib import suppress
from typing import NoReturn

import typer

from simulator.errors import UsageError
from simulator.trace import codec, outcome
from simulator.trace.model import Trace


def show(trace: Trace, *, as_json: bool, verbose: bool) -> NoReturn:
    with suppress(BrokenPipeError):  # `| head` has seen enough, which does not change the outcome.
        if as_json:
            sys.stdout.buffer.write(codec.encode(trace) + b"\n")
        else:
            from visualize.report import print_report

            print_report(trace, verbose=verbose)
    raise typer.Exit(outcome.exit_status(trace))


def complain(error: Exception) -> int:
    """Print what stopped the command, and give the exit status."""
    from visualize.text import plain

    if isinstance(error, UsageError):
        message, status = str(error), outcome.WRONG_CALL
    else:
        if os.environ.get("CACHELAB_TRACEBACK") == "1":
            sys.excepthook(type(error), error, error.__traceback__)
        message = (
            f"A fault in cachelab itself ({type(error).__name__}: {error}).\n"
            "Please report it. CACHELAB_TRACEBACK=1 shows where it happened."
        )
        status = outcome.CANNOT_TELL
    print("cachelab:", "\n".join(map(plain, message.split("\n"))), file=sys.stderr)
    return status
