"""`SparkSession`, where every script starts."""

import re
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

import polars as pl

from simulator.api import active
from simulator.api.arguments import java_text
from simulator.api.column import Column, expect
from simulator.api.dataframe import DataFrame
from simulator.api.modules import SPARK_VERSION
from simulator.conf import checked_value
from simulator.errors import IllegalArgumentException, NotSimulated, PySparkTypeError
from simulator.plan.expressions import Attribute
from simulator.plan.logical import LogicalPlan
from simulator.plan.relations import Range
from simulator.plan.types import DataType, LongType, StructType
from simulator.trace.model import Notice

if TYPE_CHECKING:
    from simulator.api.catalog import Catalog
    from simulator.api.conf import RuntimeConfig
    from simulator.api.context import SparkContext
    from simulator.api.readwriter import DataFrameReader
    from simulator.api.streaming import DataStreamReader
    from simulator.api.streaming_query import StreamingQueryManager
    from simulator.api.udf import UDFRegistration
    from simulator.execution.session import Session

_JVM_ATTRIBUTES = ("_jvm", "_jsc", "_jconf", "_jsparkSession")
_SIZES_THE_CLUSTER = (
    r"spark\.(master|default\.parallelism|executor\.(cores|instances|memory)|memory\..*raction)"
)
_NOT_SIMULATED = (
    "addArtifact addArtifacts addTag clearProgressHandlers clearTags client copyFromLocalToFs dataSource"
    " getTags interruptAll interruptOperation interruptTag profile registerProgressHandler"
    " removeProgressHandler removeTag tvf udtf"
)


class Builder:
    """The session is there already, as in a notebook, so only its SQL configuration can still change."""

    def __init__(self) -> None:
        self._options: dict[str, str] = {}

    def config(
        self,
        key: str | None = None,
        value: Any = None,
        conf: Any = None,
        *,
        map: Mapping[str, Any] | None = None,
    ) -> Self:
        pairs = conf.getAll() if conf is not None else map.items() if map is not None else [(key, value)]
        self._options.update((str(name), java_text(given)) for name, given in pairs)
        return self

    def master(self, master: str) -> Self:
        return self.config("spark.master", master)

    def appName(self, name: str) -> Self:
        return self.config("spark.app.name", name)

    def enableHiveSupport(self) -> Self:
        return self.config("spark.sql.catalogImplementation", "hive")

    def remote(self, url: str) -> NoReturn:
        raise NotSimulated(
            "a session on a Spark Connect server", "Remove .remote(), and use --mode serverless."
        )

    def getOrCreate(self) -> SparkSession:
        running = active.current()
        if running.spark._session.stopped:
            running.spark = running.spark.newSession()
        for key, value in self._options.items():
            _configure(running.spark._session, key, value)
        return running.spark

    create = getOrCreate


def _configure(session: Session, key: str, value: str) -> None:
    if not session.compute.takes_builder_option(key):
        return
    if re.fullmatch(_SIZES_THE_CLUSTER, key):
        message = f"{key}={value} is ignored: --executors, --cores and --storage-memory size the cluster."
        session.recorder.notice(Notice("ignored", message))
    else:
        session.conf.values[key] = checked_value(key, value)


class _NewBuilder:
    def __get__(self, instance: object, owner: type) -> Builder:
        return Builder()


