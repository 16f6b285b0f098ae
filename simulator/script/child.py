"""A simulation in a process of its own, so that a screen can wait for it, and stop it.

The child answers in lines of JSON: any number that say how far it has got, then a trace or a refusal.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import msgspec

from simulator.errors import UsageError
from simulator.trace import codec
from simulator.trace.model import Run, Trace

GRACE_SECONDS = 3


class Request(msgspec.Struct, frozen=True):
    """The arguments of `api.trace_of`."""

    targets: list[str]
    modes: list[str]
    overrides: dict[str, Any] = {}
    source: str | None = None


class Simulation:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.cancelled = False
        self._process = subprocess.Popen(
            # -P: a file in the user's folder must not stand in for one of our modules.
            [sys.executable, "-P", "-m", __name__, msgspec.json.encode(request).decode()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C in an editor is not meant for it.
        )

    def result(self, on_progress: Callable[[str], object]) -> Trace:
        """Waits for the trace. After `cancel`, it holds the steps that had run."""
        with self._process as process:
            for answer in process.stdout or ():
                kind, _, body = answer.partition(b" ")
                if kind == b"progress":
                    on_progress(msgspec.json.decode(body))
                elif kind == b"refused":
                    raise UsageError(msgspec.json.decode(body))
                elif answer.endswith(b"\n"):
                    try:
                        return codec.decode(body)
                    except codec.TraceError as error:
                        raise UsageError(f"Cannot show this run: {error}") from None
        if self.cancelled:
            raise UsageError("The run was cancelled.")
        raise UsageError(f"The simulation died with status {process.returncode}. `cachelab run` shows more.")

    def cancel(self) -> None:
        if not self.cancelled:
            self.cancelled = True
            self._process.send_signal(signal.SIGINT)
            deadline = threading.Timer(GRACE_SECONDS, self._process.kill)
            deadline.daemon = True
            deadline.start()


def _end_with_parent(lifeline: int) -> None:
    """The pipe closes when the parent goes, however it goes."""
    os.read(lifeline, 1)
    signal.raise_signal(signal.SIGINT)
    time.sleep(GRACE_SECONDS)
    signal.raise_signal(signal.SIGTERM)


def _serve(request: Request) -> None:
    from simulator.script.api import trace_of

    # The pipes are ours. The script gets a standard input and output that lead nowhere.
    lifeline, answers = os.dup(0), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_end_with_parent, args=[lifeline], daemon=True).start()
    due = 0.0

    def answer(kind: bytes, body: bytes) -> None:
        answers.write(b"%s %s\n" % (kind, body))
        answers.flush()

    def on_step(run: Run) -> None:
        nonlocal due
        if run.steps and time.monotonic() > due:
            due = time.monotonic() + 0.1
            answer(b"progress", msgspec.json.encode(f"{run.mode}, step {len(run.steps):,}"))

    try:
        modes: Any = request.modes
        trace = trace_of(request.targets, modes, request.overrides, on_step, source=request.source)
        answer(b"trace", codec.encode(trace))
    except UsageError as error:
        answer(b"refused", msgspec.json.encode(str(error)))
    except Exception as error:
        answer(b"refused", msgspec.json.encode(f"A fault in cachelab itself: {error!r}. Please report it."))


if __name__ == "__main__":
    import gc

    gc.set_threshold(1_000_000)
    _serve(msgspec.json.decode(sys.argv[1], type=Request))
    os._exit(0)  # A thread of the script may still be running.
