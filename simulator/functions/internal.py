"""Functions that only the optimizer writes."""

import polars as pl

from simulator.functions.registry import spark_function


@spark_function()
def normalizenanandzero(key: pl.Expr) -> pl.Expr:
    """-0.0 becomes 0.0, so that the two are one key."""
    return pl.when(key == 0).then(key.abs()).otherwise(key)


@spark_function()
def knownfloatingpointnormalized(key: pl.Expr) -> pl.Expr:
    """Marks a key that has been normalized."""
    return key


@spark_function(kind="generator")
def replicaterows(times: pl.Expr, *columns: pl.Expr) -> pl.Expr:
    """Repeats a row, for EXCEPT ALL and INTERSECT ALL."""
    return pl.struct(columns).repeat_by(times)
