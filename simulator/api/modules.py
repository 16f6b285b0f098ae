"""Makes `import pyspark` give our API while a script runs, even if the real one is installed.

A name is imported when it is first used. One that PySpark has and we lack is refused by name.
"""

import importlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from simulator.api import active
from simulator.errors import NotSimulated

SPARK_VERSION = "4.3.0"
ADD_ONS = ("databricks", "delta")
NOTEBOOK_NAMES = "databricks.sdk.runtime"  # The module that gives `spark`, `dbutils` and the like.

# Our module (under `simulator`), by the names that it defines.
HOMES = {
    name: home
    for home, names in {
        "api.catalog": "Catalog Database Table",
        "api.column": "Column",
        "api.conf": "RuntimeConfig SparkConf",
        "api.context": "SparkContext",
        "api.dataframe": "DataFrame",
        "api.grouped": "GroupedData",
        "api.na": "DataFrameNaFunctions",
        "api.platform": "DBUtils DatabricksSession is_remote",
        "api.rdd": "RDD",
        "api.readwriter": "DataFrameReader DataFrameWriter DataFrameWriterV2",
        "api.row": "Row",
        "api.session": "SparkSession",
        "api.shared_variables": "Accumulator AccumulatorParam Broadcast",
        "api.sql_context": "SQLContext",
        "api.stat": "DataFrameStatFunctions",
        "api.streaming": "DataStreamReader DataStreamWriter",
        "api.streaming_query": "StreamingQuery StreamingQueryManager",
        "api.udf": "UDFRegistration UserDefinedFunction",
        "api.window": "Window WindowSpec",
        "cluster.pickled": "portable_hash",
        "cluster.python": "TaskContext",
        "cluster.storage_level": "StorageLevel",
        "errors": "AnalysisException IllegalArgumentException ParseException Py4JError Py4JJavaError "
        "PythonException QueryExecutionException StreamingQueryException",
    }.items()
    for name in names.split()
}

# PySpark's modules that are one of ours, whole.
WHOLE = {
    "delta": "api.delta_tables",
    "delta.tables": "api.delta_tables",
    "pyspark.errors": "errors",
    "pyspark.errors.exceptions.base": "errors",
    "pyspark.errors.exceptions.captured": "errors",
    "pyspark.pipelines": "api.pipelines",
    "pyspark.sql.functions": "api.functions",
    "pyspark.sql.functions.builtin": "api.functions",
    "pyspark.sql.pandas.functions": "api.functions",
    "pyspark.sql.types": "api.types",
    "pyspark.testing": "api.testing",
    "pyspark.testing.utils": "api.testing",
}

# The names in PySpark's modules. Those that neither table above supplies are not simulated.
NAMES = {
    "databricks": "",
    "databricks.connect": "DatabricksEnv DatabricksSession",
    "databricks.sdk": "AccountClient WorkspaceClient",
    NOTEBOOK_NAMES: "",
    "py4j": "",
    "py4j.protocol": "Py4JError Py4JJavaError Py4JNetworkError",
    "pyspark": "Accumulator AccumulatorParam BarrierTaskContext BarrierTaskInfo BasicProfiler Broadcast "
    "CPickleSerializer HiveContext InheritableThread MarshalSerializer Profiler RDD RDDBarrier Row "
    "SQLContext SparkConf SparkContext SparkFiles StatusTracker StorageLevel TaskContext "
    "inheritable_thread_target keyword_only",
    "pyspark.accumulators": "Accumulator AccumulatorParam",
    "pyspark.broadcast": "Broadcast",
    "pyspark.conf": "SparkConf",
    "pyspark.context": "SparkContext",
    "pyspark.dbutils": "DBUtils",
    "pyspark.errors": "PickleException QueryContext QueryContextType SessionNotSameException "
    "UnknownException",
    "pyspark.errors.exceptions": "",
    "pyspark.rdd": "PipelinedRDD RDD portable_hash",
    "pyspark.sql": "Catalog Column DataFrame DataFrameNaFunctions DataFrameReader DataFrameStatFunctions "
    "DataFrameWriter DataFrameWriterV2 GroupedData HiveContext MergeIntoWriter Observation "
    "PandasCogroupedOps Row SQLContext SparkSession UDFRegistration UDTFRegistration VariantVal Window "
    "WindowSpec is_remote",
    "pyspark.sql.catalog": "Catalog Database Function Table",
    "pyspark.sql.column": "Column",
    "pyspark.sql.conf": "RuntimeConfig",
    "pyspark.sql.context": "HiveContext SQLContext",
    "pyspark.sql.dataframe": "DataFrame DataFrameNaFunctions DataFrameStatFunctions",
    "pyspark.sql.group": "GroupedData",
    "pyspark.sql.pandas": "",
    "pyspark.sql.readwriter": "DataFrameReader DataFrameWriter DataFrameWriterV2",
    "pyspark.sql.session": "SparkSession",
    "pyspark.sql.streaming": "DataStreamReader DataStreamWriter StatefulProcessor StreamingQuery "
    "StreamingQueryException StreamingQueryListener StreamingQueryManager",
    "pyspark.sql.streaming.query": "StreamingQuery StreamingQueryManager",
    "pyspark.sql.streaming.readwriter": "DataStreamReader DataStreamWriter",
    "pyspark.sql.types": "CalendarIntervalType CharType DayTimeIntervalType GeographyType GeometryType "
    "TimeType UserDefinedType VarcharType VariantType VariantVal YearMonthIntervalType "
    "_parse_datatype_json_string _parse_datatype_string",
    "pyspark.sql.udf": "UDFRegistration UserDefinedFunction",
    "pyspark.sql.utils": "AnalysisException CapturedException IllegalArgumentException ParseException "
    "PythonException QueryExecutionException StreamingQueryException is_remote",
    "pyspark.sql.window": "Window WindowSpec",
    "pyspark.storagelevel": "StorageLevel",
    "pyspark.taskcontext": "BarrierTaskContext TaskContext",
    "pyspark.testing": "assertPandasOnSparkEqual",
    "pyspark.testing.utils": "PySparkTestCase ReusedPySparkTestCase",
    "pyspark.version": "",
}

