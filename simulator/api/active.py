"""The run that a call without a session belongs to, such as `SparkSession.builder.getOrCreate()`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from simulator.errors import NotSimulated

if TYPE_CHECKING:
    from simulator.api.session import SparkSession
    from simulator.execution.application import Application


class Active:
    def __init__(self, app: Application, spark: SparkSession) -> None:
        self.app, self.spark = app, spark
        self.predefined: dict[str, object] = {}  # The names that a notebook has, for modules to import.


_running: list[Active] = []


def current() -> Active:
    if not _running:
        raise NotSimulated("a session outside a run", "Start the script with `cachelab run`.")
    return _running[-1]


def application() -> Application:
    return current().app


@contextmanager
def activated(app: Application) -> Iterator[SparkSession]:
    from simulator.api.session import SparkSession

    active = Active(app, SparkSession(app.session))
    _running.append(active)
    try:
        yield active.spark
    finally:
        _running.remove(active)
