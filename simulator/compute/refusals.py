"""What serverless refuses, and what to do instead. A run raises these, and `cachelab lint` reports them."""

import re
from collections.abc import Callable

from msgspec import Struct

from simulator import errors
from simulator.errors import AnalysisException, PySparkException

SETTABLE = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.session.timeZone": "Etc/UTC",
    "spark.sql.shuffle.partitions": "auto",
    "spark.sql.files.maxPartitionBytes": "134217728b",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.databricks.execution.timeout": "9000",
}
CACHE_ENVIRONMENT = 5  # The first environment version that can cache, and that has pipeline decorators.
UNCACHEABLE_CHARACTERS = " ,;{}()=\n\t"
# The functions of pyspark.pipelines that relate one dataset to another.
NEED_A_PIPELINE = (
    "append_flow", "apply_changes", "apply_changes_from_snapshot", "create_auto_cdc_flow",
    "create_auto_cdc_from_snapshot_flow", "create_sink", "create_streaming_table", "expect", "expect_all",
    "expect_all_or_drop", "expect_all_or_fail", "expect_or_drop", "expect_or_fail", "foreach_batch_sink",
    "replace_flow", "temporary_view", "update_flow",
)  # fmt: skip


class Refusal(Struct, frozen=True):
    condition: str  # Or the name of an exception that has none.
    message: str  # `{}` is what was refused.
    fix: str
    sqlstate: str | None = "0A000"
    exception: Callable[..., Exception] = AnalysisException
    modelled: bool = False  # Databricks does not document this error, or not all of it.
    # Code to paste, by the method that was called. `{on}` is what it was called on, and `{0}` an argument.
    pastes: dict[str, str] = {}

    def error(self, subject: str = "") -> Exception:
        return self.exception(
            self.condition, self.message.format(subject), hint=self.fix, sqlstate=self.sqlstate
        )


def why_no_cache(environment: int, cache_preview: bool) -> str | None:
    """The refusal that cache(), persist() and unpersist() meet, if any."""
    if not cache_preview:
        return "cache without preview"
    return "cache on old environment" if environment < CACHE_ENVIRONMENT else None


def is_dbfs(path: str) -> bool:
    return path.startswith(("dbfs:/", "/dbfs/", "/mnt/")) and not re.match("dbfs:/+Volumes(/|$)", path)


def on_a_volume(path: str) -> str:
    return "/Volumes/<catalog>/<schema>/<volume>/" + re.sub("^(dbfs:|/dbfs)?/+(mnt/)?", "", path)


_UNSUPPORTED = "NOT_SUPPORTED_WITH_SERVERLESS"
_NO_JVM = "JVM_ATTRIBUTE_NOT_SUPPORTED"
_AS_TABLE = 'df.write.mode("overwrite").saveAsTable("main.scratch.t"); df = spark.table("main.scratch.t")'
_NO_RDDS = (
    "Use DataFrames: spark.createDataFrame(rows) for parallelize, spark.read.text for textFile,"
    " F.broadcast(df) for broadcast, an aggregate for an accumulator."
)
_NO_LINE = "# Delete this call."
_SESSION_VIEW = "{on}.createOrReplaceTempView({0})"

