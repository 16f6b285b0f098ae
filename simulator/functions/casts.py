"""Which casts Spark allows, and which can give null. `conversions` computes them."""

import polars as pl

from simulator.errors import AnalysisException
from simulator.functions.decimals import as_decimal
from simulator.functions.nested import filled
from simulator.functions.printing import as_text
from simulator.plan import types as t
from simulator.plan.expressions import Cast, Expression, Settings

NUMERIC_ORDER: tuple[t.DataType, ...] = (t.BYTE, t.SHORT, t.INT, t.LONG, t.FLOAT, t.DOUBLE)


def cast(expression: Expression, data_type: t.DataType, settings: Settings) -> Expression:
    return expression if expression.data_type == data_type else Cast(expression, data_type, settings)


def check_cast(expression: Cast) -> None:
    source, target = expression.child.data_type, expression.data_type
    keys = [side.keyType for side in (source, target) if isinstance(side, t.MapType)]
    loses_keys = expression.is_try and len(keys) == 2 and not is_lossless(*keys)
    if can_cast(source, target, expression.settings.ansi or expression.is_try) and not loses_keys:
        return
    subclass, hint = "CAST_WITHOUT_SUGGESTION", None
    if expression.settings.ansi or expression.is_try:
        if t.DATE in (source, target) and any(isinstance(side, t.NumericType) for side in (source, target)):
            subclass, hint = (
                "CAST_WITH_FUNC_SUGGESTION",
                "unix_date and date_from_unix_date count days from 1970.",
            )
        elif not expression.is_try and can_cast(source, target, ansi=False):
            subclass, hint = (
                "CAST_WITH_CONF_SUGGESTION",
                "Spark allows it with spark.sql.ansi.enabled set to false.",
            )
    message = f"{expression.child.sql} is {source.sql}, which cannot be cast to {target.sql}."
    raise AnalysisException(f"DATATYPE_MISMATCH.{subclass}", message, hint=hint, sqlstate="42K09")


def can_cast(source: t.DataType, target: t.DataType, ansi: bool) -> bool:
    def fits(a: t.DataType, b: t.DataType, had_nulls: bool, allows_nulls: bool) -> bool:
        return can_cast(a, b, ansi) and (
            allows_nulls or not (had_nulls or (not ansi and may_give_null(a, b)))
        )

    match source, target:
        case _ if source == target:
            return True
        case (
            (t.NullType(), _)
            | (_, t.StringType() | t.CharType() | t.VarcharType())
            | (t.StringType(), t.AtomicType() | t.CalendarIntervalType())
            | (t.NumericType() | t.BooleanType(), t.NumericType() | t.BooleanType())
            | (t.DatetimeType(), t.DatetimeType())
            | (t.NumericType(), t.TimestampType())
            | (t.TimestampType(), t.NumericType())
            | (t.IntegralType() | t.DecimalType(), t.AnsiIntervalType())
            | (t.AnsiIntervalType(), t.IntegralType() | t.DecimalType())
        ):
            return True
        case (
            (t.IntegralType(), t.BinaryType())
            | (t.DateType(), t.NumericType())
            | (t.DateType() | t.TimestampType(), t.BooleanType())
            | (t.BooleanType(), t.TimestampType())
        ):
            return not ansi
        case t.ArrayType(), t.ArrayType():
            return fits(source.elementType, target.elementType, source.containsNull, target.containsNull)
        case t.MapType(), t.MapType():
            values = fits(
                source.valueType, target.valueType, source.valueContainsNull, target.valueContainsNull
            )
            return values and fits(source.keyType, target.keyType, False, False)
        case t.StructType(), t.StructType():
            pairs = zip(source, target, strict=False)
            return len(source) == len(target) and all(
                fits(a.dataType, b.dataType, a.nullable, b.nullable) for a, b in pairs
            )
    return isinstance(source, t.AnsiIntervalType) and type(source) is type(target)


def may_give_null(source: t.DataType, target: t.DataType) -> bool:
    """Whether the cast can turn a value into null. Spark: forceNullable, which takes no account of ANSI."""
    match source, target:
        case _ if source in (t.NULL, target) or target == t.STRING:
            return False
        case t.StringType(), _:
            return target != t.BINARY
        case (t.FloatType() | t.DoubleType(), t.TimestampType()) | (t.FractionalType(), t.IntegralType()):
            return True
        case t.TimestampType(), t.ByteType() | t.ShortType() | t.IntegerType():
            return True
        case _, t.DateType():
            return source != t.TIMESTAMP
        case t.DateType(), _:
            return target != t.TIMESTAMP
        case t.IntegralType() | t.BooleanType() | t.DecimalType(), t.DecimalType():
            held = as_decimal(source)
            spare = (target.precision - target.scale) - (held.precision - held.scale)
            return spare < 0 or (spare == 0 and target.scale < held.scale)
    return isinstance(target, t.DecimalType | t.CalendarIntervalType)


def is_lossless(source: t.DataType, target: t.DataType) -> bool:
    """Spark: canUpCast."""
    if source in NUMERIC_ORDER and target in NUMERIC_ORDER:
        return NUMERIC_ORDER.index(source) <= NUMERIC_ORDER.index(target)
    if isinstance(target, t.DecimalType) and isinstance(source, t.IntegralType | t.DecimalType):
        return not may_give_null(source, target) and target.scale >= as_decimal(source).scale
    if isinstance(source, t.DecimalType) and isinstance(target, t.IntegralType):
        return source.scale == 0 and source.precision < as_decimal(target).precision
    if isinstance(source, t.DatetimeType) and target in (t.TIMESTAMP, t.TIMESTAMP_NTZ):
        return True
    is_printed = isinstance(source, t.AtomicType) and target == t.STRING
    return is_printed or source in (t.NULL, target) or {source, target} == {t.TIMESTAMP, t.LONG}


def cast_is_nullable(expression: Cast) -> bool:
    source, target = expression.child.data_type, expression.data_type
    if expression.child.nullable:
        return True
    return not is_lossless(source, target) if expression.is_try else may_give_null(source, target)


def display_text(series: pl.Series, data_type: t.DataType, settings: Settings) -> pl.Series:
    """As show() prints it."""
    return filled(as_text(series, data_type, settings, pretty=True), "NULL")
