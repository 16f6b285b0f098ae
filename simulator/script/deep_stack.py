"""The thread that a script runs in, which Ctrl-C can stop."""

import sys
import threading
from collections.abc import Callable
from contextvars import copy_context

# Each level of a plan takes several Python frames, and some of them C frames too.
RECURSION_LIMIT = 300_000
STACK_BYTES = 256 << 20
GRACE_SECONDS = 0.5


def call_with_deep_stack(function: Callable[[], None]) -> bool:
    """Only a new thread can have a stack for plans thousands of levels deep. False if Ctrl-C stopped it."""
    raised: list[BaseException] = []
    done = threading.Event()

    def work() -> None:
        try:
            function()
        except BaseException as error:
            raised.append(error)
        finally:
            done.set()

    thread = threading.Thread(target=work, name="script", daemon=True, context=copy_context())
    limit, size = sys.getrecursionlimit(), threading.stack_size(STACK_BYTES)
    sys.setrecursionlimit(RECURSION_LIMIT)
    try:
        thread.start()
        threading.stack_size(size)
        while not done.wait(0.05):
            pass  # Polars has signals restart a wait, so one without an end would never notice Ctrl-C.
    except KeyboardInterrupt:
        import ctypes

        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(KeyboardInterrupt)
        )
        done.wait(GRACE_SECONDS)  # One that sleeps, or waits for polars, is left behind.
        return False
    finally:
        sys.setrecursionlimit(limit)
    if raised:
        raise raised[0]
    return True
