"""The entry point from before SparkSession, which old jobs still use."""

from operator import attrgetter
from typing import TYPE_CHECKING, Any

from simulator.api import active
from simulator.errors import NotSimulated

if TYPE_CHECKING:
    from simulator.api.session import SparkSession

# Each of its methods, as a path from the session.
FORWARDED = {
    "cacheTable": "catalog.cacheTable",
    "clearCache": "catalog.clearCache",
    "createDataFrame": "createDataFrame",
    "dropTempTable": "catalog.dropTempView",
    "getConf": "conf.get",
    "range": "range",
    "read": "read",
    "readStream": "readStream",
    "registerFunction": "udf.register",
    "setConf": "conf.set",
    "sql": "sql",
    "streams": "streams",
    "table": "table",
    "udf": "udf",
    "uncacheTable": "catalog.uncacheTable",
}


class SQLContext:
    def __init__(self, sparkContext: object, sparkSession: SparkSession | None = None) -> None:
        self.sparkSession = sparkSession or active.current().spark
        self.sparkSession._session.compute.require("sql context")

    @classmethod
    def getOrCreate(cls, sc: object) -> SQLContext:
        return cls(sc)

    def registerDataFrameAsTable(self, df: Any, tableName: str) -> None:
        df.createOrReplaceTempView(tableName)

    def __getattr__(self, name: str) -> Any:
        if name in ("createExternalTable", "newSession", "registerJavaFunction", "tableNames", "tables"):
            raise NotSimulated(f"SQLContext.{name}")
        if name not in FORWARDED:
            raise AttributeError(f"'SQLContext' object has no attribute {name!r}")
        return attrgetter(FORWARDED[name])(self.sparkSession)
