"""Computes casts. A value that does not convert becomes null, and under ANSI that row fails."""

from collections.abc import Callable

import polars as pl

from simulator import errors
from simulator.errors import NotSimulated
from simulator.functions import decimals, nested, numbers, parsing
from simulator.functions.literals import literal_at, literal_source
from simulator.functions.printing import as_text
from simulator.functions.scope import Failure, Scope
from simulator.functions.time_units import SECOND, unit_sizes
from simulator.functions.time_zones import to_local, to_utc
from simulator.plan import types as t
from simulator.plan.expressions import Cast, Settings

_SECONDS = t.DecimalType(19, 6)  # Microseconds, read as the unscaled digits of a number of seconds.


def convert(values: pl.Series, source: t.DataType, target: t.DataType, scope: Scope) -> pl.Series:
    if source == target:
        return values
    if values.null_count() == len(values):
        return pl.Series(dtype=t.polars_type(target)).clear(len(values))
    is_try = isinstance(scope.expression, Cast) and scope.expression.is_try
    strict = scope.settings.ansi or is_try
    match target:
        case t.StringType() | t.CharType() | t.VarcharType():
            return as_text(values, source, Settings(strict, scope.settings.time_zone))
        case t.ArrayType() | t.MapType() | t.StructType():
            return _nested(values, source, target, scope)
    result = _atomic(values, source, target, strict, scope).cast(t.polars_type(target), strict=False)
    always_checked = isinstance(source, t.AnsiIntervalType) or isinstance(target, t.AnsiIntervalType)
    if result.null_count() > values.null_count() and not is_try and (strict or always_checked):
        failed = result.is_null() & values.is_not_null()
        if isinstance(target, t.DecimalType) and values.dtype.is_float():
            failed &= values.is_finite()
        scope.failures.append(Failure(failed, lambda row: _error(values.slice(row, 1), source, target)))
    return result


def _error(value: pl.Series, source: t.DataType, target: t.DataType) -> Exception:
    shown, hint = literal_source(literal_at(value, source)), "try_cast gives NULL for such a value."
    is_text = source == t.STRING
    if isinstance(target, t.DecimalType) and (
        not is_text or parsing.trimmed(value).str.contains(parsing.NUMBER)[0]
    ):
        return decimals.out_of_range(shown, target)
    if not is_text and not (target == t.TIMESTAMP and value.dtype.is_float() and not value.is_finite()[0]):
        message = f"The {source.sql} {shown} is out of range for {target.sql}."
        return errors.ArithmeticException("CAST_OVERFLOW", message, hint=hint, sqlstate="22003")
    message = f"The {source.sql} {shown} is not a valid {target.sql}."
    kind: type[errors.PySparkException] = errors.SparkRuntimeException
    match target:
        case t.AnsiIntervalType():
            condition = "INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING"
            return errors.IllegalArgumentException(condition, message, sqlstate="22006")
        case t.NumericType():
            kind = errors.NumberFormatException
        case t.DatetimeType():
            kind = errors.DateTimeException
    return kind("CAST_INVALID_INPUT", message, hint=hint, sqlstate="22018")


def _nested(values: pl.Series, source: t.DataType, target: t.DataType, scope: Scope) -> pl.Series:
    if isinstance(source, t.StructType) and isinstance(target, t.StructType):
        parts = zip(t.field_keys(target), values.struct.unnest().get_columns(), source, target, strict=True)
        fields = {key: convert(field, old.dataType, new.dataType, scope) for key, field, old, new in parts}
        return nested.keep_where(pl.DataFrame(fields).to_struct(), values.is_not_null())
    elements, lengths = nested.elements_of(values), values.list.len()
    inner = Scope(scope.expression, [elements], len(elements), scope.evaluator)
    converted = convert(elements, _element_type(source), _element_type(target), inner)
    scope.failures += [failure.scattered(nested.origins(lengths), len(values)) for failure in inner.failures]
    return nested.regroup(converted, lengths)


def _element_type(container: t.DataType) -> t.DataType:
    if isinstance(container, t.ArrayType):
        return container.elementType
    return t.StructType([t.StructField(name, inner) for name, inner, _ in container.parts()])