# The submodules that PySpark (or Databricks' build of it) has beside those above.
OTHER_MODULES = {
    "databricks": "automl feature_engineering feature_store koalas sql vector_search",
    "databricks.sdk": "config core dbutils errors service",
    "py4j": "clientserver java_collections java_gateway",
    "pyspark": "cloudpickle core files java_gateway logger ml mllib pandas profiler "
    "resource resultiterable serializers shell statcounter status streaming util",
    "pyspark.errors.exceptions": "connect",
    "pyspark.sql": "avro classic connect datasource merge observation plot protobuf tvf udtf",
    "pyspark.sql.functions": "partitioning",
    "pyspark.sql.pandas": "conversion group_ops map_ops serializers typehints types utils",
    "pyspark.sql.streaming": "listener state stateful_processor",
    "pyspark.testing": "connectutils pandasutils sqlutils",
}


class Facade(ModuleType):
    """Stands where one of PySpark's modules would."""

    def __getattr__(self, name: str) -> Any:
        value = self._find(name)
        setattr(self, name, value)
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, (self.__name__,)  # A shipped function may mention the module.

    def __dir__(self) -> list[str]:
        return list(self.__all__)

    def _find(self, name: str) -> Any:
        path, listed = f"{self.__name__}.{name}", NAMES.get(self.__name__, "").split()
        whole = ours(WHOLE[self.__name__]) if self.__name__ in WHOLE else None
        if self.__name__ == NOTEBOOK_NAMES and name in (predefined := active.current().predefined):
            return predefined[name]
        if path == f"{NOTEBOOK_NAMES}.__all__":
            return [name for name in active.current().predefined if not name.startswith("_")]
        if name == "__all__":
            return public_names(whole) if whole else [name for name in listed if name in HOMES]
        if path in ("pyspark.__version__", "pyspark.version.__version__"):
            return SPARK_VERSION
        if path in NAMES or path in WHOLE:
            return importlib.import_module(path)
        if whole and not name.startswith("_") and (name not in listed or hasattr(whole, name)):
            return getattr(whole, name)
        if name in listed and name in HOMES:
            return getattr(ours(HOMES[name]), name)
        if name in listed:
            raise NotSimulated(f"`{path}`")
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")


def ours(home: str) -> ModuleType:
    return importlib.import_module(f"simulator.{home}")


def public_names(module: ModuleType) -> list[str]:
    defined = (
        name for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
    )
    return list(getattr(module, "__all__", defined))


class Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name in ADD_ONS and (theirs := PathFinder.find_spec(name, sys.path[:1])) and theirs.origin:
            return theirs  # The script has a module of that name.
        if name in NAMES or name in WHOLE:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        parent, _, child = name.rpartition(".")
        if child in OTHER_MODULES.get(parent, "").split():
            raise NotSimulated(f"the module `{name}`")
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        if spec.name == "pyspark.pipelines":
            active.application().session.compute.require("pipelines import")
        return Facade(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """A facade has no code to run."""


def take_out_modules() -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name.partition(".")[0] in ("pyspark", "py4j", *ADD_ONS)]
    return {name: sys.modules.pop(name) for name in names}


@contextmanager
def simulated_pyspark() -> Iterator[None]:
    real, finder = take_out_modules(), Finder()
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        take_out_modules()
        sys.modules.update(real)
