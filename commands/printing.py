"""How a command ends: with a trace on standard output, or with one message on standard error."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn

import typer

from simulator.errors import UsageError
from simulator.trace import codec, outcome
from simulator.trace.model import Trace


def show(trace: Trace, *, as_json: bool, verbose: bool) -> NoReturn:
    with suppress(BrokenPipeError):  # `| head` has seen enough, which does not change the outcome.
        if as_json:
            sys.stdout.buffer.writelines([codec.encode(trace), b"\n"])
        else:
            from visualize.report import print_report

            print_report(trace, verbose=verbose)
        sys.stdout.flush()
    raise typer.Exit(outcome.exit_status(trace))


@contextmanager
def reading_bar() -> Iterator[Callable[[float], None]]:
    """Gives the function to call with the share of a log that is read. A quick read shows nothing."""
    due = time.monotonic() + 0.5
    with ExitStack() as stack:
        bar = None

        def on_read(share: float) -> None:
            nonlocal bar
            if time.monotonic() > due and sys.stderr.isatty():
                bar = bar or stack.enter_context(
                    typer.progressbar(length=1000, label="Reading", file=sys.stderr)
                )
                bar.update(int(share * 1000) - bar.pos)

        yield on_read


def complain(error: Exception) -> int:
    """Print what stopped the command, and give the exit status."""
    from visualize.text import plain

    if isinstance(error, UsageError | OSError):  # Such as a full disk.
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