class SparkSession:
    Builder: ClassVar = Builder
    builder: ClassVar = _NewBuilder()
    version = SPARK_VERSION

    def __init__(self, sparkContext: Any) -> None:
        """It wraps the engine's session. A script passes its SparkContext, and gets the running one."""
        self._session: Session = (
            sparkContext if hasattr(sparkContext, "analyze") else active.current().spark._session
        )

    @classmethod
    def getActiveSession(cls) -> SparkSession | None:
        spark = active.current().spark
        return None if spark._session.stopped else spark

    @classmethod
    def active(cls) -> SparkSession:
        return active.current().spark

    def newSession(self) -> SparkSession:
        return SparkSession(self._session.new_session())

    def stop(self) -> None:
        if not self._session.stopped:
            self._session.compute.stop(self._session)
            self._session.stopped = True

    def __repr__(self) -> str:
        return "<pyspark.sql.session.SparkSession object>"  # Its address would differ from run to run.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def _frame(self, plan: LogicalPlan, operation: str) -> DataFrame:
        return DataFrame(self._session.dataset(plan, operation), self)

    def range(
        self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None
    ) -> DataFrame:
        start, end = (0, start) if end is None else (start, end)
        if not int(step) or (numPartitions is not None and int(numPartitions) < 1):
            raise IllegalArgumentException(
                None, "A range needs a step other than 0, and one partition or more."
            )
        slices = self._session.cluster.default_parallelism if numPartitions is None else int(numPartitions)
        self._session.app.options.limits.check("partitions", slices)
        output = (Attribute.new("id", LongType(), False),)
        return self._frame(Range(output, int(start), int(end), int(step), slices), "range")

    def createDataFrame(
        self,
        data: Any,
        schema: DataType | str | Sequence[str] | None = None,
        samplingRatio: float | None = None,
        verifySchema: bool = True,
    ) -> DataFrame:
        from simulator.api import local_data

        if isinstance(schema, str):
            schema = DataType.fromDDL(schema)
        if isinstance(data, DataFrame) or not (schema is None or isinstance(schema, DataType | list | tuple)):
            message = (
                "createDataFrame takes rows that are not yet a DataFrame, and a type or a list of names."
            )
            raise PySparkTypeError("INVALID_TYPE", message)
        library = type(data).__module__.partition(".")[0]
        if hasattr(data, "getNumPartitions"):
            from simulator.api.rdd_conversions import dataframe_of

            return dataframe_of(self, data, schema, samplingRatio, verifySchema)
        if library == "pyarrow" and isinstance(data, sys.modules["pyarrow"].Table):
            columns = list(map(pl.Series, data.columns))
            plan = local_data.plan_of_columns(self._session, data.column_names, columns, schema)
        elif library in ("numpy", "pyarrow"):
            raise NotSimulated(f"createDataFrame from a {library} {type(data).__name__}")
        elif library == "pandas" and isinstance(data, sys.modules["pandas"].DataFrame):
            plan = local_data.plan_of_pandas(self._session, data, schema)
        else:
            plan = local_data.plan_of_list(self._session, data, schema, verify=verifySchema)
        return self._frame(plan, "createDataFrame")

    def emptyDataFrame(self, schema: StructType | str) -> DataFrame:
        return self.createDataFrame([], schema)

    def table(self, tableName: str) -> DataFrame:
        return self.read.table(tableName)

    def sql(
        self, sqlQuery: str, args: Mapping[str, Any] | Sequence[Any] | None = None, **kwargs: Any
    ) -> DataFrame:
        from simulator.sql.runner import run_sql

        def plain(value: Any) -> Any:
            return value._expression if isinstance(value, Column) else value

        expect(sqlQuery, "sqlQuery", str)
        if args is not None:
            expect(args, "args", dict, list)
            args = (
                {k: plain(v) for k, v in args.items()}
                if isinstance(args, Mapping)
                else list(map(plain, args))
            )
        if not kwargs:
            return DataFrame(run_sql(self._session, sqlQuery, args), self)
        from simulator.api.sql_formatter import formatted_query

        return formatted_query(self, sqlQuery, args, kwargs)

    @property
    def read(self) -> DataFrameReader:
        from simulator.api.readwriter import DataFrameReader

        return DataFrameReader(self)

    @property
    def readStream(self) -> DataStreamReader:
        from simulator.api.streaming import DataStreamReader

        return DataStreamReader(self)

    @property
    def streams(self) -> StreamingQueryManager:
        from simulator.api.streaming_query import StreamingQueryManager

        return StreamingQueryManager(self)

    @cached_property
    def conf(self) -> RuntimeConfig:
        from simulator.api.conf import RuntimeConfig

        return RuntimeConfig(self._session)

    @cached_property
    def catalog(self) -> Catalog:
        from simulator.api.catalog import Catalog

        return Catalog(self)

    @property
    def udf(self) -> UDFRegistration:
        from simulator.api.udf import UDFRegistration

        return UDFRegistration(self)

    @property
    def sparkContext(self) -> SparkContext:
        self._session.compute.require("sparkContext")
        from simulator.api.context import SparkContext

        return SparkContext.of(self)

    def __getattr__(self, name: str) -> Any:
        if name in ("sparkContext", "_sc"):  # Python comes here when the property raises an AttributeError.
            return vars(SparkSession)["sparkContext"].fget(self)
        if name in _JVM_ATTRIBUTES:
            self._session.compute.require("jvm", name)
        if name in (*_JVM_ATTRIBUTES, *_NOT_SIMULATED.split()):
            raise NotSimulated(f"SparkSession.{name}")
        raise AttributeError(f"'SparkSession' object has no attribute {name!r}")
