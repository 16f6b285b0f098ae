"""`spark.conf`, and the `SparkConf` that a script gives to the builder."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from simulator import conf_keys
from simulator.conf import check_type
from simulator.errors import NotSimulated, PySparkRuntimeError, SparkNoSuchElementException

if TYPE_CHECKING:
    from simulator.execution.session import Session

_NO_DEFAULT: Any = object()


class RuntimeConfig:
    def __init__(self, session: Session) -> None:
        self._session = session

    def set(self, key: str, value: str | int | bool) -> None:
        self._session.conf.set(key, value, self._session.compute)

    def get(self, key: str, default: str | None = _NO_DEFAULT) -> str | None:
        """A default that is given comes before Spark's own."""
        conf = self._session.conf
        self._session.compute.check_conf(key)
        if conf.values.get(key) == self._session.compute.initial_conf().get(key):
            self._session.compute.require("default conf", key)
        if default is not _NO_DEFAULT:
            if default is not None:
                check_type(key, default)
            return conf.values.get(key, default)
        if conf.get(key) is not None or key in conf_keys.SIMULATED:
            return conf.get(key)
        if key.startswith("spark.sql."):
            raise NotSimulated(f"the default of the configuration {key}", "Give spark.conf.get a default.")
        raise SparkNoSuchElementException("SQL_CONF_NOT_FOUND", f"{key} is not set.", sqlstate="42K0I")

    @property
    def getAll(self) -> dict[str, str]:
        return dict(self._session.conf.values)

    def unset(self, key: str) -> None:
        self._session.conf.unset(key, self._session.compute)

    def isModifiable(self, key: str) -> bool:
        return key.startswith("spark.sql.") and not re.fullmatch(conf_keys.STATIC, key)


class SparkConf:
    """Only a dictionary. Its keys are checked when a session is built from it."""

    def __init__(self, loadDefaults: bool = True) -> None:
        self._values: dict[str, str] = {}

    def set(self, key: str, value: object) -> Self:
        self._values[key] = str(value)
        return self

    def setIfMissing(self, key: str, value: object) -> Self:
        return self if key in self._values else self.set(key, value)

    def setMaster(self, value: str) -> Self:
        return self.set("spark.master", value)

    def setAppName(self, value: str) -> Self:
        return self.set("spark.app.name", value)

    def setSparkHome(self, value: str) -> Self:
        return self.set("spark.home", value)

    def setExecutorEnv(
        self, key: str | None = None, value: str | None = None, pairs: Iterable[tuple[Any, Any]] | None = None
    ) -> Self:
        if (key is None) == (pairs is None):
            raise PySparkRuntimeError(
                "KEY_VALUE_PAIR_REQUIRED", "Give either one key and value, or a list of pairs."
            )
        return self.setAll((f"spark.executorEnv.{name}", text) for name, text in pairs or [(key, value)])

    def setAll(self, pairs: Iterable[tuple[str, object]]) -> Self:
        for key, value in pairs:
            self.set(key, value)
        return self

    def get(self, key: str, defaultValue: str | None = None) -> str | None:
        return self._values.get(key, defaultValue)

    def getAll(self) -> list[tuple[str, str]]:
        return list(self._values.items())

    def contains(self, key: str) -> bool:
        return key in self._values

    def toDebugString(self) -> str:
        return "\n".join(f"{key}={value}" for key, value in sorted(self._values.items()))
