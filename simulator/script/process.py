"""What a script takes for its own process, lent to it for one run and then put back."""

import atexit
import io
import itertools
import os
import signal
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from simulator.script.imports import whose


class Output(io.RawIOBase):
    """The bytes behind the script's `sys.stdout`."""

    def __init__(self, receive: Callable[[bytes], None]) -> None:
        self.receive = receive

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.receive(bytes(data))
        return len(data)

    def close(self) -> None:
        """It outlives any wrapper that the script puts around it."""


class Input(io.RawIOBase):
    """The bytes behind the script's `sys.stdin`. Every run of a command reads the same ones."""

    seen: ClassVar = bytearray()
    position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self.position == len(self.seen):
            if os.isatty(0):  # Its prompt went into the trace, so the run would seem to hang.
                print("\nThe script is waiting for a line of input: ", end="", file=sys.stderr, flush=True)
            self.seen.extend(os.read(0, len(buffer)))
        data = self.seen[self.position : self.position + len(buffer)]
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


@contextmanager
def own_process(
    main: ModuleType, argv: Sequence[str], scratch: Path, on_output: Callable[[bytes], None]
) -> Iterator[list[Callable[[], object]]]:
    """Gives the functions that the script registers with `atexit`."""
    at_exit: list[Callable[[], object]] = []
    register = atexit.register

    def register_at_exit(function: Callable[..., object], /, *args: Any, **kwargs: Any) -> object:
        if whose(sys._getframe(1)) != "script":
            return register(function, *args, **kwargs)
        at_exit.append(partial(function, *args, **kwargs))
        return function

    stdout = io.TextIOWrapper(Output(on_output), "utf-8", "replace", newline="\n", write_through=True)  # type: ignore[type-var]
    with ExitStack() as stack:
        for owner, name, value in (
            (sys, "stdin", io.TextIOWrapper(io.BufferedReader(Input()), "utf-8")),
            (sys, "stdout", stdout),
            (sys, "stderr", sys.stderr),
            (sys, "argv", list(argv)),
            (tempfile, "tempdir", str(scratch)),
            (tempfile, "_name_sequence", counted_names()),
            (atexit, "register", register_at_exit),
            (os, "_exit", sys.exit),
            # Only the main thread may set a handler, and no signal is ever meant for the script.
            (signal, "signal", lambda number, handler: signal.SIG_DFL),
        ):
            stack.enter_context(replaced(owner, name, value))
        stack.enter_context(chdir("."))
        stack.enter_context(warnings.catch_warnings())
        stack.enter_context(own_log_handlers())
        stack.callback(restore_environment, dict(os.environ))
        stack.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
        sys.modules["__main__"] = main
        yield at_exit


def counted_names() -> Iterator[str]:
    """In place of random ones, so that two runs print the same paths. Libraries do not disturb the count."""
    scripts, others = itertools.count(), itertools.count()

    def next_name() -> str:
        caller = sys._getframe(1)
        while caller.f_globals is vars(tempfile) and caller.f_back:
            caller = caller.f_back
        return f"{next(scripts):08}" if whose(caller) == "script" else f"_{next(others):07}"

    return iter(next_name, None)


def restore_environment(before: dict[str, str]) -> None:
    if os.environ != before:
        os.environ.clear()
        os.environ.update(before)


@contextmanager
def own_log_handlers() -> Iterator[None]:
    """A handler left from the last run would take this run's messages, and `basicConfig` would do nothing."""

    def loggers() -> list[Any]:
        logging = sys.modules.get("logging")
        every = [logging.root, *logging.root.manager.loggerDict.values()] if logging else []
        return [logger for logger in every if hasattr(logger, "handlers")]

    before = {logger: (logger.handlers, logger.level) for logger in loggers()}
    for logger in before:
        logger.handlers = list(logger.handlers) if logger.parent else []
    try:
        yield
    finally:
        for logger in loggers():
            default_level = 0 if logger.parent else sys.modules["logging"].WARNING
            logger.handlers, level = before.get(logger, ([], default_level))
            logger.setLevel(level)
