"""A line on standard error that shows how far a long run has got."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from simulator.trace.model import Run

QUIET_SECONDS = 1.0
_ERASE = "\r\x1b[K"


@contextmanager
def progress() -> Iterator[Callable[[Run], None]]:
    """Gives the function to call after each step. A short run shows nothing, and neither does a pipe."""
    stream = sys.stderr  # Taken now, because the script's own output is redirected while it runs.
    due = time.monotonic() + QUIET_SECONDS if stream.isatty() else math.inf
    shown = False

    def on_step(run: Run) -> None:
        nonlocal due, shown
        if run.steps and time.monotonic() >= due:
            due, shown = time.monotonic() + 0.1, True
            stream.write(f"{_ERASE}{run.mode}: step {len(run.steps):,}, line {run.steps[-1].line}")
            stream.flush()

    try:
        yield on_step
    finally:
        if shown:
            stream.write(_ERASE)
            stream.flush()
