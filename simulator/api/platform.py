"""How a job that is no notebook finds out where it runs, and gets its session and `dbutils`."""

from typing import Any, ClassVar

from simulator.api import active
from simulator.api.session import SparkSession


class DatabricksSession:
    builder: ClassVar = vars(SparkSession)["builder"]


def DBUtils(spark: object = None) -> Any:
    return active.current().predefined["dbutils"]


def is_remote() -> bool:
    return active.application().session.compute.client.says_remote
