"""The names that a script finds already defined, as a notebook's cells do."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from simulator.api.session import SparkSession
from simulator.errors import PySparkValueError
from simulator.script.cells import Notebook, display


class Lab:
    """What no script can do on a real cluster, for lessons and experiments."""

    def __init__(self, spark: SparkSession) -> None:
        self._session = spark._session

    def kill_executor(self, n: int) -> None:
        """The executor is lost with its blocks and shuffle files, and an empty one replaces it."""
        executors = self._session.app.options.executors
        if n not in range(executors):
            raise PySparkValueError("CACHELAB_NO_SUCH_EXECUTOR", f"The executors are 0 to {executors - 1}.")
        self._session.cluster.kill_executor(n)

    def advance(self, *, days: float = 0, hours: float = 0, minutes: float = 0) -> None:
        if not all(isinstance(part, int | float) and 0 <= part < 1e6 for part in (days, hours, minutes)):
            raise ValueError("lab.advance takes numbers from 0 to a million: the clock only moves forward.")
        self._session.app.clock.wait(((days * 24 + hours) * 60 + minutes) * 60_000)

    def new_session(self) -> SparkSession:
        """Another notebook's session, on the same compute and catalog."""
        return SparkSession(self._session.new_session())

    def other_cluster(self) -> SparkSession:
        """A session on other compute, with the same catalog."""
        return SparkSession(self._session.app.session_on_new_compute())

    def restrict(self, table: str, rows: str | None = None, mask: Mapping[str, str] | None = None) -> None:
        """A row filter or column masks, from now on."""
        from simulator.sql.names import parse_multipart
        from simulator.sql.parser import parse_expression

        masks = {column: parse_expression(text) for column, text in (mask or {}).items()}
        self._session.catalog.restrict(
            parse_multipart(table), parse_expression(rows) if rows else None, masks
        )


class Deferred:
    """Made when it is first used, which is also when serverless refuses `sc`."""

    def __init__(self, make: Callable[[], object]) -> None:
        self._make = cache(make)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._make(), name)

    def __repr__(self) -> str:
        return repr(self._make())

    def __eq__(self, other: object) -> bool:
        return other is self or self._make() == other

    def __hash__(self) -> int:
        return hash(self._make())

    def __reduce__(self) -> str | tuple[Any, ...]:
        return self._make().__reduce__()


def predefined_names(spark: SparkSession, notebook: Notebook) -> dict[str, object]:
    def sql_context() -> object:
        from simulator.api.sql_context import SQLContext

        return SQLContext(None, spark)

    def spark_context() -> object:
        spark._session.compute.require("predefined context")
        return spark.sparkContext

    def dbutils() -> object:
        from simulator.script.dbutils import DBUtils

        return DBUtils(spark._session, notebook)

    return {
        "spark": spark,
        "sc": Deferred(spark_context),
        "sqlContext": Deferred(sql_context),
        "display": display,
        "displayHTML": lambda html: notebook.not_run("displayHTML(...)"),
        "dbutils": Deferred(dbutils),
        "lab": Lab(spark),
        "__notebook__": notebook,
    }
