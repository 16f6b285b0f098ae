"""Functions that only the analyzer and the optimizer write."""

import polars as pl

from simulator.functions.registry import spark_function
from simulator.functions.scope import Scope
from simulator.plan.expressions import Call
from simulator.plan.types import polars_type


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


@spark_function(shown="UnscaledValue({args})")
def unscaledvalue(decimal: pl.Expr) -> pl.Expr:
    """12.34 as 1234."""
    return decimal.to_physical()


@spark_function(shown=lambda call: f"MakeDecimal({call.args[0]},{call.data_type.sql[8:-1]})")
def makedecimal(digits: pl.Expr, *, scope: Scope) -> pl.Expr:
    """The reverse, at the scale of the result's type."""
    dtype = polars_type(scope.expression.data_type)
    assert isinstance(dtype, pl.Decimal)
    return digits.cast(pl.Decimal(38, dtype.scale)) / pl.lit(10**dtype.scale)


def _conversion_text(call: Call) -> str:
    before, after = (type(value.data_type).__name__ for value in (call.args[0], call))
    return f"{call.name}({call.args[0]}, {before}, {after})"


@spark_function(shown=_conversion_text)
def precisetimestampconversion(value: pl.Expr) -> pl.Expr:
    """Between a timestamp and its microseconds, for time windows."""
    return value.to_physical()


@spark_function(null=True)
def knownnullable(value: pl.Expr) -> pl.Expr:
    """Keeps the optimizer from changing the type of the struct that the value goes into."""
    return value