REFUSALS = {
    "sparkContext": Refusal(
        _NO_JVM,
        "Serverless has no SparkContext: the script is a Spark Connect client.",
        _NO_RDDS,
        exception=errors.PySparkAttributeError,
        pastes={
            "parallelize": 'spark.createDataFrame([(value,) for value in {0}], ["value"])',
            "range": "spark.range({args})",
            "textFile": "spark.read.text({0})",
            "wholeTextFiles": "spark.read.text({0}, wholetext=True)",
            "emptyRDD": "spark.createDataFrame([], schema)",
            "broadcast": "{0}  # A UDF captures a plain variable, with no .value.",
            "accumulator": 'df.agg(F.sum("amount")).first()[0]',
            **dict.fromkeys(("setLogLevel", "setCheckpointDir", "stop"), _NO_LINE),
        },
    ),
    "new context": Refusal(
        "RuntimeError",
        "A Spark Connect client cannot create a SparkContext.",
        _NO_RDDS,
        exception=lambda _, message, **__: RuntimeError(message),
    ),
    "jvm": Refusal(
        _NO_JVM,
        "`{}` reaches into the JVM, and a Spark Connect client has none.",
        "Use the public DataFrame API, or dbutils.fs for files.",
        exception=errors.PySparkAttributeError,
    ),
    "sql context": Refusal(
        _NO_JVM,
        "SQLContext needs a SparkContext, which serverless does not have.",
        "Call the same method on `spark`, as in spark.sql(...).",
        exception=errors.PySparkAttributeError,
        pastes={name: f"spark.{name}({{args}})" for name in ("sql", "table", "createDataFrame", "range")},
    ),
    "rdd": Refusal(
        "NOT_IMPLEMENTED",
        "Serverless has no RDDs.",
        "Use select for map, explode for flatMap, groupBy with collect_list for groupByKey,"
        " and applyInPandas for mapPartitions.",
        exception=errors.PySparkNotImplementedError,
        pastes={
            **{name: f"{{on}}.{name}({{args}})" for name in ("isEmpty", "count", "collect", "first", "take")},
            "getNumPartitions": "{on}.select(F.spark_partition_id()).distinct().count()  # Those with rows.",
            "map": '{on}.select(expression.alias("value"))',
            "flatMap": '{on}.select(F.explode(array).alias("value"))',
            "mapPartitions": "{on}.groupBy(F.spark_partition_id()).applyInPandas(function, schema)",
            "zipWithIndex": '{on}.withColumn("index", F.row_number().over(Window.orderBy(key)) - 1)',
            "toJSON": '{on}.select(F.to_json(F.struct("*")).alias("value"))',
        },
    ),
    "checkpoint": Refusal(
        _UNSUPPORTED,
        "checkpoint() is not supported on serverless.",
        f"Use df = df.localCheckpoint(), or for a copy that survives a lost executor: {_AS_TABLE}",
        modelled=True,
        pastes={"checkpoint": "{on}.localCheckpoint({args})"},
    ),
    "sql cache": Refusal(
        _UNSUPPORTED,
        "{} is not supported on serverless.",
        "Call cache() on the DataFrame, or store the rows: CREATE OR REPLACE TEMP TABLE t AS SELECT ...",
        pastes={
            "cacheTable": "df = spark.table({0}).cache()  # Only what is built from df reads it.",
            **dict.fromkeys(("uncacheTable", "clearCache", "refreshTable", "refreshByPath"), _NO_LINE),
        },
    ),
    "global temp view": Refusal(
        _UNSUPPORTED,
        "GLOBAL TEMPORARY VIEW is not supported on serverless.",
        'Use df.createOrReplaceTempView("name") within the session, or a table to share with another.',
        pastes=dict.fromkeys(("createGlobalTempView", "createOrReplaceGlobalTempView"), _SESSION_VIEW),
    ),
    "conf": Refusal(
        "CONFIG_NOT_AVAILABLE.WITHOUT_SUGGESTION",
        "The configuration {} is not available on serverless.",
        "Remove the line: serverless tunes itself. To choose a join, use a hint such as F.broadcast(df).",
        "42K0I",
        pastes=dict.fromkeys(("set", "unset"), _NO_LINE),
    ),
    "dbfs": Refusal(
        "DBFS_DISABLED",
        "{} is on the DBFS root or a mount, which serverless may not use.",
        "Move it to a volume: /Volumes/<catalog>/<schema>/<volume>/...",
        "56038",
        errors.UnsupportedOperationException,
        modelled=True,
    ),
    "hive variable": Refusal(
        "CACHELAB_HIVE_VARIABLE",
        "Serverless does not substitute Hive variables such as {}.",
        'Use DECLARE VARIABLE, or spark.sql("... :name", args={"name": value}).',
        modelled=True,
    ),
    "endless trigger": Refusal(
        "INFINITE_STREAMING_TRIGGER_NOT_SUPPORTED",
        "The trigger {} never ends, and serverless allows only AvailableNow and Once.",
        "Add .trigger(availableNow=True), and run the job on a schedule.",
        pastes={"trigger": ".trigger(availableNow=True)"},
    ),
    "temporary checkpoint location": Refusal(
        "TEMP_CHECKPOINT_LOCATION_NOT_SUPPORTED",
        "A stream on serverless must be given its checkpoint folder.",
        'Add .option("checkpointLocation", "/Volumes/<catalog>/<schema>/<volume>/<stream>").',
        modelled=True,
    ),
    "cache without preview": Refusal(
        _UNSUPPORTED,
        "PERSIST TABLE is not supported on serverless while the caching preview is off.",
        f"Remove the call, or keep the rows in a table: {_AS_TABLE}",
        modelled=True,
    ),
    "cache on old environment": Refusal(
        "CACHE_REQUIRES_NEWER_CLIENT_ON_SERVERLESS_GC",
        "Caching needs environment version 5, or Databricks Connect 18.1.8 for Python or 18.1.5 for Scala.",
        f"Choose environment version 5, or keep the rows in a table: {_AS_TABLE}",
    ),
    "uncacheable schema": Refusal(
        "CACHELAB_UNCACHEABLE_SCHEMA",
        "This DataFrame cannot be cached: {}.",
        'Give each column a plain name of its own, as in F.sum("amount").alias("total"),'
        " and cast nulls and intervals.",
        "42K05",
        modelled=True,
    ),
    "ancestor column": Refusal(
        "CANNOT_RESOLVE_DATAFRAME_COLUMN",
        "{} is a column of a DataFrame that a snapshot or a checkpoint has left behind.",
        "Take the column from the latest DataFrame, or give its name as a string.",
        "42704",
    ),
    "use after unpersist": Refusal(
        "CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE",
        "This DataFrame, or one that it was built from, was uncached{}. On serverless that destroys it.",
        "Move unpersist() after the last use, or build the DataFrame again from its sources.",
        "55000",
    ),
    "other session": Refusal(
        "SESSION_NOT_SAME",
        "This DataFrame reads a snapshot that another session took, and a snapshot is private.",
        f"Share the rows through a table: {_AS_TABLE}",
        None,
        modelled=True,
    ),
    "expired": Refusal(
        "CACHE_ENTRY_RESOLUTION_FAILED",
        "The session is over seven days old, and its snapshots have been cleaned up.",
        "Start a new session and cache again. For rows that must last, write a table.",
        "55000",
        modelled=True,
    ),
    "too many snapshots": Refusal(
        "CACHE_ACTIVE_LIMIT_EXCEEDED",
        "The session holds {} snapshots, which is its limit.",
        "Call unpersist() on one that is no longer needed.",
        None,
        modelled=True,
    ),
    "too many snapshots ever": Refusal(
        "CACHE_TOTAL_LIMIT_EXCEEDED",
        "The session has made {} snapshots, which is its limit.",
        "Start a new session, and cache less often.",
        None,
        modelled=True,
    ),
    "timeout": Refusal(
        "QUERY_EXECUTION_TIMEOUT_EXCEEDED",
        "The query ran for longer than {} seconds.",
        "Raise spark.databricks.execution.timeout.",
        "57KD0",
        modelled=True,
    ),
    "needs pipeline": Refusal(
        "CACHELAB_NEEDS_PIPELINE",
        "{} works only inside a pipeline: a standalone table is one dataset with one flow.",
        "Move the definition into a Lakeflow pipeline.",
        modelled=True,
    ),
    "defined by decorator": Refusal(
        "CACHELAB_DEFINED_BY_DECORATOR",
        "{} was defined by a decorator, so SQL can neither refresh nor schedule it.",
        "Run the decorated function's cell again, schedule the notebook, or define the table in SQL.",
        modelled=True,
    ),
    "async refresh": Refusal(
        "CACHELAB_ASYNC_REFRESH",
        "In a serverless notebook or job, a refresh always blocks until it is done.",
        "Remove ASYNC.",
        modelled=True,
    ),
    "temporary table format": Refusal(
        "CACHELAB_TEMPORARY_TABLE_FORMAT",
        "A temporary table takes no USING or LOCATION: the platform decides how it is stored.",
        "Leave the clause out.",
        modelled=True,
    ),
    "pipelines import": Refusal(
        "ImportError",
        f"pyspark.pipelines needs environment version {CACHE_ENVIRONMENT}.",
        "Choose that version, or define the table with spark.sql.",
        exception=lambda _, message, **__: ImportError(message),
        modelled=True,
    ),
    # A run cannot meet these two: it has no Hive metastore, and only Python and SQL.
    "hive metastore": Refusal(
        "CACHELAB_HIVE_METASTORE",
        "{} is in the Hive metastore, which a job should leave before it moves to serverless.",
        "Upgrade or federate the table to Unity Catalog, and name it as catalog.schema.table.",
    ),
    "other language": Refusal(
        "CACHELAB_OTHER_LANGUAGE",
        "A serverless notebook cannot run {}.",
        "Rewrite it in Python or SQL, or leave this notebook on classic compute.",
    ),
    "stopped": Refusal(
        "NO_ACTIVE_SESSION",
        "The session has been stopped.",
        "Remove spark.stop(), or move it to the end.",
        "08003",
        PySparkException,
    ),
}
