"""How PySpark reads the plain Python arguments of its methods. `column` has those that may be Columns."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from simulator.errors import NotSimulated, PySparkAssertionError


def insist(holds: bool, message: str) -> None:
    """Where PySpark checks an argument with a bare `assert`."""
    if not holds:
        raise PySparkAssertionError(None, message)


def unpacked(arguments: Sequence[Any]) -> Sequence[Any]:
    """`f(a, b)` and `f([a, b])` mean the same."""
    if len(arguments) == 1 and isinstance(arguments[0], Sequence) and not isinstance(arguments[0], str):
        return arguments[0]
    return arguments


def java_text(value: object) -> str:
    """A value as the JVM gets it in a string: `True` is "true"."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def refused(call: str) -> Callable[..., NoReturn]:
    """A method that is not simulated."""

    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise NotSimulated(call)

    return refuse