def _atomic(
    values: pl.Series, source: t.DataType, target: t.DataType, strict: bool, scope: Scope
) -> pl.Series:
    match source, target:
        case t.StringType() | t.CharType() | t.VarcharType(), _:
            return _parsed(values, target, strict, scope)
        case t.DatetimeType(), t.DatetimeType():
            time, zone = pl.lit(values).cast(pl.Datetime("us")), scope.settings.time_zone
            time = to_local(time, zone) if source == t.TIMESTAMP else time
            return pl.select(to_utc(time, zone) if target == t.TIMESTAMP else time).to_series()
        case t.DateType(), _:
            return values.clear(len(values)).to_physical()
        case _, t.BooleanType():
            return values.to_physical() != 0
        case t.IntegralType(), t.BinaryType():
            size = source.default_size
            return scope.per_value(lambda number: number.to_bytes(size, signed=True), values, returns=target)
        case t.TimestampType(), t.IntegralType():
            return values.to_physical() // SECOND
        case t.TimestampType(), _:
            return _number(
                numbers.divide(values.to_physical().cast(pl.Float64), 1e6), t.DOUBLE, target, strict, scope
            )
        case t.BooleanType(), t.TimestampType():
            return values.cast(pl.Int64)
        case t.FloatType() | t.DoubleType(), t.TimestampType():
            micros = nested.keep_where(values.cast(pl.Float64) * 1e6, values.is_finite())
            return _number(micros, t.DOUBLE, t.LONG, strict, scope)
        case _, t.TimestampType():
            return _in_units(values, source, SECOND, numbers.truncated_quotient).cast(pl.Int64, strict=False)
        case (t.AnsiIntervalType(), _) | (_, t.AnsiIntervalType()):
            return _interval(values, source, target, scope)
    return _number(values, source, target, strict, scope)


def _parsed(text: pl.Series, target: t.DataType, strict: bool, scope: Scope) -> pl.Series:
    word = str(text[0]).strip().lower() if scope.expression.foldable else None
    if isinstance(target, t.DatetimeType) and word in ("epoch", "now", "today", "tomorrow", "yesterday"):
        raise NotSimulated(f"the special date '{word}'", "Use current_date() or current_timestamp().")
    match target:
        case t.BooleanType():
            return parsing.parse_boolean(text)
        case t.DecimalType():
            return decimals.from_text(parsing.trimmed(text), target)
        case t.NumericType():
            return parsing.parse_number(text, t.polars_type(target), drop_fraction=not strict)
        case t.DateType():
            return parsing.parse_date(text)
        case t.DatetimeType():
            return parsing.parse_timestamp(text, scope.settings.time_zone if target == t.TIMESTAMP else None)
        case t.AnsiIntervalType():
            return scope.per_value(lambda value: parsing.parse_interval(value, target), text, returns=t.LONG)
        case t.BinaryType():
            return text
    raise NotSimulated(f"a cast from STRING to {target.sql}")


def _number(
    values: pl.Series, source: t.DataType, target: t.DataType, strict: bool, scope: Scope
) -> pl.Series:
    """Without ANSI, a number too large for an integer type comes out as the JVM's own cast leaves it."""
    dtype = t.polars_type(target)
    match source, target:
        case t.FloatType() | t.DoubleType(), t.DecimalType():
            return decimals.from_double(values.cast(pl.Float64), target)
        case _, t.DecimalType():
            return decimals.rescale(values, decimals.as_decimal(source).scale, target, scope)
        case t.DecimalType(), t.IntegralType():
            values = _in_units(values, source, 1, numbers.truncated_quotient)
        case t.DecimalType(), _:
            return decimals.to_double(values, source.scale)
        case t.FloatType() | t.DoubleType(), t.IntegralType() if not strict:
            values = saturated(values, t.LONG if target == t.LONG else t.INT)
    return values.cast(dtype, strict=False, wrap_numerical=not strict and dtype.is_integer())


def saturated(doubles: pl.Series, target: t.IntegralType) -> pl.Series:
    """The JVM's cast to a whole number: NaN is 0, and what is out of range stops at the bound."""
    return doubles.fill_nan(0).clip(-1e19, 1e19).cast(pl.Int128).clip(*target.bounds)


def _interval(values: pl.Series, source: t.DataType, target: t.DataType, scope: Scope) -> pl.Series:
    """As a number, an interval counts its last unit."""

    def unit(interval: t.AnsiIntervalType) -> int:
        return unit_sizes(interval)[interval.endField]

    amount = values.to_physical()
    if isinstance(source, t.AnsiIntervalType):
        if isinstance(target, t.AnsiIntervalType):
            step = pl.Series([1 if unit(target) == SECOND else unit(target)])
            excess: pl.Series = numbers.truncated_remainder(amount, step)
            return amount - excess
        if isinstance(target, t.DecimalType) and unit(source) == SECOND:
            return decimals.rescale(amount, _SECONDS.scale, target, scope)
        return _number(
            numbers.truncated_quotient(amount, pl.Series([unit(source)])), t.LONG, target, True, scope
        )
    assert isinstance(target, t.AnsiIntervalType)
    return _in_units(values, source, unit(target), numbers.rounded_quotient).cast(pl.Int64, strict=False)


def _in_units(
    values: pl.Series, source: t.DataType, units: int, quotient: Callable[..., pl.Expr]
) -> pl.Series:
    """Integers or decimals times `units`, made whole by `quotient`."""
    digits = pl.lit(decimals.unscaled(values)) * units
    return pl.select(quotient(digits, 10 ** decimals.as_decimal(source).scale)).to_series()
