"""Which casts Spark adds by itself. Spark: AnsiTypeCoercion, and TypeCoercion when ANSI is off."""

from collections.abc import Sequence

from simulator.errors import AnalysisException
from simulator.functions.casts import NUMERIC_ORDER, cast, may_give_null
from simulator.functions.decimals import as_decimal, wider_decimal
from simulator.functions.parameters import Accepts
from simulator.plan import types as t
from simulator.plan.expressions import Call, Expression, Settings

_DATETIME_ORDER = (t.DATE, t.TIMESTAMP_NTZ, t.TIMESTAMP)


def type_mismatch(expression: Expression, subclass: str, problem: str) -> AnalysisException:
    message = f'"{expression.sql}" does not fit its types: {problem}.'
    return AnalysisException(f"DATATYPE_MISMATCH.{subclass}", message, sqlstate="42K09")


def wider_type(
    types: Sequence[t.DataType], settings: Settings, promote_strings: bool = True
) -> t.DataType | None:
    """The type that holds them all, as for the branches of CASE or the sides of a union."""
    if not settings.ansi:  # A string first, so that a date and a number can meet in it.
        types = sorted(types, key=lambda data_type: data_type != t.STRING)

    widest: t.DataType | None = t.NULL
    for data_type in types:
        widest = None if widest is None else _wider(widest, data_type, settings, promote_strings)
    return widest


def _wider(left: t.DataType, right: t.DataType, settings: Settings, promote: bool) -> t.DataType | None:
    match left, right:
        case _ if left == right or right == t.NULL:
            return left
        case t.NullType(), _:
            return right
        case t.NumericType(), t.NumericType():
            return _wider_number(left, right, settings)
        case t.DatetimeType(), t.DatetimeType():
            return max(left, right, key=_DATETIME_ORDER.index)
        case t.AnsiIntervalType(), t.AnsiIntervalType() if type(left) is type(right):
            return type(left)(min(left.startField, right.startField), max(left.endField, right.endField))
        case (t.StringType(), t.AtomicType() as other) | (t.AtomicType() as other, t.StringType()) if promote:
            return _string_meets(other, settings)
    if type(left) is not type(right):
        return None

    def inner(a: t.DataType, b: t.DataType, nullable: bool) -> tuple[t.DataType, bool] | None:
        wider = _wider(a, b, settings, promote)
        return (
            None if wider is None else (wider, nullable or may_give_null(a, wider) or may_give_null(b, wider))
        )

    match left, right:
        case t.ArrayType(), t.ArrayType():
            element = inner(left.elementType, right.elementType, left.containsNull or right.containsNull)
            return element and t.ArrayType(*element)
        case t.MapType(), t.MapType():
            key = inner(left.keyType, right.keyType, False)
            value = inner(left.valueType, right.valueType, left.valueContainsNull or right.valueContainsNull)
            return t.MapType(key[0], *value) if key and value and not key[1] else None
        case t.StructType(), t.StructType() if _field_names(left) == _field_names(right):
            pairs = zip(left, right, strict=True)
            fields = [(a.name, inner(a.dataType, b.dataType, a.nullable or b.nullable)) for a, b in pairs]
            merged = t.StructType([t.StructField(name, *field) for name, field in fields if field])
            return merged if len(merged) == len(left) else None
    return None


def _field_names(struct: t.StructType) -> list[str]:
    return [name.lower() for name in struct.names]


def _wider_number(left: t.DataType, right: t.DataType, settings: Settings) -> t.DataType:
    floating = {left, right} & {t.FLOAT, t.DOUBLE}
    if isinstance(left, t.DecimalType) or isinstance(right, t.DecimalType):
        return t.DOUBLE if floating else wider_decimal(as_decimal(left), as_decimal(right))
    return t.DOUBLE if floating and settings.ansi else max(left, right, key=NUMERIC_ORDER.index)


def _string_meets(other: t.DataType, settings: Settings) -> t.DataType | None:
    """ANSI parses the string; without it, the other value is printed."""
    if not settings.ansi:
        return None if other in (t.BOOLEAN, t.BINARY) else t.STRING
    if isinstance(other, t.NumericType):
        return t.LONG if isinstance(other, t.IntegralType) else t.DOUBLE
    return None if isinstance(other, t.AnsiIntervalType) else other


def implicit_type(given: t.DataType, wanted: t.DataType | Accepts, settings: Settings) -> t.DataType | None:
    """The type that an argument takes for a parameter, or None if it does not fit."""
    if isinstance(wanted, Accepts):
        if isinstance(given, wanted.kinds):
            return given
        if wanted.otherwise is None or (wanted.kinds == (t.IntegralType,) and given != t.NULL):
            return None
        if isinstance(wanted.otherwise, t.ArrayType | t.MapType) and given != t.NULL:
            return None
        wanted = wanted.otherwise
    match given, wanted:
        case _ if given.toNullable() == wanted.toNullable():
            return given
        case (t.NullType(), _) | (t.NumericType(), t.NumericType()) | (t.DatetimeType(), t.DatetimeType()):
            return wanted
        case (t.AtomicType(), t.StringType()) | (
            t.StringType(),
            t.NumericType() | t.DatetimeType() | t.BinaryType(),
        ):
            return wanted
        case t.StringType(), t.BooleanType() if settings.ansi:
            return wanted
        case t.AnsiIntervalType(), t.AnsiIntervalType() if type(given) is type(wanted):
            return given
        case t.ArrayType(), t.ArrayType():
            element = implicit_type(given.elementType, wanted.elementType, settings)
            return None if element is None else t.ArrayType(element)
    return None


def cast_all(args: Sequence[Expression], data_type: t.DataType, settings: Settings) -> list[Expression]:
    """Types that differ only in where they allow nulls need no cast."""
    shape = data_type.toNullable()
    return [arg if arg.data_type.toNullable() == shape else cast(arg, data_type, settings) for arg in args]


def common_type(
    call: Call, positions: Sequence[int] | None = None, promote_strings: bool = True
) -> t.DataType:
    types = [call.args[i].data_type for i in (range(len(call.args)) if positions is None else positions)]
    wider = wider_type(types, call.settings, promote_strings)
    if wider is None:
        problem = f"no one type holds {', '.join(data_type.sql for data_type in types)}"
        raise type_mismatch(call, "DATA_DIFF_TYPES", problem)
    return wider


def unify(call: Call, positions: Sequence[int] | None = None, promote_strings: bool = True) -> Call:
    """Casts these arguments, or all, to their common type. It serves as a function's `prepare`."""
    wider, args = common_type(call, positions, promote_strings), list(call.args)
    for i in range(len(args)) if positions is None else positions:
        [args[i]] = cast_all([args[i]], wider, call.settings)
    return call.copy(args=tuple(args))


def is_orderable(data_type: t.DataType) -> bool:
    if isinstance(data_type, t.MapType | t.CalendarIntervalType):
        return False
    return all(is_orderable(inner) for _, inner, _ in data_type.parts())


def check_orderable(call: Call, position: int = 0) -> Call:
    if not is_orderable(data_type := call.args[position].data_type):
        raise type_mismatch(call, "INVALID_ORDERING_TYPE", f"values of {data_type.sql} have no order")
    return call
