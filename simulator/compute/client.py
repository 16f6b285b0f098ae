"""PySpark is two libraries with one API. Classic calls into a JVM beside it; Spark Connect sends messages.

The API asks for one of these differences by its name, and never which compute it runs on.
"""

from msgspec import Struct


class Client(Struct, frozen=True, kw_only=True):
    # What follows from where the script runs.
    says_remote: bool  # The answer of pyspark.sql.utils.is_remote().
    analyzes_early: bool  # `df.write` checks the plan, and `pivot` runs its query, before any action.
    has_rdds: bool  # A list becomes an RDD, and tail, isEmpty, toLocalIterator and toPandas run on one.
    captures_udfs_once: bool  # Otherwise a UDF's outside variables are read anew for each action.
    runs_batch_functions: bool  # Otherwise foreachBatch runs a copy on the server, out of the script's reach.
    asks_if_cached: bool  # Otherwise `is_cached` is only a flag on the DataFrame object.

    # Where the two were written apart, and came out differently.
    converts_local_values: bool  # createDataFrame takes an int for a double.
    checks_numeric_columns: bool  # `groupBy().sum("text")` fails in Python, and not in the analyzer.
    reorders_aggregate_dict: bool  # `agg({...})` goes through a JVM map, which reorders and respells it.
    commutes_operands: bool  # `1 + a` becomes `a + 1`, which shows in the column's name.
    keeps_name_through_casts: bool  # However many of them there are.
    drops_nulls_by_name: bool  # So `dropna()` trips on a repeated name.


CLASSIC = Client(
    says_remote=False,
    analyzes_early=True,
    has_rdds=True,
    captures_udfs_once=True,
    runs_batch_functions=True,
    asks_if_cached=False,
    converts_local_values=False,
    checks_numeric_columns=False,
    reorders_aggregate_dict=True,
    commutes_operands=True,
    keeps_name_through_casts=True,
    drops_nulls_by_name=True,
)
SPARK_CONNECT = Client(
    says_remote=True,
    analyzes_early=False,
    has_rdds=False,
    captures_udfs_once=False,
    runs_batch_functions=False,
    asks_if_cached=True,
    converts_local_values=True,
    checks_numeric_columns=True,
    reorders_aggregate_dict=False,
    commutes_operands=False,
    keeps_name_through_casts=False,
    drops_nulls_by_name=False,
)
